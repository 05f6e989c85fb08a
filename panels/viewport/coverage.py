"""The coverage picture: what the clips can do, with what the goal asks for drawn on it."""

from math import degrees
from typing import Any

import bpy.utils.previews
from bpy.types import Context, Object, UILayout

from ...core.diagnostics.coverage import Comparison
from ...core.diagnostics.coverage_chart import PIXELS, paint
from ...scene.inspection import coverage_checks
from ...scene.previews import preview
from ..base import CharacterPanel, paragraph, ui_scale
from .switches import switches_of

_UNIT = 20  # pixels in one of the interface's units, at a scale of one
_MARGINS = 62  # pixels of the sidebar's width
_MOST_ADVICE = 2


class _Picture:
    """The chart as an icon, which unlike an image adds no data to the file."""

    def __init__(self, comparison: Comparison, unit: float, by_direction: bool) -> None:
        self.key = comparison, by_direction
        self.chart = paint(comparison, unit, by_direction=by_direction)
        self.icons = bpy.utils.previews.new()
        icon: Any = self.icons.new("coverage")
        icon.image_size = PIXELS, PIXELS
        icon.image_pixels_float.foreach_set(self.chart.pixels.ravel())
        self.icon_id = icon.icon_id

    def draw(self, context: Context, column: UILayout) -> None:
        by_direction, turn = self.key[1], f"{degrees(self.chart.top_turn_rate):.0f}°/s"
        width = context.region.width / ui_scale() - _MARGINS
        _spread(column, f"{self.chart.top_speed:g} m/s" + " forwards" * by_direction)
        column.template_icon(self.icon_id, scale=min(max(width / _UNIT, 4), 14))
        _spread(column, *(("Left", "Right") if by_direction else (f"Left {turn}", f"Right {turn}")))


_pictures: list[_Picture] = []  # the latest


def forget() -> None:
    while _pictures:
        bpy.utils.previews.remove(_pictures.pop().icons)


def _spread(layout: UILayout, *texts: str) -> None:
    """Labels: one in the middle, or one at each side."""
    row = layout.row(align=True)
    row.scale_y = 0.9
    sides: Any = ("LEFT", "RIGHT") if len(texts) > 1 else ("CENTER",)
    for text, side in zip(texts, sides, strict=True):
        cell = row.row()
        cell.alignment = side
        cell.label(text=text)


class MOTION_MATCHING_PT_coverage(CharacterPanel):
    bl_label = "Coverage"
    bl_parent_id = "MOTION_MATCHING_PT_clips"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        layout.use_property_split = False
        unit, switches = context.scene.unit_settings.scale_length, switches_of(context)
        comparison = coverage_checks.latest(anchor, unit)
        if comparison:
            layout.row().prop(switches, "chart", expand=True)
            by_direction = switches.chart == "DIRECTION"
            if not _pictures or _pictures[0].key != (comparison, by_direction):
                forget()
                _pictures.append(_Picture(comparison, unit, by_direction))
            _pictures[0].draw(context, layout.column(align=True))
            _draw_verdict(context, layout, comparison)
        if not preview.is_active(anchor):
            layout.operator("motion_matching.check_coverage", icon="FILE_REFRESH")


def _draw_verdict(context: Context, layout: UILayout, comparison: Comparison) -> None:
    coverage = comparison.coverage
    if coverage.covered_share is None:
        paragraph(context, layout, "The clips are blue.")
    else:
        text = f"The clips (blue) cover {coverage.covered_share:.0%} of the goal (white)."
        paragraph(context, layout, text + " The rest is red." * (not comparison.met.all()))
    for advice in coverage.advice[:_MOST_ADVICE]:
        paragraph(context, layout, advice, "INFO")
