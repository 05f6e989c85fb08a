"""Adding a crowd, and baking it."""

from bpy.props import FloatProperty, IntProperty
from bpy.types import Context, Object

from .. import api
from ..api.internal import followed_curve, followed_target, missing_goal, settings_of, takes
from ..api.internal.characters import anchor_containing, crowd_members
from ..core.jobs import Job
from ..core.limits import LARGEST_CROWD
from .base import CharacterJobOperator, DialogOperator, scene_of


class MOTION_MATCHING_OT_add_crowd(DialogOperator, CharacterJobOperator):
    """Copy the character into a crowd that shares its path, the selected curves or its target"""

    bl_idname = "motion_matching.add_crowd"
    bl_label = "Add Crowd"

    count: IntProperty(
        name="Count",
        description="How many copies to add",
        default=12,
        min=1,
        soft_max=200,
        max=LARGEST_CROWD,
    )
    width: FloatProperty(
        name="Width",
        description="The room that the crowd may take across a path. Zero: as much as it needs",
        min=0,
        subtype="DISTANCE",
    )
    seed: IntProperty(name="Seed", description="Another seed gives other places and paces", min=0)

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        settings = settings_of(anchor)
        directed = followed_curve(settings) or followed_target(settings) or _curves(context)
        return "" if directed else "Give it a path or a target, or select curves"

    def work(self, context: Context, anchor: Object) -> Job[str]:
        settings = settings_of(anchor)
        api.end_preview(anchor)
        members = yield from api.add_crowd_job(
            anchor,
            self.count,
            curves=_curves(context) or None,
            speed=settings.speed if settings.use_speed else None,
            width=self.width or None,
            seed=self.seed,
        )
        return f"Added a crowd of {len(members)}. Play it live, or use Bake Crowd"


def _curves(context: Context) -> list[Object]:
    return [each for each in context.view_layer.objects.selected if each and each.type == "CURVE"]


class MOTION_MATCHING_OT_bake_crowd(CharacterJobOperator):
    """Bake the scene's crowds and any selected characters together, steering round each other"""

    bl_idname = "motion_matching.bake_crowd"
    bl_label = "Bake Crowd"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if crowd_members(scene_of(context)) else "Add a crowd first"

    def work(self, context: Context, anchor: Object) -> Job[str]:
        selected = filter(None, map(anchor_containing, context.view_layer.objects.selected))
        directed = [other for other in selected if not missing_goal(other)]
        anchors = crowd_members(scene_of(context)) + directed
        reports = yield from takes.bake_crowd_job(anchors, anchor)
        first = min(each.frame_start for each in reports)
        last = max(each.frame_end for each in reports)
        return f"Baked {len(reports)} characters, frames {first}-{last}"
