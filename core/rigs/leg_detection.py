"""Finds legs in a moving skeleton from its shape, with names as the fallback."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, cross, dot, length, unit
from ..errors import MotionMatchingError
from . import names
from .anatomy import LOW, Anatomy
from .rig import Rig

ANKLE_HEIGHT = 0.24  # of the hip's height: the first joint below this is the ankle
RIGID = 0.04  # variation in the distance between two joints of one limb segment
_IDLE_LIMB = 0.2  # of the widest leg swing: a chain that swings less is clothing or a prop
_SAME_FOOT = 0.06  # of the rig's size, between a control and the ankle that it stands for


class Leg(NamedTuple):
    """Bones whose heads are the joints. Without a knee, knee is ankle; without a toe, toe is."""

    hip: int
    knee: int
    ankle: int
    toe: int
    tip: float = 0.0  # the last bone's length, where the leg has no foot and stands on its tail

    @property
    def bones(self) -> tuple[int, int, int, int]:
        return self.hip, self.knee, self.ankle, self.toe

    @property
    def bends(self) -> bool:
        return self.hip != self.knee and (self.knee != self.ankle or self.tip > 0)


def find_legs(rig: Rig, anatomy: Anatomy, feet: tuple[str, ...] = ()) -> list[Leg]:
    """The legs of the given feet, or else those that can be found, in no order."""
    for name in feet:
        if name not in rig.names:
            raise MotionMatchingError(f'The rig has no bone "{name}". Choose other feet.')
    found = _ankles_by_shape(anatomy)
    ankles = [_given_ankle(rig, anatomy, rig.names.index(name), found) for name in feet]
    if len(set(ankles)) < len(feet):
        raise MotionMatchingError(f"A foot is given twice in {feet}. Name each foot once.")
    ankles = ankles or found or _ankles_by_name(rig) or _ankles_by_motion(anatomy)
    others = ankles if len(ankles) > 1 else ankles + found
    return [_leg_of(rig, anatomy, ankle, others) for ankle in ankles]


def _given_ankle(rig: Rig, anatomy: Anatomy, bone: int, found: list[int]) -> int:
    """A chosen bone's ankle joint: itself, a footless shin's tail, or what a control moves."""
    if bone in found:
        return bone
    if bone + anatomy.bones in found:
        return bone + anatomy.bones
    top = anatomy.height[[joint for joint in anatomy.chain(bone) if anatomy.visible[joint]]]
    if found and (not anatomy.visible[bone] or top.max() < 2 * LOW * anatomy.height.max()):
        gaps = [anatomy.distance(bone, ankle).mean() for ankle in found]
        if min(gaps) < _SAME_FOOT * rig.size:
            return found[int(np.argmin(gaps))]
    return bone


def _ankles_by_shape(anatomy: Anatomy) -> list[int]:
    height, visible, ancestry = anatomy.height, anatomy.visible, anatomy.ancestry
    tall = height[visible].max()
    low = visible & (height < LOW * tall)
    ankles: set[int] = set()
    shins = ancestry[anatomy.parents[list(anatomy.loose_feet)]].any(0)
    for end in np.flatnonzero(low & ~shins):
        chain = [joint for joint in anatomy.chain(end) if visible[joint]]
        top = int(np.argmax(height[chain]))
        hip = height[chain[top]]
        if hip < max(1.5 * LOW * tall, 1.5 * height[end]):
            continue
        below = [joint for joint in chain[top:] if height[joint] < ANKLE_HEIGHT * hip]
        below = [joint for joint in chain if joint in anatomy.loose_feet] or below
        if below or (ancestry[:, end] & low).sum() == 1:
            ankles.add(below[0] if below else int(end))
    found = [a for a in sorted(ankles) if ancestry[a, sorted(ankles)].sum() == 1]
    # Twist bones and heel markers hang beside a foot: the one with most below it is the foot.
    found.sort(key=lambda a: (a >= anatomy.bones, -(ancestry[:, a] & visible).sum(), height[a]))
    apart: list[int] = []
    for ankle in found:
        if not any(_on_one_limb(anatomy, ankle, other, found, tall) for other in apart):
            apart.append(ankle)
    swing = _swing(anatomy, apart)
    swinging = (swing >= _IDLE_LIMB * swing.max(initial=0)) | (swing.max(initial=0) < 0.05 * tall)
    return _paired(anatomy, [ankle for ankle, keep in zip(apart, swinging, strict=True) if keep])


def _on_one_limb(anatomy: Anatomy, a: int, b: int, ankles: list[int], tall: float) -> bool:
    gaps = anatomy.distance(a, b)
    if np.ptp(gaps) < 0.02 * tall and gaps.max() < 0.08 * tall:
        return True
    shared = [joint for joint in anatomy.chain(a) if anatomy.ancestry[b, joint]]
    if not shared or anatomy.ancestry[ankles, shared[-1]].all():
        return False
    # A pair of legs forks at the trunk, and a limb's extra bones fork well down the limb.
    return bool(anatomy.height[shared[-1]] < 0.7 * anatomy.height[shared].max())


def _swing(anatomy: Anatomy, ankles: list[int]) -> Floats:
    """How far each ankle strays as seen from the trunk, which may travel and turn."""
    trunk = anatomy.visible & (anatomy.height > 2 * LOW * anatomy.height[anatomy.visible].max())
    others = anatomy.ancestry[ankles]
    trunk &= others.sum(0) > 1
    spans = length(anatomy.points[:, None, trunk] - anatomy.points[:, ankles, None])
    return np.ptp(spans, axis=0).max(1, initial=0)


def _are_twins(anatomy: Anatomy, a: int, b: int) -> bool:
    """Whether two joints end limbs with the same segment lengths."""

    def segments(end: int, other: int) -> Floats:
        limb = [joint for joint in anatomy.chain(end) if not anatomy.ancestry[other, joint]]
        return length(np.diff(anatomy.points[:, limb], axis=1)).mean(0)

    one, other = segments(a, b), segments(b, a)
    alike = a != b and len(one) == len(other) and (a < anatomy.bones) == (b < anatomy.bones)
    return alike and bool(np.abs(one - other).sum() <= 0.2 * one.sum())


def _paired(anatomy: Anatomy, ankles: list[int]) -> list[int]:
    """The chains that have a twin. A dragging tail has none."""
    paired = {a for a in ankles if any(_are_twins(anatomy, a, b) for b in ankles)}
    # One side's ankle may be held just too high to count, so that its toe was taken for it.
    odd = [ankle for ankle in ankles if ankle not in paired]
    for a, b in permutations(odd, 2):
        above = int(anatomy.parents[a])
        if above >= 0 and not anatomy.ancestry[b, above] and _are_twins(anatomy, above, b):
            paired |= {above, b}
    return sorted(paired)


def _ankles_by_name(rig: Rig) -> list[int]:
    named = [bone for bone, name in enumerate(rig.names) if names.is_foot(name)]
    named = [bone for bone in named if rig.deforms[bone]] or named
    return [bone for bone in named if rig.ancestry[bone, named].sum() == 1]


def _ankles_by_motion(anatomy: Anatomy) -> list[int]:
    """For feet that float free of any leg: the lowest siblings that move against each other."""
    heads = np.flatnonzero(anatomy.visible[: anatomy.bones])
    extent = length(anatomy.points[:, heads] - anatomy.points[:, heads[:1]]).mean(0).max()
    low = heads[anatomy.height[heads] < anatomy.height[heads].min() + 0.3 * extent]
    low = low[anatomy.ancestry[np.ix_(heads, low)].sum(0) < len(heads) / 2]
    return [
        int(a)
        for a in low
        if any(
            anatomy.parents[a] == anatomy.parents[b]
            and np.ptp(anatomy.distance(a, b)) > 0.03 * extent
            for b in low
        )
    ]


def _limb(anatomy: Anatomy, ankle: int, ankles: list[int]) -> list[int]:
    """The joints above an ankle that no other foot hangs from."""
    shared = anatomy.ancestry[[other for other in ankles if other != ankle]].any(0)
    higher = anatomy.height > anatomy.height[ankle]
    return [joint for joint in anatomy.chain(ankle)[:-1] if higher[joint] and not shared[joint]]


def _leg_of(rig: Rig, anatomy: Anatomy, ankle: int, ankles: list[int]) -> Leg:
    bone = ankle % anatomy.bones
    toe = _toe_of(rig, anatomy, ankle) % anatomy.bones
    tip = float(rig.lengths[bone]) if ankle != bone else 0.0
    # Left and right must get the same joints, so the first of a pair decides.
    model = min([ankle, *(other for other in ankles if _are_twins(anatomy, ankle, other))])
    if joints := _hip_and_knee(anatomy, _limb(anatomy, model, ankles), model):
        same = dict(zip(anatomy.chain(model)[::-1], anatomy.chain(ankle)[::-1], strict=False))
        return Leg(same[joints[0]], same[joints[1]], bone, toe, tip)
    limb = _limb(anatomy, ankle, ankles)
    parent = int(rig.parents[bone])
    hip = bone if tip else limb[0] if limb else parent if parent >= 0 else bone
    return Leg(hip, bone, bone, toe, tip)


def _hip_and_knee(anatomy: Anatomy, limb: list[int], ankle: int) -> tuple[int, int] | None:
    """Of the joints above an ankle, the two that make the longest and firmest hinge."""
    points = anatomy.points
    span = max((np.median(anatomy.distance(joint, ankle)) for joint in limb), default=0)

    def hinge(hip: int, knee: int) -> tuple[float, float]:
        """The shorter segment's length, and the sine of the usual bend."""
        thigh, shin = points[:, knee] - points[:, hip], points[:, ankle] - points[:, knee]
        shorter = min(length(thigh).mean(), length(shin).mean())
        return shorter, length(cross(unit(thigh), unit(shin))).mean()

    def fixed(a: int, b: int) -> bool:
        distance = anatomy.distance(a, b)
        return bool(np.ptp(distance) < RIGID * distance.mean())

    best, joints = 0.0, None
    for at, knee in enumerate(limb):
        for hip in limb[:at]:
            shorter, bend = hinge(hip, knee)
            if shorter < 0.15 * span:
                continue
            firm = 1 + fixed(hip, knee) + fixed(knee, ankle)
            thigh = anatomy.distance(hip, knee).mean()
            score = firm**2 * shorter * thigh**0.25 * (0.02 + min(bend, 0.1))
            # A collar bone or half a pelvis lies level, and a thigh hangs.
            score *= 0.25 + max(0, (points[:, hip, 2] - points[:, knee, 2]).mean() / thigh)
            if score > best * 0.9999:
                best, joints = score, (hip, knee)
    if not joints or joints[0] == limb[0]:
        return joints
    # An animal's hind leg has three long segments, and reaches farther from the top of them all.
    hip, knee = joints
    top = limb[limb.index(hip) - 1]
    upper = points[:, hip] - points[:, top]
    bend = np.arccos(np.clip(dot(unit(upper), unit(points[:, knee] - points[:, hip])), -1, 1))
    long = length(upper).mean() > 0.6 * anatomy.distance(hip, knee).mean()
    if long and -unit(upper)[:, 2].mean() > 0.5 and np.ptp(bend) > 0.15:
        return top, max(joints, key=lambda joint: float(np.prod(hinge(top, joint))))
    return joints


def _toe_of(rig: Rig, anatomy: Anatomy, ankle: int) -> int:
    """The joint that the foot rolls over: the child that reaches farthest, and is not above it."""
    children = np.flatnonzero(anatomy.parents[: anatomy.bones] == ankle)
    if anatomy.visible[ankle]:
        children = children[anatomy.visible[children]]
    points, height = anatomy.points, anatomy.height
    reach = np.median(length(points[:, children] - points[:, ankle, None]), axis=0)
    usable = (reach > 0.01 * rig.size) & (height[children] < height[ankle] + 0.3 * reach)
    return int(children[np.argmax(reach * usable)]) if usable.any() else ankle
