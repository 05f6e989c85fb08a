"""Leans live characters, knowing only what they have played so far."""

import numpy as np

from .. import spring
from ..arrays import Complexes, Floats
from ..clips.database import Database
from ..clips.leaning import LEAD_HORIZON, STEEPEST, gravity, lean_poses, sideways
from ..ground import TICK, TICK_RATE, limited, turn
from ..takes.take import Playback

# Seconds, of the springs that smooth the head's lead, the lean with a change of speed, the body's
# lean into a turn, and a leg's, which has only its swing to catch up in.
_HALFLIVES = (0.08, 0.15, 0.12, 0.09)
_JOLT = 5.0  # times gravity: no run accelerates so, so the root was moved by hand
_SPIN = 0.5  # radians in a tick: the same


class Lean:
    """The lean and the lead that the clips of n characters lack."""

    def __init__(self, database: Database, count: int) -> None:
        self.database = database
        self._before: Playback | None = None
        self._velocity: Complexes = np.full(count, np.nan, complex)  # unknown on the first tick
        self._halflives = np.repeat(_HALFLIVES, (1, 1, 1, len(database.legs.soles)))
        # In the order of the halflives. The leans are in the world.
        self._values, self._rates = np.zeros((2, count, len(self._halflives)), complex)

    def step(self, poses: Floats, now: Playback, amount: Floats) -> None:
        """Changes one tick's poses (n, width) in place. `amount` (n,) scales the changes."""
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
        lead *= database.schema.horizons[LEAD_HORIZON]
        goals = np.empty_like(self._values)
        goals[:, 0], goals[:, 1], goals[:, 2:] = lead, lacking - across, across[:, None]
        goals = np.where(known[:, None], goals, self._values)
        # A leg keeps its lean while its foot is down, so the foot lock has nothing more to cancel.
        free = np.ones(goals.shape, bool)
        free[:, 3:] = (database.planted[row] < 0.5) | database.stands[row, None]
        gaps, rates = spring.decay(self._values - goals, self._rates, self._halflives, TICK)
        self._values, self._rates = np.where(free, goals + gaps, self._values), rates * free
        leans, lead = self._values[:, 1:] / heading[:, None], self._values[:, 0].real
        lean_poses(database.trunk, database.legs, poses, leans[:, 1:], leans[:, 0], lead, amount)
