"""Transfers one skeleton's world-space motion to another that has the same joints.

Matrices are (..., 4, 4) in world space, with the object's own scale divided out of their axes.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, length, unit
from .bones import ancestry_of
from .matrices import relative

NEGLIGIBLE = 3e-5  # of the body's size: a shorter distance is rounding error
SAME_REST = 1e-3  # of the body's size: joints this close are in the same rest pose
SAME_SIZE = 0.01  # bodies whose bones differ by less than this share are one body
SAME_AXES = np.radians(30)  # a child further off than this shows another choice of bone axes
AGREEING_SHARE = 0.8  # of the bones; the rest may be odd helpers
PRIOR_WEIGHT = 1e-4  # enough to settle a twist that a bone's children leave open
SIZE_SAMPLES = 30  # frames


@dataclass(frozen=True)
class RestPose:
    """Bones at rest, each after its parent."""

    names: tuple[str, ...]
    parents: Ints  # (bones,) -1 at the top
    rest: Floats  # (bones, 4, 4)
    connected: Bools  # (bones,) cannot leave its parent's tail
    authored_axes: bool = True  # False where the importer made the bone axes up

    @property
    def heads(self) -> Floats:
        return self.rest[:, :3, 3]

    def scaled(self, factor: float) -> "RestPose":
        return replace(self, rest=scaled(self.rest, factor))

    @cached_property
    def size(self) -> float:
        return body_size(self, self.rest[None])

    @cached_property
    def descendants(self) -> Bools:
        """(bones, bones): whether the column is the row's bone or hangs from it."""
        return ancestry_of(self.parents).T

    @cached_property
    def trunk(self) -> Bools:
        """The top bones, and those from which most of the body hangs down to its first fork."""
        counts = self.descendants.sum(1)
        trunk = self.parents < 0
        bone = counts.argmax()
        while len(children := np.flatnonzero(self.parents == bone)):
            heaviest = children[counts[children].argmax()]
            if len(children) > 1 and counts[heaviest] < 0.85 * (counts[bone] - 1):
                break
            if np.count_nonzero(counts[children] > 2) > 2:
                break
            bone = heaviest
            trunk[bone] = True
        return trunk if len(children) else self.parents < 0


def scaled(matrices: Floats, factor: float) -> Floats:
    """The same poses of a body `factor` times as large."""
    result = matrices.copy()
    result[..., :3, 3] *= factor
    return result


def body_size(skeleton: RestPose, poses: Floats) -> float:
    """The usual distance between the two joints furthest apart, in poses (frames, bones, 4, 4)."""
    body = ~skeleton.trunk  # a root may stay behind while the body walks off
    if body.sum() < 2:
        body[:] = True
    joints = poses[:: max(1, len(poses) // SIZE_SAMPLES), :, :3, 3][:, body]
    return float(np.median([length(frame[:, None] - frame).max() for frame in joints]))


def transfer(
    source: RestPose, poses: Floats, target: RestPose, pairs: Ints
) -> tuple[Floats, float]:
    """The target's poses (frames, bones, 4, 4), and the factor by which travel was scaled.

    `pairs` gives each target bone's source bone, or -1. On a body of the same size every joint
    lands where the source's is. Another body keeps its own bone lengths.
    """
    poses = poses.astype(float)
    paired = pairs >= 0
    tolerance = NEGLIGIBLE * source.size
    sliding = np.ptp(relative(poses, source.parents)[..., :3, 3], axis=0).max(-1) > 100 * tolerance
    free = paired & ((source.trunk | sliding)[pairs] | ~paired[target.parents])
    free |= paired & (target.parents < 0)
    rigid = paired & ~free

    factor = _size_ratio(source, poses, target, pairs, rigid)
    wanted = scaled(poses[:, pairs], factor)
    turns = _axis_corrections(source.scaled(factor), target, pairs, rigid)
    wanted[..., :3, :3] = wanted[..., :3, :3] @ turns
    rest = relative(target.rest, target.parents)
    placed = (paired if factor == 1 else free) & ~target.connected

    # A connected bone cannot move itself, so the bone above it carries its travel.
    for bone in np.flatnonzero(target.connected & paired & target.trunk)[::-1]:
        parent = target.parents[bone]
        if not paired[parent]:
            wanted[:, parent] = target.rest[parent]
        wanted[:, parent, :3, 3] += (wanted[:, bone] - wanted[:, parent] @ rest[bone])[:, :3, 3]
        paired[parent], placed[parent] = True, not target.connected[parent]

    for bone, parent in enumerate(target.parents):
        carried = wanted[:, parent] @ rest[bone] if parent >= 0 else rest[bone]
        if not paired[bone]:
            wanted[:, bone] = carried
        elif not placed[bone]:
            wanted[:, bone, :3, 3] = carried[..., :3, 3]
    return wanted, factor


def _offsets(source: RestPose, target: RestPose, pairs: Ints) -> tuple[Floats, Floats]:
    """For each target bone, the rest vector from its parent: the source's, then the target's."""
    heads = source.heads[pairs]
    return heads - heads[target.parents], target.heads - target.heads[target.parents]


def _size_ratio(
    source: RestPose, poses: Floats, target: RestPose, pairs: Ints, rigid: Bools
) -> float:
    """Exactly 1 for the same body; otherwise the ratio of the legs, which keeps feet planted."""
    theirs, ours = (length(offsets) for offsets in _offsets(source, target, pairs))
    usable = rigid & (theirs > SAME_REST * theirs.max()) & (ours > SAME_REST * ours.max())
    if not usable.any() or abs(np.median(ours[usable] / theirs[usable]) - 1) < SAME_SIZE:
        return 1.0
    lowest = np.where(usable, poses[:, pairs, 2, 3].mean(0), np.inf).argmin()
    leg = target.descendants[:, lowest] & usable
    return float(ours[leg].sum() / theirs[leg].sum())


def _best_rotation(starts: Floats, ends: Floats, prior: Floats) -> Floats:
    """The matrix that best turns vectors (n, 3) to point along others."""
    left, _, right = np.linalg.svd(unit(ends).T @ unit(starts) + PRIOR_WEIGHT * prior)
    left[:, 2] *= np.linalg.det(left @ right)
    return left @ right


def _axis_corrections(source: RestPose, target: RestPose, pairs: Ints, rigid: Bools) -> Floats:
    """For each target bone, its axes (bones, 3, 3) as seen from its source bone.

    Two files of one rig may differ in rest pose, but their axes agree, or all differ by one
    exporter's swap. Otherwise each bone has its own axes, which the two rest poses reveal.
    """
    theirs, ours = _offsets(source, target, pairs)
    size = target.size
    usable = rigid & (np.minimum(length(theirs), length(ours)) > SAME_REST * size)
    their_axes, our_axes = source.rest[pairs, :3, :3], target.rest[:, :3, :3]
    overall = _best_rotation(ours[usable], theirs[usable], np.eye(3))
    same_rest = (length(ours @ overall.T - theirs)[usable] < SAME_REST * size).all()

    if source.authored_axes and target.authored_axes and not same_rest:
        their_view = np.einsum("bij,bi->bj", their_axes[target.parents], theirs)
        our_view = np.einsum("bij,bi->bj", our_axes[target.parents], ours)
        swap = _best_rotation(our_view[usable], their_view[usable], np.eye(3)).round()
        if not np.array_equal(swap @ swap.T, np.eye(3)):
            swap = np.eye(3)
        agree = (dot(unit(their_view), unit(our_view) @ swap.T) > np.cos(SAME_AXES))[usable]
        # Only a fork can show a difference in roll.
        parents = target.parents[usable]
        at_fork = np.bincount(parents)[parents] > 1
        if all(agree[among].sum() >= AGREEING_SHARE * among.sum() for among in (at_fork, ~at_fork)):
            return np.broadcast_to(swap, our_axes.shape)

    # Bend the target's rest pose into the source's, from the top down.
    turns = np.empty_like(our_axes)
    for bone, parent in enumerate(target.parents):
        children = usable & (target.parents == bone)
        prior = turns[parent] if parent >= 0 else overall
        turns[bone] = (
            prior if same_rest else _best_rotation(ours[children], theirs[children], prior)
        )
    return np.linalg.inv(their_axes) @ turns @ our_axes
