"""Moves wanderers whose starts have been taken, by a prop or by someone else, since scattering."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..ground import FORWARD, GroundTransform, Place, flat, raised, turn
from .parties import Wanderer
from .standing_room import Claim, standing_places
from .traffic import SAME_STOREY

_APART = 0.15  # leg lengths between two who start, which is less than between partners
_FIRST_STEPS = np.arange(1, 8) * 0.2  # seconds for which one walks straight on
_TURNS = np.radians([0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180])


def with_room_to_start(wanderers: Sequence[Wanderer], others: Sequence[Claim]) -> list[Wanderer]:
    """Each in the nearest free place. One that was moved or faces a prop goes a free way, alone."""
    claims = [_claim(each) for each in wanderers]
    points, placed = standing_places(claims, others), list(wanderers)
    lines = np.array(
        [_ahead(each, point, _TURNS[:1])[0] for each, point in zip(wanderers, points, strict=True)]
        + [np.tile(each.point, (len(_FIRST_STEPS), 1)) for each in others]
    )
    radii = np.array([each.body.radius for each in (*claims, *others)])
    for index, (wanderer, point) in enumerate(zip(wanderers, points, strict=True)):
        moved = (point != wanderer.start.point).any()
        if moved or _room_in_set(wanderer, lines[index, :2]).min() < 0:
            near = ~(np.abs(lines[:, 0, 2] - point[2]) > SAME_STOREY * wanderer.body.size)
            near[index] = False
            choices = _ahead(wanderer, point, _TURNS)
            best = _least_room(wanderer, choices, lines[near], radii[near]).argmax()
            root = GroundTransform(flat(point), wanderer.start.root.yaw + _TURNS[best])
            lines[index] = choices[best]
            placed[index] = wanderer._replace(start=Place(root, point[2]), partner=None)
    return placed


def _claim(wanderer: Wanderer) -> Claim:
    point = wanderer.start.point
    in_prop = _room_in_set(wanderer, point[None])[0] < -wanderer.body.radius / 2
    return Claim(point, wanderer.body, point if in_prop else None, _APART)


def _room_in_set(wanderer: Wanderer, points: Floats) -> Floats:
    """How far its body is from the set at points (n, 3). Below zero, it touches."""
    if not (environment := wanderer.grounds.environment):
        return np.full(len(points), np.inf)
    return environment.clearance(points)[0] - wanderer.body.radius


def _ahead(wanderer: Wanderer, point: Floats, turns: Floats) -> Floats:
    """Its first steps (turns, steps, 3) from a point."""
    ways = FORWARD * turn(wanderer.start.root.yaw + turns)
    return point + raised(ways[:, None] * _FIRST_STEPS * wanderer.speed)


def _least_room(wanderer: Wanderer, choices: Floats, lines: Floats, radii: Floats) -> Floats:
    """For each choice of first steps, from its grounds' edges and from others on their lines."""
    room = wanderer.grounds.clearance(choices.reshape(-1, 3)).reshape(choices.shape[:2])
    gaps = np.abs(flat(choices[:, None] - lines)) - radii[:, None]
    return np.minimum(room, gaps.min(1, initial=np.inf)).min(1)
