"""The text under the viewport's own: the playing clip, its costs and any warning."""

from typing import Any

from bpy.types import Context, Object

from ...core.diagnostics.explanation import Explanation
from ...scene.inspection.shown_take import ShownTake
from ...scene.previews import preview
from ...scene.settings import settings_of
from ..base import ui_scale, wrap
from . import painting
from .shapes import Colour
from .sketches import ACTUAL, MATCHED, WHITE
from .switches import switches_of

# Pixels, at a scale of one.
_LINE, _INDENT, _TEXT_WIDTH = 17, 10, 380
_LABEL_WIDTH, _BAR_WIDTH, _BAR_HEIGHT = 92, 90, 8
_HALF_BAR = 3.0  # the cost that fills half a bar
_DIM = (1.0, 1.0, 1.0, 0.7)
_TRACK = (0.0, 0.0, 0.0, 0.35)
_ALERT = (1.0, 0.5, 0.45, 1.0)


class _Column:
    """Writes lines downwards, from under whatever Blender has written."""

    def __init__(self, context: Context) -> None:
        self.scale, region = ui_scale(), context.region
        overlay: Any = context.space_data.overlay
        covers = [other for other in context.area.regions if other.width > 1 and other.height > 1]
        left = max((other.x + other.width for other in covers if other.type == "TOOLS"), default=0)
        headers = [other for other in covers if "HEADER" in other.type and other.alignment == "TOP"]
        top = min([region.y + region.height, *(header.y for header in headers)])
        taken = 1.6 + 3 * overlay.show_text + 6.6 * overlay.show_stats
        self.x = max(left - region.x, 0) + _INDENT * self.scale
        self.y = top - region.y - taken * _LINE * self.scale

    def line(self, text: str, colour: Colour = WHITE) -> None:
        painting.write(text, self.x, self.y, colour)
        self.y -= _LINE * self.scale

    def paragraph(self, text: str, colour: Colour) -> None:
        for line in wrap(text, _TEXT_WIDTH * self.scale):
            self.line(line, colour)

    def cost(self, label: str, cost: float, colour: Colour) -> None:
        x, width = self.x + _LABEL_WIDTH * self.scale, _BAR_WIDTH * self.scale
        bars = [
            painting.bar(x, self.y, width * share, _BAR_HEIGHT * self.scale, fill)
            for share, fill in ((1, _TRACK), (cost / (cost + _HALF_BAR), colour))
        ]
        painting.paint(painting.upload(bars))
        painting.write(f"{cost:.1f}", x + width + 6 * self.scale, self.y, _DIM)
        self.line(label, _DIM)


def _clip_text(shown: ShownTake, tick: int) -> str:
    frames = shown.take.frames
    clip, time = frames.clip[tick], frames.time[tick]
    if shown.database and (playing := shown.database.library.clips[clip]).loops:
        time %= playing.duration
    return f"{shown.names[clip]} | {time:.2f} s | {frames.rate[tick]:.2f}×"


def draw(context: Context, anchor: Object, shown: ShownTake, why: Explanation | None) -> None:
    column, frame = _Column(context), context.scene.frame_current
    previewed, switches = preview.preview_of(anchor), switches_of(context)
    if switches.clip:
        progress = previewed and previewed.progress
        state = f" (updating, {progress.share:.0%})" if progress else ""
        column.line(f"{anchor.name} | {shown.source}{state}")
        column.line(_clip_text(shown, int(shown.tick_at(frame))))
    if switches.costs and why:
        properties = settings_of(anchor).bl_rna.properties
        for group, cost in why.costs.items():
            column.cost(properties[group].name, cost, MATCHED if "trajectory" in group else ACTUAL)
    elif switches.costs:
        column.line("Costs show once the clips have been analysed", _DIM)
    if error := previewed and previewed.error:
        column.paragraph(f"The preview is out of date. {error}", _ALERT)
    for span in shown.report.warning_spans if shown.report and switches.clip else ():
        if span.first <= frame <= span.last:
            column.paragraph(span.text, _ALERT)
