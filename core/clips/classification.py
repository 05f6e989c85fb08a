"""Decides which clips, and which of their rows, are locomotion, and says why the rest are not."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Bools, Floats, length, runs
from ..ground import TICK_RATE, flat
from ..rigs import names
from . import glitches
from .analysis import AnalysedClip
from .frame_data import FrameData

# Lengths are in leg lengths, and speeds in leg lengths a second.
MOVING = 0.15
SHORTEST_CLIP = 0.2  # seconds
_SHORTEST_IDLE = 1.0  # seconds, where there is a choice
_CROUCH, _FALLEN, _LEAP = 0.8, 0.55, 1.45  # of the hips' usual height
_CALM = 0.2  # fidget that no idle is blamed for
_RUNNING = 2.3
_FLAILING = 1.5  # fidget beyond the speed of travel
_SEATED = 0.25  # from the hips to the middle of the feet, along the floor
_SHUFFLE = 0.6  # the farthest that a clip which mostly stands may stray
_TURN = 0.35  # radians that make a standing clip a turn


@dataclass(frozen=True)
class ClipOptions:
    use: bool | None = None  # None: if it is locomotion
    tags: frozenset[str] = frozenset()
    bias: float = 0.0  # -1 to avoid, 1 to prefer


@dataclass(eq=False)
class ClipClassification:
    usable: Bools  # (rows,)
    speed: float  # scene units a second while it travels
    tags: set[str]
    special: set[str]  # the clip plays only when one of these tags is asked for
    reason: str = ""  # why the whole clip is left out
    notes: list[str] = field(default_factory=list)


def classify_clips(
    motions: Sequence[AnalysedClip],
    postures: Sequence[Floats],
    options: Sequence[ClipOptions],
    size: float,
) -> list[ClipClassification]:
    """`postures` are each clip's mean joint positions (joints, 3), from the hips."""
    gaits = [motion.frame_data for motion in motions if motion.frame_data]
    words = [names.words(motion.name) for motion in motions]
    # A word in every name is the character's or the pack's, not the clip's.
    common = set.intersection(*map(set, words)) if len(words) > 1 else set()
    words = [[word for word in own if word not in common] for own in words]
    travelling = [np.abs(frame_data.velocity) > MOVING * size for frame_data in gaits]
    arms_down = [
        ~glitches.holds_arms_out(g.arms_out[t]) for g, t in zip(gaits, travelling, strict=True)
    ]
    # A rig whose arms are never keyed walks in a T-pose too.
    find_poses = np.concatenate(arms_down).sum() > 0.5 * sum(map(len, arms_down))

    classifications = []
    for motion, frame_data, own, option, moves in zip(
        motions, gaits, words, options, travelling, strict=True
    ):
        speed = _speed(motion, frame_data, moves, size)
        special = set(names.special_gaits([*own, *option.tags]))
        classification = ClipClassification(
            np.ones(len(moves), bool), speed, set(option.tags) | special, special
        )
        pace = names.pace(own) or ("run" if speed > _RUNNING * size else "walk")
        classification.tags.add(pace if speed else "idle")
        if option.use is False:
            classification.reason = "switched off"
        elif option.use is None:
            _leave_out_rows(classification, motion, frame_data, find_poses)
            if activity := names.other_activity(own):
                classification.reason = f'not locomotion: its name says "{activity}"'
        classifications.append(classification)

    automatic = [option.use is None for option in options]
    turning = [bool(np.ptp(motion.root.yaw) > _TURN) for motion in motions]
    _judge_movement(classifications, gaits, postures, automatic, turning, size)
    for moving in (True, False):
        _keep_one_plain_style(
            [v for v in classifications if not v.reason and bool(v.speed) == moving]
        )
    idles = [
        index
        for index, classification in enumerate(classifications)
        if not (
            classification.reason
            or classification.special
            or classification.speed
            or turning[index]
        )
    ]
    named = [index for index in idles if names.is_idle(words[index])]
    for index in idles:
        if named and index not in named and automatic[index]:
            classifications[index].reason = f'it stands, and "{motions[named[0]].name}" is the idle'
    idles = [index for index in idles if not classifications[index].reason]
    _judge_idles(classifications, idles, motions, postures, automatic, size)
    for classification, option in zip(classifications, options, strict=True):
        if option.use:
            classification.special.clear()
        if classification.reason:
            classification.notes.clear()
    return classifications


def _speed(motion: AnalysedClip, frame_data: FrameData, moves: Bools, size: float) -> float:
    """Zero for a clip that stands, even if it shifts its feet or steps off at the end."""
    reach = np.abs(motion.root.position - motion.root.position[0]).max()
    if not moves.any() or (reach < _SHUFFLE * size and moves.mean() < 0.3):
        return 0.0
    return float(np.median(np.abs(frame_data.velocity[moves])))


def _leave_out_rows(
    classification: ClipClassification,
    motion: AnalysedClip,
    frame_data: FrameData,
    find_poses: bool,
) -> None:
    rate = (len(frame_data.still) - 1) / motion.duration
    posing = glitches.calibration_poses(frame_data.arms_out * find_poses, frame_data.still, rate)
    for rows, cause in (
        (posing, "a calibration pose"),
        (frame_data.spoilt, "a teleport or dropout"),
    ):
        classification.usable &= ~rows
        for start, stop in runs(rows):
            classification.notes.append(
                f"{start / rate:.1f}-{(stop - 1) / rate:.1f} s is left out: {cause}"
            )
    if not classification.usable.any():
        classification.reason = (
            "a calibration pose" if posing.any() else "nothing but teleports or dropouts"
        )
    elif motion.duration < SHORTEST_CLIP:
        classification.reason = "a pose, too short to be a motion"


def _judge_movement(
    classifications: list[ClipClassification],
    gaits: list[FrameData],
    postures: Sequence[Floats],
    automatic: list[bool],
    turning: list[bool],
    size: float,
) -> None:
    kept = [
        index for index, classification in enumerate(classifications) if not classification.reason
    ]
    if not kept:
        return
    hips = {index: gaits[index].centre[classifications[index].usable, 2] for index in kept}
    peers = [index for index in kept if classifications[index].speed] or kept
    usual = np.percentile([np.median(hips[index]) for index in peers], 75)
    trunk = np.percentile([postures[index][:, 2].max() for index in peers], 75)
    for index in kept:
        classification, frame_data = classifications[index], gaits[index]
        low, middle, high = np.percentile(hips[index], [2, 50, 98])
        if usual < 0.3 * size:  # A bare root with feet has no posture to judge.
            continue
        if middle < _CROUCH * usual:
            classification.tags.add("crouch")
            classification.special.add("crouch")
        if not automatic[index]:
            continue
        planted = frame_data.contacts.any((1, 2)).mean()
        if trunk > 0.5 * size and postures[index][:, 2].max() < 0.35 * trunk:
            classification.reason = "not locomotion: the body is not upright"
        elif low < _FALLEN * min(usual, 1.2 * high):
            classification.reason = "not locomotion: the body goes to the floor"
        elif high > _LEAP * usual or (not classification.speed and planted < 0.9):
            classification.reason = "not locomotion: it jumps or climbs"
        elif _sits(frame_data, hips[index], usual, size):
            classification.reason = "not locomotion: it sits, sits down or gets up"
        elif (
            classification.speed
            and frame_data.fidget.max() > _FLAILING * size + np.abs(frame_data.velocity).max()
        ):
            classification.reason = "not locomotion: the arms move far faster than it travels"
        elif not classification.speed and frame_data.still.mean() < 0.3 and len(peers) > 1:
            classification.reason = "" if turning[index] else "not locomotion: it steps on the spot"


def _sits(frame_data: FrameData, hips: Floats, usual: float, size: float) -> bool:
    """Low hips that are not above the feet, in a clip that goes nowhere."""
    if np.abs(frame_data.velocity).sum() / TICK_RATE > size or hips.min() > _CROUCH * usual:
        return False
    lowest = frame_data.centre[:, 2].argmin()
    return bool(
        abs(flat(frame_data.feet[lowest].mean(0) - frame_data.centre[lowest])) > _SEATED * size
    )


def _keep_one_plain_style(classifications: list[ClipClassification]) -> None:
    """In a pack of nothing but rifle clips, carrying a rifle is not special."""
    if classifications and all(classification.special for classification in classifications):
        styles = [frozenset(classification.special) for classification in classifications]
        plain = min(styles, key=lambda style: ("crouch" in style, len(style), -styles.count(style)))
        for classification in classifications:
            classification.special -= plain


def _judge_idles(
    classifications: list[ClipClassification],
    idles: list[int],
    motions: Sequence[AnalysedClip],
    postures: Sequence[Floats],
    automatic: list[bool],
    size: float,
) -> None:
    """Of the clips that stand, keep those that last, are calm and hold themselves as walks do."""
    if len(idles) < 2:
        return
    walks = [i for i, v in enumerate(classifications) if v.speed and not (v.reason or v.special)]
    walks.sort(key=lambda index: classifications[index].speed)
    lasting = [i for i in idles if motions[i].duration >= _SHORTEST_IDLE] or idles
    fidget = {
        i: frame_data.fidget.mean() / size for i in lasting if (frame_data := motions[i].frame_data)
    }
    calm = [index for index in lasting if fidget[index] < _CALM + 1.5 * min(fidget.values())]
    walking = np.mean([postures[index] for index in walks[: len(walks) // 2 + 1] or calm], axis=0)
    gap = {index: length(postures[index] - walking).mean() / size for index in calm}
    for index in idles:
        if automatic[index] and index not in calm:
            classifications[index].reason = "not locomotion: it gestures on the spot"
        elif automatic[index] and gap[index] > 0.03 + 1.3 * min(gap.values()):
            classifications[index].reason = "it stands in another pose than the walks"
