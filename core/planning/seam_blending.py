"""Blends a performance into the poses of other animation, keeping planted feet where they are."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, clamp, smoothstep
from ..ground import TICK_RATE, flat, raised, to_character, to_world
from ..rigs.leg_ik import Legs, overreach
from ..smoothing import around, blur, fit
from ..takes.pose_track import PoseTrack
from .seams import Ends, meet

_BLEND = 0.5 * TICK_RATE  # ticks over which a difference in pose fades
_LANDING = 7  # ticks at most that a foot, in the air on a seam, has to come down
_PINNED, _GRIP = 1e9, 1e5  # beside 1 for staying where the take has the foot
_SMOOTHNESS = 100.0
_BRAKING = 20.0  # leg lengths a second squared, of a foot that lands sooner than it would have
_DEEPEST_DROP = 0.04  # leg lengths


def stitched(
    legs: Legs, performance: PoseTrack, poses: Ends[Floats], planted: Ends[Bools] | None
) -> PoseTrack:
    """`poses` are the other animation's, as `meet` takes them, around the performance's root.

    `planted` are its feet on the ground; None leaves the feet to follow the blend.
    """
    layout, own = legs.layout, performance.poses.copy()
    layout.rotations(own)[:] = quat.continuous(layout.rotations(own))

    def beside(pair: Floats | None, tick: int) -> Floats | None:
        return None if pair is None else pair * layout.signs(pair, own[[tick, tick]])

    blend = layout.normalize(
        meet(own, Ends(beside(poses.first, 0), beside(poses.last, -1)), _BLEND)
    )
    if planted is not None and len(own) > 3:
        _hold_feet(legs, performance, blend, planted)
    return replace(performance, poses=blend)


def _feet(legs: Legs, matrices: Floats, performance: PoseTrack) -> tuple[Floats, Floats]:
    """Ankles and toes (ticks, legs, 2, 3), and the feet's rotations, in the world."""
    root = performance.root
    rotation = quat.from_matrix(matrices[:, legs.proxy.joints[:, 2], :3, :3])
    return (
        to_world(legs.joints(matrices)[:, :, 2:], root),
        quat.multiply(quat.about_z(root.yaw)[:, None], rotation),
    )


def _hold_feet(legs: Legs, performance: PoseTrack, blend: Floats, planted: Ends[Bools]) -> None:
    """Each foot keeps its offset from the take until it lifts, and loses it in the air."""
    matrices = legs.pose(blend)
    feet, rotation = _feet(legs, legs.pose(performance.poses), performance)
    blended_feet, blended_rotation = _feet(legs, matrices, performance)
    contacts = performance.contacts[:-1] > 0.5
    down, pinned = contacts.any(2), np.zeros(feet.shape[:2], bool)
    gap = (blended_feet - feet)[:, :, 0]
    for inwards, stands in planted.sides():
        haste = np.abs(flat(gap[inwards][1] - gap[inwards][0])) * TICK_RATE**2 / legs.size
        landing = clamp(np.ceil(haste / _BRAKING), 1, _LANDING) * ~stands
        down[inwards] &= np.arange(len(down))[:, None] >= landing
        pinned[inwards][0] = True
        pinned[inwards][1] = ~down[inwards][0]

    def faded(gap: Floats, grip: Floats | float = 0.0, steps: Floats | float = 0.0) -> Floats:
        weights = np.where(pinned, _PINNED, 1.0)
        return fit(gap * pinned, weights, steps=steps, step_weights=grip, stiffness=_SMOOTHNESS)

    twist = quat.to_rotation_vector(quat.multiply(blended_rotation, quat.inverse(rotation)))
    twist = np.stack(
        [faded(twist[..., 0]), faded(twist[..., 1]), faded(twist[..., 2], _GRIP * down)], -1
    )
    turned = quat.from_rotation_vector(twist)
    toe = feet[:, :, 1] - feet[:, :, 0]
    toe_slip = np.diff(flat(quat.rotate(turned, toe) - toe), axis=0) * contacts[..., 1]
    ankles = feet[:, :, 0] + raised(faded(flat(gap), _GRIP * down, -toe_slip), faded(gap[..., 2]))

    heading = quat.about_z(performance.root.yaw)[:, None]
    turns = quat.multiply(quat.multiply(turned, rotation), quat.inverse(blended_rotation))
    turns = quat.multiply(quat.multiply(quat.inverse(heading), turns), heading)
    drop = _pelvis_drop(legs, to_world(legs.joints(matrices), performance.root), ankles, down)
    for inwards, _ in planted.sides():
        drop[inwards] *= smoothstep(np.arange(len(drop)) / _LANDING)
    blend -= drop[:, None].astype(np.float32) * legs.lift
    matrices[..., 2, 3] -= drop[:, None]
    legs.place_feet(blend, matrices, to_character(ankles, performance.root), turns)


def _pelvis_drop(legs: Legs, joints: Floats, ankles: Floats, down: Bools) -> Floats:
    """How far the hips sink so that no planted leg is straighter than the blend has it."""
    needed = clamp(overreach(joints, ankles), 0, _DEEPEST_DROP * legs.size)
    needed *= np.concatenate([down, down[-1:]])
    return blur(around(needed.max(1), 3).max(-1), 2.5)
