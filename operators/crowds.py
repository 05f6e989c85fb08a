"""Adding a crowd, and baking it."""

from collections.abc import Iterable

from bpy.props import FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object

from .. import api
from ..api.internal import (
    followed_curve,
    followed_target,
    missing_goal,
    settings_of,
    takes,
    wanders,
)
from ..api.internal.characters import anchor_containing, crowd_members
from ..core.errors import counted
from ..core.jobs import Job
from ..core.limits import LARGEST_CROWD
from .base import CharacterJobOperator, DialogOperator, scene_of


class MOTION_MATCHING_OT_add_crowd(DialogOperator, CharacterJobOperator):
    """Copy the selected characters into a crowd that follows curves or a target, or wanders"""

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

    area: StringProperty(
        name="Area",
        description="A mesh to wander over. Empty: the selected curves or mesh, or else its goal",
        search=lambda _self, context, _text: [each.name for each in _meshes(context.scene.objects)],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        directed = (
            _has_destination(anchor) or _curves(context) or _meshes(scene_of(context).objects)
        )
        return "" if directed else "Give it a path or a target, or select curves or a mesh"

    def work(self, context: Context, anchor: Object) -> Job[str]:
        settings, selected = settings_of(anchor), _selected(context)
        curves, area = _curves(context) or None, None
        if self.area:
            curves, area = None, scene_of(context).objects.get(self.area)
            if not area:
                raise api.MotionMatchingError(f'There is no object "{self.area}". Choose a mesh.')
        elif not curves:
            meshes = (each for each in _meshes(selected) if each != followed_target(settings))
            area = next(meshes, None)
        others = filter(None, map(anchor_containing, selected))
        api.end_preview(anchor)
        members = yield from api.add_crowd_job(
            [anchor, *(other for other in others if not settings_of(other).in_crowd)],
            self.count,
            curves=curves,
            area=area,
            speed=settings.speed if settings.use_speed else None,
            width=self.width or None,
            seed=self.seed,
        )
        return f"Added a crowd of {len(members)}. Play it live, or use Bake Crowd"


def _has_destination(anchor: Object) -> bool:
    settings = settings_of(anchor)
    area = wanders(settings) and settings.area
    return bool(followed_curve(settings) or followed_target(settings) or area)


def _selected(context: Context) -> list[Object]:
    return [each for each in context.view_layer.objects.selected if each]


def _curves(context: Context) -> list[Object]:
    return [each for each in _selected(context) if each.type == "CURVE"]


def _meshes(objects: Iterable[Object]) -> list[Object]:
    """Those that are no character's skin."""
    return [each for each in objects if each.type == "MESH" and not anchor_containing(each)]


def _directed(context: Context) -> list[Object]:
    selected = filter(None, map(anchor_containing, _selected(context)))
    return [other for other in dict.fromkeys(selected) if not missing_goal(other)]


class MOTION_MATCHING_OT_bake_crowd(CharacterJobOperator):
    """Bake the scene's crowds and any selected characters together, steering round each other"""

    bl_idname = "motion_matching.bake_crowd"
    bl_label = "Bake Crowd"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        enough = crowd_members(scene_of(context)) or len(_directed(context)) > 1
        return "" if enough else "Add a crowd, or select several directed characters"

    def work(self, context: Context, anchor: Object) -> Job[str]:
        anchors = crowd_members(scene_of(context)) + _directed(context)
        reports = yield from takes.bake_crowd_job(anchors, anchor)
        first = min(each.frame_start for each in reports)
        last = max(each.frame_end for each in reports)
        return f"Baked {counted(len(reports), 'character')}, frames {first}-{last}"
