"""Live motion matching for any number of characters that share a database."""

from collections.abc import Sequence

import numpy as np

from .. import spring
from ..arrays import Bools, Complexes, Floats, Ints, clamp
from ..clips.database import Database, Tags, split_speed_change
from ..clips.library import BLEND_HALFLIFE
from ..clips.search import Query
from ..ground import TICK, GroundTransform, limited, turn, wrapped
from ..routes.route import TURN_RATE
from ..takes.take import Playback
from .idling import Idling
from .root_history import RootHistory
from .trajectories import DesiredTrajectory

_CLEARLY_BETTER = 0.9  # of the playing row's cost
_LEAST_GAIN = 0.35
_SHORTEST_PLAY = 0.3  # seconds, unless the goal changes sharply
_SAME_PLACE = 0.5  # seconds from the playing row within which a winner is no reason to cut
_RUNNING_OUT = 0.1  # seconds of a clip left when a cut is forced
_PATIENCE = 0.7  # seconds for which a goal may stay unmet before the pose counts half
# The cost of standing when asked to move, and the reverse. Both grow while the goal is unmet.
_PENALTY_WEIGHTS = np.array([30.0, 5.0])
_OFF_PACE = 40.0  # the cost of a squared gap between the wanted pace and a row's
_OFF_WAY = 4.0  # the cost of a row that travels at right angles to the wanted way
_HELD_WAY = 7.0  # times as much again under a held facing, and more at speed
_SIDLING = 40.0  # the cost of one that goes on sideways unasked. It grows while the goal is unmet.
_BRIEF = 4.0  # the cost of a start, a stop or a clip's end, under a goal that keeps its speed
_STEADY = 0.25  # the change of pace ahead at which a goal no longer does
_STRAIGHT = 2.0  # likewise, its radians of turn ahead times its squared leg lengths a second
_STRAIN = 0.08  # a change of a loop's rate that counts as a goal unmet
_TURNING = 0.4  # radians to turn by, beyond which a goal to stand is no goal to idle
_TREADING = 0.5  # of its gait's speed, below which a character asked to stand must do so at once
_STEERING = 3.5  # a second
_STANDING_TURN_RATE = (2.4, 1.2)  # radians a second, on two legs and on many
_STEERING_GAIN = 14.0  # radians a second squared
_PULL = 0.3  # of its speed: the most that a root's velocity is corrected by
_HELD_PULL = 0.55  # the same under a held facing, where turning cannot help
_RETIMING = 0.2  # share of the way to a new rate and stride on each tick
_HOLD = 0.15  # leg lengths a second of a clip's drift that a root asked to stand ignores


class Matcher:
    """Chooses each character's clip and time, and moves its root. Arrays are (n, ...)."""

    def __init__(
        self, database: Database, root: GroundTransform, height: Floats, tags: Sequence[Tags]
    ) -> None:
        count = len(height)
        self.database = database
        self.position, self.yaw, self.height = root.position, root.yaw, height
        rows = np.array([self._starting_row(required) for required in tags])
        self.clip, self.time = database.clip[rows], database.time[rows]
        self.rate, self.stride = np.ones((2, count))
        self.since_cut, self.since_search = np.full((2, count), np.inf)
        self.unmet = np.zeros(count)  # seconds for which the velocity has missed its goal
        self.strained = np.zeros(count, bool)  # a loop is being stretched far from its own speed
        self.velocity, self.searched_goal = np.zeros((2, count), complex)
        # What inertializes the root: its velocity's and turn rate's offsets, and their rates.
        self.offset, self.offset_rate, self.motion = np.zeros((3, count, 2), complex)
        self._steer = np.zeros(count)  # radians a second, on top of the clip's turning
        turns = np.abs(database.frame_data.future_yaw).max(1) * database.usable
        # On the spot, and under way.
        self._widest_turns = (turns * ~database.in_gait).max(), turns.max()
        self._jumps: dict[int, tuple[int, float]] = {}
        self.query = np.zeros((count, database.schema.width), np.float32)  # the last search's
        ticks = database.schema.ticks
        self.past = RootHistory(count, ticks[ticks < 0]) if ticks[0] < 0 else None
        # (n, times) in character space. None where the desired trajectory's horizons are matched.
        self.wanted: GroundTransform | None = None
        self._idling: Idling | None = None

    def vary_idles(self, names: Sequence[str], tags: Sequence[Tags]) -> None:
        """Gives each character a way of idling, drawn from its name. Call it before any step."""
        database, self._idling = self.database, Idling(self.database, names)
        rows = database.library.row(self.clip, self.time)
        rows = np.array(list(map(self._idling.entry, range(len(rows)), rows, tags)))
        self.clip, self.time = database.clip[rows], database.time[rows]

    def _starting_row(self, tags: Tags) -> int:
        """The allowed row that best stands still, preferring one that can play on for long."""
        database, rows = self.database, self.database.entries(tags)
        still = database.scaling.trajectory(*np.zeros((2, 1, len(database.schema.times))))
        cost = np.square(database.trajectory_features[rows] - still).sum(1) + database.bias[rows]
        cost += _PENALTY_WEIGHTS[1] * ~database.stands[rows]
        return int(rows[np.argmin(cost - 0.1 * np.minimum(database.runway[rows], 3))])

    def jump(self, index: int, clip: int, time: float) -> None:
        """Cut to a time in a clip on the next tick, whatever a search would say."""
        self._jumps[index] = clip, time

    def carry_on(self, index: int, velocity: complex, turn_rate: float) -> None:
        """Has a root ease out of another motion, in character space, from the next tick on."""
        self.motion[index] = velocity, turn_rate
        self.velocity[index] = velocity * turn(self.yaw[index])
        self.jump(index, self.clip[index], self.time[index])

    def playback(self, cut: Bools | None = None) -> Playback:
        cut = np.zeros(len(self.clip), bool) if cut is None else cut
        return Playback(self.clip, self.time, self.rate, cut, self.position, self.yaw, self.height)

    def step(self, desired: DesiredTrajectory, tags: Sequence[Tags], interval: Floats) -> Playback:
        """One tick. Arrays are replaced rather than changed, so that a `Playback` can be kept."""
        heading, horizon = turn(self.yaw), self.database.schema.steering_horizon
        future = desired.future * heading.conj()[:, None]
        turned = desired.future_yaw - self.yaw[:, None]
        any_held = bool(desired.held.any())
        if any_held:
            give = self.database.facing_yield(future[:, horizon] * turn(-turned[:, horizon]))
            give = (give * (desired.held & (desired.goal != 0)))[:, None]
            turned = turned + give
            if self.wanted:
                self.wanted.yaw[:] += give * (self.database.schema.times > 0)
        row, cut = self._choose(desired, future, turned, tags, interval)
        motion = self._steered(
            row,
            desired,
            desired.velocity * heading.conj(),
            future[:, horizon],
            turned[:, horizon],
            any_held,
        )
        if cut.any():
            self.offset[cut], self.offset_rate[cut] = (self.motion - motion)[cut], 0
        self.offset, self.offset_rate = spring.decay(
            self.offset, self.offset_rate, BLEND_HALFLIFE, TICK
        )
        self.motion = motion + self.offset

        if self.past:
            self.past.add(GroundTransform(self.motion[:, 0] * TICK, self.motion[:, 1].real * TICK))
        self.velocity = self.motion[:, 0] * heading
        self.position = self.position + self.velocity * TICK
        self.yaw = self.yaw + self.motion[:, 1].real * TICK
        self.time = self.time + self.rate * TICK
        return self.playback(cut)

    def _choose(
        self,
        desired: DesiredTrajectory,
        future: Complexes,
        turned: Floats,
        tags: Sequence[Tags],
        interval: Floats,
    ) -> tuple[Ints, Bools]:
        """Searches for the characters that are due. Returns the playing rows (n,), and who cut."""
        database, size = self.database, self.database.size
        row = database.library.row(self.clip, self.time)
        goal_speed = np.abs(desired.goal)
        unmet = np.abs(self.velocity - desired.goal) > 0.25 * goal_speed + 0.03 * size
        unmet |= self.strained
        self.unmet = np.minimum(self.unmet + TICK, 3) * unmet
        treads = (goal_speed == 0) & (np.abs(self.velocity) < _TREADING * database.speed[row])
        self.unmet[treads & database.in_gait[row]] = 3
        sharp = np.abs(desired.goal - self.searched_goal) > 0.5 * np.maximum(goal_speed, 0.6 * size)
        forced = database.runway[row] < _RUNNING_OUT
        rested = (self.since_cut > _SHORTEST_PLAY) & (self.since_search > interval - 1e-6)
        due = (forced | sharp | rested).nonzero()[0]
        cut = np.zeros(len(row), bool)
        if len(due):
            due_tags, must = [tags[index] for index in due], forced[due]
            weights = self._penalty_weights(
                self.unmet[due], desired.goal[due], desired.held[due], future[due], turned[due]
            )
            winners = self._search(
                due, row[due], desired.goal[due], future[due], turned[due], weights, due_tags, must
            )
            rests = (goal_speed[due] == 0) & (np.abs(turned[due, -1]) <= _TURNING)
            if self._idling and rests.any():
                idle = due[rests]
                winners[rests] = self._idling.choose(
                    idle, row[idle], winners[rests], tags, must[rests]
                )
            cut[due] = winners != row[due]
            row[due] = winners
            self.clip = np.where(cut, database.clip[row], self.clip)
            self.time = np.where(cut, database.time[row], self.time)
            self.since_cut[cut] = self.since_search[due] = 0
            self.searched_goal[due] = desired.goal[due]
        while self._jumps:
            index, (clip, time) = self._jumps.popitem()
            self.clip, self.time, cut[index] = self.clip.copy(), self.time.copy(), True
            self.clip[index], self.time[index], self.since_cut[index] = clip, time, 0
            row = database.library.row(self.clip, self.time)
        self.since_cut += TICK
        self.since_search += TICK
        if self._idling:
            self._idling.seconds += TICK
        return row, cut

    def _steered(
        self,
        row: Ints,
        desired: DesiredTrajectory,
        velocity: Complexes,
        wanted: Complexes,
        turned: Floats,
        any_held: bool,
    ) -> Complexes:
        """(n, 2): the playing rows' root velocity and turn rate, retimed and steered within limits.

        `velocity` is wanted now, `wanted` and `turned` at the steering horizon, in character space.
        """
        frame_data, size = self.database.frame_data, self.database.size
        horizon = self.database.schema.steering_horizon
        seconds = self.database.schema.horizons[horizon]
        clip_future = frame_data.future[row, horizon]
        reach, clip_reach = np.abs(wanted), np.abs(clip_future)
        rate, stride = split_speed_change(reach / seconds, clip_reach / seconds, size)
        strained = np.abs(rate - 1) > _STRAIN
        self.strained = strained & self.database.library.loops[self.clip] & (desired.goal != 0)
        if self._idling:
            rate = rate * self._idling.tempo(row)
        self.rate = self.rate + _RETIMING * (rate - self.rate)
        self.stride = self.stride + _RETIMING * (stride - self.stride)
        moving = np.minimum(np.minimum(reach, clip_reach) / (0.25 * size), 1)
        error = moving * np.angle(wanted * clip_future.conj())
        pull: Floats | float = _PULL
        if any_held:
            error = np.where(
                desired.held, wrapped(turned - frame_data.future_yaw[row, horizon]), error
            )
            pull = np.where(desired.held, _HELD_PULL, _PULL)
        on_the_spot = _STANDING_TURN_RATE[self.database.legs.many]
        limit = on_the_spot + (TURN_RATE - on_the_spot) * moving
        change = clamp(_STEERING * error, -limit, limit) - self._steer
        self._steer += clamp(change, -_STEERING_GAIN * TICK, _STEERING_GAIN * TICK)
        travel = frame_data.velocity[row] * (self.rate * self.stride)
        travel += limited(velocity - travel, pull * self.database.speed[row])
        turn_rate = frame_data.turn_rate[row] * self.rate + self._steer
        stands = desired.goal == 0
        if stands.any():
            travel -= limited(travel, _HOLD * size * stands)
            turn_rate *= desired.held | (np.abs(travel) > 1e-3 * size) | ~stands
        motion = np.empty_like(self.motion)
        motion[:, 0], motion[:, 1] = travel, turn_rate
        return motion

    def _penalty_weights(
        self, unmet: Floats, goal: Complexes, held: Bools, future: Complexes, yaw: Floats
    ) -> Floats:
        """(n, penalties): what each of `Database.penalties` costs under these goals.

        The features are scaled by the whole library's spread of speeds, and the pose's favour what
        plays already. Alone, they would walk on under a goal to run, or creep the wrong way.
        """
        schema, moves = self.database.schema, goal != 0
        ahead = future / schema.horizons
        paces = self.database.pace(np.abs(ahead))
        pace, weights = paces[:, schema.steering_horizon], np.empty((len(goal), 9))
        weights[:, 0], weights[:, 1] = moves, ~moves
        weights[:, :2] *= _PENALTY_WEIGHTS * (1 + 3 * unmet[:, None])
        travels, change = moves * self.database.can_sustain(pace), paces[:, -1] - paces[:, 0]
        # A running turn is brief and brakes, and must still be entered where the pose fits.
        swerve = np.abs(yaw).max(1) * np.abs(goal / self.database.size) ** 2
        steady = 1 - np.abs(change) / _STEADY - swerve / _STRAIGHT
        weights[:, 2] = _BRIEF * travels * np.maximum(steady, 0)
        # Setting off, it aims for the speed that it will have, not for each one on the way.
        pace = np.maximum(pace, paces[:, -1])
        off_pace = _OFF_PACE * travels * clamp(1 + change / _STEADY, 0, 1)
        weights[:, 3:6] = off_pace[:, None] * (1, -2, 1) * pace[:, None] ** np.arange(3)
        way = _OFF_WAY * moves * self.database.way(ahead[:, schema.steering_horizon])
        # Under a held facing, a side step that is too slow beats a run that goes the wrong way.
        way *= 1 + held * _HELD_WAY * np.maximum(np.abs(goal) / self.database.size, 1) ** 2
        weights[:, 5] += np.abs(way)
        weights[:, 6], weights[:, 7] = -way.real, -way.imag
        # Steering would turn a side step to go the wanted way, and then nothing else would fit.
        weights[:, 8] = _SIDLING * (moves & ~held) * (1 + 3 * unmet)
        return weights

    def _search(
        self,
        characters: Ints,
        row: Ints,
        goal: Complexes,
        future: Complexes,
        yaw: Floats,
        penalty_weights: Floats,
        tags: list[Tags],
        forced: Bools,
    ) -> Ints:
        """The row that each of `characters` should play: the best one, or the playing `row`.

        It also marks in `forced` those whose tags forbid the playing row.
        """
        database = self.database
        # The playing row's own pose features: they hold the travel, over the database's span.
        features = database.features[row]
        places, turns = self.wanted.pick(characters) if self.wanted else (future, yaw)
        # A turn that no clip has is stepped or steered, rather than sought in a gait's wobbles.
        widest = np.where(goal == 0, *self._widest_turns)[:, None]
        turns = clamp(turns, -widest, widest)
        features[:, database.schema.trajectory] = database.scaling.trajectory(places, turns)
        self.query[characters] = features
        query = Query(features, 1 / (1 + self.unmet[characters] / _PATIENCE), penalty_weights)
        best, tag_sets = np.empty_like(row), set(tags)
        for required in tag_sets:
            group = (
                slice(None)
                if len(tag_sets) == 1
                else np.array([other == required for other in tags])
            )
            part = Query(features[group], query.pose_weight[group], penalty_weights[group])
            best[group] = database.index(required).best(part)
            forced[group] |= ~database.allowed(required)[row[group]]
        if (best == row).all():
            return row

        def cost(rows: Ints) -> Floats:
            return query.costs(
                database.schema,
                database.features[rows],
                database.bias[rows],
                database.penalties[rows],
            )

        playing, clip = cost(row), database.clip[row]
        better = cost(best) < np.minimum(_CLEARLY_BETTER * playing, playing - _LEAST_GAIN)
        apart = np.abs(database.time[best] - database.time[row])
        cycle = database.library.spans[clip] / database.library.rates[clip]
        apart = np.where(database.library.loops[clip], np.minimum(apart, cycle - apart), apart)
        elsewhere = (database.clip[best] != clip) | (apart > _SAME_PLACE)
        return np.where(forced | (better & elsewhere), best, row)
