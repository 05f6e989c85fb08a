"""The motion matching database: poses, features and what is derived from them, by row."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp
from ..errors import MotionMatchingError
from ..ground import FORWARD, TICK_RATE, turn, wrapped
from ..rigs.leg_ik import Legs
from .activities import MOVING, standing_rows
from .features import FeatureSchema, Scaling
from .frame_data import FrameData
from .gaits import GAIT_CHANGE
from .leaning import clip_leans
from .library import Library
from .search import Index
from .trunk import Trunk

TAIL = 0.3  # seconds before a clip runs out in which no cut may land
RETIME = (0.7, 1.3)  # the slowest and fastest that a clip is played
STRIDE = (0.45, 1.15)  # the shortest and longest that its steps are made
CRAB = 0.45  # radians that a body may face away from the way its clip travels
_DIRECTIONS = 48
_FEWEST_ROWS = 8  # that go in a direction, for the library to be said to go that way
_CALM = 0.25  # leg lengths a second, added to speeds so that those near rest have a modest ratio
_SPEED_CHANGE = 0.2  # of a pace, within the trajectory: a row that surely starts or stops
_LASTING = 1.0  # seconds of a clip left, below which it cannot keep a speed up
_ENDING = 0.4  # how badly a clip's end serves a goal to move, beside 1 for standing
_TOO_SLOW = (0.3, 0.5)  # paces below the slowest gait's, over which it stops being of use
_BLENDED = 0.08  # a blend's unsteadiness, so that a clip which fits as well goes before it
_IDLE_SHARE = 0.8  # of its rows that stand, for a clip to be an idle
_BIAS_COST = 3.0  # of a clip whose bias is -1
_FIDGET_COST = 4.0  # of standing with hands that move a leg length a second

Tags = frozenset[str]
NO_TAGS: Tags = frozenset()


class Speeds(NamedTuple):
    """The travel speeds of the library's clips, in scene units a second."""

    slowest: float
    walk: float
    run: float
    fastest: float
    unit: float = 1.0  # metres in a scene unit, for messages
    slowest_blend: float = np.inf

    def text(self, speed: float) -> str:
        metres = speed * self.unit
        return f"{metres:.1f}" if metres >= 1 else f"{metres:.2g}"


@dataclass(frozen=True, eq=False)
class Database:
    """The rows of all clips in use. Arrays are (rows, ...) unless they say otherwise."""

    library: Library
    legs: Legs
    trunk: Trunk | None
    frame_data: FrameData
    schema: FeatureSchema
    features: Floats  # (rows, schema.width), scaled
    scaling: Scaling
    usable: Bools  # (rows,) locomotion, free of glitches
    tags: tuple[Tags, ...]  # of each clip
    special: tuple[Tags, ...]  # of each clip: it plays only when one of these is asked for
    preference: Floats  # (clips,) -1 to avoid, 1 to prefer
    travels: Bools  # (clips,) it has a speed, unlike an idle or a turn on the spot
    _indices: dict[Tags, Index] = field(default_factory=dict)
    _allowed: dict[Tags, Bools] = field(default_factory=dict)
    _speeds: dict[Tags, Speeds] = field(default_factory=dict)

    @property
    def size(self) -> float:
        return self.legs.size

    @property
    def pose_features(self) -> Floats:
        return self.features[:, self.schema.pose]

    @property
    def trajectory_features(self) -> Floats:
        return self.features[:, self.schema.trajectory]

    @cached_property
    def clip(self) -> Ints:
        return np.repeat(np.arange(len(self.library.clips)), self.library.spans + 1)

    @cached_property
    def time(self) -> Floats:
        library = self.library
        return (np.arange(len(self.clip)) - library.starts[self.clip]) / library.rates[self.clip]

    @cached_property
    def speed(self) -> Floats:
        return np.abs(self.frame_data.velocity)

    @cached_property
    def blended(self) -> Bools:
        """The rows of the cycles that were blended for speeds that no clip has."""
        return np.array([clip.percent > 0 for clip in self.library.ids])[self.clip]

    @cached_property
    def in_gait(self) -> Bools:
        """The rows that travel, in clips that do. A step within an idle or a turn is no gait."""
        return self.travels[self.clip] & (self.speed > MOVING * self.size)

    @cached_property
    def near_a_run(self) -> Bools:
        """The rows that walk or stand within a second of running, in a run's start or stop."""
        first = self.library.starts[self.clip, None]
        near = np.arange(len(first))[:, None] + np.arange(-TICK_RATE, TICK_RATE + 1, 10)
        near = near.clip(first, first + self.library.spans[self.clip, None])
        running = self.speed > GAIT_CHANGE * self.size
        return running[near].any(1) & ~running & ~self.library.loops[self.clip]

    @cached_property
    def goes_forwards(self) -> bool:
        """Whether any gait that plays unasked travels about the way that it faces."""
        ahead = -self.frame_data.velocity.imag > np.cos(2 * CRAB) * self.speed
        plain = np.array([not tags for tags in self.special])[self.clip]
        return bool((self.usable & plain & self.in_gait & ahead).sum() >= _FEWEST_ROWS)

    @cached_property
    def stands(self) -> Bools:
        return standing_rows(self.frame_data, self.size)

    @cached_property
    def planted(self) -> Floats:
        """(rows, legs): 1 where any part of a foot is planted."""
        return np.maximum(self.frame_data.contacts[..., 0], self.frame_data.contacts[..., 1])

    @cached_property
    def leans(self) -> Complexes:
        return clip_leans(self.library, self.frame_data, self.size)

    def _seconds_until(self, flags: Bools) -> Floats:
        """Seconds to the next flagged row of the same clip; infinite if there is none."""
        rows = np.arange(len(flags))
        ahead = np.minimum.accumulate(np.where(flags, rows, len(flags))[::-1])[::-1]
        found = ahead <= (self.library.starts + self.library.spans)[self.clip]
        return np.where(found, (ahead - rows) / self.library.rates[self.clip], np.inf)

    @cached_property
    def runway(self) -> Floats:
        """Seconds that each row can play before its clip ends or becomes unusable."""
        library, stops = self.library, ~self.usable
        clean = library.loops & np.logical_and.reduceat(self.usable, library.starts)
        stops[(library.starts + library.spans)[~clean]] = True
        return self._seconds_until(stops)

    @cached_property
    def standing_time(self) -> Floats:
        """Seconds for which each row can play on standing."""
        return np.minimum(self._seconds_until(~self.stands), self.runway)

    @cached_property
    def idles(self) -> Bools:
        """The rows of the clips that do little but stand."""
        starts, rows = self.library.starts, self.library.spans + 1
        mostly = np.add.reduceat(self.stands, starts, dtype=int) > _IDLE_SHARE * rows
        return (mostly & ~self.travels)[self.clip]

    @cached_property
    def bias(self) -> Floats:
        """A cost added to each row, for its clip's low preference or for fidgeting as it stands."""
        fidget = _FIDGET_COST * self.frame_data.fidget / self.size * self.stands
        dislike = _BIAS_COST * (self.preference.max() - self.preference)
        return (dislike[self.clip] + fidget).astype(np.float32)

    def pace(self, speed: Floats) -> Floats:
        """Speeds on a scale where equal gaps take equal stretching of a clip."""
        return np.log(speed / self.size + _CALM)

    def way(self, velocity: Complexes) -> Complexes:
        """The directions of velocities: of length 1, or less where they hardly move."""
        return velocity / np.maximum(np.abs(velocity), MOVING * self.size)

    def can_sustain(self, pace: Floats) -> Floats:
        """From 1 where a steady gait can go as slowly as this, to 0 where starts and stops must."""
        near, far = _TOO_SLOW
        return clamp((pace - self._slowest_pace + far) / (far - near), 0, 1)

    @cached_property
    def _slowest_pace(self) -> float:
        speeds = self.speeds()
        return float(self.pace(np.array(min(speeds.walk, speeds.slowest_blend))))

    @cached_property
    def unsteadiness(self) -> Floats:
        """0 to 1: how far a row is part of a start or a stop, rather than of a steady gait."""
        last = self.pace(np.abs(self.frame_data.future[:, -1]) / self.schema.horizons[-1])
        change = np.minimum(np.abs(last - self.pace(self.speed)) / _SPEED_CHANGE, 1)
        return np.where(self.blended, _BLENDED, change**2)

    @cached_property
    def penalties(self) -> Floats:
        """(rows, 9): terms of a row's cost that each search weighs by its goal.

        The first three, 0 to 1, are how badly it serves a goal to move, to stand and to keep a
        speed. Its pace squared, its pace, 1 and its way's x and y add up to its gap from a goal's.
        The last, 0 to 1, is how far it goes on sideways or backwards.
        """
        stops_soon = (
            np.abs(self.frame_data.future[:, -1] - self.frame_data.future[:, -2]) < 0.05 * self.size
        )
        idleness = np.maximum(np.minimum(self._seconds_until(~self.stands) / 0.4, 1), stops_soon)
        # A clip's last moments could otherwise be cut into again each time that they run out.
        ending = clamp((_LASTING - self.runway) / (_LASTING - TAIL), 0, 1)
        idleness = np.maximum(idleness, _ENDING * ending**2)
        restlessness = np.maximum(
            np.minimum(self._seconds_until(self.stands) / 1.5, 1), ~stops_soon
        )
        # A clip that stands only briefly would have to be cut into again and again.
        restlessness = np.maximum(restlessness, 0.4 * (1 - np.minimum(self.standing_time / 2.5, 1)))
        brevity = np.maximum(self.unsteadiness, 1 - self.runway / _LASTING)
        horizon = self.schema.steering_horizon
        ahead = self.frame_data.future[:, horizon] / self.schema.horizons[horizon]
        pace, way = self.pace(np.abs(ahead)), self.way(ahead)
        travel = pace * pace, pace, np.ones_like(pace), way.real, way.imag
        terms = idleness, restlessness, brevity, *travel, self._sidling()
        return np.stack(terms, axis=1).astype(np.float32)

    def _sidling(self) -> Floats:
        """0 to 1: how far from its facing each row travels, at the end of its trajectory."""
        future, yaw = self.frame_data.future, self.frame_data.future_yaw
        velocity = (future[:, -1] - future[:, -2]) / np.diff(self.schema.horizons)[-1]
        way = self.way(velocity) * turn(-yaw[:, -2:].mean(1))
        astray = np.abs(np.angle(way / FORWARD))
        return np.abs(way) * clamp(astray / CRAB - 2, 0, 1) * self.goes_forwards

    @cached_property
    def _facing_yields(self) -> Floats:
        directions = np.linspace(-np.pi, np.pi, _DIRECTIONS + 1)
        rows = self.usable & self.in_gait & (self.speed > 2 * MOVING * self.size)
        seen = np.rint(
            (np.angle(self.frame_data.velocity[rows]) + np.pi) / (2 * np.pi) * _DIRECTIONS
        )
        known = directions[np.bincount(seen.astype(int), minlength=_DIRECTIONS + 1) >= _FEWEST_ROWS]
        if not len(known):
            return 0 * directions
        gaps = wrapped(directions[:, None] - known)
        gap = gaps[np.arange(len(gaps)), np.abs(gaps).argmin(1)]
        return gap - np.clip(gap, -CRAB, CRAB)

    def facing_yield(self, travel: Complexes) -> Floats:
        """Radians to turn a facing by, so that a clip can go along character-space `travel`."""
        return self._facing_yields[
            ((np.angle(travel) / (2 * np.pi) + 0.5) * _DIRECTIONS + 0.5).astype(int)
        ]

    def allowed(self, tags: Tags) -> Bools:
        """The rows that may play when a goal requires these tags."""
        if tags not in self._allowed:
            tagged = np.array([tags <= clip_tags for clip_tags in self.tags])
            # Asked to crouch, a plain crouch goes before one that also pushes a crate.
            fits = tagged & [special <= tags for special in self.special]
            if not fits.any():
                fits = tagged & [bool(special & tags) for special in self.special]
            rows = self.usable & fits[self.clip]
            if not (rows & (self.runway > TAIL)).any():
                known = ", ".join(sorted(frozenset().union(*self.tags)))
                raise MotionMatchingError(
                    f'No clip in use has the tags "{", ".join(sorted(tags))}". '
                    f"Tag a clip, or ask for some of: {known}."
                )
            # Asking for a run must not make stopping impossible, nor the other way round.
            for kind in (self.stands, self.in_gait) if tags else ():
                if not (rows & kind & (self.runway > TAIL)).any():
                    rows = rows | (self.allowed(NO_TAGS) & kind)
            self._allowed[tags] = rows
        return self._allowed[tags]

    def entries(self, tags: Tags) -> Ints:
        """The rows that a cut may land on."""
        return np.flatnonzero(self.allowed(tags) & (self.runway > TAIL))

    def index(self, tags: Tags) -> Index:
        if tags not in self._indices:
            self._indices[tags] = Index(
                self.schema, self.entries(tags), self.features, self.bias, self.penalties
            )
        return self._indices[tags]

    def speeds(self, tags: Tags = NO_TAGS) -> Speeds:
        """The speeds of the clips that these tags allow. All zero where none travels."""
        if tags not in self._speeds:
            self._speeds[tags] = self._measure_speeds(tags)
        return self._speeds[tags]

    def _measure_speeds(self, tags: Tags) -> Speeds:
        speed, frame_data = self.speed, self.frame_data
        rows = self.allowed(tags) & self.in_gait
        slowest_blend = float(speed[rows & self.blended].min(initial=np.inf))
        rows &= ~self.blended
        if not rows.any():
            return Speeds(0.0, 0.0, 0.0, 0.0)
        slowest, fastest = np.percentile(speed[rows], [3, 99])
        steady = np.abs(np.abs(frame_data.future[:, -1]) - speed) < 0.15 * speed
        for narrower in (-frame_data.velocity.imag > 0.9 * speed, steady):
            rows = rows & narrower if (rows & narrower).any() else rows
        pace = np.sort(speed[rows])
        walks = pace[pace < 1.8 * pace[len(pace) // 10]]
        runs = pace[len(walks) :] if len(walks) < len(pace) else walks
        runs = runs[runs < 1.4 * runs[len(runs) // 5]]
        walk, run = float(np.median(walks)), float(np.median(runs))
        return Speeds(float(slowest), walk, run, float(fastest), slowest_blend=slowest_blend)


def split_speed_change(
    wanted_speed: Floats | float, clip_speed: Floats, size: float
) -> tuple[Floats, Floats]:
    """The playback rate and the stride factor that together bring a clip to a wanted speed."""
    calm = _CALM * size
    ratio = (wanted_speed + calm) / (clip_speed + calm)
    rate = clamp(np.sqrt(ratio), *RETIME)
    return rate, clamp(wanted_speed / (clip_speed * rate + 1e-6 * size), *STRIDE)
