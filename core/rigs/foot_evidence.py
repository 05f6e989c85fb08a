"""Scores each limb by the evidence that it is a leg."""

import numpy as np

from ..arrays import Bools, Floats, Ints, length, percentile, smoothstep
from ..ground import flat
from . import names
from .anatomy import Anatomy
from .rig import Rig, transform

PASS = 3.0  # a foot's least score
# What each kind of evidence adds.
_ON_FLOOR = 4.0  # it comes down to the floor in the clips
_AT_REST = 2.0  # it stands on the floor in the rest pose
_UNNAMED = -0.75  # none of its bones is named as a foot, and others' are
_PASSIVE = -3.5  # it hangs still while others step
_NO_STANCE = -3.5  # it sweeps to and fro at one height, while others lift and then push back
_BARE = -2.0  # it moves no skin, and others do
_TAIL_ONLY = -1.5  # only its tail reaches the floor, and others have joints there

# Heights over the floor, in body heights, from surely on it to surely not.
_SKIN_DOWN, _JOINT_DOWN = (0.025, 0.1), (0.08, 0.25)
_STRIDE = 0.16  # body heights: limbs that swing less are only shifting the weight
_IDLE_LIMB = 0.2  # of the stepping limbs' swing: a chain that swings less is clothing or a prop
_STEP_LOOP = 0.04  # the area of a step's path seen from the side, over its length squared
_LEAST_RISE = 0.1  # of that length


def foot_scores(rig: Rig, anatomy: Anatomy, limbs: list[tuple[int, ...]]) -> Floats:
    """The mean score of each group of ankles."""
    if not limbs:
        return np.zeros(0)
    ankles = np.concatenate(limbs)
    paired = np.concatenate([[len(limb) > 1] * len(limb) for limb in limbs])
    paired |= not paired.any()
    feet = anatomy.ancestry[:, ankles].T & anatomy.visible
    down, bare = _reach_for_the_floor(anatomy, ankles, feet, paired)
    swing, stepping = _paths(anatomy, limbs)

    # A gait swings both limbs of a pair that comes down; a scratch or a kick swings one.
    starts = np.cumsum([0, *map(len, limbs[:-1])])
    stride = np.minimum.reduceat(swing * down[:-1] * paired, starts, axis=1).max(1)
    gait = anatomy.upright * smoothstep(stride / _STRIDE - 0.5)
    weights = gait + 0.1 * anatomy.upright
    on_floor = weights @ down[:-1] / weights.sum()
    at_rest = on_floor if anatomy.rest is None else down[-1]
    # With no gait to go by, the rest pose says more than the clips do.
    on_floor = on_floor + (at_rest - on_floor) * 0.75 * (1 - gait.max())
    active = gait[:, None] * smoothstep(swing / (_IDLE_LIMB * stride[:, None] + 1e-9) - 0.5)
    steps, best_steps = (active * stepping).max(0), (active * stepping * down[:-1])[:, paired].max()
    # A limb that keeps its place while the trunk sways over it is carrying weight too.
    roams = [length(np.ptp(anatomy.points[clip, ankles], axis=0)) for clip in anatomy.clips]
    steps = np.maximum(
        steps, (active * (np.array(roams) < _IDLE_LIMB * swing * anatomy.tall)).max(0)
    )
    tail_only = (ankles >= anatomy.bones) & (anatomy.skin is None)
    named = (feet & np.tile([names.is_foot(name) for name in rig.names], 2)).any(1)
    scores = (
        _ON_FLOOR * on_floor
        + _AT_REST * at_rest
        + _UNNAMED * (~named & named.any())
        + np.minimum(_PASSIVE * (gait.max() - active.max(0)), _NO_STANCE * (best_steps - steps))
        + _BARE * (bare & ~bare.all())
        + _TAIL_ONLY * (tail_only & (paired & ~tail_only & (on_floor > 0.5)).any())
    )
    return np.array([part.mean() for part in np.split(scores, starts[1:])])


def _reach_for_the_floor(
    anatomy: Anatomy, ankles: Ints, feet: Bools, paired: Bools
) -> tuple[Floats, Bools]:
    """From 0 to 1, how surely each limb touches the floor in each clip and then at rest; and which
    limbs move no skin. `feet` (limbs, joints) marks the joints from each ankle down."""
    rest = anatomy.height if anatomy.rest is None else anatomy.rest
    heights = np.vstack([anatomy.points[..., 2], rest])
    lowest = np.stack([heights[:, joints].min(1, initial=np.inf) for joints in feet], 1)
    (near, far), bare = _JOINT_DOWN, np.zeros(len(ankles), bool)
    if anatomy.skin is not None:
        # A foot's skin may be left on the shin, or on a bone beside the foot.
        ancestry = anatomy.ancestry[:, : anatomy.bones]
        limb = ancestry[ankles] & (ancestry[ankles].sum(0) == 1)
        limb = limb @ ancestry[: anatomy.bones].T
        skin = np.stack([anatomy.skin[:, bones].min(1, initial=np.inf) for bones in limb], 1)
        bare = np.isinf(skin[0])
        if (paired & ~bare).any():
            lowest, (near, far) = np.where(bare, lowest, skin), _SKIN_DOWN
    # A galloping foot is down on few frames, and the pair that comes lowest shows the floor.
    reached = [percentile(lowest[clip], 12) for clip in anatomy.clips]
    gaps = np.array([*reached, lowest[-1]])
    gaps = (gaps - gaps[:, paired].min(1, keepdims=True)) / anatomy.tall
    return 1 - smoothstep((gaps - near) / (far - near)), bare


def _paths(anatomy: Anatomy, limbs: list[tuple[int, ...]]) -> tuple[Floats, Floats]:
    """How far each ankle swings (clips, limbs) as seen from the trunk, and how like a step that is.

    A foot goes back on the floor and forwards above it: 1. A stiff leg rises at both ends of its
    swing, and comes back the way it went: a little. A hem or a wing tip only sweeps: 0.
    """
    ankles, forks = np.concatenate(limbs), []
    for limb in limbs:
        shared = anatomy.ancestry[list(limb) if len(limb) > 1 else ankles].sum(0) > 1
        for chain in map(anatomy.chain, limb):
            forks.append(next((joint for joint in chain[::-1] if shared[joint]), chain[0]))
    trunk = anatomy.poses[:, np.array(forks) % anatomy.bones]
    local = transform(np.linalg.pinv(trunk), anatomy.points[:, ankles])
    swings, steps = [], []
    for clip in anatomy.clips:
        path = transform(trunk[clip.start], local[clip])
        swing = length(np.ptp(path, axis=0))
        lift = anatomy.points[clip, ankles, 2]
        lift = lift - lift.mean(0)
        area = np.abs((np.diff(flat(path), axis=0) * (lift[1:] + lift[:-1]) / 2).sum(0))
        swings.append(swing / anatomy.tall)
        rises = smoothstep(np.ptp(lift, axis=0) / (_LEAST_RISE * swing + 1e-30))
        steps.append(
            np.maximum(smoothstep(area / (_STEP_LOOP * swing**2 + 1e-30) - 0.25), rises / 3)
        )
    return np.array(swings), np.array(steps)
