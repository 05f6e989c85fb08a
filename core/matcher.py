"""Live motion matching for any number of characters that share a database."""

from collections.abc import Sequence

import numpy as np

from . import spring
from .arrays import Bools, Complexes, Floats, Ints, clamp
from .database import Database, Tags
from .features import TRAJECTORY
from .gait import HORIZONS
from .ground import TICK, GroundTransform, limited, turn, wrapped
from .library import BLEND_HALFLIFE
from .planner import stretch
from .route import TURN_RATE
from .search import Query
from .take import Playback
from .wishes import Wish

_CLEARLY_BETTER = 0.9  # of the playing row's cost
_LEAST_GAIN = 0.35
_SHORTEST_PLAY = 0.3  # seconds, unless the goal changes sharply
_SAME_PLACE = 0.5  # seconds from the playing row within which a winner is no reason to cut
_RUNNING_OUT = 0.1  # seconds of a clip left when a cut is forced
_PATIENCE = 0.35  # seconds for which a goal may stay unmet before the pose counts half
# The cost of standing when asked to move, and the reverse. Both grow while the goal is unmet.
_URGES = np.array([30.0, 5.0])
_STEERING = 3.5  # a second
_STANDING_TURN_RATE = 1.2  # radians a second
_PULL = 0.3  # of its speed: the most that a root's velocity is corrected by
_HOLD = 0.15  # leg lengths a second of a clip's drift that a root asked to stand ignores


class Matcher:
    """Its arrays have one entry a character."""

    def __init__(
        self, database: Database, root: GroundTransform, height: Floats, tags: Sequence[Tags]
    ) -> None:
        count = len(height)
        self.database = database
        self.position, self.yaw, self.height = root.position, root.yaw, height
        rows = np.array([self._calmest(own) for own in tags])
        self.clip, self.time = database.clip[rows], database.time[rows]
        self.rate, self.stride = np.ones((2, count))
        self.since_cut, self.since_search = np.full((2, count), np.inf)
        self.unmet = np.zeros(count)
        self.velocity, self.searched_goal = np.zeros((2, count), complex)
        # What inertializes the root: its velocity's and turn rate's offsets, and their rates.
        self.offset, self.offset_rate, self.motion = np.zeros((3, count, 2), complex)
        self._jumps: dict[int, tuple[int, float]] = {}
        self.query = np.zeros((count, database.features.shape[1]), np.float32)

    def _calmest(self, tags: Tags) -> int:
        database, rows = self.database, self.database.entries(tags)
        still = database.scaling.trajectory(
            np.zeros((1, len(HORIZONS))), np.zeros((1, len(HORIZONS)))
        )
        cost = np.square(database.features[rows, -TRAJECTORY:] - still).sum(1) + database.bias[rows]
        return int(rows[np.argmin(cost - 0.1 * np.minimum(database.runway[rows], 3))])

    def jump(self, index: int, clip: int, time: float) -> None:
        """Cut to a time in a clip on the next tick, whatever a search would say."""
        self._jumps[index] = clip, time

    def playback(self, cut: Bools | None = None) -> Playback:
        cut = np.zeros(len(self.clip), bool) if cut is None else cut
        return Playback(self.clip, self.time, self.rate, cut, self.position, self.yaw, self.height)

    def step(self, wish: Wish, tags: Sequence[Tags], interval: Floats) -> Playback:
        """One tick. Arrays are replaced rather than changed, so that a `Playback` can be kept."""
        database, gait, size = self.database, self.database.gait, self.database.size
        row = database.library.row(self.clip, self.time)
        goal_speed = np.abs(wish.goal)
        unmet = np.abs(self.velocity - wish.goal) > 0.25 * goal_speed + 0.03 * size
        self.unmet = np.minimum(self.unmet + TICK, 3) * unmet
        sharp = np.abs(wish.goal - self.searched_goal) > 0.5 * np.maximum(goal_speed, 0.6 * size)
        forced = database.runway[row] < _RUNNING_OUT
        rested = (self.since_cut > _SHORTEST_PLAY) & (self.since_search > interval - 1e-6)
        due = np.flatnonzero(forced | sharp | rested)
        cut = np.zeros(len(row), bool)
        heading = turn(self.yaw)
        future = wish.future * heading.conj()[:, None]
        if len(due):
            winners = self._search(
                due, row[due], wish, future[due], [tags[i] for i in due], forced[due]
            )
            cut[due] = winners != row[due]
            row[due] = winners
            self.clip = np.where(cut, database.clip[row], self.clip)
            self.time = np.where(cut, database.time[row], self.time)
            self.since_search[due], self.searched_goal[due] = 0, wish.goal[due]
        while self._jumps:
            index, (clip, time) = self._jumps.popitem()
            self.clip, self.time, cut[index] = self.clip.copy(), self.time.copy(), True
            self.clip[index], self.time[index] = clip, time
            row = database.library.row(self.clip, self.time)
        self.since_cut = np.where(cut, 0, self.since_cut) + TICK
        self.since_search += TICK

        wanted, own = future[:, 1], gait.future[row, 1]
        rate, stride = stretch(np.abs(wanted) / HORIZONS[1], np.abs(own) / HORIZONS[1], size)
        self.rate = self.rate + 0.2 * (rate - self.rate)
        self.stride = self.stride + 0.2 * (stride - self.stride)
        moving = clamp(np.minimum(np.abs(wanted), np.abs(own)) / (0.25 * size), 0, 1)
        facing = wrapped(wish.future_yaw[:, 1] - self.yaw - gait.future_yaw[row, 1]) * wish.held
        error = moving * np.angle(wanted * own.conj()) + (1 - moving) * facing
        limit = _STANDING_TURN_RATE + (TURN_RATE - _STANDING_TURN_RATE) * moving
        motion = np.empty_like(self.motion)
        motion[:, 0] = gait.velocity[row] * (self.rate * self.stride)
        motion[:, 0] += limited(
            wish.velocity * heading.conj() - motion[:, 0], _PULL * database.speed[row]
        )
        motion[:, 1] = gait.turn_rate[row] * self.rate + clamp(_STEERING * error, -limit, limit)
        motion[:, 0] -= limited(motion[:, 0], _HOLD * size * (goal_speed == 0))
        motion[:, 1] *= wish.held | (goal_speed > 0) | (np.abs(motion[:, 0]) > 1e-3 * size)
        if cut.any():
            self.offset[cut], self.offset_rate[cut] = (self.motion - motion)[cut], 0
        self.offset, self.offset_rate = spring.decay(
            self.offset, self.offset_rate, BLEND_HALFLIFE, TICK
        )
        self.motion = motion + self.offset

        self.velocity = self.motion[:, 0] * heading
        self.position = self.position + self.velocity * TICK
        self.yaw = self.yaw + self.motion[:, 1].real * TICK
        self.time = self.time + self.rate * TICK
        return self.playback(cut)

    def _search(
        self, who: Ints, row: Ints, wish: Wish, future: Complexes, tags: list[Tags], forced: Bools
    ) -> Ints:
        """The row that each of these characters should play."""
        database = self.database
        # The playing row's own pose features: they hold the travel, over the database's span.
        features = database.features[row]
        yaw = wish.future_yaw[who] - self.yaw[who, None]
        features[:, -TRAJECTORY:] = database.scaling.trajectory(future, yaw)
        self.query[who] = features
        unmet, moves = self.unmet[who], wish.goal[who] != 0
        turns = np.abs(yaw[:, -1]) > 0.4
        urges = np.stack([moves, ~moves & ~turns], axis=1) * (_URGES * (1 + 3 * unmet[:, None]))
        query = Query(features, 1 / (1 + unmet / _PATIENCE * 0.5), urges)
        best = np.empty_like(row)
        for own in set(tags):
            group = np.flatnonzero([other == own for other in tags])
            part = Query(query.features[group], query.pose_weight[group], query.urges[group])
            best[group] = database.index(own).best(part)
            forced[group] |= ~database.allowed(own)[row[group]]

        def cost(rows: Ints) -> Floats:
            return query.costs(
                database.features[rows], database.bias[rows], database.penalties[rows]
            )

        playing, clip = cost(row), database.clip[row]
        better = cost(best) < np.minimum(_CLEARLY_BETTER * playing, playing - _LEAST_GAIN)
        apart = np.abs(database.time[best] - database.time[row])
        cycle = database.library.spans[clip] / database.library.rates[clip]
        apart = np.where(database.library.loops[clip], np.minimum(apart, cycle - apart), apart)
        elsewhere = (database.clip[best] != clip) | (apart > _SAME_PLACE)
        return np.where(forced | (better & elsewhere), best, row)
