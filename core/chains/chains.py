"""A body's chains of bones, filled in between the bones that start its parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, length, unit
from ..errors import MotionMatchingError
from ..rigs.bones import Bones, ancestry_of
from ..rigs.skin import Skin
from .detection import NEAR_HIPS, detect_parts, stands_on_all_four
from .digits import Digit, find_fingers, find_toes
from .parts import ARM, CHEST, HEAD, HIPS, LEG, NO_BONE, SIDES, Parts, label, limb_parts
from .tree import BodyTree, body_tree

Chain = tuple[int, ...]
_REMEDY = "Choose its bone under Body Parts."


@dataclass(frozen=True)
class Limb:
    girdle: Chain  # a clavicle, or whatever else comes before the shoulder or hip joint
    upper: Chain  # the upper arm or thigh, then its twist bones in order down the segment
    lower: Chain  # the same for the forearm or shin
    end: int  # the hand or foot, or NO_BONE
    thumb: Digit = ()
    digits: tuple[Digit, ...] = ()  # the fingers from the index outwards, or the toes

    @property
    def bones(self) -> Chain:
        ends = (self.end, *self.thumb, *(bone for digit in self.digits for bone in digit))
        return (*self.girdle, *self.upper, *self.lower, *(bone for bone in ends if bone >= 0))


@dataclass(frozen=True, eq=False)
class Chains:
    """Indices are those of all the rig's bones. Left comes before right."""

    parts: Parts
    parents: Ints  # as the body is joined, which a rig's hierarchy may not be; -1 outside it
    pelvis: int
    hips: Chain  # the pelvis, and the bones above it that move as one with it
    spine: Chain  # up to and with the chest
    neck: Chain
    head: int  # or NO_BONE
    tail: Chain
    legs: tuple[Limb, Limb]
    arms: tuple[Limb | None, Limb | None]  # an animal's front legs
    four_legged: bool

    @property
    def chest(self) -> int:
        return self.spine[-1] if self.spine else self.pelvis

    @property
    def limbs(self) -> tuple[Limb | None, ...]:
        return (*self.legs, *self.arms)

    @property
    def bones(self) -> Chain:
        """All that are in any chain."""
        trunk = (*self.hips, *self.spine, *self.neck, self.head, *self.tail)
        limbs = (bone for limb in self.limbs if limb for bone in limb.bones)
        return tuple(bone for bone in (*trunk, *limbs) if bone >= 0)

    @cached_property
    def _ancestry(self) -> Bools:
        return ancestry_of(self.parents)

    def arm_with(self, bone: int) -> Limb | None:
        """The arm whose hand is or holds a bone."""
        return next((arm for arm in self.arms if arm and self.below(arm.end)[bone]), None)

    def below(self, *bones: int) -> Bools:
        """The bones themselves, and all of the body that hangs from them."""
        return np.asarray(self._ancestry[:, [bone for bone in bones if bone >= 0]].any(1))


def find_chains(
    bones: Bones,
    skin: Skin | None = None,
    chosen: Mapping[str, int] | None = None,
    pose: Floats | None = None,
    subject: str = "The rig",
) -> Chains:
    """From a `pose` (bones, 4, 4) in character space, or the rest pose, and any `chosen` parts.

    Raises, naming the part, where the skeleton is no body. `subject` starts that message.
    """
    tree = body_tree(bones, skin, bones.home @ bones.rest if pose is None else pose)
    parts = detect_parts(tree) | dict(chosen or {})
    for arm in (limb_parts(side, ARM) for side in SIDES):
        if parts.get(arm[0]) == NO_BONE:  # Clearing an upper arm says that there is no arm.
            parts |= dict.fromkeys(arm, NO_BONE)
    _check(tree, parts, subject)
    _check_sides(tree, parts, subject)
    pelvis, head = parts[HIPS], parts.get(HEAD, NO_BONE)
    chest = parts.get(CHEST, NO_BONE)
    spine = _between(tree, pelvis, chest) + ((chest,) if chest not in (NO_BONE, pelvis) else ())
    neck = _between(tree, spine[-1] if spine else pelvis, head)
    if chest == NO_BONE:  # With no arms to show where the neck begins, it is one bone.
        spine, neck = (neck[:-1], neck[-1:]) if len(neck) > 1 else (neck, ())
    trunk = tree.ancestry[[pelvis, *spine, *neck]].any(0)

    four_legged = _is_four_legged(tree, parts)
    left, right = (_limb(tree, parts, side, LEG, trunk, toes=True) for side in SIDES)
    assert left
    assert right
    arms = [_limb(tree, parts, side, ARM, trunk, toes=four_legged) for side in SIDES]
    leg = 2 * tree.distance(left.upper[0], left.lower[0])
    near = length(tree.heads - _middle(tree, parts, LEG[0])) < NEAR_HIPS * leg
    hips = tuple(bone for bone in tree.lineage(pelvis) if near[bone] or bone == pelvis)

    parents = tree.parents.copy()
    central = (*hips, *spine, *neck, *((head,) if head >= 0 else ()))
    parents[list(central)] = (-1, *central[:-1])
    for limb, holder in zip(
        (left, right, *arms), (pelvis, pelvis, *[(pelvis, *spine)[-1]] * 2), strict=True
    ):
        if limb:
            parents[(*limb.girdle, *limb.upper)[0]] = holder
            for above, bone in ((limb.upper, limb.lower[0]), (limb.lower, limb.end)):
                if bone >= 0 and not tree.ancestry[bone, above[0]]:
                    parents[bone] = above[0]
    parents = _with_strays(tree, parents, hips[0])
    tail = _tail(tree, parents, (*hips, *spine[:1]), central, (left, right, *arms), leg)
    return Chains(
        parts,
        parents,
        pelvis,
        hips,
        spine,
        neck,
        head,
        tail,
        (left, right),
        (arms[0], arms[1]),
        four_legged,
    )


def _check(tree: BodyTree, parts: Parts, subject: str) -> None:
    needed = [part for side in SIDES for part in limb_parts(side, LEG)[:2]] + [HIPS]
    for side in SIDES:
        arm = limb_parts(side, ARM)
        if any(parts.get(part, NO_BONE) >= 0 for part in arm):
            needed += [*arm[:2], CHEST]
    for part in needed:
        if parts.get(part, NO_BONE) < 0:
            raise MotionMatchingError(f"{subject} has no {label(part)} that was found. {_REMEDY}")
    used: dict[int, str] = {}
    for part, bone in parts.items():
        if (
            bone >= 0
            and used.setdefault(bone, part) != part
            and {part, used[bone]} != {HIPS, CHEST}
        ):
            raise MotionMatchingError(
                f'{subject} has bone "{tree.names[bone]}" as both {label(used[bone])} and '
                f"{label(part)}. Choose another for one of them under Body Parts."
            )
    orders = [(HIPS, *limb_parts(side, LEG)) for side in SIDES]
    orders += [(HIPS, CHEST, *limb_parts(side, ARM)) for side in SIDES] + [(HIPS, CHEST, HEAD)]
    for order in orders:
        known = [part for part in order if parts.get(part, NO_BONE) >= 0]
        for at, part in enumerate(known):
            for above in known[:at]:
                one, other = parts[above], parts[part]
                doubled = (
                    above not in (HIPS, CHEST) and tree.distance(one, other) < 1e-3 * tree.size
                )
                if one != other and (tree.ancestry[one, other] or doubled):
                    raise MotionMatchingError(
                        f'{subject} has "{tree.names[other]}" as its {label(part)}, which does '
                        f"not come after its {label(above)}. {_REMEDY}"
                    )


def _check_sides(tree: BodyTree, parts: Parts, subject: str) -> None:
    """Refuses a limb of which only some parts were given to the other side."""
    for limb, sides in product((ARM, LEG), (SIDES, SIDES[::-1])):
        ours, theirs = (limb_parts(side, limb) for side in sides)
        for part in ours[1:]:
            bone, first = parts.get(part, NO_BONE), parts.get(theirs[0], NO_BONE)
            if min(bone, first) >= 0 and tree.ancestry[bone, first]:
                raise MotionMatchingError(
                    f'{subject} has "{tree.names[bone]}" as its {label(part)}, which hangs from '
                    f"its {label(theirs[0])}. {_REMEDY}"
                )


def _middle(tree: BodyTree, parts: Parts, joint: str) -> Floats:
    return tree.heads[[parts.get(f"{side}_{joint}", NO_BONE) for side in SIDES]].mean(0)


def _is_four_legged(tree: BodyTree, parts: Parts) -> bool:
    if any(parts.get(f"{side}_upper_arm", NO_BONE) < 0 for side in SIDES):
        return False
    hind, front = (
        [tree.path(parts[f"{side}_{limb[1]}"])[-1] for side in SIDES] for limb in (LEG, ARM)
    )
    return stands_on_all_four(
        _middle(tree, parts, LEG[0]),
        tree.heads[hind].mean(0),
        _middle(tree, parts, ARM[0]),
        tree.heads[front].mean(0),
    )


def _between(tree: BodyTree, above: int, bone: int) -> Chain:
    """The ancestors of a bone that are not also those of another, or that other itself."""
    if bone < 0:
        return ()
    return tuple(each for each in tree.lineage(bone)[:-1] if not tree.ancestry[above, each])


def _limb(
    tree: BodyTree, parts: Parts, side: str, joints: tuple[str, ...], trunk: Bools, *, toes: bool
) -> Limb | None:
    first, middle, end = (parts.get(f"{side}_{joint}", NO_BONE) for joint in joints)
    if first < 0:
        return None
    last = tree.heads[end] if end >= 0 else tree.tip(tree.path(middle)[-1])
    others = [bone for part, bone in parts.items() if not part.startswith(side) and bone >= 0]
    shared = trunk | tree.ancestry[others].any(0)
    girdle = tuple(bone for bone in tree.lineage(first)[:-1] if not shared[bone])
    upper = _segment(tree, first, middle, tree.heads[middle])
    lower = _segment(tree, middle, end, last)
    if end < 0:
        return Limb(girdle, upper, lower, end)
    if toes:
        return Limb(girdle, upper, lower, end, (), find_toes(tree, end, last - tree.heads[middle]))
    return Limb(girdle, upper, lower, end, *find_fingers(tree, end, tree.distance(middle, end)))


def _segment(tree: BodyTree, first: int, following: int, end: Floats) -> Chain:
    """A segment's first bone, and those that continue it or twist along it."""
    span, offsets = end - tree.heads[first], tree.heads - tree.heads[first]
    along = dot(offsets, span) / dot(span, span)
    off_axis = length(offsets - along[:, None] * span) / length(span)
    on_axis = (off_axis < 0.1) & (along > -0.05) & (along < 0.98)
    leads_on = tree.ancestry[following] if following >= 0 else np.zeros_like(on_axis)
    inside = tree.below(first) & ~tree.below(following) & (on_axis | leads_on)
    inside[first] = False
    return (first, *sorted(np.flatnonzero(inside).tolist(), key=lambda bone: along[bone]))


def _with_strays(tree: BodyTree, parents: Ints, top: int) -> Ints:
    """Hangs skinned bones that the rig parents outside the body on the nearest bone within it."""
    parents = parents.copy()
    inside = ancestry_of(parents)[:, top]
    for bone in np.flatnonzero(tree.covered & ~inside & ~tree.ancestry[top]):
        if not ancestry_of(parents)[bone, top]:
            parents[bone] = np.where(inside, length(tree.heads - tree.heads[bone]), np.inf).argmin()
    return np.where(ancestry_of(parents)[:, top], parents, -1)


def _tail(
    tree: BodyTree,
    parents: Ints,
    roots: Chain,
    central: Chain,
    limbs: tuple[Limb | None, ...],
    leg: float,
) -> Chain:
    """The longest other chain that leaves the hips on the body's middle line."""
    taken = {*central, *(bone for limb in limbs if limb for bone in limb.bones)}
    hips = tree.heads[[limb.upper[0] for limb in limbs[:2] if limb]]
    off_line = np.abs(dot(tree.heads - hips.mean(0), unit(hips[0] - hips[1])))
    firsts = [
        bone
        for bone in np.flatnonzero(np.isin(parents, roots) & (tree.reach > 0.2 * leg)).tolist()
        if taken.isdisjoint(tree.path(bone)) and off_line[tree.path(bone)[:2]].max() < 0.03 * leg
    ]
    return tuple(tree.path(max(firsts, key=lambda bone: tree.reach[bone]))) if firsts else ()
