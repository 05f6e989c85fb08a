"""Chooses the controls that an animator would use, and the posed bones that each one is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints, length
from .control_rig import ControlRig
from .ik_limbs import IkLimb
from .mounts import find_mount
from .probing import ALIKE, Responses

_MOST = 0.9  # of the bones that any control moves with the pelvis
_SAME_PIVOT = 0.01  # of the rig's size


class Aim(NamedTuple):
    """A control turns as these posed bones do, on average."""

    bones: tuple[int, ...]
    towards: int = -1  # a posed bone at whose head it points, if it turns several in a row


@dataclass(frozen=True, eq=False)
class Roles:
    aims: dict[int, Aim]  # by control
    handles: dict[int, int]  # by control: the posed bone that it alone places
    body: int  # the control that places the pelvis and all above it, or -1
    lost: Bools  # posed bones that follow no control


def choose_roles(
    rig: ControlRig,
    responses: Responses,
    limbs: Sequence[IkLimb],
    posed: Bools,
    parents: Ints,
    pelvis: int,
    roots: Ints,
) -> Roles:
    """`parents` are those of the posed bones among themselves, and `roots` the root bones."""
    usable = rig.free & ~rig.solved & rig.can_turn[:, [0, 2]].any(1)
    usable[roots] &= posed[roots]
    remaining, aims = posed.copy(), {}
    for limb in limbs:
        # Foot rolls and pivots would move the ankle from where the goal puts it.
        usable &= ~(rig.influences[limb.chain.target] & rig.influences[:, limb.goal])
        aims[limb.goal] = Aim((limb.foot if limb.foot >= 0 else limb.shin,))
        remaining[limb.foot] &= limb.foot < 0 or not responses.stirs[limb.goal, limb.foot]
    fixed = [*np.flatnonzero(rig.solved).tolist(), *aims]
    groups = _group_by_control(rig, responses, remaining, [*np.flatnonzero(usable), *fixed], posed)
    handles = {}
    for control, bones in groups.items():
        if control not in fixed:
            aims[control] = _aim(rig, responses, control, bones, parents)
            handles[control] = aims[control].bones[0]

    body = _body_control(rig, responses, posed, pelvis)
    spreading = _spreading_controls(responses, usable, handles, body, posed)
    aims |= {control: Aim((bone,)) for control, bone in spreading.items()}
    if body >= 0 and body not in aims and body not in roots:
        trunk = [bone for at, bone in spreading.items() if responses.carries[body, at]]
        aims[body] = Aim(tuple(trunk) if pelvis in trunk else (pelvis,))
    tweaks = _tweaks(rig, responses, aims, groups, fixed)
    aims |= {control: Aim((bone,)) for control, bone in tweaks.items()}
    grouped = np.isin(np.arange(len(posed)), [bone for some in groups.values() for bone in some])
    lost = remaining & ~grouped
    for bone in np.flatnonzero(lost).tolist():
        if (target := _tracked_control(rig, responses, posed, bone, parents[bone])) >= 0:
            aims[target], handles[target], lost[bone] = Aim((bone,)), bone, False
    return Roles(aims, handles | tweaks, body, lost)


def _group_by_control(
    rig: ControlRig, responses: Responses, bones: Bools, controls: Sequence[int], posed: Bools
) -> dict[int, list[int]]:
    """Give each bone to the control that swings it and disturbs the fewest others."""
    ends = rig.bones.ends(responses.neutral)
    swings = np.array([responses.swings(control) for control in controls]).reshape(-1, len(bones))
    reached = rig.influences[posed].sum(0)
    # With IK off, a chain's bones turn as they never would in use.
    stirred = (responses.stirs & posed & ~rig.influences[:, rig.solved].any(1)).sum(1)
    groups: dict[int, list[int]] = {}
    for bone in np.flatnonzero(bones & swings.any(0)).tolist():
        apart = length(responses.heads - ends[:, bone, None]).min(0) > _SAME_PIVOT * responses.size
        *_, best = min(
            (reached[at], stirred[at], not rig.marked[at], apart[at], rig.depth[at], int(at))
            for at in np.array(controls)[swings[:, bone]]
        )
        groups.setdefault(best, []).append(bone)
    return groups


def _aim(
    rig: ControlRig, responses: Responses, control: int, bones: list[int], parents: Ints
) -> Aim:
    first = min(bones, key=lambda bone: (parents[bone] in bones, rig.depth[bone]))
    row = [first]
    while len(below := np.flatnonzero(parents == row[-1])) == 1 and below[0] in bones:
        row.append(int(below[0]))
    # The first segment of a limb often twists less than its control.
    leader = row[int(length(responses.slip(control)[row]).round(1).argmin())]
    points = len(row) > 1 and len(below) == 1 and responses.carries[control, below[0]]
    return Aim((leader,), int(below[0]) if points else -1)


def _body_control(rig: ControlRig, responses: Responses, posed: Bools, pelvis: int) -> int:
    """The lowest control that moves the whole trunk, such as a torso or centre of gravity."""
    trunk = posed & ~rig.influences[:, rig.solved].any(1)
    movers = responses.moves[:, pelvis] & rig.can_move.all(1)
    moved = (responses.moves & trunk).sum(1) * movers
    choices = np.flatnonzero(movers & (moved >= _MOST * moved.max())).tolist()
    return max(choices, key=lambda at: (rig.marked[at], rig.depth[at]), default=-1)


def _spreading_controls(
    responses: Responses, usable: Bools, handles: dict[int, int], body: int, posed: Bools
) -> dict[int, int]:
    """Controls that share a bend out among finer ones, such as a chest, and the bone each is for.

    They take the bend, so that the finer controls hold only what is left.
    """
    found: dict[int, int] = {}
    for control in np.flatnonzero(usable).tolist():
        if control in handles or control == body:
            continue
        whole = length(responses.slip(control)) < ALIKE
        partly = [at for at in handles if responses.stirs[control, at] and not whole[at]]
        wholly = [at for at in handles if whole[at] and responses.stirs[control, at]]
        if wholly and _at_pivot(responses, control)[partly].any():
            bone = handles[max(wholly, key=lambda at: (responses.stirs[at] & posed).sum())]
            if bone not in found.values() and not responses.stirs[control, body]:
                found[control] = bone
    return found


def _tweaks(
    rig: ControlRig,
    responses: Responses,
    aims: dict[int, Aim],
    groups: dict[int, list[int]],
    fixed: list[int],
) -> dict[int, int]:
    """Controls that only twist and shift a bone which lags its main control, and that bone.

    A limb that spreads its twist over segments is left to do so.
    """
    known = sorted({*aims, *fixed}, key=lambda bone: rig.depth[bone])
    twisters = rig.free & ~rig.solved & (rig.can_turn == [False, True, False]).all(1)
    found = {}
    for control in groups.keys() - fixed:
        for bone in groups[control]:
            lag = responses.spin[known, bone] - responses.spin[known, control]
            if length(lag).max() < ALIKE:
                continue
            for tweak in np.flatnonzero(twisters & _at_pivot(responses, bone)).tolist():
                twists = (
                    responses.stirs[tweak, bone] and length(responses.slip(tweak)[bone]) < ALIKE
                )
                if twists and find_mount(rig, responses, tweak, known).exact:
                    found[tweak] = bone
    return found


def _tracked_control(
    rig: ControlRig, responses: Responses, posed: Bools, bone: int, parent: int
) -> int:
    """The control that a bone points at from afar, as a head may at a target, or -1."""
    only_this = rig.influences[bone] & ~rig.influences[[parent, *np.flatnonzero(rig.solved)]].any(0)
    choices = [
        at
        for at in np.flatnonzero(only_this & rig.free & rig.can_move.all(1)).tolist()
        if not ((responses.stirs[at] | _at_pivot(responses, at)) & posed).any()
    ]
    return min(choices, key=lambda at: (not rig.marked[at], rig.depth[at]), default=-1)


def _at_pivot(responses: Responses, bone: int) -> Bools:
    """The bones whose heads are at another's."""
    return length(responses.heads - responses.heads[bone]) < _SAME_PIVOT * responses.size
