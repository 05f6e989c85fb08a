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
    clips: Sequence[AnalysedClip],
    postures: Sequence[Floats],
    options: Sequence[ClipOptions],
    size: float,
) -> list[ClipClassification]:
    """Each clip's classification. `postures` are their mean joints (joints, 3), from the hips."""
    frame_tables = [clip.frame_data for clip in clips if clip.frame_data]
    words = [names.words(clip.name) for clip in clips]
    # A word in every name is the character's or the pack's, not the clip's.
    common = set.intersection(*map(set, words)) if len(words) > 1 else set()
    words = [[word for word in name_words if word not in common] for name_words in words]
    travelling = [np.abs(frame_data.velocity) > MOVING * size for frame_data in frame_tables]
    arms_down = [
        ~glitches.holds_arms_out(table.arms_out[moves])
        for table, moves in zip(frame_tables, travelling, strict=True)
    ]
    # A rig whose arms are never keyed walks in a T-pose too.
    find_t_poses = np.concatenate(arms_down).sum() > 0.5 * sum(map(len, arms_down))

    results = []
    for clip, frame_data, name_words, option, moves in zip(
        clips, frame_tables, words, options, travelling, strict=True
    ):
        speed = _speed(clip, frame_data, moves, size)
        special = set(names.special_gaits([*name_words, *option.tags]))
        result = ClipClassification(
            np.ones(len(moves), bool), speed, set(option.tags) | special, special
        )
        pace = names.pace(name_words) or ("run" if speed > _RUNNING * size else "walk")
        result.tags.add(pace if speed else "idle")
        if option.use is False:
            result.reason = "switched off"
        elif option.use is None:
            _leave_out_rows(result, clip, frame_data, find_t_poses)
            if activity := names.other_activity(name_words):
                result.reason = f'not locomotion: its name says "{activity}"'
        results.append(result)

    automatic = [option.use is None for option in options]
    turning = [bool(np.ptp(clip.root.yaw) > _TURN) for clip in clips]
    _exclude_non_locomotion(results, frame_tables, postures, automatic, turning, size)
    for moving in (True, False):
        _keep_one_plain_style(
            [result for result in results if not result.reason and bool(result.speed) == moving]
        )
    idles = [
        index
        for index, result in enumerate(results)
        if not (result.reason or result.special or result.speed or turning[index])
    ]
    named = [index for index in idles if names.is_idle(words[index])]
    for index in idles:
        if named and index not in named and automatic[index]:
            results[index].reason = f'it stands, and "{clips[named[0]].name}" is the idle'
    idles = [index for index in idles if not results[index].reason]
    _exclude_odd_idles(results, idles, clips, postures, automatic, size)
    for result, option in zip(results, options, strict=True):
        if option.use:
            result.special.clear()
        if result.reason:
            result.notes.clear()
    return results


def _speed(clip: AnalysedClip, frame_data: FrameData, moves: Bools, size: float) -> float:
    """A clip's median speed while it travels. Zero if it only shuffles or steps off at its end."""
    reach = np.abs(clip.root.position - clip.root.position[0]).max()
    if not moves.any() or (reach < _SHUFFLE * size and moves.mean() < 0.3):
        return 0.0
    return float(np.median(np.abs(frame_data.velocity[moves])))


def _leave_out_rows(
    result: ClipClassification, clip: AnalysedClip, frame_data: FrameData, find_t_poses: bool
) -> None:
    rate = (len(frame_data.still) - 1) / clip.duration
    posing = glitches.calibration_poses(frame_data.arms_out * find_t_poses, frame_data.still, rate)
    for rows, cause in (
        (posing, "a calibration pose"),
        (frame_data.spoilt, "a teleport or dropout"),
    ):
        result.usable &= ~rows
        for start, stop in runs(rows):
            result.notes.append(
                f"{start / rate:.1f}-{(stop - 1) / rate:.1f} s is left out: {cause}"
            )
    if not result.usable.any():
        result.reason = (
            "a calibration pose" if posing.any() else "nothing but teleports or dropouts"
        )
    elif clip.duration < SHORTEST_CLIP:
        result.reason = "a pose, too short to be a motion"


def _exclude_non_locomotion(
    results: list[ClipClassification],
    frame_tables: list[FrameData],
    postures: Sequence[Floats],
    automatic: list[bool],
    turning: list[bool],
    size: float,
) -> None:
    kept = [index for index, result in enumerate(results) if not result.reason]
    if not kept:
        return
    hips = {index: frame_tables[index].centre[results[index].usable, 2] for index in kept}
    peers = [index for index in kept if results[index].speed] or kept
    usual = np.percentile([np.median(hips[index]) for index in peers], 75)
    trunk = np.percentile([postures[index][:, 2].max() for index in peers], 75)
    for index in kept:
        result, frame_data = results[index], frame_tables[index]
        low, middle, high = np.percentile(hips[index], [2, 50, 98])
        if usual < 0.3 * size:  # A bare root with feet has no posture to judge.
            continue
        if middle < _CROUCH * usual:
            result.tags.add("crouch")
            result.special.add("crouch")
        if not automatic[index]:
            continue
        planted = frame_data.contacts.any((1, 2)).mean()
        if trunk > 0.5 * size and postures[index][:, 2].max() < 0.35 * trunk:
            result.reason = "not locomotion: the body is not upright"
        elif low < _FALLEN * min(usual, 1.2 * high):
            result.reason = "not locomotion: the body goes to the floor"
        elif high > _LEAP * usual or (not result.speed and planted < 0.9):
            result.reason = "not locomotion: it jumps or climbs"
        elif _sits(frame_data, hips[index], usual, size):
            result.reason = "not locomotion: it sits, sits down or gets up"
        elif (
            result.speed
            and frame_data.fidget.max() > _FLAILING * size + np.abs(frame_data.velocity).max()
        ):
            result.reason = "not locomotion: the arms move far faster than it travels"
        elif not result.speed and frame_data.still.mean() < 0.3 and len(peers) > 1:
            result.reason = "" if turning[index] else "not locomotion: it steps on the spot"


def _sits(frame_data: FrameData, hips: Floats, usual: float, size: float) -> bool:
    """Low hips that are not above the feet, in a clip that goes nowhere."""
    if np.abs(frame_data.velocity).sum() / TICK_RATE > size or hips.min() > _CROUCH * usual:
        return False
    lowest = frame_data.centre[:, 2].argmin()
    return bool(
        abs(flat(frame_data.feet[lowest].mean(0) - frame_data.centre[lowest])) > _SEATED * size
    )


def _keep_one_plain_style(results: list[ClipClassification]) -> None:
    """If every clip is special, makes the plainest style ordinary, as in a pack of rifle clips."""
    if results and all(result.special for result in results):
        styles = [frozenset(result.special) for result in results]
        plain = min(styles, key=lambda style: ("crouch" in style, len(style), -styles.count(style)))
        for result in results:
            result.special -= plain


def _exclude_odd_idles(
    results: list[ClipClassification],
    idles: list[int],
    clips: Sequence[AnalysedClip],
    postures: Sequence[Floats],
    automatic: list[bool],
    size: float,
) -> None:
    """Leaves out standing clips that are short, that fidget, or that are posed unlike the walks."""
    if len(idles) < 2:
        return
    walks = [
        i
        for i, result in enumerate(results)
        if result.speed and not (result.reason or result.special)
    ]
    walks.sort(key=lambda index: results[index].speed)
    lasting = [i for i in idles if clips[i].duration >= _SHORTEST_IDLE] or idles
    fidget = {
        i: frame_data.fidget.mean() / size for i in lasting if (frame_data := clips[i].frame_data)
    }
    calm = [index for index in lasting if fidget[index] < _CALM + 1.5 * min(fidget.values())]
    walking = np.mean([postures[index] for index in walks[: len(walks) // 2 + 1] or calm], axis=0)
    gap = {index: length(postures[index] - walking).mean() / size for index in calm}
    for index in idles:
        if automatic[index] and index not in calm:
            results[index].reason = "not locomotion: it gestures on the spot"
        elif automatic[index] and gap[index] > 0.03 + 1.3 * min(gap.values()):
            results[index].reason = "it stands in another pose than the walks"


def standing_rows(frame_data: FrameData, size: float) -> Bools:
    """The rows on which the root neither travels nor turns."""
    return (np.abs(frame_data.velocity) < MOVING * size / 3) & (np.abs(frame_data.turn_rate) < 0.15)
