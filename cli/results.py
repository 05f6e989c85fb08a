"""What a command prints: plain data for JSON, and the same as lines of text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .. import api


@dataclass(frozen=True)
class Outcome:
    data: dict[str, Any]
    lines: list[str]
    warnings: list[str]


def take_data(name: str, result: "api.BakeResult") -> dict[str, Any]:
    report = result.report
    figures = asdict(report)
    del figures["warning_spans"]
    figures["worst_frames"] = [worst._asdict() for worst in report.worst_frames]
    return {"name": name, "action": result.action.name, **figures, "warnings": report.warnings}


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def database_lines(name: str, info: "api.DatabaseInfo", unit: float) -> list[str]:
    """`unit` is the metres in a scene unit."""
    speeds = {"walk": info.walk_speed, "run": info.run_speed, "fastest": info.fastest_speed}
    rig = [
        ("Hips", info.hips or "none"),
        ("Feet", ", ".join(info.feet)),
        ("Toes", ", ".join(filter(None, info.toes)) or "none"),
        ("Leg length", f"{info.leg_length * unit:.2f} m"),
        ("Speeds", ", ".join(f"{gait} {each * unit:.2f} m/s" for gait, each in speeds.items())),
        ("Database", f"{info.frames} frames, {'mirrored' if info.mirrored else 'not mirrored'}"),
    ]
    clips = [
        (clip.name, f"{clip.seconds:7.2f}", f"{clip.speed * unit:5.2f}", _remarks(clip))
        for clip in info.clips
    ]
    return [name, *table(rig), "", *table([("Clip", "Seconds", "  m/s", "Remarks"), *clips])]


def _remarks(clip: "api.ClipInfo") -> str:
    if clip.excluded:
        return f"left out: {clip.excluded}"
    remarks = [
        "loops" * clip.loops,
        "in place" * clip.in_place,
        f"tags: {' '.join(clip.tags)}" * bool(clip.tags),
        "only when asked for" * clip.only_when_asked,
        *clip.notes,
    ]
    return "; ".join(filter(None, remarks))
