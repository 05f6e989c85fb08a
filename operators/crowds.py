"""Adding a crowd, and baking it."""

import bpy
from bpy.props import FloatProperty, IntProperty
from bpy.types import Context, Object, Scene

from ..api import crowds
from ..core.jobs import Job
from ..core.limits import LARGEST_CROWD
from ..scene.character import character_of
from ..scene.previews import preview
from ..scene.settings import settings_of
from .active import anchor_containing
from .bake import bake_options, earlier_end, missing_goal, show_take
from .base import CharacterJobOperator, DialogOperator, scene_of


def members_of(scene: Scene) -> list[Object]:
    return [own for own in scene.objects if settings_of(own).in_crowd]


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
        directed = settings_of(anchor).goal in ("CURVE", "TARGET") and not missing_goal(anchor)
        return (
            "" if directed or _curves(context) else "Give it a path or a target, or select curves"
        )

    def work(self, context: Context, anchor: Object) -> Job[str]:
        settings = settings_of(anchor)
        preview.end(anchor)
        members = yield from crowds.add_crowd_job(
            anchor,
            self.count,
            curves=_curves(context) or None,
            speed=settings.speed if settings.use_speed else None,
            width=self.width or None,
            seed=self.seed,
        )
        return f"Added a crowd of {len(members)}. Play it live, or use Bake Crowd"


def _curves(context: Context) -> list[Object]:
    return [own for own in context.view_layer.objects.selected if own and own.type == "CURVE"]


class MOTION_MATCHING_OT_bake_crowd(CharacterJobOperator):
    """Bake the scene's crowds and any selected characters together, steering round each other"""

    bl_idname = "motion_matching.bake_crowd"
    bl_label = "Bake Crowd"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if members_of(scene_of(context)) else "Add a crowd first"

    def work(self, context: Context, anchor: Object) -> Job[str]:
        selected = filter(None, map(anchor_containing, context.view_layer.objects.selected))
        members = members_of(scene_of(context))
        anchors = [*members, *(own for own in selected if not missing_goal(own))]
        options, before = bake_options(anchor), earlier_end(members[0])
        preview.end()
        results = yield from crowds.bake_crowd_job(anchors, **options)
        first = min(result.frame_start for result in results.values())
        last = max(result.frame_end for result in results.values())
        owners = {owner for own in results for owner in character_of(own).objects}
        show_take(scene_of(bpy.context), owners, first, last, before)
        return f"Baked {len(results)} characters, frames {first}-{last}"


CLASSES = (MOTION_MATCHING_OT_add_crowd, MOTION_MATCHING_OT_bake_crowd)
