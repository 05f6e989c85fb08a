"""Finds each leg's hip, knee, ankle and toe, for the feet that are chosen or detected."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, cross, dot, length, unit
from ..errors import MotionMatchingError
from .anatomy import LOW, Anatomy
from .foot_choice import FootChoice, choose_feet
from .limbs import ANKLE_HEIGHT, are_twins, find_limbs
from .rig import Rig

_RIGID = 0.04  # variation in the distance between two joints of one limb segment
_SAME_FOOT = 0.06  # of the rig's size, between a control and the ankle that it stands for


class Leg(NamedTuple):
    """Bones whose heads are the joints. Without a knee, knee is ankle; without a toe, toe is."""

    hip: int
    knee: int
    ankle: int
    toe: int
    tip: float = 0.0  # the last bone's length, where the leg has no foot and stands on its end
    tip_axis: tuple[float, ...] = (0.0, 1.0, 0.0)  # towards that end, in the bone's axes

    @property
    def bones(self) -> tuple[int, int, int, int]:
        return self.hip, self.knee, self.ankle, self.toe

    @property
    def offsets(self) -> Floats:
        """(4, 3): each joint's place in the axes of its bone."""
        return np.outer((0, 0, self.tip, self.tip), self.tip_axis)

    @property
    def bends(self) -> bool:
        return self.hip != self.knee and (self.knee != self.ankle or self.tip > 0)


def find_legs(
    rig: Rig, anatomy: Anatomy, feet: tuple[str, ...] = (), guess: bool = False
) -> tuple[list[Leg], FootChoice]:
    """The legs of the given feet, or else those that can be found, in no order."""
    for name in feet:
        if name not in rig.names:
            raise MotionMatchingError(f'The rig has no bone "{name}". Choose other feet.')
    limbs = find_limbs(rig, anatomy)
    choice = choose_feet(rig, anatomy, limbs, guess)
    found = [ankle for limb in limbs for ankle in limb]
    given = tuple(_given_ankle(rig, anatomy, rig.names.index(name), found) for name in feet)
    if len(set(given)) < len(feet):
        raise MotionMatchingError(f"A foot is given twice in {feet}. Name each foot once.")
    ankles = list(given or choice.ankles)
    # A single leg ends where it meets a detected one.
    chained = anatomy.ancestry[ankles].any(0) | anatomy.ancestry[:, ankles].any(1)
    others = ankles + [a for a in choice.ankles if len(ankles) == 1 and not chained[a]]
    legs = [_leg_of(rig, anatomy, ankle, others) for ankle in ankles]
    return legs, FootChoice(given) if given else choice


def _given_ankle(rig: Rig, anatomy: Anatomy, bone: int, found: list[int]) -> int:
    """A chosen bone's ankle joint: itself, a footless shin's end, or what a control moves."""
    end, height = bone + anatomy.bones, anatomy.height
    if end in found:
        return end
    top = height[[joint for joint in anatomy.chain(bone) if anatomy.visible[joint]]].max(initial=0)
    if bone not in found and found and (not anatomy.visible[bone] or top < 2 * LOW * anatomy.tall):
        gaps = [anatomy.distance(bone, ankle).mean() for ankle in found]
        if min(gaps) < _SAME_FOOT * rig.size:
            return found[int(np.argmin(gaps))]
    return end if anatomy.visible[end] and height[bone] > ANKLE_HEIGHT * top else bone


def _limb(anatomy: Anatomy, ankle: int, ankles: list[int]) -> list[int]:
    """The joints above an ankle that no other foot hangs from."""
    shared = anatomy.ancestry[[other for other in ankles if other != ankle]].any(0)
    higher = anatomy.height > anatomy.height[ankle]
    return [joint for joint in anatomy.chain(ankle)[:-1] if higher[joint] and not shared[joint]]


def _leg_of(rig: Rig, anatomy: Anatomy, ankle: int, ankles: list[int]) -> Leg:
    bone = ankle % anatomy.bones
    toe = _toe_of(rig, anatomy, ankle) % anatomy.bones
    end = anatomy.ends[bone]
    tip = (float(length(end)), tuple(unit(end).tolist())) if ankle != bone else ()
    # Left and right must get the same joints, so the first of a pair decides.
    model = min([ankle, *(other for other in ankles if are_twins(anatomy, ankle, other))])
    if joints := _hip_and_knee(anatomy, _limb(anatomy, model, ankles), model):
        same = dict(zip(anatomy.chain(model)[::-1], anatomy.chain(ankle)[::-1], strict=False))
        return Leg(same[joints[0]], same[joints[1]], bone, toe, *tip)
    limb = _limb(anatomy, ankle, ankles)
    parent = int(rig.parents[bone])
    hip = bone if tip else limb[0] if limb else parent if parent >= 0 else bone
    return Leg(hip, bone, bone, toe, *tip)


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
        return bool(np.ptp(distance) < _RIGID * distance.mean())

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
