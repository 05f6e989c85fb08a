"""Reads a rig for conversion. It reads all listed clips, so results do not vary with the batch."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Action

from ...core.chains.skeleton import with_body
from ...core.clips.roots import ground_track
from ...core.conversion.travel import ConversionSkeleton
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress
from ...core.rigs import names
from ...core.rigs.body import SURVEY_FRAMES, survey
from ...core.rigs.rig import rigid
from ..character import Character, chosen_feet, frame_rate, listed_clips
from ..clips.sampling import sample_clip
from ..curves import read_curves
from ..rigs.binding import Binding
from ..rigs.evaluation import evaluator
from ..rigs.reading import armature_world, read_rig
from ..rigs.skin import read_skin

_SURVEYED_CLIPS = 12


def read_conversion_skeleton(
    character: Character, batch: Sequence[Action]
) -> Job[tuple[ConversionSkeleton, Binding]]:
    """The skeleton evaluates by forward kinematics until it is given an `evaluator`."""
    armature, clips = character.armature, []
    for action in dict.fromkeys([*(action for action, _ in listed_clips(character)), *batch]):
        yield Progress(0, f"Reading {action.name}")
        clips.append(read_curves(action, armature))
    rig, binding = read_rig(character, clips, all_free_bones=True)
    surveys, chosen = [], {action.name for action in batch}
    # Clips named as another activity may mislead the search for legs.
    locomotion = [each for each in clips if not names.other_activity(names.words(each.name))]
    with evaluator(armature, rig, binding) as evaluate:
        for curves in (locomotion or clips)[:_SURVEYED_CLIPS]:
            yield Progress(0.5, f"Reading {curves.name}")
            try:
                start, end = curves.frame_range()
                frames = np.linspace(start, max(end, start + 1), SURVEY_FRAMES)
                rate = frame_rate(character.scene)
                sampled = sample_clip(armature, rig, binding, curves, frames, rate)
                surveys.append(survey(rig, evaluate, sampled))
            except MotionMatchingError:
                if curves.name in chosen:  # A faulty clip that is not converted stops nothing.
                    raise
    facing, body = with_body(rig, surveys, chosen_feet(character), read_skin(character, rig))
    from_character = np.linalg.inv(facing.home)
    to_world = armature_world(character, binding.object_values) @ from_character
    skeleton = ConversionSkeleton(
        facing,
        facing.evaluate,
        body,
        poses=np.linalg.solve(rig.home @ from_character, np.concatenate(surveys)),
        world_yaw=float(ground_track(rigid(to_world)[None]).yaw[0]),
    )
    return skeleton, binding
