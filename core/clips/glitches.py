"""Finds faulty frames in a capture: teleports, dropouts, rest frames and calibration poses."""

from itertools import pairwise

import numpy as np

from ..arrays import Bools, Floats, clamp, dot, length, percentile, runs
from ..ground import TICK_RATE, to_character
from ..rigs.body import Landmarks
from ..smoothing import around, blur
from .loops import LONGEST_CYCLE, SEAM

# Lengths are in leg lengths, and speeds in leg lengths a second.
JUMP = 0.45  # a joint's step beyond its neighbouring steps, at 30 Hz
TWIST = 0.7  # radians: the same for the hips' heading
_SUDDEN = 0.2  # of a limb's step: a neighbouring step this small makes it a pop
_SMALLEST_POP = 0.08  # out of a clip's first frame or into its last
_UNMOVED = 1e-4
_ABRUPT = 1.0  # the speed from which nothing stops dead in one frame
_SHORTEST_PIECE = 0.5  # seconds of motion worth keeping between two jumps
_SHORTEST_STAND = 2.0  # the same of standing
_LONGEST_HOLD = 0.2  # seconds for which stepped animation shows one pose
_MOTIONLESS = 0.12  # the range of every limb
_LONGEST_EASE = 0.5  # seconds
_FOREIGN = 0.2  # between a pose and the nearest one in the rest of its clip
_ARMS_OUT, _ARMS_PARTLY_OUT = 1.25, 0.85  # between the hands


def extremities(body: Landmarks) -> Floats:
    """Ankles, hands and, last, the middle of the hips: (frames, points, 3)."""
    return np.concatenate([body.feet[:, :, 0], body.hands, body.centre[:, None]], axis=1)


def limb_poses(body: Landmarks) -> Floats:
    """Ankles and hands as seen from the hips: (frames, points, 3)."""
    points = np.asfortranarray(to_character(extremities(body), body.place))  # quicker to reduce
    return points[:, :-1] - points[:, -1:]


def find_faults(body: Landmarks, at_rest: Bools, rate: float, size: float) -> tuple[Bools, Bools]:
    """The spoilt frames, and the steps (frames - 1,) across which the motion is broken.

    `at_rest` marks the frames that are in the rig's rest pose.
    """
    frames = len(body.heading)
    if frames < 8:
        return np.zeros(frames, bool), np.zeros(frames - 1, bool)
    steps, poses = np.diff(extremities(body), axis=0) / size, limb_poses(body) / size
    pace = length(steps).max(1) * rate
    hold = _hold(pace, rate)
    jumps, pops = _jumps(steps, np.diff(body.heading), hold * max(1.0, TICK_RATE / rate))
    spoilt = _frozen(pace, jumps | pops) & (hold == 1)
    # A short cycle that closes was keyed by hand, and its snaps and holds are meant.
    if frames < LONGEST_CYCLE * rate and length(poses[-1] - poses[0]).max() < SEAM:
        pops[1:-1] = False
        for start, stop in runs(spoilt):
            spoilt[start:stop] = start == 0 or stop == frames
    breaks = jumps | pops
    breaks |= spoilt[1:] != spoilt[:-1]
    if breaks.any():
        spoilt |= _scraps(poses, body.feet[..., 2].min((1, 2)) / size, spoilt, breaks, rate)
    # Some files take a frame of the motion for their rest pose. A true one has its feet together.
    level = length((poses[:, 0] - poses[:, min(1, poses.shape[1] - 1)])[:, 1:]) < _FOREIGN / 2
    posing = (at_rest | holds_arms_out(arms_out(body, size))) & level
    for inwards in (slice(None), slice(None, None, -1)):
        if pieces := runs(~spoilt[inwards]):
            piece = slice(*pieces[0])
            count = _ease(poses[inwards][piece], posing[inwards][piece], rate)
            if count or at_rest[inwards][piece][0]:
                count = _cycle_start(poses[inwards][piece], rate) or count
            spoilt[inwards][piece][:count] = True
    return spoilt, breaks


def off_median(steps: Floats) -> Floats:
    """Each step less the median of the five around it."""
    padded = np.concatenate([steps[2:0:-1], steps, steps[-2:-4:-1]])
    lower, upper = np.minimum(padded[:-1], padded[1:]), np.maximum(padded[:-1], padded[1:])
    # Of the two pairs around a step, the lowest and the highest value cannot be the median.
    one, other = np.maximum(lower[:-3], lower[3:]), np.minimum(upper[:-3], upper[3:])
    return steps - clamp(steps, np.minimum(one, other), np.maximum(one, other))


def repeated_frames(points: Floats, rate: float, size: float) -> Bools:
    """The frames that briefly repeat the one before, if `extremities` are animated in steps."""
    pace = length(np.diff(points, axis=0)).max(1) / size * rate
    repeats = np.zeros(len(points), bool)
    if _hold(pace, rate) > 1:
        for start, stop in runs(pace < _UNMOVED):
            repeats[start + 1 : stop + 1] = stop - start + 1 < _LONGEST_HOLD * rate
    return repeats


def _hold(pace: Floats, rate: float) -> float:
    """For how many frames each pose is shown: one, unless the clip is animated in steps."""
    holds = [stop - start + 1 for start, stop in runs(pace < _UNMOVED)]
    brief = [frames for frames in holds if frames < _LONGEST_HOLD * rate]
    return float(np.median(brief)) if len(brief) > 2 and sum(brief) > 0.4 * len(pace) else 1.0


def _jumps(steps: Floats, turns: Floats, slack: float) -> tuple[Bools, Bools]:
    """The steps on which the hips, and those on which a limb, do more than a body can."""
    sizes = length(steps)
    odd = length(off_median(steps)) > JUMP * slack
    jumps = odd[:, -1] | (np.abs(off_median(turns)) > TWIST * slack)
    # A limb that is thrown gathers speed first. One that is lost and found again does not.
    padded = np.concatenate([sizes[:1], sizes, sizes[-1:]])
    pops = (odd & (np.minimum(padded[:-2], padded[2:]) < _SUDDEN * sizes)).any(1)
    largest = sizes.max(1)
    usual = percentile(largest, 80)
    # Nor does it go straight back, as one does that is tracked at random.
    wild = odd & (sizes > 3 * usual)
    back = (wild[1:] & wild[:-1] & (dot(steps[1:], steps[:-1]) < 0)).any(1)
    pops |= np.append(back, False) | np.append(False, back)
    for end, inner in ((0, slice(1, 4)), (-1, slice(-4, -1))):
        pops[end] |= largest[end] > max(_SMALLEST_POP, 1.5 * usual, 2 * largest[inner].max())
    return jumps, pops


def _frozen(pace: Floats, breaks: Bools) -> Bools:
    """The frames that a capture repeats when it loses its subject, with no time to slow down."""
    frozen = np.zeros(len(pace) + 1, bool)
    for start, stop in runs(pace < _UNMOVED):
        sides = [step for step in (start - 1, stop) if 0 <= step < len(pace)]
        if sides and stop - start > 1 and pace[sides].min() > _ABRUPT:
            # The frame that is repeated is sound, unless the body jumped to it.
            frozen[start + (start > 0 and not breaks[start - 1]) : stop + 1] = True
    # A still pose with a stray frame beside it has lost nothing.
    return frozen & ((~frozen).sum() > 3)


def _scraps(poses: Floats, floor: Floats, spoilt: Bools, breaks: Bools, rate: float) -> Bools:
    """The frames of the pieces between breaks that are too short to use, or lie somewhere odd."""
    edges = pairwise([0, *(np.flatnonzero(breaks) + 1), len(poses)])
    pieces = [slice(start, stop) for start, stop in edges if not spoilt[start]]
    seconds = [(piece.stop - piece.start) / rate for piece in pieces]
    moves = [
        length(np.ptp(blur(poses[piece], rate / 8), axis=0)).max() > _MOTIONLESS for piece in pieces
    ]
    main = max(range(len(pieces)), key=lambda at: seconds[at] * (1 + 9 * moves[at]))
    # A stand that goes on in the same pose after a fault is one stand, however often it is broken.
    alive = [
        piece
        for piece, span in zip(pieces, seconds, strict=True)
        if span >= _SHORTEST_PIECE and np.ptp(poses[piece], axis=0).max() > _UNMOVED
    ]
    resumed = [
        piece
        for one, other in pairwise(alive)
        if length(poses[one.stop - 1] - poses[other.start]).max() < _FOREIGN
        for piece in (one, other)
    ]
    scraps = np.zeros(len(poses), bool)
    for at, piece in enumerate(pieces):
        adrift = abs(np.median(floor[piece]) - np.median(floor[pieces[main]])) > JUMP
        brief = seconds[at] < _SHORTEST_STAND and piece not in resumed
        idle = not moves[at] and (adrift or brief)
        scraps[piece] = at != main and (idle or seconds[at] < _SHORTEST_PIECE)
    return scraps


def _ease(poses: Floats, posing: Bools, rate: float) -> int:
    """How many frames a clip takes to get out of a first pose that is no part of its motion."""
    reach = min(round(_LONGEST_EASE * rate), len(poses) // 3)
    if reach < 3:
        return 0
    away = length(poses - poses[0]).max(1)
    posed = posing[0] and posing.mean() < 0.3
    # The clip may ease back into that pose, but a cycle that comes round to it owns it.
    if away[reach : -reach if posed else None].min() < _FOREIGN:
        return 0
    pace = length(np.diff(poses, axis=0)).max(1) * rate
    usual = percentile(pace[reach:-reach], 98)
    if pace[:reach].max() > 2 * usual + _ABRUPT:
        return int(np.flatnonzero(pace[:reach] > 1.2 * usual + _ABRUPT / 4)[-1]) + 1
    return int((away[:reach] > 0.9 * away[:reach].max()).argmax()) + 1 if posed else 0


def _cycle_start(poses: Floats, rate: float) -> int:
    """The early frame that a short clip ends on, if it eases into a cycle. Otherwise zero."""
    gaps = length(poses - poses[-1]).max(1)
    start = int(gaps[: min(len(gaps) // 2 + 1, round(1.5 * _LONGEST_EASE * rate))].argmin())
    short = len(poses) < (LONGEST_CYCLE + 2 * _LONGEST_EASE) * rate or gaps[start] < 1e-3
    return start if short and gaps[start] < min(SEAM, gaps[0] / 3) and gaps[0] > SEAM else 0


def arms_out(body: Landmarks, size: float) -> Floats:
    """How far apart the hands are held sideways, in leg lengths, while both are above the hips."""
    if not body.hands.shape[1]:
        return np.zeros(len(body.heading))
    hands = to_character(body.hands, body.place)
    raised = hands[..., 2].min(1) > body.centre[:, 2]
    return (hands[:, 0, 0] - hands[:, 1, 0]) / size * raised


def holds_arms_out(spread: Floats) -> Bools:
    return spread > _ARMS_OUT


def calibration_poses(spread: Floats, still: Bools, rate: float) -> Bools:
    """The frames of T-poses and of the arms rising and falling around them, from `arms_out`."""
    found = np.zeros(len(spread), bool)
    for start, stop in runs(spread > _ARMS_PARTLY_OUT):
        held = holds_arms_out(spread[start:stop])
        if (held & still[start:stop]).any() or held.sum() > 0.4 * rate:
            found[start:stop] = True
    return around(found, round(0.4 * rate)).any(-1)
