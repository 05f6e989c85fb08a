"""Points an IK limb's knee, with its pole or else by twisting the first bone of its chain.

Pole angles, bone rolls and the solver's habits all shift the knee, so the shift is measured.
So is the squash of a limb whose IK may stretch, which scaling its first bone makes up for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import quat
from ..arrays import Floats, cross, dot, length, unit
from .control_rig import ControlRig, Show
from .ik_limbs import IkLimb
from .probing import Responses

_REACHES = np.array([0.25, 0.5, 0.7, 0.85, 0.93, 0.97, 0.99, 0.998])  # hip to ankle, in limb lengths
_TWISTS = np.radians([-150, -100, -50, 0, 50, 100, 150])
_SQUASHED = 5e-4  # of a limb's length
_SCALE_TRIALS = 4
_POLE_DISTANCE = 0.6  # limb lengths from the line between hip and ankle
_NEARLY_STRAIGHT = 0.06  # limb lengths of a knee from that line, below which the thigh steers it


@dataclass(frozen=True, eq=False)
class Swivel:
    """Angles are about the line from hip to ankle, and start from `front`."""

    limb: IkLimb
    front: Floats  # (3,) a direction across that line, in the neutral pose
    hinge: Floats  # (3,) the knee's axis in the neutral pose
    settings: Floats  # (settings,) the pole's angles or the twists that were tried
    angles: Floats  # (reaches, settings) where the knee then pointed
    scales: Floats  # (reaches,) of the first bone, which keep the limb's length

    def knee_direction(self, joints: Floats, thigh_turn: Floats) -> Floats:
        """Where wanted joints (3, frames, 3) point the knee. A straight leg goes by its thigh."""
        hip, knee, ankle = joints
        line = unit(ankle - hip)
        bend = _across(knee - hip, line) / (_NEARLY_STRAIGHT * self.limb.length)
        by_thigh = cross(quat.rotate(thigh_turn, self.hinge), line)
        return unit(by_thigh + bend * length(bend)[:, None])

    def pole_position(self, hip: Floats, ankle: Floats, direction: Floats) -> Floats:
        """Where the pole goes (frames, 3) to point the knee in a direction."""
        line, shift = unit(ankle - hip), self._angles_at(hip, ankle)
        out = quat.rotate(quat.from_rotation_vector(-line * shift), unit(_across(direction, line)))
        return (hip + ankle) / 2 + out * _POLE_DISTANCE * self.limb.length

    def twist(self, hip: Floats, ankle: Floats, direction: Floats, base_turn: Floats) -> Floats:
        """The angles (frames,) about the first bone's Y axis that point the knee in a direction."""
        line, direction = quat.rotate(quat.inverse(base_turn), np.array([ankle - hip, direction]))
        front = quat.rotate(quat.between(_line(self.limb)[None], line), self.front)
        angles = self._angles_at(hip, ankle)
        middle = angles[:, len(self.settings) // 2]
        wanted = middle + _wrapped(_angle(front, direction, unit(line)) - middle)
        low = np.clip((angles < wanted[:, None]).sum(1) - 1, 0, len(self.settings) - 2)
        before, after = np.take_along_axis(angles, np.stack([low, low + 1], 1), 1).T
        share = (wanted - before) / np.maximum(after - before, 0.1)
        return self.settings[low] + share * np.diff(self.settings)[low]

    def scale(self, hip: Floats, ankle: Floats) -> Floats:
        """The first bone's scale (frames,)."""
        return np.interp(length(ankle - hip) / self.limb.length, _REACHES, self.scales)

    def _angles_at(self, hip: Floats, ankle: Floats) -> Floats:
        reach = length(ankle - hip) / self.limb.length
        return np.stack([np.interp(reach, _REACHES, column) for column in self.angles.T], 1)


def is_twisted(rig: ControlRig, limb: IkLimb) -> bool:
    """Whether a limb is steered by twisting its first bone, which cannot simply be aimed."""
    axes = rig.can_turn[limb.hip]
    return bool(limb.chain.pole < 0 and rig.free[limb.hip] and axes[1] and not axes.all())


def measure_swivels(
    rig: ControlRig, show: Show, responses: Responses, limbs: Sequence[IkLimb]
) -> list[Swivel]:
    """Bend all the limbs at once, by several amounts, and see where their knees point."""
    if not limbs:
        return []
    twists = _TWISTS if any(is_twisted(rig, limb) for limb in limbs) else np.zeros(1)
    bent = partial(_bent, rig, show, responses, limbs)
    scales = np.array([_length_keeping_scales(rig, limbs, partial(bent, at, 0)) for at in _REACHES])
    shown = np.array(
        [
            [bent(reach, twist, sizes) for twist in twists]
            for reach, sizes in zip(_REACHES, scales, strict=True)
        ]
    )
    swivels, middle = [], len(twists) // 2
    for limb, sizes in zip(limbs, scales.T, strict=True):
        line, front = _line(limb), _front(limb)
        knees = shown[:, :, limb.knee, :3, 3] - limb.joints[0]
        sample = len(_REACHES) // 2, middle
        turn = shown[sample][limb.hip, :3, :3] @ responses.neutral[limb.hip, :3, :3].T
        hinge = unit(cross(line, knees[sample])) @ turn
        angles = np.unwrap(np.unwrap(_angle(front, knees, line), axis=0), axis=1)
        tried = slice(None) if is_twisted(rig, limb) else slice(middle, middle + 1)
        swivels.append(Swivel(limb, front, hinge, twists[tried], angles[:, tried], sizes))
    return swivels


def _length_keeping_scales(
    rig: ControlRig, limbs: Sequence[IkLimb], bent: Callable[[Floats], Floats]
) -> Floats:
    """The scale of each limb's first bone at which its knee is bent as far as it should be."""
    scales = np.ones(len(limbs))
    scalable = np.array([rig.free[limb.hip] and rig.can_scale[limb.hip].all() for limb in limbs])
    for _ in range(_SCALE_TRIALS):
        shown = bent(scales)
        shares = np.array([_shown_length(shown, limb) for limb in limbs])
        squashed = scalable & (np.abs(shares - 1) > _SQUASHED)
        if not squashed.any():
            break
        scales[squashed] /= shares[squashed]
    return scales


def _shown_length(shown: Floats, limb: IkLimb) -> float:
    """From hip to knee to target, as a share of the same at rest."""
    joints = shown[[limb.hip, limb.knee, limb.chain.target], :3, 3]
    return float(length(np.diff(joints, axis=0)).sum() / length(np.diff(limb.joints, axis=0)).sum())


def _bent(
    rig: ControlRig,
    show: Show,
    responses: Responses,
    limbs: Sequence[IkLimb],
    reach: float,
    twist: float,
    scales: Floats,
) -> Floats:
    trial = rig.at_rest(with_ik=True)

    def move(control: int, step: Floats) -> None:
        axes = responses.neutral[control, :3, :3] @ rig.location_axes[control]
        trial.location[control] = step @ axes

    for limb, scale in zip(limbs, scales, strict=True):
        hip, trial.scale[limb.hip] = limb.joints[0], scale
        ankle = hip + _line(limb) * reach * limb.length
        step = ankle - responses.heads[limb.chain.target]
        move(limb.goal, step)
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


def _wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi
