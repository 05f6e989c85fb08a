"""A body standing upright: the pose that retargeting measures every rotation from.

Stance space has the hips over the origin and the soles on the floor, and the body faces -Y.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Floats, cross, dot, length, unit
from ..chains.chains import Chains, Limb, find_chains
from ..clips.contacts import clearance
from ..errors import MotionMatchingError
from ..ground import flat
from ..rigs.bones import Bones, ancestry_of
from ..rigs.matrices import absolute, axes_of, relative
from ..rigs.rig import compose, transform
from ..rigs.skin import Skin
from . import turns
from .turns import UP

# Lengths are in leg lengths.
_ANKLE_HEIGHT, _TOE_HEIGHT = 0.09, 0.02  # above the sole, where no skin shows it
_LOPSIDED = 0.25  # between the spine and the middle line, in a rest pose that is no pose
_STOOPED = np.radians(40)  # between the trunk and the legs, likewise
_FLAT_FOOT = 0.02  # above its lowest, an ankle may be on a flat foot
_RESTING_FOOT = 0.6  # radians a second
_SURVEY_RATE = 6  # frames a second


class Clip(NamedTuple):
    poses: Floats  # (frames, bones, 4, 4) in character space, evenly spaced
    rate: float  # frames a second

    @property
    def survey(self) -> Floats:
        """Enough of the poses to show how the body moves."""
        return self.poses[:: max(round(self.rate / _SURVEY_RATE), 1)]


@dataclass(frozen=True, eq=False)
class Stance:
    bones: Bones
    chains: Chains
    skin: Skin | None
    pose: Floats  # (bones, 4, 4) in stance space, with the rig's scale
    place: Floats  # (4, 4) stance space to character space: a yaw and a shift
    is_rest: bool = True  # False where the rest pose is no pose, and clips gave this one

    @cached_property
    def heads(self) -> Floats:
        return self.pose[:, :3, 3]

    @cached_property
    def tails(self) -> Floats:
        return self.bones.ends(self.pose)[1]

    @cached_property
    def order(self) -> list[int]:
        """The body's bones, each after its parent."""
        depths = ancestry_of(self.chains.parents).sum(1)
        inside = self.chains.below(self.chains.hips[0])
        return [bone for bone in np.argsort(depths, kind="stable").tolist() if inside[bone]]

    @cached_property
    def hulls(self) -> Floats:
        """(bones, n, 3) each bone's head, then its `outline` or, with none, its head again."""
        heads = self.heads[:, None]
        if self.skin is None:
            return heads
        outlines = transform(self.pose[:, None], self.skin.points)
        return np.hstack([heads, np.where(self.skin.covered[:, None, None], outlines, heads)])

    def outline(self, bone: int) -> Floats:
        """The outermost points (n, 3) of the skin that a bone moves. There may be none."""
        if self.skin is None or not self.skin.covered[bone]:
            return np.empty((0, 3))
        return self.hulls[bone, 1:]

    def joints(self, limb: Limb) -> Floats:
        """A limb's three main joints (3, 3). With no hand or foot, the last is where it ends."""
        last = limb.lower[-1]
        if limb.end >= 0:
            end = self.heads[limb.end]
        elif len(outline := self.outline(last)):
            end = outline.max(0) + outline.min(0) - self.heads[last]
        else:
            end = self.tails[last]
        first, middle = self.heads[[limb.upper[0], limb.lower[0]]]
        if limb.end < 0 and dot(end - middle, unit(middle - first)) < -0.9 * length(end - middle):
            end = 2 * middle - first  # No limb rests folded flat, so an importer made that tail up.
        return np.array([first, middle, end])

    @cached_property
    def standing_limbs(self) -> tuple[Limb, ...]:
        limbs = self.chains.limbs if self.chains.four_legged else self.chains.legs
        return tuple(limb for limb in limbs if limb)

    @cached_property
    def leg_length(self) -> float:
        """Thigh and shin; for an animal, from the top of its legs to their ends."""
        spans = [self.joints(limb) for limb in self.standing_limbs]
        if self.chains.four_legged:
            spans = [self.heads[[limb.bones[0], limb.bones[-1]]] for limb in self.standing_limbs]
        return float(np.mean([length(np.diff(span, axis=0)).sum() for span in spans]))

    def sole_height(self, limb: Limb) -> float:
        """From the skin, or else estimated from the joints."""
        foot = np.flatnonzero(self.chains.below(limb.end if limb.end >= 0 else limb.lower[-1]))
        heights = np.concatenate([self.outline(bone)[:, 2] for bone in foot])
        ankle = float(self.joints(limb)[2, 2])
        if len(heights):
            return float(heights.min())
        if limb.end >= 0 and not limb.digits and not self.chains.four_legged:
            return ankle - _ANKLE_HEIGHT * self.leg_length
        return min(ankle, self.heads[foot, 2].min()) - _TOE_HEIGHT * self.leg_length


def find_stance(
    bones: Bones,
    skin: Skin | None,
    clips: Callable[[], Sequence[Clip]] = tuple,
    chosen: Mapping[str, int] | None = None,
    subject: str = "The rig",
) -> Stance:
    """From the rest pose or, if that is no pose, from `clips`, which is called only then.

    `bones.home` must not shear or stretch. The other arguments are those of `find_chains`.
    """
    chains = find_chains(bones, skin, chosen, None, subject)
    rest = Stance(bones, chains, skin, bones.home @ bones.rest, np.eye(4))
    if _is_a_pose(rest):
        return _placed(rest)
    if not (samples := clips()):
        raise MotionMatchingError(
            f"{subject} does not stand in its rest pose, and has no clip that shows how it "
            "stands. Give it a standing or walking clip, or a T-pose or A-pose at rest."
        )
    poses = np.concatenate([clip.survey for clip in samples]).astype(float)
    tall = np.ptp(poses[:, list(chains.bones), 2, 3], axis=1)
    poses = poses[tall > 0.97 * np.percentile(tall, 90)]
    chains = find_chains(bones, skin, chosen, poses[len(poses) // 2], subject)
    mean = _mean_pose(bones, chains, poses)
    return with_flat_feet(_placed(Stance(bones, chains, skin, mean, np.eye(4), False)), samples)


def _is_a_pose(stance: Stance) -> bool:
    """Whether a skin was modelled on it, or it stands on four legs or upright on two."""
    chains = stance.chains
    if stance.skin:
        return True
    legs = np.array([stance.joints(limb) for limb in chains.legs])
    hips, across = legs[:, 0].mean(0), unit(legs[0, 0] - legs[1, 0])
    central = stance.heads[[*chains.spine, *chains.neck]] - hips
    if np.abs(central @ across).max(initial=0) > _LOPSIDED * stance.leg_length:
        return False
    if chains.four_legged or not len(central):
        return True
    return bool(turns.angle_between(central[-1], hips - legs[:, 2].mean(0)) < _STOOPED)


def _mean_pose(bones: Bones, chains: Chains, poses: Floats) -> Floats:
    """Of poses (frames, bones, 4, 4), each turned to face -Y."""
    left, right = (poses[:, limb.upper[0], :3, 3] for limb in chains.legs)
    facing = turns.about(UP, -np.angle(flat(left - right)))
    rest = bones.home @ bones.rest
    from_rest = facing[:, None] @ axes_of(poses) @ turns.inverse(axes_of(rest))
    pose = rest.copy()
    pose[:, :3, :3] = quat.to_matrix(quat.mean(quat.from_matrix(from_rest))) @ rest[:, :3, :3]
    local = relative(pose, bones.parents)
    local[:, :3, 3] = relative(rest, bones.parents)[:, :3, 3]
    return absolute(local, bones.parents)


def _placed(stance: Stance) -> Stance:
    """Moved from character space into stance space."""
    legs = np.array([stance.joints(limb) for limb in stance.standing_limbs])
    up, across = unit((legs[:, 0] - legs[:, 2]).mean(0)), legs[0, 0] - legs[1, 0]
    upright, nearest = up[2] > np.cos(_STOOPED), np.abs(up).argmax()
    # It may lie at rest, as when a file's Y is up and its clips stand it up.
    up = UP if upright else np.eye(3)[nearest] * np.sign(up[nearest])
    across = unit(across - up * dot(across, up))
    axes = np.stack([across, cross(up, across), up], axis=-1)
    place = compose(legs[:2, 0].mean(0), quat.from_matrix(axes))
    turned = replace(stance, pose=np.linalg.inv(place) @ stance.pose)
    floor = min(map(turned.sole_height, turned.standing_limbs))
    pose = turned.pose.copy()
    pose[:, 2, 3] -= floor
    origin, hips = stance.bones.home[:3, 3], place[2, 3]
    place[2, 3] += floor
    # A BVH file rests with its hips at the origin, and its clips lift them.
    sunk = stance.skin is None and max(abs(hips), abs(origin[2])) < 0.3 * stance.leg_length
    if not (upright and stance.is_rest):
        place = compose(origin, quat.IDENTITY)
    elif sunk:
        place[2, 3] = origin[2]
    return replace(stance, pose=pose, place=place)


def with_flat_feet(stance: Stance, clips: Sequence[Clip], beyond: float = 0.0) -> Stance:
    """With feet and toes tilted as clips plant them, where that differs `beyond` an angle."""
    pose = stance.pose.copy()
    for limb in stance.chains.legs:
        if limb.end < 0 or stance.chains.four_legged:
            continue
        bones = [limb.end, *(toe[0] for toe in limb.digits)]
        planted = np.concatenate([_flat_foot(clip, bones, stance.leg_length) for clip in clips])
        for at, bone in enumerate(bones if len(planted) > 2 else ()):
            up = unit(np.median(axes_of(planted[:, at])[:, 2] @ axes_of(pose[bone]).T, axis=0))
            if turns.angle_between(up, UP) > beyond:
                moved, pivot = stance.chains.below(bone), pose[bone, :3, 3].copy()
                pose[moved, :3, 3] -= pivot
                pose[moved, :3] = turns.swing(up, UP) @ pose[moved, :3]
                pose[moved, :3, 3] += pivot
    tilted = replace(stance, pose=pose.copy())
    pose[:, 2, 3] -= min(map(tilted.sole_height, tilted.standing_limbs))
    return replace(stance, pose=pose)


def _flat_foot(clip: Clip, bones: list[int], size: float) -> Floats:
    """The matrices of a foot and its toes on the frames where it is low and does not turn."""
    poses = clip.poses[:, bones]
    low = clearance(poses[:, 0, 2, 3], clip.rate) < _FLAT_FOOT * size
    turning = length(np.gradient(axes_of(poses[:, 0]), axis=0)).max(-1) * clip.rate
    return poses[low & (turning < _RESTING_FOOT)]
