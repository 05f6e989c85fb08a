"""A rig's joint positions in sample poses, with feet on IK controls reparented to their shins."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, length, percentile
from .bones import ancestry_of
from .limb_ends import JOINED, end_points, find_ends, last_bones, may_be_modelled
from .rig import Rig, transform
from .skin import Skin

LOW = 0.2  # of the body's height: a chain that ends below this may be a leg
_REACHED_FOR = 0.15  # of the rig's size, between a shin's end and a foot that a constraint ties
_BEYOND_SKIN = 1.5  # times the reach of a bone's skin
_UNLIKE = 0.2  # of the body's height, between the joints of a clip and those of standing


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The joints are every bone's head, then every bone's end. Heights are above the floor."""

    points: Floats  # (frames, joints, 3)
    poses: Floats  # (frames, bones, 4, 4)
    clips: tuple[slice, ...]  # each one's frames
    parents: Ints
    visible: Bools
    ends: Floats  # (bones, 3) in each bone's own axes
    rest: Floats | None  # (joints,) heights in the rest pose, if that is upright
    skin: Floats | None  # (frames + 1, bones) the lowest of each bone's skin; the rest pose last
    loose_feet: tuple[int, ...] = ()  # parented elsewhere in the rig, and here to their shins

    @property
    def bones(self) -> int:
        return len(self.parents) // 2

    @cached_property
    def upright(self) -> Floats:
        """From 0 to 1, how nearly each clip keeps the body standing, not sitting or lying."""
        heights = self.points[:, self.visible, 2]
        standing = np.percentile(heights, 75, 0) if self.rest is None else self.rest[self.visible]
        errors = (heights - standing).std(1) / (np.ptp(standing) + 1e-30) / _UNLIKE
        errors = np.array([np.mean(errors[clip] ** 2) for clip in self.clips])
        return np.exp(2 * (errors.min() - errors))

    @cached_property
    def height(self) -> Floats:
        """Each joint's usual height in the upright clips."""
        frames = np.concatenate([self.points[clip, :, 2] for clip in self.upright_clips])
        return np.percentile(frames, 35, axis=0)

    @property
    def upright_clips(self) -> list[slice]:
        return [clip for clip, share in zip(self.clips, self.upright, strict=True) if share > 0.3]

    @cached_property
    def tall(self) -> float:
        """The height of the highest joint."""
        return float(self.height[self.visible].max())

    @cached_property
    def ancestry(self) -> Bools:
        """[joint, other]: the other is the joint itself or one above it."""
        return ancestry_of(self.parents)

    def chain(self, joint: int) -> list[int]:
        """From the top of the hierarchy down to a joint."""
        parent = int(self.parents[joint])
        return [*self.chain(parent), int(joint)] if parent >= 0 else [int(joint)]

    def distance(self, a: int, b: int) -> Floats:
        return length(self.points[:, a] - self.points[:, b])


def anatomy_of(
    rig: Rig, surveys: list[Floats], skin: Skin | None = None, feet: tuple[str, ...] = ()
) -> Anatomy:
    """From each clip's `survey`, (frames, bones, 4, 4). `feet` are the user's choice."""
    count = len(rig.names)
    poses, rest = np.concatenate(surveys).astype(float), rig.home @ rig.rest
    edges = np.cumsum([0, *map(len, surveys)]).tolist()
    clips = tuple(map(slice, edges[:-1], edges[1:]))
    # A root left on the floor, or at the origin, says nothing about where the feet are.
    visible = rig.visible & ~_leaves_beyond_skin(rig, skin)
    body = visible & (rig.parents >= 0)
    body = body if body.any() else visible
    if skin and not _reaches_the_floor(skin, poses, body, rig.size):
        skin = None
    upright = _rests_upright(rest[body, 2, 3], [poses[clip, body, 2, 3] for clip in clips])
    ends, stands = find_ends(rig, skin if upright else None, poses, rest, feet)

    lowest = np.concatenate([body, stands])
    for pose in (rest[None], *(poses[clip] for clip in clips)):
        pose[..., 2, 3] -= percentile(end_points(pose, ends)[:, lowest, 2].min(1), 35)
    anatomy = Anatomy(
        end_points(poses, ends),
        poses,
        clips,
        np.concatenate([rig.parents, np.arange(count)]),
        np.concatenate([visible, stands]),
        ends,
        end_points(rest, ends)[:, 2] if upright else None,
        skin.heights(np.concatenate([poses, rest[None]])).min(2) if skin else None,
    )
    return _with_loose_feet(rig, anatomy)


def _leaves_beyond_skin(rig: Rig, skin: Skin | None) -> Bools:
    """Leaf bones that an exporter put at a made-up tail, well outside their parent's skin."""
    if skin is None:
        return np.zeros(len(rig.names), bool)
    parents, heads = rig.parents, rig.rest[:, :3, 3]
    bare = ~skin.covered & (rig.ancestry.sum(0) == 1) & skin.covered[parents] & (parents >= 0)
    reach = length(skin.points).max(1)[parents]
    return bare & (length(heads - heads[parents]) > _BEYOND_SKIN * reach)


def _reaches_the_floor(skin: Skin, poses: Floats, body: Bools, size: float) -> bool:
    """Whether the skin goes as low as the joints do. A hat alone says nothing about the feet."""
    sample = poses[:: len(poses) // 24 + 1]
    gaps = skin.heights(sample).min((1, 2)) - sample[:, body, 2, 3].min(1)
    return bool(np.median(gaps) < JOINED * size)


def _rests_upright(rest: Floats, clips: list[Floats]) -> bool:
    """Whether the joints (n,) that are high at rest are high on some frame (frames, n) too."""
    rest, frames = rest - rest.mean(), np.concatenate(clips)
    frames = frames - frames.mean(1, keepdims=True)
    return bool((frames @ rest > 0.7 * np.linalg.norm(frames, axis=1) * np.linalg.norm(rest)).any())


def _with_loose_feet(rig: Rig, anatomy: Anatomy) -> Anatomy:
    """Hangs a foot that is parented to its IK control, or is one, on the shin that it meets."""
    count, tall, poses = anatomy.bones, anatomy.tall, anatomy.poses
    height = anatomy.height[:count]
    highest = height if anatomy.rest is None else np.maximum(height, anatomy.rest[:count])
    top = np.where(rig.ancestry & rig.visible & (rig.parents >= 0), highest, 0).max(1)
    loose = (rig.deforms | rig.visible) & (top < 1.5 * LOW * tall) & (height > -0.06 * tall)
    loose &= rig.ancestry[rig.visible].sum(0) < rig.visible.sum() / 2
    # The short legs of a tall figure are low too, but they come down a long way.
    loose &= top - np.where(rig.ancestry.T & rig.visible, height, np.inf).min(1) < 0.15 * tall
    if anatomy.skin is not None:
        loose &= np.isfinite(anatomy.skin[0])
    modelled = may_be_modelled(rig, rig.home @ rig.rest)
    reaching = np.array([bool(targets) for targets in rig.targets])
    shins = rig.visible & (top > 1.5 * LOW * tall) & (last_bones(rig, height) | reaching)
    # A limb that comes down to the floor by itself, as a foot and its toes do, lacks no foot.
    shins &= ~(rig.ancestry[rig.visible & (height < 0.06 * tall)]).any(0)
    # Nor is a control that lies on such a foot a foot itself.
    held = anatomy.points[:, :count][
        :, rig.visible & (top > 1.5 * LOW * tall) & (height < LOW * tall)
    ]
    for bone in np.flatnonzero(loose & (anatomy.skin is None)):
        gaps = length(held - anatomy.points[:, bone, None]).mean(0)
        loose[bone] = gaps.min(initial=np.inf) > JOINED * rig.size / 3
    costs = np.full((count, count), np.inf)
    for shin in np.flatnonzero(shins & loose.any()):
        feet = np.flatnonzero(loose & ~rig.ancestry[shin] & ~rig.ancestry[:, shin])
        costs[shin, feet] = _misfit(rig, anatomy, shin, feet, modelled[shin])

    parents, visible = anatomy.parents.copy(), anatomy.visible.copy()
    while costs.min() < np.inf:
        shin = int(costs.min(1).argmin())
        nearest = np.flatnonzero(costs[shin] < costs[shin].min() + JOINED * rig.size / 2)
        foot = nearest[rig.ancestry[:, nearest].sum(0).argmax()]
        parents[foot], visible[foot], visible[count + shin] = shin, True, False
        related = rig.ancestry[shin] | rig.ancestry[:, shin]
        beside = (
            length(poses[:, :, :3, 3] - poses[:, foot, None, :3, 3]).max(0) < JOINED * rig.size / 3
        )
        costs[related] = costs[:, rig.ancestry[:, foot] | beside] = np.inf
    rehung = tuple(np.flatnonzero(parents != anatomy.parents).tolist())
    return replace(anatomy, parents=parents, visible=visible, loose_feet=rehung)


def _misfit(rig: Rig, anatomy: Anatomy, shin: int, feet: Ints, modelled: bool) -> Floats:
    """How far each loose foot is from being a shin's own, or infinity where it cannot be."""
    points, poses, height = anatomy.points, anatomy.poses, anatomy.height
    tail = poses[:, shin, :3, 3] + poses[:, shin, :3, 1] * rig.lengths[shin]
    gaps = length(points[:, feet] - tail[:, None]).mean(0)
    tied = rig.ancestry[np.ix_(feet, np.array(rig.targets[shin], int))].any(1)
    meets = gaps < np.where(tied, _REACHED_FOR, JOINED * modelled) * rig.size
    meets &= np.median(tail[:, 2]) < min(height[shin], LOW * anatomy.tall)
    if anatomy.skin is None:  # A control often points into the floor, and a foot does not.
        meets &= height[feet + anatomy.bones] > -0.06 * anatomy.tall
    # Where the tail is made up, a foot shows by keeping its place below the knee as both move.
    local = transform(np.linalg.pinv(poses[:, shin, None]), points[:, feet])
    strays = length(transform(poses[:, shin, None], np.median(local, axis=0)) - points[:, feet])
    reach = length(points[:, feet] - points[:, shin, None]).mean(0)
    thigh = anatomy.distance(shin, anatomy.parents[shin]).mean()
    below = (height[shin] - height[feet] > 0.5 * reach) & (height[feet] < 0.4 * height[shin])
    below &= (reach > 0.3 * thigh) & (height[shin] < height[anatomy.parents[shin]])
    rides = (
        (strays.mean(0) < np.where(tied, 0.4, 0.15) * reach)
        & (below | tied)
        & (reach < 2.5 * thigh)
    )
    rides &= height[feet] < LOW * anatomy.tall
    rides &= rig.visible[feet] | (anatomy.skin is not None)
    riding = np.where(rides, _REACHED_FOR * rig.size + strays.mean(0) + 0.5 * reach, np.inf)
    return np.where(meets, gaps, riding)
