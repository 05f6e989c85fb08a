"""Finds a group places to stand in a set: out of the furniture, the doorways and each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..environment.environment import Environment
from ..errors import MotionMatchingError
from ..ground import flat, raised, turn
from ..routes.route import Terrain
from .neighbours import GOLDEN_ANGLE
from .traffic import SAME_STOREY, Body

# In leg lengths.
ELBOW_ROOM = 0.7  # between two of a crowd, so that a third can squeeze through
_FROM_WALLS = 0.15
_FROM_DOORWAYS = 1.8
_PROBE = 0.6
_RISER = 0.12
_SEARCHED = 0.22  # between the places that are tried

_BATCH = 300  # places
_BATCHES = 8


class Claim(NamedTuple):
    """A wish to stand somewhere."""

    point: Floats
    body: Body
    centre: Floats | None = None  # what it gathers round. None: its point is as the user gave it
    apart: float = 0.0  # leg lengths that it keeps from other bodies
    floor: Terrain | None = None  # given one, it is not moved up or down a step


def doorways(environment: Environment, points: Floats, body: Body) -> Floats:
    """Those of some points (n, 3) at which two bodies cannot pass each other."""
    room, away = environment.clearance(points)
    beyond = environment.clearance(points + raised(away * _PROBE * body.size))[0]
    return points[(room < 2 * body.radius) & (beyond < room + _PROBE * body.size / 3)]


def standing_places(
    claims: Sequence[Claim],
    others: Sequence[Claim] = (),
    keep_free: Floats | None = None,
    *,
    must_fit: bool = False,
) -> Floats:
    """Points (claims, 3): each as wished if that is free, or else the nearest free one in sight.

    `others` do not move. Those who gather stay away from the points to `keep_free`.
    One that finds no place keeps its own, unless all `must_fit`.
    """
    everyone = [*claims, *others]
    points = np.array([each.point for each in everyone])
    radii = np.array([each.body.radius for each in everyone])
    placed = np.arange(len(everyone)) >= len(claims)
    doors = np.zeros((0, 3)) if keep_free is None else keep_free

    def free(places: Floats, claim: Claim, *, keeps_doors_free: bool) -> Bools:
        body = claim.body
        reach = radii[placed] + body.radius + claim.apart * body.size
        clear = _clear_of(places, points[placed], reach, body.size)
        if keeps_doors_free:
            clear &= _clear_of(places, doors, _FROM_DOORWAYS * body.size, body.size)
        return clear

    for index, claim in enumerate(claims):
        point, centre = claim.point, claim.centre
        fits = centre is None or _in_sight(centre, point[None], claim)[0]
        placed[index] = fits and free(point[None], claim, keeps_doors_free=centre is not None)[0]
    for index in np.flatnonzero(~placed):
        claim, found = claims[index], []
        centre = claim.point if claim.centre is None else claim.centre
        for batch in range(_BATCHES):
            turns = np.arange(batch * _BATCH, (batch + 1) * _BATCH)
            spiral = np.sqrt(turns / np.pi) * (1 + batch / 4) * turn(GOLDEN_ANGLE * turns)
            places = centre + raised(spiral * _SEARCHED * claim.body.size)
            places = places[free(places, claim, keeps_doors_free=False)]
            places = places[_in_sight(centre, places, claim)]
            found.append(places[:1])
            if len(places := places[free(places, claim, keeps_doors_free=True)]):
                found.insert(0, places[:1])
                break
        if must_fit and not any(map(len, found)):
            raise MotionMatchingError(
                f"The set has room for only {placed.sum()} of the {len(placed)} characters to "
                "stand where they start. Use fewer, or start them somewhere more open."
            )
        points[index], placed[index] = np.concatenate([*found, claim.point[None]])[0], True
    return points[: len(claims)]


def _clear_of(places: Floats, points: Floats, reach: Floats | float, size: float) -> Bools:
    near = np.abs(flat(places)[:, None] - flat(points)) < reach
    return ~(near & ~(np.abs(places[:, None, 2] - points[:, 2]) > SAME_STOREY * size)).any(1)


def _in_sight(centre: Floats, places: Floats, claim: Claim) -> Bools:
    """Whether a body has room in places (n, 3), with nothing between them and a centre."""
    body = claim.body
    if not body.clearance or not len(places):
        return np.ones(len(places), bool)
    ways = flat(places - centre)
    shares = np.linspace(0, 1, int(np.abs(ways).max() / (_SEARCHED / 2 * body.size)) + 2)
    points = centre + raised(ways[:, None] * shares)
    room = body.clearance(points.reshape(-1, 3)).reshape(points.shape[:2])
    # The centre may be in a prop, such as a statue to gather round.
    left = np.logical_or.accumulate(room > body.radius / 2, axis=1)
    hidden = (left & (room < body.radius / 2)).any(1)
    if claim.floor:
        rises = np.diff(claim.floor(points.reshape(-1, 3)).reshape(room.shape))
        hidden |= (left[:, :-1] & (np.abs(rises) > _RISER * body.size)).any(1)
    return ~hidden & (room[:, -1] > body.radius + _FROM_WALLS * body.size)
