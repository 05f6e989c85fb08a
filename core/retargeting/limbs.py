"""Transfers a humanoid's arms and legs by their directions and hinges, not by their rest poses.

A segment's axes have Y along it, X on the hinge, and Z the way that the limb bends. A hand's Z
is towards its thumb.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, cross, dot, length, smoothstep, unit
from ..chains.chains import Chain, Limb
from ..ground import flat, yaw_towards
from . import turns
from .motion import BodyMotion
from .stance import Stance
from .turns import BACK, LEFT, UP, apply, inverse

_BENT = np.radians((12, 28))  # over this range, a bend at rest comes to show the hinge
_OTHER_HINGE = np.radians(25)  # a hinge that clips put farther than this from the rest's wins
_OTHER_PALM = np.radians(35)  # likewise for a lone thumb, which lies a little off the palm


class LimbAxes(NamedTuple):
    """Each (3, 3), in the stance."""

    upper: Floats
    lower: Floats
    end: Floats


def limb_axes(stance: Stance, limb: Limb, clips: BodyMotion | None = None) -> LimbAxes:
    """From the stance, unless some frames of `clips` show that the limb bends another way."""
    upper, lower = unit(np.diff(stance.joints(limb), axis=0))
    is_leg = limb in stance.chains.legs
    foot = turns.about(UP, _toe_out(stance, limb)) if is_leg else np.eye(3)
    bends = BACK + foot @ BACK if is_leg else 0.01 * UP - BACK
    shown = smoothstep((turns.angle_between(upper, lower) - _BENT[0]) / (_BENT[1] - _BENT[0]))
    hinge = unit((1 - shown) * unit(cross(upper, bends)) + shown * unit(cross(upper, lower)))
    if clips and (used := used_hinge(clips, limb)).any():
        hinge = used if turns.angle_between(used, hinge) > _OTHER_HINGE * stance.is_rest else hinge
    forearm = turns.frame(lower, turns.swing(upper, lower) @ hinge)
    end = foot @ turns.frame(-UP, LEFT) if is_leg else _hand_axes(stance, limb, forearm)
    return LimbAxes(turns.frame(upper, hinge), forearm, end)


def used_hinge(clips: BodyMotion, limb: Limb) -> Floats:
    """The axis in the stance that a limb mostly bends about, or zero if it hardly bends."""
    segments = unit(np.diff(clips.joints(limb), axis=1))
    normals = apply(inverse(clips.turns[:, limb.upper[0]]), cross(segments[:, 0], segments[:, 1]))
    bent = length(normals) > np.sin(_BENT[0])
    return unit((normals * length(normals)[:, None])[bent].sum(0))


def _toe_out(stance: Stance, leg: Limb) -> float:
    if not leg.digits:
        return 0.0
    way = flat(stance.heads[[toe[0] for toe in leg.digits]].mean(0) - stance.heads[leg.end])
    return float(yaw_towards(way)) if abs(way) > 0.04 * stance.leg_length else 0.0


def _hand_axes(stance: Stance, arm: Limb, forearm: Floats) -> Floats:
    """With no fingers to show otherwise, the wrist is straight and the forearm not twisted."""
    if not arm.digits:
        return forearm
    knuckles = stance.heads[[finger[0] for finger in arm.digits]] - stance.heads[arm.end]
    along = knuckles.mean(0)
    if length(along) < 0.03 * stance.leg_length:
        return forearm
    if len(knuckles) > 1:
        return turns.frame(along, cross(along, knuckles[0] - knuckles[-1]))
    plain = turns.swing(forearm[:, 1], along) @ forearm
    hinge = cross(along, (stance.heads[list(arm.thumb)] - stance.heads[arm.end]).sum(0))
    twisted = turns.angle_between(hinge, plain[:, 0]) > _OTHER_PALM
    return turns.frame(along, hinge) if twisted else plain


def transfer_limb(
    source: BodyMotion,
    theirs: Limb,
    their_axes: LimbAxes,
    target: BodyMotion,
    ours: Limb,
    our_axes: LimbAxes,
) -> None:
    """Sets the rotations of both segments, of their twist bones, and of the hand or foot."""
    directions = np.diff(source.joints(theirs), axis=1)
    end = source.turns[:, theirs.end if theirs.end >= 0 else theirs.lower[-1]] @ their_axes.end
    if ours.end >= 0:
        target.turns[:, ours.end] = end @ our_axes.end.T
    segments = ((theirs.upper, ours.upper), (theirs.lower, ours.lower))
    for at, (their_bones, our_bones) in enumerate(segments):
        axes = source.turns[:, list(their_bones)] @ their_axes[at]
        base = turns.swing(axes[:, 0, :, 1], directions[:, at]) @ axes[:, 0]
        if len(their_bones) != len(our_bones):
            twists = turns.twist_of(inverse(base)[:, None] @ axes)
            last = turns.twist_of(inverse(base) @ end) if at else twists[:, -1]
            known = np.append(_shares(source.stance, theirs, their_bones, at), 1)
            wanted = _shares(target.stance, ours, our_bones, at)
            weights = np.array([np.interp(wanted, known, row) for row in np.eye(len(known))])
            twists = np.column_stack([twists, last]) @ weights
            axes = base[:, None] @ turns.about(np.array([0.0, 1, 0]), twists)
        elif len(our_bones) == 1:
            axes = base[:, None]
        target.turns[:, list(our_bones)] = axes @ our_axes[at].T


def _shares(stance: Stance, limb: Limb, bones: Chain, segment: int) -> Floats:
    """How far down a segment each of its bones starts."""
    start, end = stance.joints(limb)[segment : segment + 2]
    shares = dot(stance.heads[list(bones)] - start, end - start) / dot(end - start, end - start)
    return np.maximum.accumulate(shares.clip(0, 0.99))
