"""What the sidebar's panels share."""

import re
from collections.abc import Iterator
from typing import Any

import blf
import bpy
from bpy.types import Action, Context, Object, Panel, UILayout, UIList

from ..core.errors import MotionMatchingError
from ..operators.active import anchor_of
from ..scene.character import character_of
from ..scene.settings import settings_of

TAB = "Motion Matching"
_MARGINS = 72  # pixels of a sidebar that hold no text, at a scale of one
ICON = 22  # pixels
_FOOT = 0.3048  # metres


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class CharacterPanel(SidebarPanel):
    """Shown only for a usable character. Subclasses write `draw_for`."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        anchor = anchor_of(context)
        return bool(anchor and not problem_with(anchor) and cls.applies(context, anchor))

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        return True

    def draw(self, context: Context) -> None:
        layout, anchor = self.layout, anchor_of(context)
        if layout and anchor:
            layout.use_property_split, layout.use_property_decorate = True, False
            self.draw_for(context, layout, anchor, settings_of(anchor))

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        raise NotImplementedError


class Popover(CharacterPanel):
    """Tuning that opens from a button, so that the steps fit a small screen."""

    bl_options = {"INSTANCED"}


class EntryList(UIList):
    """A list in a character's settings. Subclasses write `draw_entry`."""

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        _settings: Any,
        entry: Any,
        _icon: int,
        _active_data: Any,
        _active_property: str,
        index: int,
    ) -> None:
        self.draw_entry(context, layout.row(align=True), entry, index)

    def draw_entry(self, context: Context, row: UILayout, entry: Any, index: int) -> None:
        raise NotImplementedError


def entry_list(layout: UILayout, settings: Any, kind: str, **size: Any) -> None:
    """The list of a kind of entry: "clip" or "tag_range"."""
    name = f"MOTION_MATCHING_UL_{kind}s"
    layout.template_list(name, "", settings, f"{kind}s", settings, f"active_{kind}", **size)


def problem_with(anchor: Object) -> str:
    try:
        character_of(anchor)
    except MotionMatchingError as error:
        return str(error)
    return ""


def ui_scale() -> float:
    return bpy.context.preferences.system.ui_scale or 1.0


def text_width(text: str) -> float:
    """In pixels, in the interface's font. That font's size stays set for drawing."""
    blf.size(0, bpy.context.preferences.ui_styles[0].widget.points * ui_scale())
    return blf.dimensions(0, text)[0]


def short_name(anchor: Object, action: Action) -> str:
    """A clip's name without the words that most of its character's begin with, such as a rig's."""
    names = [clip.action.name for clip in settings_of(anchor).clips if clip.action]
    alike = [name for name in names if name[:2] == action.name[:2]]
    if len(alike) < max(len(names) / 2, 2):
        return action.name
    ends = [match.end() for match in re.finditer(r"[\W_](?=.)", action.name)]
    shared = [end for end in ends if all(name[:end] == action.name[:end] for name in alike)]
    return action.name[max(shared, default=0) :]


def wrap(text: str, width: float) -> Iterator[str]:
    """The lines of a text, broken between words to fit a width in pixels."""
    line = ""
    for word in text.split():
        if line and text_width(f"{line} {word}") > width:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line


def paragraph(context: Context, layout: UILayout, text: str, icon: Any = "NONE") -> None:
    """Text wrapped to the sidebar's width, since Blender cuts a long label short."""
    column = layout.column(align=True)
    column.scale_y = 0.8
    blank: Any = "NONE" if icon == "NONE" else "BLANK1"
    width = context.region.width - (_MARGINS + ICON * (icon != "NONE")) * ui_scale()
    for index, line in enumerate(wrap(text, width)):
        column.label(text=line, icon=blank if index else icon)


def draw_props(layout: UILayout, data: Any, *names: str) -> None:
    for name in names:
        layout.prop(data, name)


def figure(layout: UILayout, label: str, value: str) -> None:
    """A read-only value, lined up with the properties around it."""
    split = layout.split(factor=0.4)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    split.label(text=value, translate=False)


def quantity(context: Context, value: float, kind: str) -> str:
    """A LENGTH or a VELOCITY in scene units, as text in the scene's unit system."""
    units = context.scene.unit_settings
    size, name = (_FOOT, "ft") if units.system == "IMPERIAL" else (1.0, "m")
    number = value * units.scale_length / size
    decimals = 0 if number >= 10 else 1 if number >= 0.5 else 2
    return f"{number:.{decimals}f} {name}" + "/s" * (kind == "VELOCITY")


def switched(layout: UILayout, data: Any, switch: str, value: str, heading: str) -> None:
    """A value on one row with the checkbox that turns it on."""
    row = layout.row(align=True, heading=heading)
    row.prop(data, switch, text="")
    field = row.row(align=True)
    field.active = getattr(data, switch)
    field.prop(data, value, text="")


def main_button(layout: UILayout) -> UILayout:
    """A taller row, for a step's main action."""
    row = layout.row(align=True)
    row.scale_y = 1.3
    return row
