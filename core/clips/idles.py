"""Chooses where in which idle a standing character plays, differently for each character."""

import zlib

import numpy as np

from ..arrays import Floats, Ints, dot
from .database import Database, Tags

FADE = 0.4  # seconds of an idle that are kept in hand for the blend out of it
_DWELL = (6.0, 12.0)  # seconds that one idle plays before another follows
_TEMPO = (0.9, 1.1)  # the slowest and fastest that a character plays its idles
_SHORTEST = 2.0  # seconds of standing that must follow a row, for it to be entered
_SAME_STANCE = 1.0  # of cost above the least, within which rows are equally good to enter


def idle_entries(database: Database, tags: Tags) -> Ints:
    """The rows of idles that may be entered under some tags."""
    return np.flatnonzero(
        database.allowed(tags) & database.idles & (database.standing_time > _SHORTEST)
    )


class IdleHabits:
    """One character's way of idling. It is drawn from its name, so it is the same every time."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._random = np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
        self.tempo = float(self._random.uniform(*_TEMPO))

    def dwell(self) -> float:
        """Seconds to stay in the next idle."""
        return float(self._random.uniform(*_DWELL))

    def entry(self, row: int, entries: Ints) -> int:
        """Some moment of the idle that a row is in, or else of the idle that is most like it."""
        same = entries[self._database.clip[entries] == self._database.clip[row]]
        return self._in_stance_of(row, same if len(same) else entries)

    def another(self, row: int, entries: Ints) -> int | None:
        """Some moment of another idle, or None where there is none.

        A mirror image is no other idle: crossed arms would pass through each other on the way.
        """
        database = self._database
        clips = np.unique(database.clip[entries])
        sources = np.array([clip.source for clip in database.library.ids])
        odds: Floats = (1 + database.preference[clips]) * (
            sources[clips] != sources[database.clip[row]]
        )
        if not odds.any():
            return None
        source = sources[self._random.choice(clips, p=odds / odds.sum())]
        return self._in_stance_of(row, entries[sources[database.clip[entries]] == source])

    def _in_stance_of(self, row: int, rows: Ints) -> int:
        gap = self._database.pose_features[rows] - self._database.pose_features[row]
        cost = dot(gap, gap) + self._database.bias[rows]
        return int(self._random.choice(rows[cost <= cost.min() + _SAME_STANCE]))
