"""Picks the three main joints on a limb's path, among clavicles, twist bones and fingers."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, dot, length, unit
from .parts import NO_BONE
from .tree import BodyTree

_MOST_JOINTS = 14  # of a path, within which the wrist or ankle must be
_KINK = np.radians(25)  # a bend of this much costs as much as splitting a segment does


class Proportions(NamedTuple):
    """What may lie before and after the two long segments at no cost, as shares of them."""

    before: float
    after: float
    words: tuple[str, str, str]


ARM = Proportions(0.35, 0.45, ("upperarm arm", "forearm lowerarm elbow", "hand wrist"))
LEG = Proportions(0.1, 0.3, ("thigh upleg upperleg", "shin calf knee lowerleg", "foot ankle"))
# Of an animal's three or four segments, the lowest two long ones do the reaching.
ANIMAL_LEG = Proportions(1.2, 0.3, ("", "", ""))


def find_joints(
    tree: BodyTree, path: list[int], twin: list[int], usual: Proportions
) -> tuple[int, int, int]:
    """The shoulder, elbow and wrist, or hip, knee and ankle. The last may be `NO_BONE`."""
    path = path[:_MOST_JOINTS]
    points = np.vstack([tree.heads[path], tree.tip(path[-1])])
    steps = np.diff(points, axis=0)
    bends = np.arccos(np.clip(dot(unit(steps[1:]), unit(steps[:-1])), -1, 1))
    doubled = np.minimum(length(steps[1:]), length(steps[:-1])) < 1e-3 * tree.size
    forks = np.array([tree.has_digits(bone) for bone in path])
    passing = np.append(0, np.where(doubled, 0.1, 0.8 + (bends / _KINK) ** 2)) + 3 * forks
    named = [[tree.is_named(bone, words) for bone in path] + [False] for words in usual.words]

    widths = length(points[:-1] - tree.heads[twin].take(np.arange(len(path)), 0, mode="clip"))

    def cost(joints: tuple[int, int, int]) -> float:
        first, middle, last = joints
        total = passing[first + 1 : middle].sum() + passing[middle + 1 : last].sum()
        total += 3 * forks[: first + 1].sum() + 3 * forks[middle]
        total += 3 if last == len(path) else -3 * forks[last]
        total -= sum(named[at][joint] for at, joint in enumerate(joints))
        if usual is LEG and first:  # A girdle leads out to the hip, and a split thigh leads down.
            led_out = widths[first - 1] > 0.8 * widths[first]
            total += 2.5 * (led_out and length(steps[first - 1]) > 0.02 * tree.size)
        return float(total + _misproportion(points, joints, widths[first], usual))

    first, middle, last = min(combinations(range(len(points)), 3), key=cost)
    return path[first], path[middle], path[last] if last < len(path) else NO_BONE


def _misproportion(
    points: Floats, joints: tuple[int, int, int], width: float, usual: Proportions
) -> float:
    """`width` is the distance from the first joint to its twin."""
    first, middle, last = points[list(joints)]
    upper, lower = float(length(middle - first)), float(length(last - middle))
    if min(upper, lower) <= 1e-3 * max(upper, lower):
        return np.inf
    limb = upper + lower
    before = float(length(first - points[0])) / limb - usual.before
    after = float(length(points[-2] - last)) / limb * (joints[2] < len(points) - 1) - usual.after
    cost = (np.log(lower / upper) / 0.4) ** 2 + 2 * (width < 0.12 * limb)
    return float(cost + (max(before, 0) / 0.25) ** 2 + (max(after, 0) / 0.2) ** 2)
