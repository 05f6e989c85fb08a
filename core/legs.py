"""Finds legs in a moving skeleton from its shape, with names as the fallback."""

from typing import NamedTuple

import numpy as np

from . import names
from .arrays import Bools, Floats, cross, length, unit
from .errors import MotionMatchingError
from .rig import Rig

LOW = 0.2  # of the body's height: a chain that ends below this may be a leg
ANKLE_HEIGHT = 0.24  # of the hip's height: the first joint below this is the ankle
RIGID = 0.04  # variation in the distance between two joints of one limb segment


class Leg(NamedTuple):
    """Bones whose heads are the joints. Without a knee, knee is ankle; without a toe, toe is."""

    hip: int
    knee: int
    ankle: int
    toe: int

    @property
    def bends(self) -> bool:
        return len({self.hip, self.knee, self.ankle}) == 3


def body_bones(rig: Rig) -> Bools:
    """The bones that make the visible body: on a constraint rig, those that deform."""
    return rig.deforms if rig.deforms.sum() > 2 else np.ones(len(rig.names), bool)


def find_legs(rig: Rig, heads: Floats, feet: tuple[str, ...] = ()) -> list[Leg]:
    """Legs, in no order, from heads (frames, bones, 3) whose heights are above the floor."""
    height = np.percentile(heads[..., 2], 35, axis=0)
    for name in feet:
        if name not in rig.names:
            raise MotionMatchingError(f'The rig has no bone "{name}". Choose other feet.')
    if len(set(feet)) < len(feet):
        raise MotionMatchingError(f"A foot is given twice in {feet}. Name each foot once.")
    ankles = [rig.names.index(name) for name in feet]
    if not ankles:
        ankles = _ankles_by_shape(rig, heads, height, body_bones(rig))
    if not ankles:
        ankles = _ankles_by_name(rig)
    return [_leg_of(rig, heads, height, ankle, ankles) for ankle in ankles]


def _chain(rig: Rig, bone: int) -> list[int]:
    return np.flatnonzero(rig.ancestry[bone]).tolist()


def _ankles_by_shape(rig: Rig, heads: Floats, height: Floats, body: Bools) -> list[int]:
    tall = height[body].max()
    above = np.where(rig.ancestry & body, height, 0).max(1)
    low = body & (height < LOW * tall) & (above > 1.5 * LOW * tall)
    ankles: set[int] = set()
    for tip in np.flatnonzero(low):
        chain = [bone for bone in _chain(rig, tip) if body[bone]]
        top = int(np.argmax(height[chain]))
        below = [bone for bone in chain[top:] if height[bone] < ANKLE_HEIGHT * height[chain[top]]]
        if below:
            ankles.add(below[0])
        elif not (rig.ancestry[:, tip] & low).sum() > 1:
            ankles.add(int(tip))
    found = [a for a in sorted(ankles) if rig.ancestry[a, sorted(ankles)].sum() == 1]
    # Twist bones and heel markers hang beside a foot: the one with most below it is the foot.
    found.sort(key=lambda bone: (-(rig.ancestry[:, bone] & body).sum(), height[bone]))
    apart: list[int] = []
    for ankle in found:
        gaps = length(heads[:, apart] - heads[:, ankle, None])
        if not ((np.ptp(gaps, axis=0) < 0.02 * tall) & (gaps.max(0) < 0.08 * tall)).any():
            apart.append(ankle)
    return _paired(rig, heads, apart)


def _paired(rig: Rig, heads: Floats, ankles: list[int]) -> list[int]:
    """The chains that have a twin. A dragging tail has none."""

    def reach(ankle: int, other: int) -> float:
        own = np.flatnonzero(rig.ancestry[ankle] & ~rig.ancestry[other])
        return float(length(np.diff(heads[0, own], axis=0)).sum())

    def twins(a: int, b: int) -> bool:
        depths = rig.ancestry[[a, b]].sum(1)
        return depths[0] == depths[1] and abs(reach(a, b) - reach(b, a)) <= 0.15 * reach(a, b)

    return sorted(a for a in ankles if any(twins(a, b) for b in ankles if b != a))


def _ankles_by_name(rig: Rig) -> list[int]:
    named = [bone for bone, name in enumerate(rig.names) if names.is_foot(name)]
    named = [bone for bone in named if rig.deforms[bone]] or named
    return [bone for bone in named if rig.ancestry[bone, named].sum() == 1]


def _leg_of(rig: Rig, heads: Floats, height: Floats, ankle: int, ankles: list[int]) -> Leg:
    shared = rig.ancestry[[other for other in ankles if other != ankle]].any(0)
    own = [bone for bone in _chain(rig, ankle)[:-1] if not shared[bone]]
    toe = _toe_of(rig, heads, height, ankle)
    own = [bone for bone in own if height[bone] > height[ankle]]
    span = np.median(length(heads[:, own] - heads[:, ankle, None]), axis=0)

    def fixed(a: int, b: int) -> bool:
        distance = length(heads[:, a] - heads[:, b])
        return bool(np.ptp(distance) < RIGID * distance.mean())

    best, leg = 0.0, None
    for at, knee in enumerate(own):
        for hip in own[:at]:
            thigh, shin = heads[:, knee] - heads[:, hip], heads[:, ankle] - heads[:, knee]
            shorter = min(length(thigh).mean(), length(shin).mean())
            if shorter < 0.2 * span.max():
                continue
            bend = length(cross(unit(thigh), unit(shin))).mean()
            firm = 1 + fixed(hip, knee) + fixed(knee, ankle)
            score = firm**2 * shorter * length(thigh).mean() ** 0.25 * (0.02 + min(bend, 0.1))
            if score > best * 0.9999:
                best, leg = score, Leg(hip, knee, ankle, toe)
    if leg:
        return leg
    parent = int(rig.parents[ankle])
    return Leg(own[0] if own else parent if parent >= 0 else ankle, ankle, ankle, toe)


def _toe_of(rig: Rig, heads: Floats, height: Floats, ankle: int) -> int:
    """The joint that the foot rolls over: the child that reaches farthest, and is not above it."""
    children = np.flatnonzero(rig.parents == ankle)
    if body_bones(rig)[ankle]:
        children = children[body_bones(rig)[children]]
    reach = np.median(length(heads[:, children] - heads[:, ankle, None]), axis=0)
    usable = (reach > 0.01 * rig.size) & (height[children] < height[ankle] + 0.3 * reach)
    return int(children[np.argmax(reach * usable)]) if usable.any() else ankle
