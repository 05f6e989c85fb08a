"""Leans live characters, knowing only what they have played so far."""

import numpy as np

from .. import spring
from ..arrays import Complexes, Floats
from ..clips.database import Database
from ..clips.leaning import LEAD_HORIZON, STEEPEST, gravity, lean_poses, sideways
from ..ground import TICK, TICK_RATE, limited, turn
from ..takes.take import Playback

# Seconds, of the springs that smooth the lean into turns, the other lean, and the head's lead.
_HALFLIVES = np.array([[0.12], [0.15], [0.08]])
_JOLT = 5.0  # times gravity: no run accelerates so, so the root was moved by hand
_SPIN = 0.5  # radians in a tick: the same


class Lean:
    """The lean and the lead that the clips of n characters lack."""

    def __init__(self, database: Database, count: int) -> None:
        self.database = database
        self._before: Playback | None = None
        self._velocity: Complexes = np.full(count, np.nan, complex)  # unknown on the first tick
        # In the order of `_HALFLIVES`; the leans are in the world.
        self._values, self._rates = np.zeros((2, 3, count), complex)

    def step(self, poses: Floats, now: Playback, amount: Floats | float) -> None:
        """Changes one tick's poses (n, width) in place."""
        database, before, self._before = self.database, self._before, now
        if not (database.trunk and before):
            return
        row, heading = database.library.row(now.clip, now.time), turn(now.yaw)
        velocity, turned = (now.position - before.position) * TICK_RATE, now.yaw - before.yaw
        needed = (velocity - self._velocity) * (TICK_RATE / gravity(database.size))
        known, self._velocity = (np.abs(needed) < _JOLT) & (np.abs(turned) < _SPIN), velocity
        lacking = limited(np.where(known, needed, 0), STEEPEST) - database.leans[row] * heading
        across = sideways(lacking, velocity, database.size)
        # The turn is taken to go on as it goes now. Steering starts one at once, so that is early.
        lead = turned * TICK_RATE - database.frame_data.turn_rate[row]
        goals = np.stack([across, lacking - across, lead * database.schema.horizons[LEAD_HORIZON]])
        goals = np.where(known, goals, self._values)
        gaps, self._rates = spring.decay(self._values - goals, self._rates, _HALFLIVES, TICK)
        self._values = goals + gaps
        across, along = self._values[:2] / heading
        lean_poses(
            database.trunk, database.legs, poses, across, along, self._values[2].real, amount
        )
