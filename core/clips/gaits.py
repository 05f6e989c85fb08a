"""Decides which speeds a library lacks, and the stride and the cycles that each is blended from.

Lengths are in leg lengths and speeds in leg lengths a second, so a giant's gaits are a person's.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .cycles import Cycle

# People change to a run at a Froude number of 0.5. On a leg of 0.9 m that is 2.1 m/s.
GAIT_CHANGE = 2.3
_SLOWEST_WALK = 0.35
_SPACING = 1.33  # the largest ratio between neighbouring speeds; playback stretches over the rest
_SAME_SPEED = 1.12  # a ratio
_CHANGE_MARGIN = 1.1  # a ratio, between the change of gait and the blend on each side of it
_PLENTY = 6.0  # seconds of captured strides at one speed that make a blend needless
_LONGEST_WALK_STRIDE = 1.9
_STYLE_FADE = 1.5  # how fast a clip's own stride gives way to the usual one, away from its speed
# A stride grows with this power of the speed, at the least and the most. The rest is cadence.
_WALK_GROWTH, _RUN_GROWTH = (0.3, 0.8), (0.3, 1.15)
_WALK_IN_RUN = 0.75  # the share of a walk in a run whose stride would be shortened to nothing
_WAYS = 8
PACES = frozenset({"walk", "run"})


class Gait(NamedTuple):
    """A cycle, and what is known of its clip."""

    cycle: Cycle
    clip: int  # its place among the clips
    loops: bool
    tags: frozenset[str]
    bias: float

    @property
    def runs(self) -> bool:
        """A take may both walk and run, whatever its name says."""
        return "run" in self.tags if self.loops else bool(self.cycle.duty.mean() < 0.5)


class Blend(NamedTuple):
    """A cycle to be made from a source, mixed with another gait or else with its mean pose."""

    source: Gait
    other: Gait | None
    share: float  # of the other; below zero it exaggerates the source
    percent: int  # of the source's speed
    stride: float

    @property
    def velocity(self) -> complex:
        return self.source.cycle.velocity * self.percent / 100

    @property
    def duration(self) -> float:
        return self.stride / abs(self.velocity)


def usual_stride(speed: float) -> float:
    """The stride that people choose at a speed (Alexander 1976), on a leg of 0.9 m."""
    return 1.185 * speed**0.6


def plan_blends(gaits: Sequence[Gait]) -> list[Blend]:
    """The blends for each style and way of travel, from a slow walk up to its fastest cycle."""
    families: dict[tuple[frozenset[str], int], list[Gait]] = {}
    for gait in gaits:
        way = round(np.angle(gait.cycle.velocity) / (2 * np.pi) * _WAYS) % _WAYS
        families.setdefault((gait.tags - PACES, way), []).append(gait)
    blends = [
        blend
        for family in families.values()
        for blend in _family_blends(family)
        if not _is_covered(abs(blend.velocity), family)
    ]
    # A clip and a percentage must name one blend, although a take may go several ways.
    return list({(blend.source.clip, blend.percent): blend for blend in blends}.values())


def _family_blends(family: Sequence[Gait]) -> Iterator[Blend]:
    walks = _sources([gait for gait in family if not gait.runs])
    runs = _sources([gait for gait in family if gait.runs])
    change = max([GAIT_CHANGE, *(walk.cycle.speed * _CHANGE_MARGIN for walk in walks)])
    if runs:
        change = min(change, runs[0].cycle.speed / _CHANGE_MARGIN)
    yield from _fill(walks, _SLOWEST_WALK, change / _CHANGE_MARGIN if runs else 0.0, None)
    yield from _fill(runs, change * _CHANGE_MARGIN, 0.0, walks[-1] if walks else None)


def _sources(gaits: Sequence[Gait]) -> list[Gait]:
    """The loops of distinct speeds, slowest first, or else one typical, clean captured stride."""
    chosen: list[Gait] = []
    for gait in sorted(gaits, key=lambda gait: (-gait.bias, round(gait.cycle.flaw, 2))):
        if gait.loops and not any(_is_near(gait.cycle.speed, kept) for kept in chosen):
            chosen.append(gait)
    if chosen or not gaits:
        return sorted(chosen, key=lambda gait: gait.cycle.speed)
    typical = np.median([gait.cycle.speed for gait in gaits])

    def cost(gait: Gait) -> float:
        return gait.cycle.flaw + abs(np.log(gait.cycle.speed / typical)) / 2 - gait.bias

    return [min(gaits, key=cost)]


def _is_near(speed: float, gait: Gait) -> bool:
    return 1 / _SAME_SPEED < speed / gait.cycle.speed < _SAME_SPEED


def _is_covered(speed: float, family: Sequence[Gait]) -> bool:
    near = [gait for gait in family if _is_near(speed, gait)]
    return any(gait.loops for gait in near) or sum(gait.cycle.duration for gait in near) > _PLENTY


def _fill(
    sources: Sequence[Gait], slowest: float, fastest: float, below: Gait | None
) -> Iterator[Blend]:
    """Blends at, between and around the sources of one gait. The slowest is mixed with `below`."""
    if not sources:
        return
    first, last = sources[0], sources[-1]
    yield from (_blend(first, below, speed) for speed in _speeds(slowest, first.cycle.speed))
    for slower, faster in pairwise(sources):
        speeds = _speeds(slower.cycle.speed, faster.cycle.speed)
        for step, speed in enumerate(speeds[1:], 1):
            nearer = 2 * step <= len(speeds)  # By count, or rounding would decide the middle one.
            yield _blend(slower, faster, speed) if nearer else _blend(faster, slower, speed)
    speeds = [*_speeds(last.cycle.speed, fastest), max(fastest, last.cycle.speed)]
    yield from (_blend(last, None, speed) for speed in speeds)


def _speeds(low: float, high: float) -> list[float]:
    """Evenly spaced speeds from `low` up to, but without, `high`."""
    if low >= high:
        return []
    count = int(np.ceil(np.log(high / low) / np.log(_SPACING)))
    return [low * (high / low) ** (step / count) for step in range(count)]


def _blend(source: Gait, other: Gait | None, speed: float) -> Blend:
    cycle = source.cycle
    percent = round(100 * speed / cycle.speed)
    ratio = percent / 100
    style = (cycle.stride / usual_stride(cycle.speed)) ** (min(ratio, 1 / ratio) ** _STYLE_FADE)
    limits = [cycle.stride * ratio**power for power in (_WALK_GROWTH, _RUN_GROWTH)[source.runs]]
    stride = float(np.clip(style * usual_stride(ratio * cycle.speed), min(limits), max(limits)))
    if not source.runs:
        stride = min(stride, max(_LONGEST_WALK_STRIDE, cycle.stride * ratio ** _WALK_GROWTH[0]))
    share = 1 - stride / cycle.stride
    if other and other.runs == source.runs:
        share = float(np.log(ratio) / np.log(other.cycle.speed / cycle.speed))
        stride = cycle.stride * (other.cycle.stride / cycle.stride) ** share
    elif source.runs:
        share *= _WALK_IN_RUN
    return Blend(source, other, share, percent, stride)
