"""Seams: where a take meets other animation, and the fades that carry it there without a pop."""

from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, smoothstep
from ..clips.contacts import find_contacts
from ..clips.database import Database
from ..ends import Ends
from ..ground import TICK_RATE, GroundTransform, flat, to_character
from ..rigs.body import Landmarks
from ..takes.take import Playback

CONTEXT = 8  # ticks of the other animation that are studied beyond a seam
_VELOCITY_SHARE = 0.6  # of a fade, over which a difference in velocity dies away


class Seam(NamedTuple):
    """What the other animation is doing where a take meets it, in the world."""

    place: GroundTransform  # of the hips
    step: complex  # their travel in a tick, towards the take: backwards at its last seam
    floor: float
    features: Floats  # scaled, as the planner compares them
    planted: Bools  # (legs,)


def seam_from(
    database: Database, body: Landmarks, bones: Floats, floor: float, *, first: bool
) -> Seam:
    """A seam, from the other animation's body in the world on each tick from the seam outwards.

    `bones` (ticks, bones, 3) are its feature bones. `floor` is the expected height of the ground,
    which planted feet can overrule. `first` says that the take starts at this seam.
    """
    size, soles = database.size, float(database.legs.soles.mean())
    hips = flat(body.centre)
    planted = find_contacts(body.feet, np.abs(np.gradient(hips)) * TICK_RATE, TICK_RATE, size)
    stood_on = float(body.feet[..., 2].min()) - soles
    if planted.any() and abs(stood_on - floor) > 0.1 * size:
        floor = stood_on
    place = body.place.pick(slice(1))
    points = np.concatenate([body.feet[:2, :, 0], body.centre[:2, None]], axis=1)
    local = to_character(points, place.pick([0, 0])) - [0, 0, floor + soles]
    extra = to_character(bones[:2], place.pick([0, 0])) - [0, 0, floor]
    rate = TICK_RATE if first else -TICK_RATE
    velocity, extra_velocity = ((each[:1] - each[1:]) * rate for each in (local, extra))
    features = database.scaling.pose(
        local[:1, :-1], velocity[:, :-1], velocity[:, -1], extra[:1], extra_velocity
    )[0]
    return Seam(place.pick(0), complex(hips[0] - hips[2]) / 2, floor, features, planted[0].any(-1))


def seam_on(played: Playback, database: Database) -> Seam:
    """A seam with another take, from two of its ticks: that on the seam, and the one outside it."""
    row = database.library.row(played.clip, played.time)[0]
    step, planted = complex(played.position[0] - played.position[1]), database.planted[row] > 0.5
    return Seam(played.root.pick(0), step, played.height[0], database.pose_features[row], planted)


def meet(values: Floats, ends: Ends[Floats], span: float) -> Floats:
    """Values (moments, ...), eased over `span` moments into other values and velocities.

    Each end holds two values: the one on the seam, then the one just outside it.
    """
    values = np.array(values)
    for inwards, (on_seam, outside) in ends.sides():
        inside = values[inwards]
        inside += _fade(
            on_seam - inside[0], (on_seam - outside) - (inside[1] - inside[0]), span, len(inside)
        )
    return values


def meet_rotations(rotations: Floats, ends: Ends[Floats], span: float) -> Floats:
    """As `meet`, for quaternions that may be any angle apart."""
    rotations = np.array(rotations, float)
    for inwards, (on_seam, outside) in ends.sides():
        inside = rotations[inwards]
        beyond = quat.multiply(_turn(inside[1], inside[0]), inside[0])
        gap = _turn(inside[0], on_seam)
        drift = _turn(_turn(beyond, outside), gap)
        fade = _fade(
            quat.to_rotation_vector(gap), quat.to_rotation_vector(drift), span, len(inside)
        )
        inside[:] = quat.multiply(quat.from_rotation_vector(fade), inside)
    return rotations


def _turn(start: Floats, end: Floats) -> Floats:
    return quat.multiply(end, quat.inverse(start))


def _fade(gap: Floats, drift: Floats, span: float, count: int) -> Floats:
    """An offset that starts at `gap`, changing by `drift`, and is gone before the other end."""
    span = max(min(span, count - 2), 1)
    moments = np.arange(count).reshape(-1, *(1,) * np.ndim(gap))
    coasting = moments * np.maximum(1 - moments / (_VELOCITY_SHARE * span), 0) ** 2
    return gap * (1 - smoothstep(moments / span)) + drift * coasting
