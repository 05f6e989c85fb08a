"""Finds the controls of a rig's IK limbs, and the posed bones that each limb moves."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, length
from .control_rig import ControlRig, IkChain
from .probing import Responses

_AT_JOINT = 0.05  # of a limb's length


@dataclass(frozen=True, eq=False)
class IkLimb:
    """An arm or a leg in IK mode. Its parts are named as a leg's."""

    chain: IkChain
    knee: int  # the chain's bone that starts at the middle joint
    joints: Floats  # (3, 3) the hip, knee and ankle in the neutral pose
    length: float
    base: int  # the bone that the chain hangs from, whatever its target does; or -1
    thigh: int  # the posed bones that show the limb
    shin: int
    foot: int  # -1 for none
    goal: int  # the control that places the ankle
    pole: int  # the control that places the pole, or -1
    prebend: Floats | None = None  # (4,) a rotation for the knee, in place of its present one

    @property
    def hip(self) -> int:
        return self.chain.bones[0]


def find_ik_limbs(rig: ControlRig, responses: Responses, posed: Bools) -> list[IkLimb]:
    """The chains that posed bones follow, and whose targets some control moves."""
    limbs = (_limb(rig, responses, posed, chain) for chain in rig.chains)
    return list({limb.goal: limb for limb in limbs if limb}.values())


def _limb(rig: ControlRig, responses: Responses, posed: Bools, chain: IkChain) -> IkLimb | None:
    hip, heads = chain.bones[0], responses.heads
    ankle = rig.bones.ends(responses.neutral)[1, chain.bones[-1]]
    along = np.cumsum(length(np.diff([*heads[list(chain.bones)], ankle], axis=0)))
    knee = chain.bones[1 + int(np.abs(along[:-1] - along[-1] / 2).argmin())]
    at_ankle = posed & (length(heads - ankle) < _AT_JOINT * along[-1])
    thighs = np.flatnonzero(
        posed & responses.swings(hip) & _between(heads, heads[hip], heads[knee])
    )
    shins = np.flatnonzero(posed & responses.swings(knee) & _between(heads, heads[knee], ankle))
    goal = _mover(rig, responses, chain, chain.target)
    if not (len(thighs) and len(shins)) or goal < 0:
        return None
    feet = np.flatnonzero(at_ankle & rig.influences[:, chain.target])
    above = np.flatnonzero(rig.bones.ancestry[hip] & ~rig.influences[:, chain.target])
    return IkLimb(
        chain,
        knee,
        np.array([heads[hip], heads[knee], ankle]),
        float(along[-1]),
        base=int(above[-1]) if len(above) else -1,
        thigh=_closest_follower(responses, hip, thighs),
        shin=_closest_follower(responses, knee, shins),
        foot=int(feet[rig.depth[feet].argmin()]) if len(feet) else -1,
        goal=goal,
        pole=_mover(rig, responses, chain, chain.pole, besides=goal),
    )


def _between(points: Floats, start: Floats, end: Floats) -> Bools:
    """Which points lie on a segment, short of its end."""
    span, left = length(end - start), length(points - end)
    return (length(points - start) + left < (1 + _AT_JOINT) * span) & (left > 2 * _AT_JOINT * span)


def _closest_follower(responses: Responses, leader: int, bones: Ints) -> int:
    return int(bones[length(responses.slip(leader)[bones]).round(1).argmin()])


def _mover(
    rig: ControlRig, responses: Responses, chain: IkChain, bone: int, besides: int = -1
) -> int:
    """The topmost control that moves a chain's target or pole and no other limb, or -1."""
    if bone < 0:
        return -1
    others = [other.target for other in rig.chains if other.target not in (-1, chain.target)]
    apart = length(responses.heads[others] - responses.heads[chain.target]) > (
        length(responses.heads[chain.bones[0]] - responses.heads[chain.target]) * _AT_JOINT
    )
    fixed = [chain.bones[0], *np.array(others, int)[apart], *[besides] * (besides >= 0)]
    movers = responses.moves[:, bone] & ~responses.moves[:, fixed].any(1) & rig.can_move.all(1)
    ranked = sorted(np.flatnonzero(movers), key=lambda at: (not rig.marked[at], rig.depth[at]))
    return int(ranked[0]) if ranked else -1
