"""Which bone retargeting takes for each part of the body."""

from typing import Any

from bpy.types import Context, Object, UILayout

from ..core.chains.parts import ARM, CHEST, HEAD, HIPS, LEG, SIDES, label, limb_parts
from ..scene.character import character_of
from .base import CharacterPanel, paragraph


class MOTION_MATCHING_PT_body_parts(CharacterPanel):
    bl_label = "Body Parts"
    bl_parent_id = "MOTION_MATCHING_PT_character"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        layout.prop(settings, "arm_space")
        layout.operator("motion_matching.retarget_again", icon="FILE_REFRESH")
        layout.operator("motion_matching.find_body_parts", icon="VIEWZOOM")
        if not settings.body_parts:
            paragraph(context, layout, "Retargeting finds them by itself.", "INFO")
            return
        bones = character_of(anchor).armature.data
        groups = {"": {part: part for part in (HIPS, CHEST, HEAD)}}
        for name, limb in (("arm", ARM), ("leg", LEG)):
            for side in SIDES:
                groups[f"{side}_{name}"] = dict(zip(limb_parts(side, limb), limb, strict=True))
        for heading, parts in groups.items():
            column = layout.column(align=True)
            if heading:
                column.label(text=label(heading))
            for part, text in parts.items():
                if entry := settings.body_parts.get(part):
                    column.prop_search(entry, "bone", bones, "bones", text=label(text))
