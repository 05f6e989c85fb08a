"""Blends a planned take's cuts from both sides, since what comes after each is known."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, clamp, smoothstep
from ..clips.database import Database
from ..ground import TICK, TICK_RATE

_REACH = 0.2  # seconds on each side of a cut
_REACH_FOR_SPEED = 0.14  # more seconds for each leg length a second between the two clips
_LONGEST_REACH = 0.36
_COASTING = 0.06  # seconds that a clip's last velocity carries on past its end


@dataclass(frozen=True, eq=False)
class Crossfade:
    """On each tick, the clip that plays and the one across the nearest cut."""

    database: Database
    clip: Ints  # (2, ticks)
    time: Floats  # (2, ticks)
    share: Floats  # (ticks,) of the other clip

    def blend(self, table: Floats) -> Floats:
        """A per-row table of the database (rows, ...), blended on each tick: (ticks, ...)."""
        library = self.database.library
        shape = (-1, *(1,) * (table.ndim - 1))
        sides = []
        for place in library.locate(self.clip, self.time):
            row = place.astype(int)
            step = table[library.taps[row, 2]] - table[row]
            sides.append(table[row] + step * (place - row).reshape(shape))
        return sides[0] + (sides[1] - sides[0]) * self.share.reshape(shape)

    def progress(self, cut: int) -> Floats:
        """(ticks,) how far the fade over the cut just before a tick has got, from 0 to 1."""
        ticks, share = np.arange(len(self.share)), self.share
        # A share rises towards its own cut, and falls after it.
        before = np.logical_and.accumulate(np.append(True, np.diff(share[:cut][::-1]) < 0))[::-1]
        after = np.logical_and.accumulate(np.append(True, np.diff(share[cut:]) < 0))
        share = share * np.append(before, after)
        return np.where(ticks < cut, share, 1 - share)

    def poses(self) -> Floats:
        """The blended poses (ticks, width)."""
        layout = self.database.library.layout
        poses = self._sample(self.clip[0], self.time[0])
        fading = np.flatnonzero(self.share)
        if len(fading):
            other = self._sample(self.clip[1, fading], self.time[1, fading])
            other *= layout.signs(other, poses[fading])
            poses[fading] += (other - poses[fading]) * self.share[fading, None]
        return layout.normalize(poses)

    def _sample(self, clip: Ints, time: Floats) -> Floats:
        """Poses (n, width). Past a one-shot's ends, its velocity there dies away."""
        library = self.database.library
        poses = library.sample(clip, time)
        inside = clamp(time, 0, library.spans[clip] / library.rates[clip])
        past = np.flatnonzero((time != inside) & ~library.loops[clip])
        if len(past):
            beyond = (time - inside)[past]
            step = poses[past] - library.sample(clip[past], inside[past] - np.sign(beyond) * TICK)
            poses[past] += (
                step * (_COASTING * TICK_RATE * -np.expm1(-np.abs(beyond) / _COASTING))[:, None]
            )
        return poses


def crossfade(database: Database, clip: Ints, time: Floats, rate: Floats, cut: Bools) -> Crossfade:
    """The crossfades around a take's cuts. The arrays are (ticks,), as in `Playback`."""
    played = np.cumsum(rate) * TICK
    clips, times, share = np.stack([clip, clip]), np.stack([time, time]), np.zeros(len(clip))
    cuts = np.flatnonzero(cut[1:]) + 1
    speed = database.speed[database.library.row(clip, time)] / database.size
    wanted = _REACH + _REACH_FOR_SPEED * np.abs(speed[cuts] - speed[cuts - 1])
    # Two fades never overlap, so no tick needs more than two clips.
    room = np.diff(np.concatenate([-cuts[:1], cuts, 2 * len(clip) - cuts[-1:]])) / 2
    for index, tick in enumerate(cuts):
        reach = min(min(wanted[index], _LONGEST_REACH) * TICK_RATE, room[index], room[index + 1])
        near = np.arange(tick - int(reach), tick + int(reach))
        across = np.where(near < tick, tick, tick - 1)
        clips[1, near], times[1, near] = clip[across], time[across] + played[near] - played[across]
        share[near] = smoothstep(0.5 - np.abs(near - tick + 0.5) / (2 * reach + 1))
    return Crossfade(database, clips, times, share)
