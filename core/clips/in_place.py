"""Gives a clip whose hips stay on one spot the travel that its feet imply."""

import numpy as np

from ..arrays import Complexes, Floats, smoothstep
from ..ground import FORWARD, GroundTransform, flat, turn
from ..rigs.body import Landmarks
from ..smoothing import around, blur, fit
from . import contacts, roots

# Lengths are in leg lengths, and speeds in leg lengths a second.
_LONGEST_CYCLE = 2.0  # seconds: a longer take may change its speed
_PINNED = 0.06  # the farthest that hip joints stray around a pelvis that is held still
_SHORTEST_WALK = 1.0
_LEAST_TURN = 0.6  # radians
_FLYING = (2.0, 3.0)  # the speeds between which a gait begins to leave the ground


def added_travel(
    body: Landmarks, rate: float, size: float, speed: float | None, *, loops: bool, matching: bool
) -> tuple[Floats | None, float]:
    """Moves (frames, 4, 4) that give an in-place clip its travel, and their mean speed.

    A cycle gets one velocity, or the typed `speed`. For `matching`, a take whose hips were pinned
    gets its travel frame by frame, and a turn that only the feet make gets its rotation.
    """
    place = body.place
    seconds = np.arange(len(place.yaw)) / rate
    reach = np.abs(place.position - place.position.mean()).max()
    if reach > 0.25 * size or abs(place.position[-1] - place.position[0]) > 0.15 * size:
        return None, 0.0
    straight = roots.stays(place, size)
    velocity = contacts.treadmill_velocity(body.feet, rate, size) if straight else np.array(0j)
    if speed is not None and straight:
        ahead = velocity / abs(velocity) if velocity else FORWARD * turn(body.heading.mean())
        velocity = speed * ahead
    elif matching and len(seconds) > 8 and not (loops and velocity):
        if straight and not velocity and (moves := _turn_on_spot(body, rate, size)) is not None:
            return moves, 0.0
        if seconds[-1] > _LONGEST_CYCLE or not straight:
            steps = _steps_from_feet(body.feet, rate, size)
            track = np.append(0, np.cumsum(steps))
            walks = np.abs(track).max() > _SHORTEST_WALK * size
            if walks or (reach < _PINNED * size and not loops and not velocity):
                moves = GroundTransform(track, 0 * seconds).matrix()
                moves[:, 2, 3] = _lost_height(body, np.abs(steps) * rate / size, rate)
                return moves, float(np.abs(steps).mean() * rate * walks)
    if not velocity:
        return None, 0.0
    return GroundTransform(velocity * seconds, 0 * seconds).matrix(), float(abs(velocity))


def _bearing(feet: Floats, rate: float, size: float) -> Floats:
    """From 0 to 1, how surely each ankle and toe is on the floor from each frame to the next."""
    heights = feet[..., 2]
    above = heights - heights.min((1, 2), keepdims=True)
    above = np.maximum(above - np.percentile(above, 15, axis=0), 0)
    flight = contacts.clearance(heights.min((1, 2)), rate)[:, None, None]
    above = np.hypot(above, flight / 3)
    return np.exp(-((np.maximum(above[1:], above[:-1]) / (contacts.TOUCHING * size)) ** 2))


def _steps_from_feet(feet: Floats, rate: float, size: float) -> Complexes:
    """The body's move from each frame to the next that keeps the planted feet still."""
    implied = -np.diff(flat(feet), axis=0).reshape(len(feet) - 1, -1) * rate / size
    down = _bearing(feet, rate, size).reshape(implied.shape)
    # A swinging foot may skim the floor, so each pass trusts the points that agree with the last.
    weights = down**2
    for seconds, slack in ((0.25, 1.5), (0.15, 0.8), (0.08, 0.5), (0.04, 0.0)):
        total = weights.sum(1) + 1e-6
        velocity = fit((weights * implied).sum(1) / total, total, stiffness=(seconds * rate) ** 4)
        limit = (slack + 1e-6) * (0.5 + 0.5 * np.abs(velocity))
        weights = down / (1 + (np.abs(implied - velocity[:, None]) / limit[:, None]) ** 4)
    return velocity * size / rate


def _lost_height(body: Landmarks, speed: Floats, rate: float) -> Floats:
    """The rise and fall that pinned hips have left to the feet, or zeros."""
    lowest = body.feet[..., 2].min((1, 2))
    if body.centre[:, 2].std() > 0.7 * lowest.std():
        return 0 * lowest
    flying = smoothstep((np.append(speed, speed[-1]) - _FLYING[0]) / (_FLYING[1] - _FLYING[0]))
    under_flight = blur(around(lowest, round(rate / 5)).min(-1), rate / 10)
    floor = blur(lowest, rate / 30) * (1 - flying) + under_flight * flying
    return np.median(floor) - floor


def _turn_on_spot(body: Landmarks, rate: float, size: float) -> Floats | None:
    """Moves that undo the circling of planted feet under a body that keeps its facing."""
    soles = flat(body.feet[:, :, 1])
    down = _bearing(body.feet, rate, size)[..., 1] ** 4
    spread = soles[:-1] - ((down * soles[:-1]).sum(1) / (down.sum(1) + 1e-9))[:, None]
    inertia = (down * np.abs(spread) ** 2).sum(1) / size**2
    spin = -(down * (np.diff(soles, axis=0) * spread.conj()).imag).sum(1) / size**2
    if np.median(inertia) < 0.01:  # One foot alone shows no turn.
        return None
    turns = fit(spin / (inertia + 1e-9), inertia / inertia.mean(), step_weights=(rate / 10) ** 2)
    # A kick or a pivot twists the feet for a moment, and a turn does so throughout.
    if abs(np.median(turns)) * len(turns) < max(_LEAST_TURN, 0.4 * np.abs(turns).sum()):
        return None
    yaw = np.append(0, np.cumsum(turns))
    pivot = body.place.position.mean()
    return GroundTransform(pivot * (1 - turn(yaw)), yaw).matrix()
