"""Which overlays show: `WindowManager.motion_matching_view`, no part of the stored format."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context, Object, PropertyGroup, UILayout

from ...scene.windows import redraw_viewports
from ..base import CharacterPanel, draw_props

_CHARTS = [
    ("TURN", "Turning", "Speed upwards, against the rate of turning left or right"),
    ("DIRECTION", "Direction", "Speed outwards, in the direction of travel from the facing"),
]


def _switch(name: str, description: str, default: bool = True) -> Any:
    return BoolProperty(
        name=name,
        description=description,
        default=default,
        options=set(),
        update=lambda _view, _context: redraw_viewports(),
    )


class MotionMatchingView(PropertyGroup):
    show: _switch("Overlays", "Show what the character is asked to do, and what it does")
    wanted_path: _switch("Wanted", "Show the path that was asked for, as a dashed line")
    actual_path: _switch("Actual", "Show the path taken in blue, and red where it has a warning")
    trajectories: _switch(
        "Trajectories",
        "Show the next second as it is wanted, in green, and as the clip has it, in orange",
    )
    footprints: _switch("Footprints", "Show where each foot is planted")
    walkable: _switch("Walkable", "Tint where the character can walk in its environment")
    cuts: _switch("Cuts", "Show where playback jumps to another clip or time")
    marks: _switch("Marks", "Show each mark, with its frame and facing")
    clip: _switch("Playing Clip", "Name the clip that plays, with its time and rate")
    costs: _switch(
        "Costs",
        "Why this clip? Show how far it is from what was wanted: its pose at the last cut, and "
        "its way ahead now. Shorter is better",
        default=False,
    )
    chart: EnumProperty(
        name="Chart",
        description="What the coverage picture shows speed against",
        items=_CHARTS,
        options=set(),
    )


def switches_of(context: Context) -> Any:
    return context.window_manager.motion_matching_view


class MOTION_MATCHING_PT_overlays(CharacterPanel):
    bl_label = "Overlays"
    bl_parent_id = "MOTION_MATCHING_PT_direct"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Context) -> None:
        self.layout.prop(switches_of(context), "show", text="")

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        switches = switches_of(context)
        layout.active = switches.show
        for heading, names in (
            ("Path", ("wanted_path", "actual_path")),
            ("Ground", ("walkable", "footprints", "cuts", "marks", "trajectories")),
            ("Text", ("clip", "costs")),
        ):
            draw_props(layout.column(heading=heading, align=True), switches, *names)
