"""Varies the long stands of a planned take, which the search fills with one stillest idle."""

import numpy as np

from ..arrays import Ints, runs
from ..clips.database import Database
from ..clips.idles import FADE, IdleHabits, idle_entries
from ..ends import Ends
from ..ground import TICK, TICK_RATE
from ..routes.route import Route
from ..takes.take import Playback
from .seams import Seam
from .step_costs import WAITING

_SHORTEST = TICK_RATE  # ticks: a briefer stand is left as it was planned
_KEPT_AT_SEAM = 3 * TICK_RATE  # ticks, since they were chosen to meet the other animation


def with_varied_idles(
    database: Database, planned: Playback, route: Route, seams: Ends[Seam], name: str
) -> Playback:
    """With each long stand played as the character of this name would idle."""
    frames = Playback(*(values.copy() for values in planned))
    habits, rows = IdleHabits(database, name), database.library.row(frames.clip, frames.time)
    # A stretch between cuts that is no idle must stand throughout: starts and stops stay whole.
    stretch = np.cumsum(frames.cut)
    stands = (np.bincount(stretch, ~database.stands[rows]) == 0)[stretch]
    stands |= database.idles[rows] & (np.abs(route.velocity) < WAITING * database.size)
    for inwards, _ in seams.sides():
        stands[inwards][:_KEPT_AT_SEAM] = False
    for index, tags in enumerate(route.tag_sets):
        entries = idle_entries(database, tags)
        for start, stop in runs(stands & (route.tag_index == index)) if len(entries) else ():
            if stop - start >= _SHORTEST:
                _fill(
                    database,
                    frames,
                    range(start, stop),
                    habits.entry(rows[start], entries),
                    habits,
                    entries,
                )
                frames.cut[stop : stop + 1] = True
    frames.cut[0] = False
    return frames


def _fill(
    database: Database, frames: Playback, ticks: range, row: int, habits: IdleHabits, entries: Ints
) -> None:
    """Plays idles on some ticks, from a row on. Changes `frames` in place."""
    start = ticks.start
    while start < ticks.stop:
        lasts = (database.standing_time[row] - FADE) / habits.tempo * TICK_RATE
        following = habits.another(row, entries)
        wanted = np.inf if following is None else habits.dwell() * TICK_RATE
        left = ticks.stop - start
        # No idle is begun just before the stand ends.
        count = (
            left
            if left <= min(lasts, wanted + 2 * _SHORTEST)
            else int(min(lasts, wanted, left - _SHORTEST / 2))
        )
        played = slice(start, start + count)
        frames.clip[played], frames.rate[played] = database.clip[row], habits.tempo
        frames.time[played] = database.time[row] + np.arange(count) * (habits.tempo * TICK)
        frames.cut[played] = np.arange(count) == 0
        row, start = habits.entry(row, entries) if following is None else following, played.stop
