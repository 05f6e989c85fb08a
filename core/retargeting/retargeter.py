"""Moves clips between two bodies whose bones, rest poses and proportions differ."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from ..arrays import Bools, Floats, length, unit
from ..chains.chains import Limb
from ..chains.parts import ARM, SIDES, label
from ..errors import MotionMatchingError
from . import above_floor, arm_space, contacts, fingers, turns
from .limbs import LimbAxes, limb_axes, transfer_limb
from .motion import BodyMotion, extended, motion_of, standing
from .soles import sole_of
from .stance import Clip, Stance, with_flat_feet
from .trunk import level_hips, match_lean, transfer_trunk

_SAME_SHAPE = 0.005  # leg lengths between the bone lengths of a body and its scaled copy
_TILTED_FOOT = np.radians(8)  # a bare skeleton's feet may be this far from flat at rest
_MOVED = np.radians(3)  # fingers or toes that never turn farther are not animated
_LOOP_MARGIN = 1.5  # seconds for which a loop plays on at each end, so that its corrections loop
_SIGNS = (1, -1)  # of left and right


class Retargeter:
    """From one stance to another. The source's `clips` show what its stance cannot.

    `pairs` gives target bones outside the chains, such as ears, a source bone to follow.
    `subjects` name the two bodies in an error.
    """

    def __init__(
        self,
        source: Stance,
        target: Stance,
        clips: Sequence[Clip],
        pairs: Mapping[int, int] | None = None,
        subjects: tuple[str, str] = ("The source", "the target"),
    ) -> None:
        _check(source, target, subjects)
        self.target, self.scale = target, target.leg_length / source.leg_length
        # What clips seem to show about the source would only set a copy of it askew.
        self._copy = _is_scaled_copy(source, target, self.scale)
        if source.is_rest and source.skin is None and not self._copy:
            source = with_flat_feet(source, clips, _TILTED_FOOT)
        self.source = source
        self._clips = motion_of(source, np.concatenate([clip.survey for clip in clips]))
        self._limbs = [
            (theirs, ours, _SIGNS[at % 2])
            for at, (theirs, ours) in enumerate(
                zip(source.chains.limbs, target.chains.limbs, strict=True)
            )
            if theirs and ours and not target.chains.four_legged
        ]
        self._root = _floor_root(source, self._clips), _floor_root(target, None)
        self._pairs: dict[int, int] = {}  # `_other_bones` poses the target without any
        self._pairs = self._other_bones(pairs or {})

    @cached_property
    def posed(self) -> Bools:
        """The target's bones that `poses` moves. The others rest on their parents."""
        chains, stance = self.target.chains, self.target
        posed = np.isin(np.arange(len(stance.heads)), [*self._chain_bones, *self._pairs])
        posed[self._root[1]] |= min(self._root) >= 0
        posed[list(self._markers)] = True
        # A skinned bone that the rig hangs elsewhere must be carried along.
        rig_parents = stance.bones.parents_among(stance.bones.visible)
        return posed | ((chains.parents != rig_parents) & (chains.parents >= 0))

    def poses(self, clip: Clip, widening: float = 0.0) -> Floats:
        """The target's matrices (frames, bones, 4, 4) in armature space.

        `widening` is an angle to add to what the arms need.
        """
        source, rate = motion_of(self.source, clip.poses), clip.rate
        margin = round(_LOOP_MARGIN * rate)
        looped = extended(source, margin)
        source = looped or source
        footing = contacts.footing_of(source, rate, looped is not None)
        target = self._turned(source, footing)
        self._carry(source, target, footing)
        if not self._copy:
            contacts.hold_contacts(target, footing, self.scale, rate)
        self._widen_arms(source, target, rate, widening)
        if not self._copy:
            self._lift_hands(source, target, footing, rate)
            above_floor.lift_tail(target, rate)
        if min(self._root) >= 0:
            theirs, ours = self._root
            travel = source.heads[:, theirs] - self.source.heads[theirs]
            target.turns[:, ours] = source.turns[:, theirs]
            target.heads[:, ours] = self.target.heads[ours] + self.scale * travel
        for marker, end in self._markers.items():
            target.turns[:, marker], target.heads[:, marker] = (
                target.turns[:, end],
                target.heads[:, end],
            )
        return (target.pick(slice(margin, -margin)) if looped else target).in_armature()

    @cached_property
    def hinges(self) -> Floats:
        """(bones, 3) the axis that each of the target's shins and forearms bends about, or zero.

        Each is in its bone's axes.
        """
        hinges = np.zeros_like(self.target.heads)
        for (_, limb, _), (_, axes) in zip(self._limbs, self._axes, strict=True):
            bones = list(limb.lower)
            hinges[bones] = unit(axes.lower[:, 0] @ self.target.pose[bones, :3, :3])
        return hinges

    @cached_property
    def _markers(self) -> dict[int, int]:
        """The hand or foot that each of a game rig's IK bones lies on, outside the body."""
        stance, bones = self.target, self.target.bones
        if any(bones.targets):  # On a control rig, those are controls.
            return {}
        outside = bones.visible & ~bones.ancestry[stance.order].any(0)
        near = _SAME_SHAPE * stance.leg_length
        return {
            bone: limb.end
            for _, limb, _ in self._limbs
            for bone in np.flatnonzero(outside).tolist()
            if limb.end >= 0 and length(stance.heads[bone] - stance.heads[limb.end]) < near
        }

    @cached_property
    def _axes(self) -> list[tuple[LimbAxes, LimbAxes]]:
        clips = None if self._copy else self._clips
        return [
            (limb_axes(self.source, theirs, clips), limb_axes(self.target, ours))
            for theirs, ours, _ in self._limbs
        ]

    @cached_property
    def _relaxed(self) -> dict[int, dict[int, Floats]]:
        """Each arm's `relaxed_fingers`, by its place among the limbs."""
        return {
            at: fingers.relaxed_fingers(self.target, limb, self._axes[at][1].end, side)
            for at, (_, limb, side) in enumerate(self._limbs)
            if limb in self.target.chains.arms
        }

    @cached_property
    def _chain_bones(self) -> list[int]:
        """The target's bones that a chain's rule turns."""
        chains = self.target.chains
        bones = set(chains.bones)
        for _, limb, _ in self._limbs:
            bones -= {bone for digit in (limb.thumb, *limb.digits) for bone in digit[1:]}
            bones |= set(fingers.posed_bones(limb) if limb in chains.arms else ())
        return sorted(bones)

    def _turned(self, source: BodyMotion, footing: contacts.Footing | None) -> BodyMotion:
        """The target with every bone's rotation, standing where its stance does."""
        target = standing(self.target, len(source.heads))
        posed = np.isin(np.arange(len(self.target.heads)), self._chain_bones)
        transfer_trunk(source, target)
        target.follow(posed)
        match_lean(source, target)
        level_hips(source, target)
        for at, (theirs, ours, _) in enumerate(self._limbs):
            their_axes, our_axes = self._axes[at]
            transfer_limb(source, theirs, their_axes, target, ours, our_axes)
            if ours.end < 0:
                continue
            animated = self._copy or self._moves_digits(theirs)
            if at in self._relaxed:
                hand = target.turns[:, ours.end].reshape(-1, 3)
                for bone, turn in self._relaxed[at].items():
                    target.turns[:, bone] = (hand @ turn).reshape(-1, 3, 3)
                if animated:
                    fingers.transfer_fingers(
                        source, theirs, their_axes.end, target, ours, our_axes.end
                    )
            elif animated and theirs.digits:
                for index, toe in enumerate(ours.digits):
                    given = theirs.digits[index % len(theirs.digits)][0]
                    target.turns[:, toe[0]] = (
                        source.turns[:, given] @ their_axes.end @ our_axes.end.T
                    )
            elif footing:
                contacts.bend_toes(target, ours, footing.clearance[:, at] / self.source.leg_length)
        target.follow(posed)
        for bone in (bone for bone in self.target.order if bone in self._pairs):
            given, above = self._pairs[bone], self.source.chains.parents[self._pairs[bone]]
            change = source.turns[:, given] @ turns.inverse(source.turns[:, above])
            target.turns[:, bone] = change @ target.turns[:, self.target.chains.parents[bone]]
            posed[bone] = True
        if self._pairs:
            target.follow(posed)
        return target

    def _moves_digits(self, limb: Limb) -> bool:
        """Whether most of them ever leave the stance. Some mocap has noise on one or two."""
        firsts = [digit[0] for digit in (limb.thumb, *limb.digits) if digit]
        held = turns.inverse(self._clips.turns[:, limb.end, None]) @ self._clips.turns[:, firsts]
        return 2 * int((turns.size_of(held) > _MOVED).any(0).sum()) > len(firsts)

    def _carry(self, source: BodyMotion, target: BodyMotion, footing: contacts.Footing) -> None:
        """Moves the target's hips along the source's way, scaled, over a floor at zero."""
        hips = source.middle(self.source.chains.legs) - np.outer(footing.floor, turns.UP)
        ankles = [
            np.mean([stance.joints(limb)[2, 2] for limb in stance.standing_limbs])
            for stance in (self.source, self.target)
        ]
        wanted = self.scale * (hips - ankles[0] * turns.UP) + ankles[1] * turns.UP
        target.heads[:] += (wanted - target.middle(self.target.chains.legs))[:, None]
        if self._copy and footing.planted.any():
            limbs = self.target.standing_limbs
            lowest = [sole_of(self.target, limb).lowest(target) for limb in limbs]
            target.heads[..., 2] -= np.median(np.column_stack(lowest)[footing.planted > 0])

    def _widen_arms(
        self, source: BodyMotion, target: BodyMotion, rate: float, extra: float
    ) -> None:
        for theirs, ours, side in self._limbs[2:]:
            for at_wrist in (False, True)[: 1 + (min(ours.end, theirs.end) >= 0)]:
                needs = partial(arm_space.needed_widening, side=side, rate=rate, at_wrist=at_wrist)
                angle = np.zeros(len(source.heads))
                if not (self._copy and self.source.skin):
                    # An arm that the source lays on its own body may lie on the target's too.
                    angle = np.maximum(needs(target, ours) - needs(source, theirs), 0)
                arm_space.widen(
                    target, ours, side, angle + extra * (not at_wrist), at_wrist=at_wrist
                )

    def _lift_hands(
        self, source: BodyMotion, target: BodyMotion, footing: contacts.Footing, rate: float
    ) -> None:
        """Keeps them out of the floor, unless the source's go below it too, as a swimmer's do."""
        for theirs, ours, _ in self._limbs[2:]:
            if min(theirs.end, ours.end) >= 0:
                given = above_floor.lowest_of_hand(source, theirs) - footing.floor
                above_floor.lift_hand(target, ours, self.scale * np.minimum(given, 0), rate)

    def _other_bones(self, named: Mapping[int, int]) -> dict[int, int]:
        """Source bones for those outside the chains that it moves: as named, or by their place."""
        theirs, parents = self.source.order[1:], self.source.chains.parents
        local = turns.inverse(self._clips.turns[:, parents[theirs]]) @ self._clips.turns[:, theirs]
        moving = (turns.size_of(local) > _MOVED / 3).any(0)
        free = [bone for bone in self.target.order if bone not in self._chain_bones]
        pairs = {bone: named[bone] for bone in free if named.get(bone) in theirs}
        if self._copy:
            source = standing(self.source, 1)
            target = self._turned(source, None)
            hips = self.scale * source.middle(self.source.chains.legs)
            target.heads[:] += hips - target.middle(self.target.chains.legs)
            ends = self.scale * np.stack([self.source.heads, self.source.tails], axis=1)[theirs]
            for bone in free:
                ours = target.points(
                    bone, np.array([self.target.heads[bone], self.target.tails[bone]])
                )
                pairs.setdefault(bone, theirs[int((length(ends - ours) @ (1, 0.1)).argmin())])
        return {bone: given for bone, given in pairs.items() if moving[theirs.index(given)]}


def _check(source: Stance, target: Stance, subjects: tuple[str, str]) -> None:
    theirs, ours = source.chains, target.chains
    if theirs.four_legged != ours.four_legged:
        kinds = ("has arms", "has front legs")[:: 1 if ours.four_legged else -1]
        raise MotionMatchingError(
            f"{subjects[0]} {kinds[0]} where {subjects[1]} {kinds[1]}. "
            "Use clips of a body with as many legs."
        )
    for side, their_arm, our_arm in zip(SIDES, theirs.arms, ours.arms, strict=True):
        if our_arm and not their_arm:
            raise MotionMatchingError(
                f"{subjects[0]} has no {label(f'{side}_{ARM[0]}')} that was found, and "
                f"{subjects[1]} has one. Choose its bone under Body Parts."
            )


def _is_scaled_copy(source: Stance, target: Stance, scale: float) -> bool:
    theirs, ours = (
        length(stance.heads - stance.heads[stance.chains.parents])[list(stance.chains.bones[1:])]
        for stance in (source, target)
    )
    if len(theirs) != len(ours) or not (source.is_rest and target.is_rest):
        return False
    return bool(np.abs(scale * theirs - ours).max() < _SAME_SHAPE * target.leg_length)


def _floor_root(stance: Stance, clips: BodyMotion | None) -> int:
    """The bone on the floor that carries the hips, if `clips` keep it upright, or else -1."""
    root = int(stance.bones.parents[stance.chains.hips[0]])
    if root < 0 or not stance.bones.visible[root] or not stance.is_rest:
        return -1
    on_floor = abs(stance.heads[root, 2]) < 0.2 * stance.leg_length
    return root if on_floor and (not clips or clips.turns[:, root, 2, 2].min() > 0.99) else -1
