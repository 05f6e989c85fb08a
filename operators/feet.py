"""Choosing the feet."""

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object

from .. import api
from ..api.internal import feet, lists
from ..core.errors import MotionMatchingError
from ..core.jobs import Job
from .base import CharacterJobOperator, CharacterOperator

_SOURCES = (
    ("SELECTED", "Selected Bones", "Take the bones that are selected in Pose Mode for the feet"),
    ("NEXT_BEST", "Next Best", "Take the next likeliest bones for the feet"),
    ("ASSUMED", "Assumed", "Keep the feet that were assumed"),
)


class MOTION_MATCHING_OT_choose_feet(CharacterJobOperator):
    """Set all of the feet at once, and update the database"""

    bl_idname = "motion_matching.choose_feet"
    bl_label = "Choose Feet"
    bl_options = {"UNDO"}

    source: EnumProperty(name="From", description="Which bones become the feet", items=_SOURCES)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return next(text for source, _, text in _SOURCES if source == properties.source)

    def work(self, context: Context, anchor: Object) -> Job[str]:
        if self.source == "SELECTED":
            bones = tuple(feet.selected_feet(anchor))
        else:
            found = yield from api.build_database_job(anchor)
            bones = found.feet if self.source == "ASSUMED" else found.next_best_feet
        if not bones:
            raise MotionMatchingError("No other bones look like feet. Select the foot bones.")
        info = yield from feet.choose_feet(anchor, bones)
        return f"The feet are {', '.join(info.feet)}"


class MOTION_MATCHING_OT_add_foot(CharacterOperator):
    """Choose the foot bones yourself, left before right and front before back"""

    bl_idname = "motion_matching.add_foot"
    bl_label = "Add Foot"

    def run(self, context: Context, anchor: Object) -> None:
        lists.add_foot(anchor)


class MOTION_MATCHING_OT_remove_foot(CharacterOperator):
    """Remove this foot. With none left, the feet are detected"""

    bl_idname = "motion_matching.remove_foot"
    bl_label = "Remove Foot"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Foot", description="The foot's place in the list", min=0)

    def run(self, context: Context, anchor: Object) -> None:
        lists.remove(anchor, "feet", self.index)
