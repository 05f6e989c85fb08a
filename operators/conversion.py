"""Convert Root Motion."""

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Object

from .. import api
from ..api.internal import DESTINATIONS, assigned_action, character_of, lists
from ..core.errors import MotionMatchingError
from ..core.jobs import Job
from .base import CharacterJobOperator, DialogOperator, required_anchor

_SOURCES = [
    ("CLIPS", "All Clips", "Every clip of the character"),
    ("SELECTED", "Selected Clip", "The clip that is selected in the list"),
    ("ASSIGNED", "Assigned Action", "The action that the armature plays"),
]


class MOTION_MATCHING_OT_convert_root_motion(DialogOperator, CharacterJobOperator):
    """Copy actions with their travel moved to the hips, a root bone or the object, or taken out"""

    bl_idname = "motion_matching.convert_root_motion"
    bl_label = "Convert Root Motion"

    source: EnumProperty(name="Actions", description="What to convert", items=_SOURCES)
    to: EnumProperty(
        name="Travel On", description="What will travel", items=DESTINATIONS, default="ROOT_BONE"
    )
    root_bone: StringProperty(
        name="Root",
        description="The root bone, added if it is missing. Empty: detect it",
        options={"SKIP_SAVE"},
    )
    x: BoolProperty(name="X", description="Take motion along X as travel", default=True)
    y: BoolProperty(name="Y", description="Take motion along Y as travel", default=True)
    height: BoolProperty(name="Z", description="Take rising and falling as travel")
    yaw: BoolProperty(name="Turn", description="Take turning as travel", default=True)
    smooth: BoolProperty(name="Smooth", description="Leave the sway in the body", default=True)
    add_travel: BoolProperty(
        name="Recover Travel",
        description="Give an in-place clip the travel that its feet imply",
        default=True,
    )

    def draw(self, context: Context) -> None:
        layout, bones = self.layout, character_of(required_anchor(context)).armature.data
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "source")
        layout.prop(self, "to")
        if self.to == "ROOT_BONE":
            layout.prop_search(self, "root_bone", bones, "bones", results_are_suggestions=True)
        row = layout.row(align=True, heading="Take")
        for name in ("x", "y", "height", "yaw"):
            row.prop(self, name, toggle=True)
        layout.prop(self, "smooth")
        if self.to != "IN_PLACE":
            layout.prop(self, "add_travel")

    def work(self, context: Context, anchor: Object) -> Job[str]:
        actions = None
        if self.source != "CLIPS":
            clip, armature = lists.selected(anchor, "clips"), character_of(anchor).armature
            action = (
                clip and clip.action if self.source == "SELECTED" else assigned_action(armature)
            )
            if not action:
                raise MotionMatchingError(
                    f'"{anchor.name}" has no {self.source.lower()} action. Choose other actions.'
                )
            actions = [action]
        result = yield from api.convert_root_motion_job(
            anchor,
            actions,
            to=self.to,
            x=self.x,
            y=self.y,
            yaw=self.yaw,
            height=self.height,
            smooth=self.smooth,
            add_travel=self.add_travel,
            root_bone=(self.to == "ROOT_BONE" and self.root_bone) or None,
        )
        for note in result.notes:
            self.report({"WARNING"}, note)
        return result.summary()
