"""A clip's root on the ground: raw for root motion alone, smoothed for matching."""

import numpy as np

from .. import quat
from ..arrays import Bools, Floats
from ..ground import GroundTransform, flat, turn, wrapped
from ..rigs.rig import Rig, rigid
from ..smoothing import blur, fit

SWAY = 0.2  # seconds: the blur that takes a gait's sway out of the root
_STEADY_CYCLE = 2.5  # seconds: a loop this short moves its root at one speed and turn rate
_LONGEST_STRIDE = 2.5  # leg lengths
_STRAY, _STRAY_TURN = 0.35, 0.6  # leg lengths and radians between a root and the body it carries
_UPRIGHT = 0.6  # radians between a bone's rest pose and its usual one


def stays(place: GroundTransform, size: float) -> bool:
    """Whether a track keeps to one spot and one facing, sway aside."""
    reach = np.abs(place.position - place.position.mean()).max()
    net_turn = abs(place.yaw[-1] - place.yaw[0])
    return bool(reach < 0.25 * size and net_turn < 0.4 and np.ptp(place.yaw) < 1.5)


def smoothed_root(
    place: GroundTransform, still: Bools, rate: float, size: float, loops: bool
) -> GroundTransform:
    """The hips' track without its sway. A loop's track must include the repeated frame."""
    frames = len(place.yaw)
    if stays(place, size) and abs(place.position[-1] - place.position[0]) < 0.15 * size:
        return GroundTransform(*(np.full(frames, values.mean()) for values in place))
    if not loops:
        hold = 1e4 * still[:-1] * (rate / 30) ** 2
        stiffness = (rate / 12) ** 4
        return GroundTransform(
            *(
                fit(
                    blur(values, SWAY * rate, extend=True),
                    1,
                    step_weights=hold,
                    stiffness=stiffness,
                )
                for values in place
            )
        )
    cycle = place.pick(0).towards(place.pick(-1))
    if abs(cycle.yaw) < 0.05:
        cycle = GroundTransform(cycle.position, np.array(0.0))
    arc = place.pick(0).then(cycle.repeated(np.linspace(0, 1, frames)))
    sway = arc.towards(place)
    # A giant's one stride is as steady a cycle as a small body's, however long it takes.
    stride = abs(cycle.position) < _LONGEST_STRIDE * size and stays(sway, size)
    steady = (frames < _STEADY_CYCLE * rate or stride) and abs(cycle.yaw) < 3

    def evened(values: Floats) -> Floats:
        if steady:
            return np.full(frames, values[:-1].mean())
        return blur(np.tile(values[:-1], 3), SWAY * rate)[frames - 1 : 2 * frames - 1]

    return arc.then(GroundTransform(evened(sway.position), evened(sway.yaw)))


def ground_track_of_bone(
    rig: Rig, bone: int, matrices: Floats, heading: Floats | None, size: float
) -> GroundTransform:
    """A bone's ground track from its world matrices (frames, 4, 4); its rest pose is the origin.

    With the hips' `heading` (frames,), its usual pose replaces a rest pose that is not upright.
    """
    rest = rigid(rig.home @ rig.rest[bone])
    rotation = quat.from_matrix(rigid(matrices)[:, :3, :3])
    reference = quat.from_matrix(rest[:3, :3])
    if heading is not None:
        usual = quat.mean(quat.multiply(quat.about_z(-heading), rotation))
        tilt = quat.multiply(usual, quat.inverse(reference))
        if 2 * np.arcsin(min(1.0, np.hypot(tilt[1], tilt[2]))) > _UPRIGHT:
            reference = usual
    yaw = np.unwrap(wrapped(quat.yaw_of(quat.multiply(rotation, quat.inverse(reference)))))
    offset = flat(rest[:3, 3])
    offset = offset * (abs(offset) < _STRAY * size)
    return GroundTransform(flat(matrices[:, :3, 3]) - turn(yaw) * offset, yaw)


def ground_track(moves: Floats) -> GroundTransform:
    """The position and unwrapped yaw of level moves (frames, 4, 4)."""
    return GroundTransform(flat(moves[:, :3, 3]), np.unwrap(np.angle(flat(moves[:, :3, 0]))))


def carries(
    track: GroundTransform, hips: GroundTransform, *, gap: float, drift: float, twist: float
) -> bool:
    """Whether the track of a bone or object carries a clip's travel.

    Seen from it, the hips stay within `gap`, and end within `drift` and `twist` (radians) of how
    they began.
    """
    apart = track.towards(hips)
    return bool(
        np.abs(apart.position).max() < gap
        and abs(apart.position[-1] - apart.position[0]) < drift
        and abs(apart.yaw[-1] - apart.yaw[0]) < twist
    )


def carries_closely(track: GroundTransform, hips: GroundTransform, size: float) -> bool:
    """`carries` for playback, where travel left in the pose would jump back on every loop."""
    travel = abs(hips.position[-1] - hips.position[0])
    drift = max(0.05 * size, min(0.5 * travel, _STRAY * size))
    return carries(track, hips, gap=2 * _STRAY * size, drift=drift, twist=_STRAY_TURN)
