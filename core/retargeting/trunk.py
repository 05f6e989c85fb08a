"""Transfers the spine, neck, head, clavicles and tail, whatever their numbers of bones.

Each gets the source's rotation from its stance, so the target keeps its own curves and slopes.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, length, smoothstep
from . import turns
from .motion import BodyMotion
from .stance import Stance

_POSTURE = np.radians(5)  # by which the trunk's lean may differ from the source's
_WIDE_HIPS = 1.3  # times the source's, for the length of the legs
_MOST_LEVELLED = np.radians(15)


def transfer_trunk(source: BodyMotion, target: BodyMotion) -> None:
    theirs, ours = source.stance.chains, target.stance.chains
    target.turns[:, list(ours.hips)] = source.turns[:, theirs.pelvis, None]
    _transfer_chain(source, (theirs.pelvis, *theirs.spine), target, (ours.pelvis, *ours.spine))
    _transfer_chain(source, (theirs.pelvis, *theirs.tail), target, (ours.pelvis, *ours.tail))
    if theirs.tail and ours.tail:  # One is modelled straight out, and another hanging.
        ways = [
            np.diff(each.stance.heads[[tail[0], tail[-1]]], axis=0)[0]
            for each, tail in ((target, ours.tail), (source, theirs.tail))
        ]
        target.turns[:, list(ours.tail)] = target.turns[:, list(ours.tail)] @ turns.swing(*ways)
    necks = (
        (chains.chest, *(bone for bone in (*chains.neck, chains.head) if bone >= 0))
        for chains in (theirs, ours)
    )
    _transfer_chain(source, next(necks), target, next(necks))
    for at, (their_limb, our_limb) in enumerate(zip(theirs.limbs, ours.limbs, strict=True)):
        if their_limb and our_limb:
            their_start, our_start = (c.pelvis if at < 2 else c.chest for c in (theirs, ours))
            their_bones, our_bones = their_limb.girdle, our_limb.girdle
            if ours.four_legged:  # Both stand as they rest, but their joints seldom correspond.
                their_bones, our_bones = their_limb.bones, our_limb.bones
            _transfer_chain(source, (their_start, *their_bones), target, (our_start, *our_bones))


def _transfer_chain(
    source: BodyMotion, theirs: Sequence[int], target: BodyMotion, ours: Sequence[int]
) -> None:
    """Spreads one chain's rotations over another. Each starts with the bone that it hangs from."""
    given = source.turns[:, list(theirs)]
    if len(theirs) != len(ours):
        places = _places(source.stance, theirs), _places(target.stance, ours)
        given = turns.interpolate(given, *places)
    target.turns[:, list(ours[1:])] = given[:, 1:]


def _places(stance: Stance, chain: Sequence[int]) -> Floats:
    """From 0 for the bone that a chain hangs from, through each bone's middle, to 1 at the last."""
    links = length(np.diff(stance.heads[list(chain[1:])], axis=0)) + 1e-9
    if not len(links):
        return np.arange(len(chain), dtype=float)
    links = np.append(links, links.mean())
    middles = np.cumsum(links) - links / 2
    return np.append(0, middles / middles[-1])


def match_lean(source: BodyMotion, target: BodyMotion) -> None:
    """Leans the trunk where other proportions have taken it too far from the source's line."""
    chains = target.stance.chains
    if chains.four_legged or not all((*chains.arms, *source.stance.chains.arms)):
        return
    wanted, shown = (
        body.middle(body.stance.chains.arms) - body.middle(body.stance.chains.legs)
        for body in (source, target)
    )
    error = turns.angle_between(shown, wanted) + 1e-9
    lean = turns.swing(shown, wanted, 1 - _POSTURE * np.tanh(error / _POSTURE) / error)
    bones = [*chains.hips, *chains.spine, *chains.tail]
    bones += [bone for limb in chains.limbs if limb for bone in limb.girdle]
    target.turns[:, bones] = lean[:, None] @ target.turns[:, bones]


def level_hips(source: BodyMotion, target: BodyMotion) -> None:
    """Rolls a wide pelvis less, since it would lift one hip so far that the other leg crouches."""
    chains = target.stance.chains
    theirs, ours = (
        body.stance.heads[body.stance.chains.legs[0].upper[0], 0] / body.stance.leg_length
        for body in (source, target)
    )
    if chains.four_legged or ours <= _WIDE_HIPS * max(theirs, 0):
        return
    pelvis = target.turns[:, chains.pelvis]
    roll = np.arcsin(pelvis[:, 2, 0].clip(-1, 1)) * (1 - _WIDE_HIPS * theirs / ours)
    roll = _MOST_LEVELLED * np.tanh(roll / _MOST_LEVELLED) * smoothstep(2 * pelvis[:, 2, 2] - 0.5)
    bones = [*chains.hips, *(bone for leg in chains.legs for bone in leg.girdle)]
    target.turns[:, bones] = turns.about(pelvis[..., 1], roll)[:, None] @ target.turns[:, bones]
