"""The sidebar's menus, and entries in Blender's own."""

from typing import Any

from bpy.types import Context, Menu, TOPBAR_MT_file_export, TOPBAR_MT_file_import


class MOTION_MATCHING_MT_character(Menu):
    bl_label = "Character"
    bl_description = "Add another character"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        text = "Import New Character..."
        new = layout.operator("motion_matching.import_clips", text=text, icon="IMPORT")
        new.onto_active = False
        layout.operator("motion_matching.add_demo_character", icon="OUTLINER_OB_ARMATURE")
        layout.operator("motion_matching.add_demo_scene", icon="SCENE_DATA")


class MOTION_MATCHING_MT_clips(Menu):
    bl_label = "Clips"
    bl_description = "More ways to get and change clips"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("motion_matching.add_starter_clips", icon="ARMATURE_DATA")
        layout.operator(
            "motion_matching.take_clips_from", text="Take Clips From...", icon="PASTEDOWN"
        )
        layout.operator("motion_matching.find_clips", icon="VIEWZOOM")
        layout.operator("motion_matching.build_database", icon="FILE_REFRESH")
        layout.separator()
        layout.operator("motion_matching.convert_root_motion", text="Convert Root Motion...")
        layout.operator("motion_matching.export_clips", text="Export Clips...", icon="EXPORT")


def _draw_import(menu: Any, _context: Context) -> None:
    menu.layout.operator("motion_matching.import_clips", text="Motion Matching Clips")


def _draw_export(menu: Any, _context: Context) -> None:
    menu.layout.operator("motion_matching.export_take", text="Motion Matching Take")
    menu.layout.operator("motion_matching.export_clips", text="Motion Matching Clips")


def register() -> None:
    TOPBAR_MT_file_import.append(_draw_import)
    TOPBAR_MT_file_export.append(_draw_export)


def unregister() -> None:
    TOPBAR_MT_file_import.remove(_draw_import)
    TOPBAR_MT_file_export.remove(_draw_export)
