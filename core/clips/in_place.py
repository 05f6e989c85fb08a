"""Gives a clip whose hips stay on one spot the travel that its feet imply."""

import numpy as np

from ..arrays import Complexes, Floats, smoothstep
from ..ground import FORWARD, GroundTransform, flat, raised, turn
from ..rigs.body import Landmarks
from ..smoothing import around, blur, fit
from . import contacts, roots
from .loops import LONGEST_CYCLE

# Lengths are in leg lengths, and speeds in leg lengths a second.
_PINNED = 0.06  # the farthest that hip joints stray around a pelvis that is held still
_SHORTEST_WALK = 1.0
_SHORTEST_STROKE = 0.2
_STEPPING = 0.25  # correlation between a foot's height and its speed forwards
_SKIMMING = 0.05
_LEAST_TURN = 0.6  # radians
_LEVEL_HIPS = 0.45  # of the lowest foot's rise and fall: hips that move less were pinned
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
    lift, steps = 0 * seconds, None
    if matching and len(seconds) > 8:
        steps = _steps_from_feet(body.feet, rate, size)
        lift = _lost_height(body, np.abs(steps) * rate / size, rate, size)
    feet = body.feet + raised(0j * lift, lift)[:, None, None]
    velocity = complex(contacts.treadmill_velocity(feet, rate, size)) if straight else 0j
    if speed is not None and straight:
        ahead = velocity / abs(velocity) if velocity else FORWARD * turn(body.heading.mean())
        velocity = complex(speed * ahead)
    elif steps is not None and not (loops and velocity):
        if straight and not velocity and (moves := _turn_on_spot(body, rate, size)) is not None:
            return moves, 0.0
        if seconds[-1] > LONGEST_CYCLE or not straight:
            track = np.append(0, np.cumsum(steps))
            walks = np.abs(track).max() > _SHORTEST_WALK * size
            if walks or (reach < _PINNED * size and not loops and not velocity):
                moves = GroundTransform(track, 0 * seconds).matrix(lift)
                return moves, float(np.abs(steps).mean() * rate * walks)
        elif not velocity:
            velocity = _stroke_velocity(feet, rate, size)
    if not velocity:
        return None, 0.0
    return GroundTransform(velocity * seconds, 0 * seconds).matrix(lift), abs(velocity)


def _stroke_velocity(feet: Floats, rate: float, size: float) -> complex:
    """The travel of a cycle with no clear stance, or zero: feet go forwards high and back low."""
    ankles = blur(feet.mean(2), rate / 30, extend=True)
    velocity = np.diff(flat(ankles), axis=0) * rate
    height = ankles[1:, :, 2] + ankles[:-1, :, 2]
    height -= height.mean(0)
    lean = (height * velocity).mean(0) / (height.std(0) * velocity.std(0) + 1e-4 * size**2)
    way = np.exp(1j * np.angle(lean.sum()))
    along = (velocity * way.conjugate()).real
    reach = np.ptp(np.cumsum(along, axis=0), axis=0) / rate
    if (lean * way.conjugate()).real.min() < _STEPPING or reach.min() < _SHORTEST_STROKE * size:
        return 0j
    # A lunge also draws its feet back, but they rest before and after.
    speed = float(np.sqrt((along[along < 0] ** 2).mean()))
    return 0j if (np.abs(along).max(1) < 0.3 * speed).mean() > 0.25 else complex(way * speed)


def _bearing(feet: Floats, rate: float, size: float) -> Floats:
    """From 0 to 1, how surely each ankle and toe is on the floor from each frame to the next."""
    heights = feet[..., 2]
    above = heights - heights.min((1, 2), keepdims=True)
    above = np.maximum(above - np.percentile(above, 15, axis=0), 0)
    flight = contacts.clearance(heights.min((1, 2)), rate)[:, None, None]
    touching = contacts.TOUCHING * size
    down = np.exp(-((above / touching) ** 2)) / (1 + (flight / (2 * touching)) ** 2)
    return np.minimum(down[1:], down[:-1])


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


def _lost_height(body: Landmarks, speed: Floats, rate: float, size: float) -> Floats:
    """The rise and fall that pinned hips have left to the feet, or zeros."""
    lowest = body.feet[..., 2].min((1, 2))
    # On four legs, only one pair of hips is held.
    hips = body.joints[:, :, 0, 2]
    if (hips + np.roll(hips, 1, axis=1)).std(0).min() / 2 >= min(
        _LEVEL_HIPS * lowest.std(), _PINNED / 5 * size
    ):
        return 0 * lowest
    speed = blur(np.append(speed, speed[-1]), rate / 3)
    flying = smoothstep((speed - _FLYING[0]) / (_FLYING[1] - _FLYING[0]))
    under_flight = blur(around(lowest, round(rate / 5)).min(-1), rate / 10)
    floor = blur(lowest, rate / 30) * (1 - flying) + under_flight * flying
    return np.median(floor) - floor


def _turn_on_spot(body: Landmarks, rate: float, size: float) -> Floats | None:
    """Moves that undo the circling of planted feet under a body that keeps its facing."""
    pivot = body.place.position.mean()
    points = (flat(body.feet).reshape(len(body.feet), -1) - pivot) / size
    arms, slip = points[:-1], np.diff(points, axis=0)
    weights = down = _bearing(body.feet, rate, size).reshape(arms.shape) ** 4
    for _ in range(4):  # Each pass trusts less a foot that skims the floor as it steps round.
        inertia = (weights * np.abs(arms) ** 2).sum(1) + 1e-9
        spin = -(weights * (slip * arms.conj()).imag).sum(1) / inertia
        turns = fit(spin, inertia / inertia.mean(), step_weights=(rate / 10) ** 2)
        left = np.abs(slip + 1j * turns[:, None] * arms)
        weights = down / (1 + (left * rate / _SKIMMING) ** 2)
    # A kick or a pivot twists the feet for a moment, and a turn does so throughout.
    if abs(np.median(turns)) * len(turns) < max(_LEAST_TURN, 0.4 * np.abs(turns).sum()):
        return None
    if (down * left).sum() > 0.7 * (down * np.abs(slip)).sum():
        return None
    yaw = np.append(0, np.cumsum(turns))
    return GroundTransform(pivot * (1 - turn(yaw)), yaw).matrix()
