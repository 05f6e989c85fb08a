"""Clips on their own skeleton, ready to be retargeted: another armature's, or the starter clips."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Floats, Ints
from ...core.chains.parts import Parts
from ...core.demo.clips import demo_clips
from ...core.demo.gestures import gesture_clips
from ...core.demo.skeleton import SKELETON
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress
from ...core.limits import LONGEST_LIBRARY
from ...core.retargeting.stance import Clip
from ...core.rigs.bones import Bones
from ...core.rigs.matrices import absolute, relative
from ...core.rigs.names import other_activity, words
from ...core.rigs.rig import Rig, compose
from ...core.rigs.skin import Skin
from ..actions import FIRST_FRAME
from ..body_parts import stored_parts
from ..character import Character, listed_clips
from ..clips.building import clip_rate
from ..clips.sampling import sample_clip
from ..curves import Curves, read_curves
from ..rigs.binding import Binding
from ..rigs.evaluation import evaluator
from ..rigs.reading import read_rig
from ..rigs.skin import read_skin
from .origins import ARMATURE, STARTER, Origin

_SURVEYED_CLIPS = 12


@dataclass(frozen=True, eq=False)
class SourceClip:
    name: str
    clip: Clip
    frames: Floats  # on which it is to be keyed
    frame_rate: float  # of those frames
    origin: Origin
    cyclic: bool = False


@dataclass(frozen=True, eq=False)
class Source:
    subject: str  # of a message, such as 'File "walk.bvh"'
    bones: Bones
    skin: Skin | None
    clips: Sequence[SourceClip]
    parts: Parts = field(default_factory=dict)  # that the user has chosen
    more_clips: Callable[[], list[Clip]] = list  # in case its rest pose does not show how it stands


def bare_bones(names: Sequence[str], parents: Ints, rest: Floats, lengths: Floats) -> Bones:
    """A skeleton with no constraints, whose armature space is character space."""
    count = len(names)
    return Bones(
        tuple(names), parents, rest, lengths, np.ones(count, bool), ((),) * count, np.eye(4)
    )


def armature_source(character: Character, actions: Sequence[Action]) -> Job[Source]:
    """Some of a character's actions, sampled on their own frames."""
    armature, listed = character.armature, dict(listed_clips(character))
    read = {action: read_curves(action, armature) for action in actions}
    rig, binding = read_rig(character, list(read.values()))
    clips = []
    for index, (action, curves) in enumerate(read.items()):
        yield Progress(index / len(read), f"Reading {action.name}")
        clips.append(_sampled(character, action, listed.get(action), curves, rig, binding))
    skin, parts = read_skin(character, rig), stored_parts(character, rig)
    more_clips = cache(partial(surveyed_clips, character, rig, read))
    return Source(f'"{armature.name}"', rig, skin, clips, parts, more_clips)


def surveyed_clips(
    character: Character, bones: Bones, known: Mapping[Action, Curves]
) -> list[Clip]:
    """Some of a character's clips, locomotion first, in the character space of `bones`.

    `known` actions need not be read again.
    """
    listed = dict(listed_clips(character))
    actions = sorted(listed, key=lambda action: bool(other_activity(words(action.name))))
    if not actions:
        return []
    read = {
        each: known.get(each) or read_curves(each, character.armature)
        for each in actions[:_SURVEYED_CLIPS]
    }
    rig, binding = read_rig(character, list(read.values()))
    clips = (
        _sampled(character, each, listed[each], read[each], rig, binding).clip for each in read
    )
    shift = bones.home @ np.linalg.inv(rig.home)
    return [clip._replace(poses=shift @ clip.poses) for clip in clips]


def _sampled(
    character: Character, action: Action, settings: Any, curves: Curves, rig: Rig, binding: Binding
) -> SourceClip:
    armature = character.armature
    rate = clip_rate(character, action, settings)
    start, end = curves.frame_range()
    _check_length(armature, action, (end - start) / rate)
    frames, _ = curves.grid(start, end, rate, fine=False)
    sampled = sample_clip(armature, rig, binding, curves, frames, rate)
    with evaluator(armature, rig, binding) as evaluate:
        poses = sampled.matrices(evaluate, np.arange(len(rig.names))).astype(np.float32)
    origin = Origin(ARMATURE, character.anchor.name_full, action.name_full)
    return SourceClip(action.name, Clip(poses, sampled.rate), frames, rate, origin, curves.cyclic)


def _check_length(armature: Object, action: Action, seconds: float) -> None:
    if not seconds <= LONGEST_LIBRARY:
        raise MotionMatchingError(
            f'Clip "{action.name}" of "{armature.name}" lasts {seconds / 3600:.1f} hours; the '
            f"limit is {LONGEST_LIBRARY // 3600}. Give it a shorter frame range."
        )


def starter_source(frame_rate: float, without: Collection[str] = ()) -> Source:
    """The generated clips, but for those named."""
    bones = bare_bones(SKELETON.names, SKELETON.parents, SKELETON.rest, SKELETON.lengths)
    rest, clips = relative(bones.rest, bones.parents), []
    for each in (*demo_clips(), *gesture_clips()):
        if each.name not in without:
            poses = absolute(rest @ compose(each.locations, each.rotations), bones.parents)
            frames = FIRST_FRAME + np.arange(each.frames) * frame_rate / each.frame_rate
            clip, origin = Clip(poses, each.frame_rate), Origin(STARTER, "", each.name)
            clips.append(SourceClip(each.name, clip, frames, frame_rate, origin, each.loop))
    return Source("The starter library", bones, None, clips)
