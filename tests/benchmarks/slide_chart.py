"""Draws the manual's chart of how much feet slide, as SVG."""

_SERIES = (
    ("slide_cm_s", "the slowest foot", "#1f6fb2"),
    ("every_foot_cm_s", "every foot that is near the floor", "#e08a1e"),
)
_WIDTH, _LEFT, _TOP, _BAR, _ROW = 640, 150, 62, 15, 42  # pixels


def _text(x, y, words, **attributes):
    extra = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f'<text x="{x:.0f}" y="{y}"{extra}>{words}</text>'


def _bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{_BAR - 2}" fill="{colour}"/>'


def chart(title, methods):
    """`methods` maps each row's name to its figures."""
    scale = (_WIDTH - _LEFT - 50) / max(row[key] for row in methods.values() for key, *_ in _SERIES)
    parts = [_text(12, 22, title, font_weight="bold")]
    for at, (key, name, colour) in enumerate(_SERIES):
        parts += [_bar(_LEFT + 150 * at, 34, 13, colour), _text(_LEFT + 150 * at + 19, 45, name)]
        for row, figures in enumerate(methods.values()):
            y, width = _TOP + _ROW * row + _BAR * at, max(scale * figures[key], 1)
            parts += [
                _bar(_LEFT, y, width, colour),
                _text(_LEFT + width + 5, y + 11, f"{figures[key]:.1f}"),
            ]
    for row, name in enumerate(methods):
        parts.append(_text(_LEFT - 10, _TOP + _ROW * row + 19, name, text_anchor="end"))
    size = f'width="{_WIDTH}" height="{_TOP + _ROW * len(methods)}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>", ""])
