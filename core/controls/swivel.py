"""Points an IK limb's knee, with its pole or else by twisting the first bone of its chain.

Pole angles, bone rolls and the solver's habits all shift the knee, so the shift is measured.
So is the squash of a limb whose IK may stretch, which scaling its first bone makes up for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, cross, dot, length, unit
from ..ground import wrapped
from .control_rig import ControlRig, Show
from .ik_limbs import IkLimb
from .probing import Responses

_BENDS = np.radians([0, 12, 26, 45, 80, 140])  # of a knee half-way along its limb
_WELL_BENT = 4  # the first of those at which a knee's direction is beyond doubt
_TWISTS = np.radians([-135, -70, 0, 70, 135])
_MISPLACED = 0.004  # limb lengths by which a knee may stand out too little or too much
_SCALE_TRIALS = 4
_SCALE_LIMITS = 0.9, 1.2
_POLE_DISTANCE = 0.3  # limb lengths in front of a straight knee; further out, a pole whips about
_NEARLY_STRAIGHT = 0.06  # limb lengths of a knee from that line, below which the thigh steers it
_PREBEND = np.radians(20)  # tells the solver which way to bend a knee
_WRONG_WAY = np.radians(60)  # between the hinge that IK uses and the body's


@dataclass(frozen=True, eq=False)
class Swivel:
    """Angles are about the line from hip to ankle, and start from `front`."""

    limb: IkLimb
    front: Floats  # (3,) a direction across that line, in the neutral pose
    hinge: Floats  # (3,) the knee's axis in the neutral pose
    angles: Floats  # (bends,) where the knee points with the pole at `front`, or with no twist
    twisted: Floats  # (twists,) what each twist adds to that
    scales: Floats  # (bends,) of the first bone, which keep the limb's length

    def knee_direction(self, joints: Floats, thigh_turn: Floats) -> Floats:
        """Where wanted joints (3, frames, 3) point the knee. A straight leg goes by its thigh."""
        hip, knee, ankle = joints
        line = unit(ankle - hip)
        bend = _across(knee - hip, line) / (_NEARLY_STRAIGHT * self.limb.length)
        by_thigh = cross(quat.rotate(thigh_turn, self.hinge), line)
        return unit(by_thigh + bend * length(bend)[:, None])

    def pole_position(self, hip: Floats, ankle: Floats, direction: Floats) -> Floats:
        """Where the pole goes (frames, 3) to point the knee in a direction."""
        line, shift = unit(ankle - hip), self._at_bend(self.angles, hip, ankle)[:, None]
        out = quat.rotate(quat.from_rotation_vector(-line * shift), unit(_across(direction, line)))
        bent = np.sqrt(np.maximum(self.limb.length**2 - dot(ankle - hip, ankle - hip), 0)) / 2
        distance = np.hypot(bent, _POLE_DISTANCE * self.limb.length)
        return (hip + ankle) / 2 + out * distance[:, None]

    def twist(self, hip: Floats, ankle: Floats, direction: Floats, base_turn: Floats) -> Floats:
        """The angles (frames,) about the first bone's Y axis that point the knee in a direction."""
        line, direction = quat.rotate(quat.inverse(base_turn), np.array([ankle - hip, direction]))
        front = quat.rotate(quat.between(_line(self.limb)[None], line), self.front)
        wanted = _angle(front, direction, unit(line)) - self._at_bend(self.angles, hip, ankle)
        return np.interp(wrapped(wanted), [-np.pi, *self.twisted, np.pi], [-np.pi, *_TWISTS, np.pi])

    def scale(self, hip: Floats, ankle: Floats) -> Floats:
        """The first bone's scale (frames,)."""
        return self._at_bend(self.scales, hip, ankle)

    def _at_bend(self, table: Floats, hip: Floats, ankle: Floats) -> Floats:
        reach = np.minimum(length(ankle - hip) / self.limb.length, 1)
        return np.interp(2 * np.arccos(reach), _BENDS, table)


def is_twisted(rig: ControlRig, limb: IkLimb) -> bool:
    """Whether a limb is steered by twisting its first bone, which cannot simply be aimed."""
    axes = rig.can_turn[limb.hip]
    return bool(limb.chain.pole < 0 and rig.free[limb.hip] and axes[1] and not axes.all())


def bent_forwards(
    rig: ControlRig, show: Show, responses: Responses, limbs: Sequence[IkLimb], hinges: Floats
) -> list[IkLimb]:
    """The limbs, with a `prebend` for those that IK would bend the wrong way, or not at all.

    `hinges` (bones, 3) are the axes that shins should bend about, in their own axes, or zero.
    """
    wrong = bend_wrongly(rig, show, responses, limbs, hinges)
    bent = list(limbs)
    for at in np.flatnonzero(wrong).tolist():
        limb, axes = limbs[at], responses.neutral[:, :3, :3]
        hinge = axes[limb.shin] @ hinges[limb.shin] @ axes[limb.knee]
        prebend = rig.within_locks(limb.knee, quat.from_rotation_vector(_PREBEND * hinge[None]))
        bent[at] = replace(limb, prebend=prebend[0])
    return bent


def bend_wrongly(
    rig: ControlRig, show: Show, responses: Responses, limbs: Sequence[IkLimb], hinges: Floats
) -> Bools:
    """For each limb, whether IK fails to bend it about its hinge."""
    wrong = np.array([hinges[limb.shin].any() for limb in limbs], bool)
    if wrong.any():
        shown = _bent(rig, show, responses, limbs, _BENDS[_WELL_BENT], 0, np.ones(len(limbs)))
        for at, limb in enumerate(limbs):
            offset = _knee_offset(shown, limb)
            used, wanted = cross(offset, _line(limb)), shown[limb.shin, :3, :3] @ hinges[limb.shin]
            right = dot(unit(used), wanted) > np.cos(_WRONG_WAY)
            wrong[at] &= not (right and length(offset) > _NEARLY_STRAIGHT)
    return wrong


def measure_swivels(
    rig: ControlRig, show: Show, responses: Responses, limbs: Sequence[IkLimb]
) -> list[Swivel]:
    """Bend all the limbs at once, by several amounts, and see where their knees point."""
    if not limbs:
        return []
    bent = partial(_bent, rig, show, responses, limbs)
    scales, poses = np.ones((len(_BENDS), len(limbs))), []
    for at, bend in enumerate(_BENDS):
        start = scales[at - 1] if at > 1 else scales[at]
        scales[at], pose = _unsquashed(rig, limbs, bend, start, partial(bent, bend, 0))
        poses.append(pose)
    shown, well_bent = np.array(poses), poses[_WELL_BENT]
    twists = _TWISTS * any(is_twisted(rig, limb) for limb in limbs)
    bend, sizes = _BENDS[_WELL_BENT], scales[_WELL_BENT]
    twisted = np.array([bent(bend, twist, sizes) if twist else well_bent for twist in twists])

    swivels = []
    for limb, sizes in zip(limbs, scales.T, strict=True):
        line, front = _line(limb), _front(limb)
        turn = well_bent[limb.hip, :3, :3] @ responses.neutral[limb.hip, :3, :3].T
        knees = _knee_offset(shown, limb)
        hinge = unit(cross(line, knees[_WELL_BENT]))
        knees[length(knees) < _NEARLY_STRAIGHT] = knees[_WELL_BENT]
        added = _angle(unit(knees[_WELL_BENT]), _knee_offset(twisted, limb), line)
        angles = np.unwrap(_angle(front, knees, line))
        swivels.append(Swivel(limb, front, hinge @ turn, angles, added, sizes))
    return swivels


def _unsquashed(
    rig: ControlRig,
    limbs: Sequence[IkLimb],
    bend: float,
    scales: Floats,
    bent: Callable[[Floats], Floats],
) -> tuple[Floats, Floats]:
    """Scales for the limbs' first bones that bend the knees as far as they should, and the pose."""
    scalable = np.array([limb.chain.stretches and _is_scalable(rig, limb) for limb in limbs])
    reach = np.cos(bend / 2)
    thighs = np.array([length(limb.joints[1] - limb.joints[0]) / limb.length for limb in limbs])
    along = (reach**2 + 2 * thighs - 1) / (2 * reach)
    wanted = np.sqrt(np.maximum(thighs**2 - along**2, 0))
    for _ in range(_SCALE_TRIALS):
        shown = bent(scales)
        offsets = np.array([length(_knee_offset(shown, limb)) for limb in limbs])
        squashed = scalable & (np.abs(offsets - wanted) > _MISPLACED)
        if not squashed.any():
            break
        # A nearly straight limb's length hardly answers to its scale, so it needs a bolder step.
        step = (wanted - offsets) * max(2 * np.sin(bend / 2), 0.5)
        scales = np.clip(scales + step * squashed, *_SCALE_LIMITS)
    return scales, shown


def _is_scalable(rig: ControlRig, limb: IkLimb) -> bool:
    return bool(rig.free[limb.hip] and rig.can_scale[limb.hip].all() and len(limb.chain.bones) == 2)


def _knee_offset(shown: Floats, limb: IkLimb) -> Floats:
    """How far the knee stands out in poses (..., bones, 4, 4), as vectors in limb lengths."""
    return _across(shown[..., limb.knee, :3, 3] - limb.joints[0], _line(limb)) / limb.length


def _bent(
    rig: ControlRig,
    show: Show,
    responses: Responses,
    limbs: Sequence[IkLimb],
    bend: float,
    twist: float,
    scales: Floats,
) -> Floats:
    trial = rig.at_rest(with_ik=True)

    def move(control: int, step: Floats) -> None:
        axes = responses.neutral[control, :3, :3] @ rig.location_axes[control]
        trial.location[control] = step @ axes

    for limb, scale in zip(limbs, scales, strict=True):
        hip, trial.scale[limb.hip] = limb.joints[0], scale
        ankle = hip + _line(limb) * np.cos(bend / 2) * limb.length
        step = ankle - responses.heads[limb.chain.target]
        move(limb.goal, step)
        if limb.prebend is not None:  # A trial adds to the knee's present rotation.
            present = quat.from_euler(rig.locked_angles[limb.knee], rig.euler_orders[limb.knee])
            trial.rotation[limb.knee] = quat.multiply(limb.prebend, quat.inverse(present))
        if limb.pole >= 0:
            pole = (hip + ankle) / 2 + _front(limb) * _POLE_DISTANCE * limb.length
            carried = step * responses.moves[limb.goal, limb.chain.pole]
            move(limb.pole, pole - responses.heads[limb.chain.pole] - carried)
        elif is_twisted(rig, limb):
            trial.rotation[limb.hip] = quat.from_rotation_vector(np.array([0, twist, 0]))
    return show(trial)


def _line(limb: IkLimb) -> Floats:
    return unit(limb.joints[2] - limb.joints[0])


def _front(limb: IkLimb) -> Floats:
    line = _line(limb)
    return unit(_across(np.eye(3)[np.abs(line).argmin()], line))


def _across(vectors: Floats, line: Floats) -> Floats:
    return vectors - line * dot(vectors, line)[..., None]


def _angle(start: Floats, end: Floats, axis: Floats) -> Floats:
    """About a unit axis, from a direction that is square to it."""
    return np.arctan2(dot(cross(start, end), axis), dot(start, end))
