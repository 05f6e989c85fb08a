"""Retargets a source's clips, and keys them as new actions of a character."""

from contextlib import suppress
from dataclasses import dataclass

import bpy
from bpy.types import Action, Object

from ...core.chains.parts import ARM, NO_BONE, SIDES, Parts, label, limb_parts
from ...core.errors import MotionMatchingError, listed
from ...core.jobs import Job, Progress
from ...core.retargeting.retargeter import Retargeter
from ...core.retargeting.stance import Stance, find_stance
from ...core.rigs.names import pair_names
from .. import actions
from ..channels import Track, keep_length, set_frame_range, write_track
from ..character import Character
from ..rigs.control_keys import ControlKeyer
from .body_parts import BoneMap, Corrections, corrections, store_parts, stored_parts
from .origins import set_origin
from .sources import Source, SourceClip
from .target import Target


@dataclass(frozen=True)
class RetargetResult:
    actions: tuple[Action, ...]
    sources: tuple[str, ...]  # each one's source clip
    scale: float  # the character's size over the source's
    notes: tuple[str, ...]


def retarget_clips(
    source: Source, character: Character, bone_map: BoneMap | None = None
) -> Job[RetargetResult]:
    """The new actions are not listed as clips. The character's body parts are saved with it."""
    yield Progress(0, "Finding body parts")
    target, armature = Target(character), character.armature
    retargeter = _retargeter(source, target, bone_map or {})
    keyer = ControlKeyer(character, target.bones, retargeter.posed, retargeter.hinges)
    notes = _notes_on(retargeter.target, keyer, target.subject)
    if armature.data.pose_position == "REST":
        notes += (f"{target.subject} is in Rest Position. Choose Pose Position to see its clips.",)
    made: list[Action] = []
    try:
        for index, each in enumerate(source.clips):
            yield Progress(index / len(source.clips), f"Retargeting {each.name}")
            tracks = keyer.tracks(retargeter.poses(each.clip, character.settings.arm_space))
            made.append(actions.new_action(each.name, armature))
            _write(made[-1], armature, each, tracks)
    except BaseException:
        with suppress(ReferenceError):  # An undo has taken them already.
            bpy.data.batch_remove(made)
        raise
    store_parts(character, target.bones, retargeter.target.chains.parts)
    return RetargetResult(
        tuple(made), tuple(each.name for each in source.clips), retargeter.scale, notes
    )


def _retargeter(source: Source, target: Target, bone_map: BoneMap) -> Retargeter:
    clips = [each.clip for each in source.clips]

    def their_stance(chosen: Parts) -> Stance:
        return find_stance(
            source.bones, source.skin, lambda: source.more_clips() or clips, chosen, source.subject
        )

    theirs, ours, asked = source.parts, stored_parts(target.character, target.bones), None
    if bone_map:
        found = theirs
        with suppress(MotionMatchingError):
            found = their_stance(theirs).chains.parts
        names = source.bones.names, target.bones.names
        asked = corrections(bone_map, *names, (found, target.detected_parts() | ours))
    asked = asked or Corrections({}, {}, {})
    our_stance = target.stance(ours | asked.target)
    _check_arms(our_stance, ours | asked.target, target.subject)
    pairs = _same_names(source, target) | asked.pairs
    subjects = source.subject, target.subject
    return Retargeter(their_stance(theirs | asked.source), our_stance, clips, pairs, subjects)


def _check_arms(stance: Stance, chosen: Parts, subject: str) -> None:
    """A missed arm would stay as it rests, so only the user can say that there is none."""
    for side, arm in zip(SIDES, stance.chains.arms, strict=True):
        if not arm and (part := limb_parts(side, ARM)[0]) not in chosen:
            raise MotionMatchingError(
                f"{subject} has no {label(part)} that was found. Use Find Body Parts, and choose "
                "its bone, or leave it empty if there is none."
            )


def _same_names(source: Source, target: Target) -> dict[int, int]:
    pairs = pair_names(source.bones.names, target.bones.names).tolist()
    return {ours: theirs for ours, theirs in enumerate(pairs) if theirs >= 0}


def _notes_on(stance: Stance, keyer: ControlKeyer, subject: str) -> tuple[str, ...]:
    """Refuses a rig whose controls cannot move its limbs."""
    names, chains = stance.bones.names, stance.chains
    needed = (chains.pelvis, *(limb.upper[0] for limb in chains.limbs if limb))
    for part, bone in chains.parts.items():
        if bone in needed and keyer.unmoved[bone]:
            raise MotionMatchingError(
                f'No control of {subject} moves its {label(part)}, bone "{names[bone]}". '
                "Unlock its controls, and set any IK/FK switch to one end."
            )
    notes = []
    if stuck := [
        names[bone] for bone in chains.parts.values() if bone >= 0 and keyer.unmoved[bone]
    ]:
        notes.append(
            f"No control of {subject} turns {listed(stuck)}, so they follow their parents."
        )
    if keyer.misbent:
        notes.append(
            f"The IK of {subject} bends {listed([names[bone] for bone in keyer.misbent])} the "
            "wrong way. Correct their IK limits and locks, and use Retarget Again."
        )
    if chains.head == NO_BONE:
        notes.append(f"No Head was found on {subject}. Choose it under Body Parts if it has one.")
    return tuple(notes)


def _write(action: Action, armature: Object, clip: SourceClip, tracks: list[Track]) -> None:
    action[actions.FRAME_RATE_KEY] = clip.frame_rate
    for track in tracks:
        write_track(action, armature, track, clip.frames)
    keep_length(action, clip.frames)
    if clip.cyclic:
        set_frame_range(action, clip.frames[0], clip.frames[-1])
        action.use_cyclic = True
    set_origin(action, armature, clip.origin)
