"""Compares the ways of moving that a library has with those that a route asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..clips.activities import MOVING
from ..clips.database import TAIL, Database
from ..ground import TICK, TICK_RATE, GroundTransform, turn, wrapped, yaw_towards
from ..notices import Notice
from ..smoothing import blur

_SMOOTHING = 0.15 * TICK_RATE  # ticks, so that the sway of a step counts as no turn
# What playback makes up for without showing it.
_SLOWER, _FASTER = 0.5, 1.35  # times a clip's speed
_TURN_SLACK = 0.8  # radians a second
_DIRECTION_SLACK = 0.6  # radians
_STEADY = 0.6  # of its speed a second; a start or a stop changes faster
_LEAST_GAP = 0.5  # seconds of a route that are worth a new clip
_WAYS = ("forwards", "left", "backwards", "right")


class Movement(NamedTuple):
    """One entry a tick. Angles are positive to the left."""

    speed: Floats  # scene units a second
    turn_rate: Floats  # radians a second
    direction: Floats  # radians from the facing to the way of travel

    def pick(self, chosen: Bools) -> "Movement":
        return Movement(*(values[chosen] for values in self))


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """What the clips in use can do, and how much of the goal that covers."""

    top_speeds_m_s: dict[str, float]  # forwards, left, backwards and right; zero without a clip
    turn_rates_deg_s: dict[str, float]  # the fastest to the left and to the right
    covered_share: float | None  # of the goal's time in motion; None without such a goal
    advice: tuple[str, ...]  # clips to add, the most needed first

    def summary(self) -> str:
        speeds = [f"{way} {speed:.1f} m/s" for way, speed in self.top_speeds_m_s.items() if speed]
        text = f"Travels {', '.join(speeds) or 'nowhere'}"
        text += f"; turns up to {max(self.turn_rates_deg_s.values()):.0f} degrees a second"
        if self.covered_share is not None:
            text += f"; covers {self.covered_share:.0%} of the goal"
        return " ".join([f"{text}.", *self.advice[:1]])


@dataclass(frozen=True, eq=False)
class Comparison:
    supply: Movement
    demand: Movement
    met: Bools  # for each tick of the demand
    coverage: Coverage


def supply_of(database: Database) -> Movement:
    """The movement on every row that may play."""
    frame_data, edges = database.frame_data, database.library.starts[1:]
    velocity, turn_rate = (
        np.concatenate([blur(clip, _SMOOTHING) for clip in np.split(values, edges)])
        for values in (frame_data.velocity, frame_data.turn_rate)
    )
    rows = database.usable & (database.runway > TAIL)
    return Movement(np.abs(velocity), turn_rate, yaw_towards(velocity)).pick(rows)


def demand_of(track: GroundTransform, notices: Sequence[Notice] = ()) -> Movement:
    """The movement along a root's track, one entry a tick, at the speeds that were asked for."""
    yaw = np.unwrap(track.yaw)
    velocity = blur(np.gradient(track.position) * turn(-yaw), _SMOOTHING) * TICK_RATE
    turn_rate = blur(np.gradient(yaw), _SMOOTHING) * TICK_RATE
    speed = np.abs(velocity)
    for notice in notices:
        ticks = slice(round(notice.start * TICK_RATE), round(notice.end * TICK_RATE) + 1)
        speed[ticks] = np.maximum(speed[ticks], notice.speed * (speed[ticks] > 0))
    return Movement(speed, turn_rate, yaw_towards(velocity))


def compare(supply: Movement, demand: Movement | None, size: float, unit: float) -> Comparison:
    """How much of the `demand` (a goal's movement) the `supply` (the clips') covers.

    `size` is a leg's length, and `unit` the metres in a scene unit.
    """
    travels = supply.speed > MOVING * size
    way = _way(supply.direction)
    tops = {
        name: round(unit * _top(supply.speed[travels & (way == index)]), 2)
        for index, name in enumerate(_WAYS)
    }
    turns = {
        name: round(float(np.degrees(_top(np.maximum(sign * supply.turn_rate, 0)))), 1)
        for name, sign in (("left", 1), ("right", -1))
    }
    share, met = None, np.zeros(0, bool)
    if demand is None:
        demand, advice = Movement(*np.zeros((3, 0))), _general_advice(tops, turns)
    else:
        steady = np.abs(np.gradient(demand.speed)) * TICK_RATE < _STEADY * demand.speed
        active = (demand.speed > MOVING * size) | (np.abs(demand.turn_rate) > _TURN_SLACK)
        demand, steady = demand.pick(active), steady[active]
        stages = _stages_met(supply, demand, steady, size)
        met, advice = stages == 3, _advice(demand, stages, size, unit)
        share = round(float(met.mean()), 3) if len(met) else None
    coverage = Coverage(
        top_speeds_m_s=tops, turn_rates_deg_s=turns, covered_share=share, advice=advice
    )
    return Comparison(supply, demand, met, coverage)


def _way(direction: Floats) -> Floats:
    """Indices into `_WAYS` for directions in radians."""
    return np.rint(direction / (np.pi / 2)).astype(int) % 4


def _top(values: Floats) -> float:
    """The largest value that occurs for a third of a second, which ignores a few odd rows."""
    lasting = TICK_RATE // 3
    return float(np.sort(values)[-lasting]) if len(values) >= lasting else 0.0


def _cells(movement: Movement, size: float) -> Floats:
    """(n, 3), rounded so that a long library or route has few different rows."""
    pace = np.log(np.maximum(movement.speed / size, MOVING / 2))
    return np.round(np.stack([pace, movement.turn_rate, movement.direction], 1) / 0.08) * 0.08


def _stages_met(supply: Movement, demand: Movement, steady: Bools, size: float) -> Floats:
    """For each tick, how many of direction, speed and turn one row meets, taken in that order."""
    pace, turn_rate, direction = np.unique(_cells(supply, size), axis=0).T
    travels = pace > np.log(MOVING)
    asked, index = np.unique(
        np.column_stack([_cells(demand, size), steady]), axis=0, return_inverse=True
    )
    stages = np.zeros(len(asked), int)
    for at, (asked_pace, asked_turn, asked_direction, is_steady) in enumerate(asked):
        moves = asked_pace > np.log(MOVING)
        aimed = travels & (np.abs(wrapped(direction - asked_direction)) < _DIRECTION_SLACK)
        aimed = aimed if moves else np.ones_like(aimed)
        ratio = np.exp(asked_pace - pace)
        paced = aimed & (ratio < _FASTER) & ((ratio > _SLOWER) | (moves and not is_steady))
        paced = paced if moves else pace < np.log(3 * MOVING)
        turned = paced & (np.abs(turn_rate - asked_turn) < _TURN_SLACK)
        stages[at] = 3 if turned.any() else 2 if paced.any() else int(aimed.any())
    return stages[index.ravel()]


def _advice(demand: Movement, stages: Floats, size: float, unit: float) -> tuple[str, ...]:
    moves, way, left = demand.speed > MOVING * size, _way(demand.direction), demand.turn_rate > 0
    # A straight line that only a turning clip comes near needs a straight clip.
    stages = np.where((stages == 2) & (np.abs(demand.turn_rate) < _TURN_SLACK / 2), 1, stages)
    gaps = [
        ((stages < 2) & moves & (way == index), f"moves {name} at {{speed}}")
        for index, name in enumerate(_WAYS)
    ]
    for side, name in ((left, "left"), (~left, "right")):
        gaps.append(((stages == 2) & moves & side, f"turns {name} by {{turn}} at {{speed}}"))
        gaps.append(((stages < 3) & ~moves & side, f"turns {name} on the spot"))
    advice = []
    for ticks, text in sorted(gaps, key=lambda gap: -gap[0].sum()):
        if ticks.sum() * TICK >= _LEAST_GAP:
            unmet = demand.pick(ticks)
            speed = f"{unit * np.percentile(unmet.speed, 75):.2g} m/s"
            turning = f"{np.degrees(np.percentile(np.abs(unmet.turn_rate), 75)).round(-1):.0f}°/s"
            advice.append(f"Add a clip that {text.format(speed=speed, turn=turning)}.")
    return tuple(advice)


def _general_advice(tops: dict[str, float], turns: dict[str, float]) -> tuple[str, ...]:
    lacking = [f"moves {way}" for way, speed in tops.items() if not speed]
    straight = [f"turns {way}" for way, rate in turns.items() if rate < np.degrees(_TURN_SLACK)]
    ordered = straight + lacking if tops["forwards"] else lacking + straight
    return tuple(f"Add a clip that {text}." for text in ordered)
