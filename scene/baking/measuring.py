"""Measures a take from its keys, where those are not simply the poses that were solved."""

import numpy as np

from ...core.ends import NO_ENDS
from ...core.shots.earlier_take import EarlierTake
from ...core.takes.report import Report, measured
from ..character import Character
from ..clips.builds import MatchingBuild
from ..rigs.evaluation import evaluator
from ..shots.animation_stack import AnimationStack
from ..shots.existing_animation import read_animation
from ..shots.surroundings import Surroundings
from .writing import WrittenTake


def report_on_keys(character: Character, written: WrittenTake, *, in_place: bool) -> Report:
    """The report of a take that is now assigned, measured on all its frames without any layers."""
    build, report, expectation = written.build, written.report, written.expectation
    if not (expectation and isinstance(build, MatchingBuild)):
        return report
    stack, first, last = AnimationStack(character, build), report.frame_start, report.frame_end
    animations = {owner: read_animation(stack, owner, first, last) for owner in character.objects}
    keys = Surroundings(character, build, animations, NO_ENDS, None, None)
    frames, bones = np.arange(first, last + 1.0), build.body.leg_bones
    if in_place:
        root, height = EarlierTake(written.take, report, expectation.fps).root(frames)
        placement = root.matrix(height) @ build.rig.home
    else:
        placement = keys.placement(frames)
    with evaluator(character.armature, build.rig, build.binding) as evaluate:
        posed = placement[:, None] @ evaluate(keys.channels(frames), bones.ravel())
    joints = build.body.joints(posed.reshape(len(frames), *bones.shape, 4, 4))
    return measured(report, joints, expectation)
