"""Getting a character: the demo, or clip files."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event, FileHandler, OperatorFileListElement

from .. import api
from ..api.internal import IMPORT_SUFFIXES
from ..core.errors import counted, readable
from ..core.jobs import Job
from .active import anchor_of
from .base import DialogOperator, ReportingOperator, Status, invoke_operator

import_notes: dict[int, tuple[str, ...]] = {}  # by anchor: what its latest import had to say

_METRES = {"METRES": 1.0, "CENTIMETRES": 0.01, "MILLIMETRES": 0.001, "INCHES": 0.0254}
_UNITS = [
    ("AUTO", "Auto", "As the file states, or else judged by the size of the body"),
    *((key, key.title(), f"A unit in the file is {size:g} m") for key, size in _METRES.items()),
    ("CUSTOM", "Custom", "Type the length of a unit in the file"),
]


class AnalysingOperator(ReportingOperator):
    """Brings new clips, and in the interface has them analysed so that the clip list fills in."""

    def succeed(self, context: Context, message: str | None) -> Status:
        if self.options.is_invoke:
            with suppress(api.MotionMatchingError):  # Build Database is left to say why.
                invoke_operator("analyse_clips")
        return super().succeed(context, message)


class MOTION_MATCHING_OT_add_demo_character(AnalysingOperator):
    """Add a mannequin with its own clips, and a path for it to follow"""

    bl_idname = "motion_matching.add_demo_character"
    bl_label = "Add Demo Character"

    def perform(self, context: Context) -> str:
        anchor = api.add_demo_character(context.scene)
        return f'Added "{anchor.name}". Bake it along its path, or drive it'


class MOTION_MATCHING_OT_add_demo_scene(AnalysingOperator):
    """Add two characters, some furniture and a short shot with beats, looks and a layer"""

    bl_idname = "motion_matching.add_demo_scene"
    bl_label = "Add Demo Scene"

    def perform(self, context: Context) -> str:
        api.add_demo_scene(context.scene)
        return "Added a café. Click Bake Shot, and play it"


class MOTION_MATCHING_OT_import_clips(AnalysingOperator, DialogOperator):
    """Import BVH, FBX, glTF or VRM files as clips. Choose no file to import the whole folder"""

    bl_idname = "motion_matching.import_clips"
    bl_label = "Import Clips"
    bl_options = {"UNDO"}

    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(
        default=";".join(f"*{suffix}" for suffix in IMPORT_SUFFIXES), options={"HIDDEN"}
    )
    onto_active: BoolProperty(
        name="Add to Character",
        description="Give the clips to the active character, rather than making a new one",
        default=True,
        options={"SKIP_SAVE"},
    )
    unit: EnumProperty(name="Unit", description="What the files measure in", items=_UNITS)
    unit_length: FloatProperty(
        name="Metres", description="Metres in a unit of the file", default=1, min=1e-6, precision=4
    )

    def invoke(self, context: Context, event: Event) -> Status:
        if self.directory and self.files:  # dropped on the viewport
            title = self.files[0].name if len(self.files) == 1 else f"{len(self.files)} Files"
            return context.window_manager.invoke_props_dialog(
                self, title=title, confirm_text=self.bl_label
            )
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        layout, anchor = self.layout, anchor_of(context)
        layout.use_property_split, layout.use_property_decorate = True, False
        if anchor:
            layout.row(heading="Add To").prop(self, "onto_active", text=anchor.name)
        layout.prop(self, "unit")
        if self.unit == "CUSTOM":
            layout.prop(self, "unit_length")

    def job(self, context: Context) -> Job[str]:
        folder = Path(bpy.path.abspath(self.directory))
        paths = [folder / file.name for file in self.files if file.name]
        paths = paths or ([folder] if self.directory else [])
        anchor = anchor_of(context) if self.onto_active else None
        unit = self.unit_length if self.unit == "CUSTOM" else _METRES.get(self.unit)
        if anchor:
            api.end_preview(anchor)
        result = yield from api.import_clips_job(paths, anchor, unit=unit)
        import_notes[(anchor or result.armature).session_uid] = tuple(map(readable, result.notes))
        clips = counted(len(result.actions), "clip")
        return f"Imported {clips}, taking a unit as {result.unit:.4g} m"


class MOTION_MATCHING_FH_clips(FileHandler):
    bl_idname = "MOTION_MATCHING_FH_clips"
    bl_label = "Motion Matching Clips"
    bl_import_operator = MOTION_MATCHING_OT_import_clips.bl_idname
    bl_file_extensions = ";".join(IMPORT_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")
