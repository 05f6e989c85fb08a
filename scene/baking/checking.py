"""Checks that Blender plays a take as it was planned, and names the cause where it does not."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Ints, length
from ...core.ground import Place
from ...core.rigs.rig import transform
from ...core.shots.solver import SolvedTake
from ...core.takes.report import Report, span_of
from .. import evaluated, transforms
from ..character import Character, lineage
from ..clips.builds import AnyBuild, MatchingBuild
from ..rigs.evaluation import evaluator
from ..settings import followed_curve
from ..shots.animation_stack import AnimationStack
from ..shots.options import TakeOptions

_SAMPLES = 6  # frames
_CLOSE = 0.05  # leg lengths between a joint and where it was planned
_POLISH = 0.5  # leg lengths by which a layer may move a joint on purpose


class PlanSamples(NamedTuple):
    """Where some points of the body should be on a few frames."""

    frames: Ints
    bones: Ints  # of the rig
    offsets: Floats  # (bones, 3) each point's place in the axes of its bone
    points: Floats  # (frames, bones, 3) in the world
    tolerance: float  # scene units


def plan_samples(
    character: Character, build: AnyBuild, solved: SolvedTake, place: Place, options: TakeOptions
) -> PlanSamples:
    """The hip joints and ankles or, for root motion alone, the hips."""
    track = solved.track
    rows = np.unique(np.linspace(0, len(track.seconds) - 1, _SAMPLES).astype(int))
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
    gaps: list[dict[int, float]] = [{} for _ in takes]
    frames = sorted({int(frame) for _, samples, _ in takes for frame in samples.frames})
    with evaluated.playing(armatures, takes[0][0].character.scene) as at:
        for frame in frames:
            for played, (stack, samples, _), found in zip(at(frame), takes, gaps, strict=True):
                for row in np.flatnonzero(samples.frames == frame):
                    slots = stack.build.binding.slots[samples.bones]
                    posed = transforms.read_matrices(played.pose.bones, "matrix")[slots]
                    points = transform(posed, samples.offsets)
                    gap = length(
                        transform(np.array(played.matrix_world), points) - samples.points[row]
                    )
                    found[frame] = float(np.nan_to_num(gap, nan=np.inf).max())
    return [_with_warning(*take, found) for take, found in zip(takes, gaps, strict=True)]


def _with_warning(
    stack: AnimationStack, samples: PlanSamples, report: Report, gaps: dict[int, float]
) -> Report:
    off = [frame for frame, gap in gaps.items() if gap > samples.tolerance]
    worst = max(gaps.values())
    cause = _cause(stack, samples, worst) if off else ""
    if not cause:
        return report
    centimetres = 100 * worst * stack.character.scene.unit_settings.scale_length
    span = span_of(min(off), max(off), f"play up to {centimetres:.0f} cm from the plan: {cause}")
    return replace(report, warning_spans=(span, *report.warning_spans))


def _cause(stack: AnimationStack, samples: PlanSamples, gap: float) -> str:
    """What moves a character besides its take, and the remedy. Nothing, if that is meant."""
    character = stack.character
    armature, parent = character.armature, character.anchor.parent
    if armature.data.pose_position == "REST":
        return f'"{armature.name}" is in Rest Position. Choose Pose Position'
    carriers = lineage(armature)[: lineage(armature).index(character.anchor) + 1]
    if cause := _constraint_cause(stack, carriers, samples.bones) or _driver_cause(stack, carriers):
        return cause
    if parent and not evaluated.is_still(parent):
        on_deck = parent in lineage(followed_curve(character.settings))
        remedy = "Clear that, or give the path the same"
        return "" if on_deck else f'its parent "{parent.name}" moves. {remedy}'
    if layers := [source for owner in character.objects for source in stack.layers(owner)]:
        cause = f'the layer "{layers[0].action.name}" moves it. Mute that if it is not meant'
        return "" if gap < _POLISH * stack.build.size else cause
    for owner in carriers:
        for path, _ in stack.kept_curves(owner, -np.inf, np.inf) if owner in stack.sources else ():
            if path == "scale" or path.startswith("delta_"):
                return f'the {path.replace("_", " ")} of "{owner.name}" is keyed. Remove those keys'
    scales = np.linalg.svd(stack.build.rig.home[:3, :3], compute_uv=False)
    if scales[0] > 1.01 * scales[-1]:
        return f'"{armature.name}" is scaled unevenly. Apply its scale'
    return "keys, drivers or constraints that no clip has also move the legs"


def _constraint_cause(stack: AnimationStack, objects: Sequence[Object], bones: Ints) -> str:
    """A constraint on one of the objects, or a local fix that reaches one of the bones."""
    rig, fixes = stack.build.rig, stack.build.binding.local_fixes
    found: list[Any] = [(owner, each) for owner in objects for each in owner.constraints]
    for name in compress(rig.names, rig.influences[bones].any(0)):
        bone = stack.character.armature.pose.bones[name]
        found += [(bone, each) for each in bone.constraints if (name, each.name) in fixes]
    for holder, constraint in found:
        if not constraint.mute:
            remedy = "Mute it if that is not meant"
            return f'the constraint "{constraint.name}" on "{holder.name}" also moves it. {remedy}'
    return ""


def _driver_cause(stack: AnimationStack, objects: Sequence[Object]) -> str:
    for owner in objects:
        for driver in owner.animation_data.drivers if owner.animation_data else ():
            path = driver.data_path
            moves = path.removeprefix("delta_") in transforms.WIDTHS or stack.moves(path)
            if moves and not driver.mute:
                return f'a driver sets {path} of "{owner.name}". Remove it'
    return ""
