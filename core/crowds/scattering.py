"""Where the members of an ambient crowd start, which way they face, and who walks with whom."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats
from ..errors import MotionMatchingError
from ..ground import GroundTransform, Place, flat, turn, yaw_towards
from ..jobs import Job, Progress
from .grounds import Grounds
from .strolls import Stroller, free_run
from .traffic import SAME_STOREY, Body

_IN_PAIRS = 0.3  # of the crowd
_LIKE_PACES = 1.4  # the most that one's walk may be of its partner's
_TRIES = 150  # places for each

# In leg lengths.
_ARM_ROOM = 0.22  # between partners
_STAGGER = 0.12  # by which one of a pair is ahead of the other, at most
_AHEAD = np.arange(0, 4.0, 0.4)  # where one walks in its first seconds
_APART = 0.5  # between strangers


class Model(NamedTuple):
    body: Body
    walk: float  # its usual speed
    grounds: Grounds


class Start(NamedTuple):
    model: int
    place: Place
    partner: int | None


def scatter(models: Sequence[Model], count: int, random: np.random.Generator) -> Job[list[Start]]:
    """Starts on the models' grounds, each with room to walk on. Models get even shares."""
    kinds = random.permutation(np.arange(count) % len(models)).tolist()
    grounds = models[0].grounds
    spots = grounds.open(grounds.area.points(count * _TRIES // 4 + 2000, random))
    if not len(spots):
        raise MotionMatchingError(
            f'The environment has no floor to stand on under the area "{grounds.area.name}". '
            "Put a floor in its collection, and the area on or above that."
        )
    starts: list[Start] = []
    taken = np.zeros((count, len(_AHEAD)), complex)  # where each walks at first
    heights, radii, tried = np.zeros(count), np.zeros(count), 0
    while len(starts) < count:
        yield Progress(len(starts) / count, "Scattering")
        done = len(starts)
        party = [models[kind] for kind in kinds[done : done + 2]]
        walks = [each.walk for each in party]
        paired = sum(each.partner is not None for each in starts)
        fits = len(party) == 2 and max(walks) < _LIKE_PACES * min(walks)
        pairs = fits and paired + 1 <= _IN_PAIRS * count
        for attempt in range(min(len(spots), 4 * _TRIES)):
            party = party[: 1 + (pairs and attempt < _TRIES / 2)]
            # As the area fills up, less room ahead will do.
            ahead = max(len(_AHEAD) - attempt // 15, 3)
            found = _first_steps(party, spots[(tried + attempt) % len(spots)], ahead, random)
            if found:
                lines, height = found
                size, radius = party[0].body.size, max(each.body.radius for each in party)
                gaps = np.abs(taken[:done, None, :ahead] - lines[:, :ahead]).min((1, 2))
                level = np.abs(heights[:done] - height) < SAME_STOREY * size
                if not (level & (gaps < radii[:done] + radius + _APART * size)).any():
                    break
        else:
            raise MotionMatchingError(
                f"The area has room for only {done} of the {count} characters to walk. "
                "Use fewer, or a larger area."
            )
        tried += attempt + 1
        for side, line in enumerate(lines):
            index, root = done + side, GroundTransform(line[0], yaw_towards(line[1] - line[0]))
            taken[index], heights[index], radii[index] = line, height, party[side].body.radius
            partner = done + 1 - side if len(party) > 1 else None
            starts.append(Start(kinds[index], Place(root, height), partner))
    return starts


def _first_steps(
    party: Sequence[Model], spot: Floats, ahead: int, random: np.random.Generator
) -> tuple[Complexes, float] | None:
    """The lines (members, n) that a party walks from a spot, and its floor. None if blocked."""
    (size, radius, _), _, grounds = party[0]
    places = np.zeros(1, complex)
    if len(party) > 1:
        half = (radius + party[1].body.radius + _ARM_ROOM * size) / 2
        places = np.array([1, -1]) * (1j * half + _STAGGER * size * random.uniform(-0.5, 0.5))
    radius = np.abs(places).max() + max(each.body.radius for each in party)
    if grounds.clearance(spot[None])[0] < radius + _APART / 2 * size:
        return None
    heading = turn(random.uniform(0, 2 * np.pi))
    line = flat(spot) + heading * _AHEAD * size
    _, free = free_run(Stroller(size, radius, 0, grounds), spot, line[None, :ahead])
    return (line + heading * places[:, None], float(spot[2])) if free[0] == ahead else None
