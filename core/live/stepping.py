"""The steps of live characters that start, stop or turn in a way that their clips do not.

While a clip stands, a strained foot steps back under the body. While it walks, a foot that is far
from the clip's goes straight to its next foothold, and lands when the clip's does.

Arrays are (n, legs) for n characters, and places are in the world.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, smoothstep
from ..clips.database import Database
from ..ground import TICK, TICK_RATE, GroundTransform, flat, limited, turn
from ..takes.steps import SHORTEST_STANCE, STEP_TICKS, TURN_STRAIN
from ..takes.swings import room_to_pass, step_height
from ..takes.take import Playback

# Strains are in leg lengths.
_STRAIN = 0.11  # from its foothold, at which a planted foot steps there
_AIR_STRAIN = 0.05  # the same for a foot in the air, which would otherwise land where it is
_OFF_CLIP = 0.1  # from its clip's foot, at which a swing is taken over
_SHORT_STRIDE = 0.7  # of its clip's, below which it is too
_IN_AIR = 0.02  # above the floor
_AIR_TICKS = 7  # that a foot in the air is given to reach a new foothold
_AGILITY = 0.009  # leg lengths that a foot can change its landing by, for each tick left squared
_FULL_STEP = 1.2  # leg lengths that a foot swings in a walk
_CUT_SHORT = 3  # ticks left to a step once its clip lifts another foot
_FORESIGHT = np.arange(30) * TICK  # the times ahead at which a clip's contacts are read
_STANDS_FOR = 8  # ticks for which a clip that stands keeps all its feet down
# A foothold is right for the middle of its stance: this many ticks after landing, standing or not.
_LEAD = np.array([4, 8])
_WIDEST_LEAD = 0.7  # radians by which a foot may be turned ahead of the body
_FASTEST_GAIN = 0.003  # leg lengths a tick squared that a body is expected to go on speeding up by


class Feet(NamedTuple):
    """The feet as they were last shown."""

    ankles: Complexes
    move: Complexes  # on that tick
    twist: Floats  # radians from the clip's foot
    clearance: Floats  # above the floor
    locked: Bools


class Steps(NamedTuple):
    """Where the feet that are `stepping` go on this tick."""

    stepping: Bools
    lands: Bools  # it is the step's last tick
    ankles: Complexes
    twist: Floats
    clearance: Floats


class Stepper:
    """Chooses which feet step and to which footholds, and moves them there."""

    def __init__(self, database: Database, count: int) -> None:
        self.database, feet = database, (count, len(database.legs.soles))
        self.ticks_left: Ints = np.zeros(feet, int)
        self.flat_ankles = _flat_ankles(database)
        # (rows, legs): how high the clips have each foot, with its heel counted.
        heels = database.frame_data.feet[..., 2] - self.flat_ankles
        self.clip_clearances = np.minimum(database.frame_data.soles, heels)
        self._ticks_done: Ints = np.zeros(feet, int)
        self._ticks_down: Ints = np.full(feet, SHORTEST_STANCE)
        self._length: Floats = np.zeros(feet)  # in leg lengths
        self._velocity: Complexes = np.zeros(feet, complex)  # a tick

    def step(
        self,
        now: Playback,
        moves: tuple[GroundTransform, GroundTransform],
        feet: Feet,
        slow: Bools,
        dragged: Bools,
    ) -> Steps | None:
        """One tick, or None if no foot steps.

        `moves` are the roots' on the tick before and on this one. Only characters that are `slow`
        (n, 1) start a step, and a foot that is `dragged` does not wait for the other to land.
        """
        database, size, heading = self.database, self.database.size, turn(now.yaw)[:, None]
        times = now.time[:, None] + now.rate[:, None] * _FORESIGHT
        # Rounded down, so that a step ends no sooner than the lock can take its foot.
        rows = database.library.locate(now.clip[:, None], times).astype(int)
        planted = database.planted[rows] > 0.5
        lands_in = planted.argmax(1)
        swung, stands = lands_in > 0, planted[:, :_STANDS_FOR].all((1, 2))[:, None]
        under_way = self.ticks_left > 0
        ticks = np.where(swung, lands_in + 1, np.where(under_way, self.ticks_left, STEP_TICKS))
        landing = np.take_along_axis(rows, lands_in, 1)
        footholds, turned = self._footholds(now, moves, landing, ticks, _LEAD[swung * 1])
        gap, twist = footholds - feet.ankles, turned - feet.twist

        in_clip = now.position[:, None] + heading * flat(database.frame_data.feet[rows[:, 0]])
        strays = np.abs(in_clip - feet.ankles - feet.move) > _OFF_CLIP * size
        pace = np.abs(moves[1].position) * TICK_RATE / now.rate
        strays |= (pace < _SHORT_STRIDE * database.speed[rows[:, 0]])[:, None]
        strain = np.abs(gap) / size + TURN_STRAIN * np.abs(twist)
        self._ticks_down = (self._ticks_down + 1) * feet.locked
        starts = self._most_strained(strain * stands, feet.locked, dragged)
        starts = (starts | (strays & (lands_in > _CUT_SHORT))) & slow & ~under_way
        stepping = starts | under_way
        if not stepping.any():
            return None
        in_air = starts & ~feet.locked & (feet.clearance > _IN_AIR * size)
        self._ticks_done = np.where(starts, in_air * _CUT_SHORT, self._ticks_done) + 1
        self._length = np.where(starts, np.abs(gap) / size, self._length)
        self._velocity = np.where(starts, feet.move, self._velocity)

        # A cut may have moved the foothold too far for the time that is left.
        out_of_reach = np.abs(gap - self._velocity * ticks / 2) > _AGILITY * size * ticks**2
        again = out_of_reach & stands & now.cut[:, None] & (ticks < _AIR_TICKS)
        ticks = np.where(again | (in_air & stands), _AIR_TICKS, ticks)
        self._ticks_done = np.where(again, _CUT_SHORT + 1, self._ticks_done)
        hurried = ~stands & ~swung
        ticks = np.where(hurried, np.minimum(ticks, _CUT_SHORT), ticks)
        coast = self._velocity * (ticks - 1) / 2
        gap = coast + limited(gap - coast, _AGILITY * size * (ticks - 1) ** 2 * ~hurried)
        self.ticks_left = (ticks - 1) * stepping
        ankles, clearance = self._advance(feet, gap, ticks, heading)
        clearance = np.maximum(clearance, self._clip_clearance(rows[:, 0]))
        return Steps(stepping, ticks == 1, ankles, feet.twist + twist / ticks, clearance)

    def _clip_clearance(self, row: Ints) -> Floats:
        """How high the clips have each foot, lowered for a step that is shorter than theirs."""
        shorter = np.minimum(self._length / _FULL_STEP, 1)
        return self.clip_clearances[row] * shorter * smoothstep(self._ticks_done / _AIR_TICKS)

    def _footholds(
        self,
        now: Playback,
        moves: tuple[GroundTransform, GroundTransform],
        rows: Ints,
        ticks: Ints,
        lead: Ints,
    ) -> tuple[Complexes, Floats]:
        """Where each ankle should land, `ticks` from now and on `rows`, and with how much twist."""
        frame_data, (last, move) = self.database.frame_data, moves
        span, seconds = ticks - 1 + lead, lead * TICK * now.rate[:, None]
        gain = np.abs(move.position) - np.abs(last.position)
        gain = np.clip(gain, 0, _FASTEST_GAIN * self.database.size) * turn(np.angle(move.position))
        travel = _coasting(move.position, last.position, span) + gain[:, None] * span**2 / 3
        heading = turn(now.yaw[:, None] + _coasting(move.yaw, last.yaw, ticks - 1))
        twist = _coasting(move.yaw, last.yaw, span) - _coasting(move.yaw, last.yaw, ticks - 1)
        twist = limited(twist - frame_data.turn_rate[rows] * seconds, _WIDEST_LEAD)
        stance = flat(frame_data.feet[rows, np.arange(rows.shape[1])])
        stance = stance * turn(twist) - frame_data.velocity[rows] * seconds
        return now.position[:, None] + travel + stance * heading, twist

    def _most_strained(self, strain: Floats, locked: Bools, dragged: Bools) -> Bools:
        """At most one foot of each character: that which most needs a step, and can take one."""
        opposite, free = self.database.legs.opposite, self.ticks_left == 0
        supported = locked.take(opposite, 1)
        supported &= 2 * (locked.sum(1, keepdims=True) - 1) >= len(opposite)
        may_lift = (supported & (self._ticks_down > SHORTEST_STANCE)) | dragged
        ready = np.where(locked, may_lift & (strain > _STRAIN), strain > _AIR_STRAIN)
        # A foot in the air goes first, but one of each pair must land where it is.
        ready &= free & (free.take(opposite, 1) | dragged)
        return ready & (((strain + ~locked) * ready).argmax(1)[:, None] == np.arange(len(opposite)))

    def _advance(
        self, feet: Feet, gap: Complexes, ticks: Ints, heading: Complexes
    ) -> tuple[Complexes, Floats]:
        """The ankles and clearances a tick on, for feet that have `ticks` to close a `gap`."""
        legs, velocity, share = self.database.legs, self._velocity, 1 / np.maximum(ticks - 1, 1)
        phase = self._ticks_done / (self._ticks_done + ticks - 1)
        # Until it is half-way, a foot also aims to pass the opposite one.
        apart = feet.ankles - feet.ankles.take(legs.opposite, 1) + gap / 2
        aside = room_to_pass(legs, apart * heading.conj(), legs.sides)
        gap = gap + 2 * aside * heading * (phase < 0.5)
        # The cubic from its place and velocity to rest over the foothold. A step's first tick
        # only lifts the foot, and its last only sets it down.
        gap = gap * ((self._ticks_done > 1) & (ticks > 1))
        move = gap * share**2 * (3 - 2 * share) + velocity * (1 - share) ** 2
        self._velocity = (1 - share) * (6 * gap * share**2 + velocity * (1 - 3 * share))
        # A long step lifts and lands as briskly as a short one.
        from_floor = np.minimum(self._ticks_done, ticks - 1) / STEP_TICKS
        from_floor = np.maximum(np.minimum(phase, 1 - phase), np.minimum(from_floor, 0.5))
        arc = step_height(from_floor, self._length) * legs.size
        # A foot that was high in its swing comes down to the arc.
        return feet.ankles + move, np.maximum(arc, feet.clearance * (1 - 1 / ticks) ** 2)


def _flat_ankles(database: Database) -> Floats:
    """(legs,) the height of each ankle while its foot lies on the floor."""
    frame_data = database.frame_data
    lies = frame_data.contacts.min(2) * database.usable[:, None] > 0.5
    if lies[frame_data.still].any(0).all():  # In a gait, a foot is seldom quite flat.
        lies &= frame_data.still[:, None]
    return np.array(
        [
            np.median(heights[rows]) if rows.any() else heights.min()
            for heights, rows in zip(frame_data.feet[..., 2].T, lies.T, strict=True)
        ]
    )


def _coasting(move: Complexes, last_move: Complexes, ticks: Ints) -> Complexes:
    """How far a root (n,) goes or turns in some ticks, if it goes on slowing down as it is."""
    kept = np.minimum(np.abs(move) / (np.abs(last_move) + 1e-12), 0.999)[:, None]
    return move[:, None] * kept * (1 - kept**ticks) / (1 - kept)
