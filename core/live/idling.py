"""Keeps live characters that stand out of step with each other, and changes their idles."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..clips.database import Database, Tags
from ..clips.idles import FADE, IdleHabits, idle_entries


class Idling:
    """Overrules the searches of n characters while they are asked to stand.

    Left to itself, a search would send them all to the one stillest idle, and keep them there.
    """

    def __init__(self, database: Database, names: Sequence[str]) -> None:
        self._database = database
        self._habits = [IdleHabits(database, name) for name in names]
        self._tempo = np.array([habits.tempo for habits in self._habits])
        self.seconds = 0.0  # played so far, which the caller counts
        self._change_at = np.array([habits.dwell() for habits in self._habits])
        self._entries = cache(partial(idle_entries, database))

    def tempo(self, row: Ints) -> Floats:
        """What to multiply the rates (n,) of the playing rows by."""
        return np.where(self._database.idles[row], self._tempo, 1.0)

    def entry(self, index: int, row: int, tags: Tags) -> int:
        """Some moment of the idle that is most like a row, or that row where there is no idle."""
        entries = self._entries(tags)
        return self._habits[index].entry(row, entries) if len(entries) else row

    def choose(
        self, characters: Ints, row: Ints, winners: Ints, tags: Sequence[Tags], forced: Bools
    ) -> Ints:
        """The rows for standing characters that play `row`, and whose searches gave `winners`.

        `forced` says who cannot play on. `tags` are those of all characters.
        """
        database = self._database
        stays = database.idles[row] & ~forced & (database.standing_time[row] > FADE)
        bored = database.idles[row] & (~stays | (self.seconds > self._change_at[characters]))
        chosen = np.where(stays, row, winners)
        # The moment of standing before a start would be cut into over and over.
        settles = database.idles[chosen] | (
            database.stands[row] & database.stands[chosen] & (chosen != row)
        )
        for at in np.flatnonzero(bored | (settles & ~stays)):
            index = characters[at]
            habits, entries = self._habits[index], self._entries(tags[index])
            if bored[at] and (other := habits.another(row[at], entries)) is not None:
                chosen[at] = other
            elif not stays[at]:
                chosen[at] = self.entry(index, winners[at], tags[index])
            self._change_at[index] = self.seconds + habits.dwell()
        return chosen
