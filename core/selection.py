"""Decides which clips, and which of their rows, are locomotion, and says why the rest are not."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from . import glitches, names
from .arrays import Bools, Floats, length, runs
from .gait import Gait
from .motion import Motion

# Lengths are in leg lengths, and speeds in leg lengths a second.
MOVING = 0.15
SHORTEST_CLIP = 0.2  # seconds
_CROUCH, _FALLEN, _LEAP = 0.8, 0.55, 1.45  # of the hips' usual height
_CALM = 0.35  # fidget that no idle is blamed for
_RUNNING = 2.3


@dataclass(frozen=True)
class ClipOptions:
    use: bool | None = None  # None: if it is locomotion
    tags: frozenset[str] = frozenset()
    bias: float = 0.0  # -1 to avoid, 1 to prefer


@dataclass(eq=False)
class Verdict:
    usable: Bools  # (rows,)
    speed: float  # metres a second while it travels
    tags: set[str]
    special: set[str]  # the clip plays only when one of these tags is asked for
    reason: str = ""  # why the whole clip is left out
    notes: list[str] = field(default_factory=list)


def judge(
    motions: Sequence[Motion],
    postures: Sequence[Floats],
    options: Sequence[ClipOptions],
    size: float,
) -> list[Verdict]:
    """`postures` are each clip's mean joint positions (joints, 3), from the hips."""
    gaits = [motion.gait for motion in motions if motion.gait]
    words = [names.words(motion.name) for motion in motions]
    # A word in every name is the character's or the pack's, not the clip's.
    common = set.intersection(*map(set, words)) if len(words) > 1 else set()
    words = [[word for word in own if word not in common] for own in words]
    travelling = [np.abs(gait.velocity) > MOVING * size for gait in gaits]
    arms_down = [
        ~glitches.holds_arms_out(g.arms_out[t]) for g, t in zip(gaits, travelling, strict=True)
    ]
    # A rig whose arms are never keyed walks in a T-pose too.
    find_poses = np.concatenate(arms_down).sum() > 0.5 * sum(map(len, arms_down))

    verdicts = []
    for motion, gait, own, option, moves in zip(
        motions, gaits, words, options, travelling, strict=True
    ):
        speed = float(np.median(np.abs(gait.velocity[moves]))) if moves.any() else 0.0
        special = set(names.special_gaits([*own, *option.tags]))
        verdict = Verdict(np.ones(len(moves), bool), speed, set(option.tags) | special, special)
        verdict.tags.add("run" if speed > _RUNNING * size else "walk" if speed else "idle")
        if option.use is False:
            verdict.reason = "switched off"
        elif option.use is None:
            _leave_out_rows(verdict, motion, gait, find_poses)
            if activity := names.other_activity(own):
                verdict.reason = f'not locomotion: its name says "{activity}"'
        verdicts.append(verdict)

    automatic = [option.use is None for option in options]
    _judge_movement(verdicts, gaits, postures, automatic, size)
    for moving in (True, False):
        _keep_one_plain_style([v for v in verdicts if not v.reason and bool(v.speed) == moving])
    _judge_idles(verdicts, gaits, postures, automatic, size)
    for verdict, option in zip(verdicts, options, strict=True):
        if option.use:
            verdict.special.clear()
    return verdicts


def _leave_out_rows(verdict: Verdict, motion: Motion, gait: Gait, find_poses: bool) -> None:
    rate = (len(gait.still) - 1) / motion.duration
    posing = glitches.calibration_poses(gait.arms_out * find_poses, gait.still, rate)
    for rows, cause in ((posing, "a calibration pose"), (gait.spoilt, "a teleport or dropout")):
        verdict.usable &= ~rows
        for start, stop in runs(rows):
            verdict.notes.append(
                f"{start / rate:.1f}-{(stop - 1) / rate:.1f} s is left out: {cause}"
            )
    if not verdict.usable.any():
        verdict.reason = (
            "a calibration pose" if posing.any() else "nothing but teleports or dropouts"
        )
        verdict.notes.clear()
    elif motion.duration < SHORTEST_CLIP:
        verdict.reason = "a pose, too short to be a motion"


def _judge_movement(
    verdicts: list[Verdict],
    gaits: list[Gait],
    postures: Sequence[Floats],
    automatic: list[bool],
    size: float,
) -> None:
    kept = [index for index, verdict in enumerate(verdicts) if not verdict.reason]
    if not kept:
        return
    hips = {index: gaits[index].centre[verdicts[index].usable, 2] for index in kept}
    peers = [index for index in kept if verdicts[index].speed] or kept
    usual = np.percentile([np.median(hips[index]) for index in peers], 75)
    trunk = np.percentile([postures[index][:, 2].max() for index in peers], 75)
    for index in kept:
        verdict, gait = verdicts[index], gaits[index]
        low, middle, high = np.percentile(hips[index], [2, 50, 98])
        if usual < 0.3 * size:  # A bare root with feet has no posture to judge.
            continue
        if middle < _CROUCH * usual:
            verdict.tags.add("crouch")
            verdict.special.add("crouch")
        if not automatic[index]:
            continue
        planted = gait.contacts.any((1, 2)).mean()
        if trunk > 0.5 * size and postures[index][:, 2].max() < 0.35 * trunk:
            verdict.reason = "not locomotion: the body is not upright"
        elif low < _FALLEN * min(usual, 1.2 * high):
            verdict.reason = "not locomotion: the body goes to the floor"
        elif high > _LEAP * usual or (not verdict.speed and planted < 0.9):
            verdict.reason = "not locomotion: it jumps or climbs"
        elif not verdict.speed and gait.still.mean() < 0.3 and len(peers) > 1:
            verdict.reason = "" if gait.turn_rate.any() else "not locomotion: it steps on the spot"


def _keep_one_plain_style(verdicts: list[Verdict]) -> None:
    """In a pack of nothing but rifle clips, carrying a rifle is not special."""
    if verdicts and all(verdict.special for verdict in verdicts):
        styles = [frozenset(verdict.special) for verdict in verdicts]
        plain = min(styles, key=lambda style: ("crouch" in style, len(style), -styles.count(style)))
        for verdict in verdicts:
            verdict.special -= plain


def _judge_idles(
    verdicts: list[Verdict],
    gaits: list[Gait],
    postures: Sequence[Floats],
    automatic: list[bool],
    size: float,
) -> None:
    """Of the clips that stand, keep those that are calm and hold themselves as the walks do."""
    plain = [index for index, v in enumerate(verdicts) if not v.reason and not v.special]
    idles = [i for i in plain if not verdicts[i].speed and not gaits[i].turn_rate.any()]
    walks = sorted((i for i in plain if verdicts[i].speed), key=lambda i: verdicts[i].speed)
    if len(idles) < 2:
        return
    fidget = {index: gaits[index].fidget.mean() / size for index in idles}
    calm = [index for index in idles if fidget[index] < _CALM + 1.5 * min(fidget.values())]
    walking = np.mean([postures[index] for index in walks[: len(walks) // 2 + 1] or calm], axis=0)
    gap = {index: length(postures[index] - walking).mean() / size for index in calm}
    for index in idles:
        if automatic[index] and index not in calm:
            verdicts[index].reason = "not locomotion: it gestures on the spot"
        elif automatic[index] and gap[index] > 0.03 + 1.3 * min(gap.values()):
            verdicts[index].reason = "it stands in another pose than the walks"
