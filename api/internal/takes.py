"""Baking and previewing with the options in the Bake panel."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from bpy.types import Object

from ...core.errors import MotionMatchingError
from ...core.jobs import Job
from ...core.takes.report import Report
from ...scene.baking.order import Batch
from ...scene.character import Character, assigned_action, character_of
from ...scene.previews import preview
from ...scene.shots.animation_stack import playing_take
from ...scene.shots.goals import missing_goal
from ...scene.shots.options import TakeOptions, stored_options
from .. import arguments, crowds, staging
from ..baking import BakeResult, baked, get_report, replan_options

_FACTORY_RANGE = (1, 250)


def bake_job(anchor: Object) -> Job[Report]:
    character = character_of(anchor)
    return (yield from _bake_into_range([character], stored_options(character)))[0]


def replan_job(anchor: Object, frame_start: int, frame_end: int) -> Job[Report]:
    character = character_of(anchor)
    stored = stored_options(character)
    options = replan_options(character, frame_start, frame_end, stored.foot_lock, stored.tolerance)
    return (yield from _bake_into_range([character], options))[0]


def bake_crowd_job(anchors: Sequence[Object], settings_from: Object) -> Job[list[Report]]:
    characters = crowds.crowd_characters(anchors)
    options = stored_options(character_of(settings_from), as_crowd=True)
    preview.end()
    return (yield from _bake_into_range(characters, options, as_crowd=True))


def bake_shot_job() -> Job[list[Report]]:
    """Bake all directed characters, and widen the scene's range to hold their takes."""
    preview.end()
    results = yield from staging.bake_shot_job()
    scene = character_of(next(iter(results))).scene
    scene.frame_start = min(scene.frame_start, *(take.frame_start for take in results.values()))
    scene.frame_end = max(scene.frame_end, *(take.frame_end for take in results.values()))
    return [take.report for take in results.values()]


def bake_batch_job(
    batch: Batch, frame_start: int | None, frame_end: int | None, **others: Any
) -> Job[dict[Object, BakeResult]]:
    """Bake one batch of a shot with the keyword arguments of `bake`, and not its own options."""
    options = arguments.take_options(batch.characters[0], frame_start, frame_end, **others)
    job = baked(batch.characters, options, as_crowd=batch.as_crowd, yields_to=batch.yields_to)
    return (yield from job)


def start_preview_job(anchor: Object) -> Job[Report]:
    """A preview that follows changes to the options too."""
    return (yield from preview.start(character_of(anchor), stored_options)).report


def cannot_replan(anchor: Object) -> str:
    """Why a character has no take to plan again, or nothing."""
    has_take = playing_take(character_of(anchor).armature)
    return missing_goal(anchor) if has_take else "Bake a take first"


def cannot_export(anchor: Object) -> str:
    armature = character_of(anchor).armature
    layered = armature.animation_data and armature.animation_data.nla_tracks
    return "" if assigned_action(armature) or layered else "Bake a take first"


def _bake_into_range(
    characters: Sequence[Character], options: TakeOptions, *, as_crowd: bool = False
) -> Job[list[Report]]:
    """Bake, and fit the scene's range to the takes. It shrinks only if nobody chose or needs it."""
    earlier = None
    with suppress(MotionMatchingError):
        earlier = get_report(characters[0].anchor)
    results = yield from baked(characters, options, as_crowd=as_crowd)
    reports, scene = [result.report for result in results.values()], characters[0].scene
    first, last = min(each.frame_start for each in reports), max(each.frame_end for each in reports)
    if not as_crowd:  # Animation that the take has joined may go on after it.
        keyed = math.ceil(results[characters[0].anchor].action.frame_range[1])
        last = max(last, min(keyed, scene.frame_end))

    unchosen = (scene.frame_start, scene.frame_end) == _FACTORY_RANGE or (
        earlier and scene.frame_end == earlier.frame_end
    )
    others = set(scene.objects).difference(*(character.objects for character in characters))
    needed = any(
        other.animation_data and (other.animation_data.action or other.animation_data.nla_tracks)
        for other in others
    )
    scene.frame_start = min(scene.frame_start, first)
    scene.frame_end = last if unchosen and not needed else max(scene.frame_end, last)
    if not first <= scene.frame_current <= last:
        scene.frame_set(first)
    return reports
