"""Steps in live play, which knows only the ground just round a body and its feet."""

import numpy as np

from ..arrays import Bools, Complexes, Floats
from ..ground import raised
from ..routes.ground_checks import HIGHEST_STEP
from ..routes.route import Terrain
from .flights import LOWEST_RISER, profile_along
from .pace import stair_cadence

_SOLE_ENDS = np.array([-0.5, 1.5])  # heel and tip, from an ankle (0) to its toe (1)
_BEYOND = np.array([0, 0.04, 0.08, 0.13, 0.19])  # leg lengths from those, where a swing feels ahead
_RISING = 1.1  # the slope on which a swinging foot rises to a step, and sinks from one
_STEEPEST = 0.9  # slope that a foot lies along
_IN_VIEW = np.array([-0.4, 1.1])  # leg lengths ahead of a root, within which stairs slow it


def foot_levels(
    points: Complexes,
    swinging: Bools,
    heading: complex,
    level: float,
    terrain: Terrain,
    size: float,
) -> Floats:
    """The height above a root's `level` at which to hold each ankle and toe (legs, 2).

    It is the ground's, or that of a step which the sole is over or a swing is about to meet.
    """
    ends = points[:, :1] + np.diff(points) * _SOLE_ENDS
    around = ends[..., None] + np.array([[-1], [1]]) * heading * _BEYOND * size
    places = np.concatenate([points[..., None], around], axis=2)
    ground = terrain(raised(places.ravel(), level)).reshape(places.shape) - level
    under, rises = ground[..., 0], ground[..., 1:] - ground[..., :1]
    rises *= (rises > LOWEST_RISER * size) & (rises < HIGHEST_STEP * size)
    rises[~swinging, :, 1:] = 0
    held = under + (rises - _RISING * _BEYOND * size).max(2)
    # Across a riser the whole foot lies at the upper tread's height.
    steep = np.abs(np.diff(held)) > _STEEPEST * np.abs(np.diff(points)) + 0.01 * size
    return np.where(steep | (held > under).any(1, keepdims=True), held.max(1, keepdims=True), held)


def stair_speed(place: complex, level: float, way: complex, terrain: Terrain, size: float) -> float:
    """The speed that takes one tread a step of any flight just ahead. Infinite without one."""
    track = place + way / abs(way) * _IN_VIEW * size
    flights = profile_along(track, level, terrain, size).flights
    steps = [each.step_length(size) for each in flights if not each.is_kerb]
    return float(min(steps, default=np.inf)) * stair_cadence(size)
