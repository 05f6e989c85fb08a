"""Choosing what frames are matched on: extra bones, and the trajectory's horizons."""

from bpy.props import IntProperty
from bpy.types import Context, Object

from ..api.internal import lists
from .base import CharacterOperator


class MOTION_MATCHING_OT_add_feature_bone(CharacterOperator):
    """Match another bone besides the feet, such as a hand, so that it jumps less at cuts"""

    bl_idname = "motion_matching.add_feature_bone"
    bl_label = "Add Feature Bone"

    def run(self, context: Context, anchor: Object) -> None:
        lists.add_feature_bone(anchor)


class MOTION_MATCHING_OT_remove_feature_bone(CharacterOperator):
    """Stop matching this bone"""

    bl_idname = "motion_matching.remove_feature_bone"
    bl_label = "Remove Feature Bone"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Bone", description="The bone's place in the list", min=0)

    def run(self, context: Context, anchor: Object) -> None:
        lists.remove(anchor, "feature_bones", self.index)


class MOTION_MATCHING_OT_add_horizon(CharacterOperator):
    """Choose the times, in the past and the future, at which the trajectory is matched"""

    bl_idname = "motion_matching.add_horizon"
    bl_label = "Add Horizon"

    def run(self, context: Context, anchor: Object) -> None:
        lists.add_horizon(anchor)


class MOTION_MATCHING_OT_remove_horizon(CharacterOperator):
    """Remove this horizon. With none left, the default ones are used"""

    bl_idname = "motion_matching.remove_horizon"
    bl_label = "Remove Horizon"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Horizon", description="The horizon's place in the list", min=0)

    def run(self, context: Context, anchor: Object) -> None:
        lists.remove(anchor, "horizons", self.index)
