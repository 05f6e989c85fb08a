"""Chooses the feet among a rig's limbs by weighing the evidence for each pair."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, length, smoothstep
from . import names
from .anatomy import LOW, Anatomy
from .rig import Rig

# What each kind of evidence adds to a limb's score.
_STANCE = 4.0  # it comes down to the floor in the clips
_AT_REST = 2.0  # it stands on the floor in the rest pose
_NAMED = 0.75  # one of its bones is named as a foot
_PASSIVE = -4.0  # it hangs still while others step
_BARE = -2.0  # it moves no skin, and others do
_TAIL_ONLY = -1.5  # only its tail reaches the floor, and others have joints there
_PASS, _DOUBT = 3.0, 0.9  # a foot's least score, and how near to that a score is in doubt

# Heights over the floor, in body heights, from surely on it to surely not.
_SKIN_DOWN, _JOINT_DOWN = (0.025, 0.1), (0.08, 0.25)
_STRIDE = 0.1  # body heights: limbs that swing less are not stepping
_IDLE_LIMB = 0.2  # of the stepping limbs' swing: a chain that swings less is clothing or a prop


class FootChoice(NamedTuple):
    ankles: tuple[int, ...]
    doubt: str = ""  # why they may be the wrong ones
    next_best: tuple[int, ...] = ()


def choose_feet(
    rig: Rig, anatomy: Anatomy, limbs: list[tuple[int, ...]], guess: bool
) -> FootChoice:
    """The feet among `find_limbs`. With `guess`, the likeliest limbs even if none passes."""
    scores = dict(zip(limbs, _scores(rig, anatomy, limbs).tolist(), strict=True))
    ranked = sorted(limbs, key=lambda limb: -scores[limb])
    pairs = [limb for limb in ranked if len(limb) > 1]
    passed = [limb for limb in pairs if scores[limb] >= _PASS]
    if passed:
        feet = sum(passed, ())
        # The best pair stays. Of the others, the one nearest to the mark would go the other way.
        odd = min(pairs[1:], key=lambda limb: abs(scores[limb] - _PASS), default=())
        other = tuple(sorted(set(feet) ^ set(odd))) if odd else ()
        if not odd or abs(scores[odd] - _PASS) > _DOUBT:
            return FootChoice(feet, "", other)
        unsure = " and ".join(f'"{rig.names[ankle % anatomy.bones]}"' for ankle in odd)
        return FootChoice(feet, f"it is unclear whether {unsure} carry weight", other)

    named, moving = _ankles_by_name(rig), _ankles_by_motion(anatomy)
    if named and named == moving:
        return FootChoice(named)
    singles = tuple(limb[0] for limb in ranked if len(limb) == 1)
    standing = tuple(ankle for ankle in singles if scores[ankle,] >= _PASS)
    options = {
        "only their names mark them as feet": named,
        "they reach the floor but are not alike": standing * (len(standing) > 1 and guess),
        "they are the lowest bones that move against each other": moving,
        "no limb clearly stands on the floor": next(iter(pairs), singles[:2]) * guess,
    }
    doubt = next((doubt for doubt, ankles in options.items() if ankles), "")
    feet = options.get(doubt, ())
    others = (each for each in (*options.values(), *pairs) if each and set(each) != set(feet))
    return FootChoice(feet, doubt, next(others, ()))


def _scores(rig: Rig, anatomy: Anatomy, limbs: list[tuple[int, ...]]) -> Floats:
    """Each group's mean score."""
    if not limbs:
        return np.zeros(0)
    ankles = np.concatenate(limbs)
    paired = np.concatenate([[len(limb) > 1] * len(limb) for limb in limbs])
    paired |= not paired.any()
    count, tall, clips = anatomy.bones, anatomy.tall, anatomy.clips
    below = anatomy.ancestry[:, ankles].T & anatomy.visible
    rest = anatomy.height if anatomy.rest is None else anatomy.rest
    heights = np.vstack([anatomy.points[..., 2], rest])
    lowest = np.stack([heights[:, joints].min(1) for joints in below], 1)
    near, far = _JOINT_DOWN
    bare = np.zeros(len(ankles), bool)
    tail_only = (ankles >= count) & (anatomy.skin is None)
    if anatomy.skin is not None:
        # A foot's skin may be left on the shin, or on a bone beside the foot.
        own = anatomy.ancestry[ankles, :count] & (anatomy.ancestry[ankles, :count].sum(0) == 1)
        own = (own @ anatomy.ancestry[:count, :count].T) | below[:, :count]
        skin = np.stack([anatomy.skin[:, bones].min(1, initial=np.inf) for bones in own], 1)
        bare = np.isinf(skin[0])
        if (paired & ~bare).any():
            lowest, (near, far) = np.where(bare, lowest, skin), _SKIN_DOWN

    # A galloping foot is down on few frames, and the pair that comes lowest shows the floor.
    reached = np.array([*(np.percentile(lowest[clip], 12, axis=0) for clip in clips), lowest[-1]])
    gaps = (reached - reached[:, paired].min(1, keepdims=True)) / tall
    down = 1 - smoothstep((gaps - near) / (far - near))
    swing = _swing(anatomy, ankles) / tall
    # A gait swings at least two limbs that come down; a scratch or a kick swings one.
    stride = np.sort(np.pad(swing * down[:-1], ((0, 0), (1, 0))), axis=1)[:, -2]
    gait = anatomy.upright * smoothstep(stride / _STRIDE - 0.5)
    weights = gait + 0.1 * anatomy.upright
    stance = weights @ down[:-1] / weights.sum()
    active = smoothstep(swing / (_IDLE_LIMB * stride[:, None] + 1e-9) - 0.5)
    passive = gait.max() - (active * gait[:, None]).max(0)
    # With no gait to go by, the rest pose says more than the clips do.
    at_rest = stance if anatomy.rest is None else down[-1]
    stance += (at_rest - stance) * 0.75 * (1 - gait.max())
    named = [any(names.is_foot(rig.names[j % count]) for j in np.flatnonzero(b)) for b in below]
    scores = (
        _STANCE * stance
        + _AT_REST * at_rest
        + _NAMED * np.array(named)
        + _PASSIVE * passive
        + _BARE * (bare & ~bare.all())
        + _TAIL_ONLY * (tail_only & (paired & ~tail_only & (stance > 0.5)).any())
    )
    edges = np.cumsum([len(limb) for limb in limbs[:-1]], dtype=int)
    return np.array([part.mean() for part in np.split(scores, edges)])


def _swing(anatomy: Anatomy, ankles: Ints) -> Floats:
    """How far each ankle strays in each clip as seen from the trunk, which may travel and turn."""
    trunk = anatomy.visible & (anatomy.height > 2 * LOW * anatomy.tall)
    trunk &= anatomy.ancestry[ankles].sum(0) > 1
    spans = length(anatomy.points[:, None, trunk] - anatomy.points[:, ankles, None])
    return np.array([np.ptp(spans[clip], axis=0).max(1, initial=0) for clip in anatomy.clips])


def _ankles_by_name(rig: Rig) -> tuple[int, ...]:
    named = [bone for bone, name in enumerate(rig.names) if names.is_foot(name)]
    named = [bone for bone in named if rig.deforms[bone]] or named
    return tuple(bone for bone in named if rig.ancestry[bone, named].sum() == 1)


def _ankles_by_motion(anatomy: Anatomy) -> tuple[int, ...]:
    """For feet that float free of any leg: the lowest siblings that move against each other."""
    heads = np.flatnonzero(anatomy.visible[: anatomy.bones])
    extent = length(anatomy.points[:, heads] - anatomy.points[:, heads[:1]]).mean(0).max()
    low = heads[anatomy.height[heads] < anatomy.height[heads].min() + 0.3 * extent]
    low = low[anatomy.ancestry[np.ix_(heads, low)].sum(0) < len(heads) / 2]
    return tuple(
        int(a)
        for a in low
        if any(
            anatomy.parents[a] == anatomy.parents[b]
            and np.ptp(anatomy.distance(a, b)) > 0.03 * extent
            for b in low
        )
    )
