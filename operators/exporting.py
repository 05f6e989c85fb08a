"""Writing a take, or all of a character's clips, to a file for a game engine."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object

from .. import api
from ..api.internal import takes
from ..core.jobs import Job
from .base import CharacterJobOperator, DialogOperator, Status, required_anchor

_FORMATS = [
    (".glb", "glTF Binary (.glb)", "One file, for Godot and the web"),
    (".gltf", "glTF (.gltf)", "The same, as text"),
    (".fbx", "FBX (.fbx)", "For Unity and Unreal"),
]
_SUFFIXES = [suffix for suffix, _, _ in _FORMATS]
_ENGINES = [
    (name.upper(), name, f"Suit the file to {name}") for name in ("Godot", "Unity", "Unreal")
]


class ExportOperator(DialogOperator, CharacterJobOperator):
    """Asks for a file, its format and the engine that will read it."""

    bl_options = {"REGISTER"}

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(
        default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"}
    )
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    format: EnumProperty(name="Format", description="The kind of file to write", items=_FORMATS)
    engine: EnumProperty(name="Engine", description="What will read the file", items=_ENGINES)

    def invoke(self, context: Context, event: Event) -> Status:
        name = bpy.path.clean_name(required_anchor(context).name)
        self.filepath = str(Path(bpy.data.filepath).parent / f"{name}{self.format}")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Keep the file's name in step with the format."""
        path = Path(self.filepath)
        if not path.name or path.suffix.lower() == self.format or path.is_dir():
            return False
        stem = path.with_suffix("") if path.suffix.lower() in _SUFFIXES else path
        self.filepath = f"{stem}{self.format}"
        return True

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "format")
        if self.format == ".fbx":
            layout.prop(self, "engine")


class MOTION_MATCHING_OT_export_take(ExportOperator):
    """Write the character and what it plays to a glTF or FBX file, with root motion for a game"""

    bl_idname = "motion_matching.export_take"
    bl_label = "Export Take"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return takes.cannot_export(anchor)

    def work(self, context: Context, anchor: Object) -> Job[str]:
        api.end_preview(anchor)
        path = yield from api.export_take_job(anchor, self.filepath, engine=self.engine)
        return f"Exported {path}"


class MOTION_MATCHING_OT_export_clips(ExportOperator):
    """Write the character and all its clips to one glTF or FBX file, each as a named animation"""

    bl_idname = "motion_matching.export_clips"
    bl_label = "Export Clips"

    def work(self, context: Context, anchor: Object) -> Job[str]:
        path = yield from api.export_clips_job(anchor, self.filepath, engine=self.engine)
        return f"Exported {path}"
