"""Checks that Blender plays a take as it was planned, and names the cause where it does not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints, length
from ...core.ground import Place
from ...core.rigs.rig import transform
from ...core.shots.solver import SolvedTake
from ...core.takes.report import Report, Span, span_of
from .. import evaluated, transforms
from ..character import Character, lineage
from ..clips.builds import MatchingBuild
from ..rigs.evaluation import evaluator
from ..settings import followed_curve, followed_target, is_driven
from ..shots.animation_stack import AnimationStack
from ..shots.decks import deck_of, matrices_of
from ..shots.options import TakeOptions
from .causes import cause_of_gap, may_be_moved

_SAMPLES = 6  # frames
_MANY_SAMPLES = 60  # where something may move the character for a moment only
_CLOSE = 0.05  # leg lengths between a joint and where it was planned


class PlanSamples(NamedTuple):
    """Where some points of the body should be on a few frames."""

    frames: Ints
    bones: Ints  # of the rig
    offsets: Floats  # (bones, 3) each point's place in the axes of its bone
    points: Floats  # (frames, bones, 3) in the world
    tolerance: float  # scene units


def plan_samples(
    stack: AnimationStack, solved: SolvedTake, place: Place, options: TakeOptions
) -> PlanSamples:
    """The hip joints and ankles or, for root motion alone, the hips."""
    character, build, track = stack.character, stack.build, solved.track
    count = _MANY_SAMPLES if may_be_moved(stack) else _SAMPLES
    rows = np.unique(np.linspace(0, len(track.seconds) - 1, count).astype(int))
    if isinstance(build, MatchingBuild):
        legs, body = build.database.legs, build.body
        bones = body.leg_bones[:, [0, 2]].ravel()
        offsets = np.concatenate([leg.offsets[[0, 2]] for leg in body.legs])
        points = legs.joints(legs.pose(track.poses[rows]))[:, :, [0, 2]].reshape(len(rows), -1, 3)
    else:
        bones, offsets = np.array([build.skeleton(build.rig.evaluate).hips]), np.zeros((1, 3))
        channels = build.library.layout.unpack(track.poses[rows], len(build.rig.controls))
        with evaluator(character.armature, build.rig, build.binding) as evaluate:
            points = (build.rig.home @ evaluate(channels, bones))[..., :3, 3]
    roots = track.root.pick(rows).matrix(track.height[rows])
    if options.travel == "IN_PLACE":
        roots = place.root.matrix(place.height)[None]
    tolerance = _CLOSE * build.size + (options.tolerance or 0)
    return PlanSamples(
        solved.timing.frame_start + rows,
        bones,
        offsets,
        transform(roots[:, None], points),
        tolerance,
    )


def checked_reports(takes: Sequence[tuple[AnimationStack, PlanSamples, Report]]) -> list[Report]:
    """The reports of takes that are now assigned, each with a warning if it plays otherwise."""
    armatures = [stack.character.armature for stack, _, _ in takes]
    shown = [np.empty_like(samples.points) for _, samples, _ in takes]
    frames = sorted({int(frame) for _, samples, _ in takes for frame in samples.frames})
    with evaluated.playing(armatures, takes[0][0].character.scene) as at:
        for frame in frames:
            for played, (stack, samples, _), points in zip(at(frame), takes, shown, strict=True):
                for row in np.flatnonzero(samples.frames == frame):
                    slots = stack.build.binding.slots[samples.bones]
                    posed = transforms.read_matrices(played.pose.bones, "matrix")[slots]
                    points[row] = transform(np.array(played.matrix_world) @ posed, samples.offsets)
    reports = []
    for (stack, samples, report), points in zip(takes, shown, strict=True):
        spans = *_departure(stack, samples, points), *_moving_ground(stack.character, samples)
        reports.append(replace(report, warning_spans=(*spans, *report.warning_spans)))
    return reports


def _departure(stack: AnimationStack, samples: PlanSamples, shown: Floats) -> list[Span]:
    character, deck = stack.character, deck_of(stack.character)
    settings = character.settings
    goals = followed_curve(settings), followed_target(settings), *(m.object for m in settings.marks)
    on_deck = deck and (is_driven(settings) or any(deck.parent in lineage(each) for each in goals))
    if deck and on_deck:
        shown = transform(deck.held_still(character.scene, samples.frames)[:, None], shown)
    gaps = np.nan_to_num(length(shown - samples.points), nan=np.inf).max(1)
    off = samples.frames[gaps > samples.tolerance].tolist()
    cause = off and cause_of_gap(
        stack, samples.bones, gaps.max(), adrift=bool(deck and not on_deck)
    )
    if not cause:
        return []
    centimetres = 100 * gaps.max() * character.scene.unit_settings.scale_length
    return [span_of(off[0], off[-1], f"play up to {centimetres:.0f} cm from the plan: {cause}")]


def _moving_ground(character: Character, samples: PlanSamples) -> list[Span]:
    ground = character.settings.ground
    if not ground or evaluated.is_still(ground):
        return []
    world = matrices_of(ground, character.scene, samples.frames, deck_of(character))
    under = transform((world @ np.linalg.pinv(world[0]))[:, None], samples.points)
    off = samples.frames[length(under - samples.points).max(1) > samples.tolerance].tolist()
    text = f'do not follow the moving ground "{ground.name}"; parent the character and goal to it'
    return [span_of(off[0], off[-1], text)] if off else []
