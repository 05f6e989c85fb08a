"""The small skeleton of hips, legs and feet that stands in for the rig outside Blender.

Each node has one track in a pose. A real node's track is a control's own channels, so changing it
changes the rig. A sampled node's track records where Blender put a bone, under the node above.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, length
from .body import Body
from .leg_detection import Leg
from .rig import Channels, Evaluate, Rig, compose, pose_tree, rigid, transform

_PROBE = 0.04  # leg lengths or radians: a trial move of a control
_FOLLOWS = 0.2  # of that move: how closely a joint must follow it


@dataclass(frozen=True, eq=False)
class Proxy:
    """Nodes are sorted by depth."""

    bones: Ints
    holders: Bools  # the node is not the bone, but the frame that its channels move it in
    controls: Ints  # -1 for a sampled node
    parents: Ints
    rest: Floats  # (nodes, 4, 4)
    location_axes: Floats  # (nodes, 3, 3) location channels to lengths along the rest axes
    joints: Ints  # (legs, 4) the nodes of hip, knee, ankle and toe
    turners: Ints  # (legs, 3) the real nodes that turn thigh, shin and foot, or -1
    movers: Ints  # (legs,) the real node of an IK foot control, or -1
    tips: Floats  # (nodes, 3) a sampled node's place in its bone's axes

    @property
    def has_sampled_nodes(self) -> bool:
        return bool((self.controls < 0).any())

    def pose(self, location: Floats, rotation: Floats) -> Floats:
        """Character-space matrices (frames, nodes, 4, 4) from the nodes' tracks."""
        return pose_tree(self.parents, self.rest, self.location_axes, location, rotation)

    def sample(self, rig: Rig, channels: Channels, matrices: Floats) -> tuple[Floats, Floats]:
        """The sampled nodes' locations and rotations, from `bones` in character space."""
        nodes = np.flatnonzero(self.controls < 0)
        posed = np.empty_like(matrices)
        for node, (control, parent) in enumerate(zip(self.controls, self.parents, strict=True)):
            if node > nodes.max(initial=-1):
                break
            if control >= 0:
                location = channels.location[:, control] @ self.location_axes[node].T
                local = self.rest[node] @ compose(location, channels.rotation[:, control])
                posed[:, node] = posed[:, parent] @ local if parent >= 0 else local
            elif self.holders[node]:
                basis = rig.bases(channels, rig.control_of[self.bones[node : node + 1]])[:, 0]
                posed[:, node] = rigid(matrices[:, node] @ np.linalg.inv(basis))
            else:
                posed[:, node] = rigid(matrices[:, node])
                posed[:, node, :3, 3] = transform(matrices[:, node], self.tips[node])
        parents = self.parents[nodes]
        above = np.where(parents[:, None, None] >= 0, posed[:, parents], np.eye(4))
        local = np.linalg.solve(above, posed[:, nodes])
        return local[..., :3, 3], quat.continuous(quat.from_matrix(local[..., :3, :3]))


class _Node(NamedTuple):
    bone: int
    parent: int
    control: int = -1
    holder: bool = False
    rest: Floats = np.eye(4)
    location_axes: Floats = np.eye(3)
    tip: Floats = np.zeros(3)


def _scale(matrices: Floats) -> float:
    return float(np.cbrt(np.linalg.det(matrices[..., :3, :3])).mean())


def build_proxy(rig: Rig, body: Body, evaluate: Evaluate, pose: Channels, poses: Floats) -> Proxy:
    """`pose` is one frame of a clip, and `poses` (frames, bones, 4, 4) are samples of all."""
    chain = np.flatnonzero(rig.ancestry[body.leg_bones.ravel()].any(0))
    scales = np.linalg.norm(poses[:, chain, :3, :3], axis=-2)
    steady = (np.ptp(scales, axis=(0, 2)) < 1e-3 * scales.mean((0, 2))).all()
    if rig.plain[chain].all() and steady:
        nodes, links = _from_hierarchy(rig, body, chain, poses)
    else:
        nodes, links = _from_probing(rig, body, evaluate, pose, poses)

    depth: list[int] = []
    for node in nodes:
        depth.append(depth[node.parent] + 1 if node.parent >= 0 else 0)
    order = np.argsort(depth, kind="stable")
    moved = np.append(np.argsort(order), -1)
    bones, parents, controls, holders, rest, axes, tips = (
        np.array(column)[order] for column in zip(*nodes, strict=True)
    )
    table = moved[np.array(links)]
    joints, turners, movers = table[:, :4], table[:, 4:7], table[:, 7]
    parents = moved[parents]
    return Proxy(bones, holders, controls, parents, rest, axes, joints, turners, movers, tips)


def _from_hierarchy(
    rig: Rig, body: Body, chain: Ints, poses: Floats
) -> tuple[list[_Node], list[list[int]]]:
    node_of = {-1: -1} | {int(bone): node for node, bone in enumerate(chain)}
    nodes = []
    for bone in chain:
        parent, control = int(rig.parents[bone]), int(rig.control_of[bone])
        if control < 0:
            nodes.append(_Node(bone, node_of[parent]))
            continue
        scale = _scale(poses[:, parent] if parent >= 0 else rig.home)
        frame = np.diag([scale, scale, scale, 1]) if parent >= 0 else rig.home
        rest = rigid(frame @ rig.local_rest[bone])
        axes = rig.location_axes[bone] * scale
        nodes.append(_Node(bone, node_of[parent], control, False, rest, axes))
    links = []
    for leg in body.legs:
        joints = [node_of[bone] for bone in leg.bones]
        if leg.tip:
            nodes.append(_Node(leg.ankle, joints[2], tip=leg.offsets[2]))
            joints[2:] = [len(nodes) - 1] * 2
        turners = [node if nodes[node].control >= 0 else -1 for node in joints[:3]]
        if leg.bends and min(turners[:2]) >= 0 and rig.ancestry[leg.ankle, leg.knee]:
            links.append([*joints, *turners, -1])
        elif turners[2] >= 0 and rig.location_axes[leg.ankle].any():
            links.append([*joints, -1, -1, turners[2], turners[2]])
        else:
            links.append([*joints, -1, -1, -1, -1])
    return nodes, links


def _from_probing(
    rig: Rig, body: Body, evaluate: Evaluate, pose: Channels, poses: Floats
) -> tuple[list[_Node], list[list[int]]]:
    nodes: list[_Node] = []

    def add(node: _Node) -> int:
        nodes.append(node)
        return len(nodes) - 1

    def add_control(control: int, parent: int) -> int:
        bone = int(rig.controls[control])
        holder = add(_Node(bone, parent, holder=True))
        scale = _scale(poses[0, bone]) / np.cbrt(pose.scale[0, control].prod())
        return add(_Node(bone, holder, control, location_axes=rig.location_axes[bone] * scale))

    links = []
    for leg in body.legs:
        mover, turners = _leg_controls(rig, body, leg, evaluate, pose)
        joints, real, above = [], [], -1
        if mover >= 0:
            turners = [-1, -1, mover]
        for bone, control, tip in zip(leg.bones, [*turners, -1], leg.offsets, strict=True):
            if control >= 0:
                above = add_control(control, -1 if mover >= 0 else above)
            real.append(above if control >= 0 else -1)
            above = add(_Node(bone, above, tip=tip))
            joints.append(above)
        links.append([*joints, *real[:3], real[2] if mover >= 0 else -1])
    return nodes, links


def _leg_controls(
    rig: Rig, body: Body, leg: Leg, evaluate: Evaluate, pose: Channels
) -> tuple[int, list[int]]:
    """The IK control that moves this foot alone, or the FK controls of thigh, shin and foot."""
    others = [other for other in body.legs if other != leg]
    tips = np.array([*leg.offsets[:3], *(other.offsets[2] for other in others)])
    candidates = np.flatnonzero(rig.influences[leg.ankle, rig.controls] & rig.keyed)
    bones = np.array(
        [*leg.bones[:3], *(other.ankle for other in others), *rig.controls[candidates]]
    )
    start = rig.home @ evaluate(pose, bones)[0]
    count, trial = len(candidates), np.arange(len(candidates))
    if not count:
        return -1, [-1, -1, -1]
    posed, joints = start[len(tips) :], transform(start[: len(tips)], tips)

    shift = np.array([0.0, 0.0, _PROBE * body.leg_length])
    swing = quat.from_rotation_vector(np.array([_PROBE, 0.0, 0.0]))
    tried = Channels(*(np.repeat(values, 2 * count, axis=0) for values in pose))
    holders = posed @ np.linalg.inv(rig.bases(pose, candidates)[0])
    axes = holders[:, :3, :3] @ rig.location_axes[rig.controls[candidates]]
    tried.location[trial, candidates] += np.linalg.pinv(axes) @ shift
    local = np.concatenate([np.full((count, 1), swing[0]), swing[1:] @ rigid(posed)[:, :3, :3]], -1)
    tried.rotation[count + trial, candidates] = quat.multiply(pose.rotation[0, candidates], local)
    after = rig.home @ evaluate(tried, bones[: len(joints)])
    moves = transform(after, tips) - joints
    close = _FOLLOWS * shift[2]
    alone = (length(moves[:, 3:]) < close).all(1)

    shifts = alone[:count] & (length(moves[:count, 2] - shift) < close)
    if leg.bends:
        shifts &= (length(moves[:count, 0]) < close) & (length(moves[:count, 1] - shift) > close)
    if shifts.any():
        # A foot's own bone may move it too, but leaves the knee behind.
        pull = length(moves[:count, 1]) > 0.1 * close
        if (shifts & pull).any() or not leg.bends or not rig.ancestry[leg.ankle, leg.knee]:
            return int(candidates[(shifts * (1 + pull)).argmax()]), [-1, -1, -1]
    foot = quat.multiply(swing, quat.from_matrix(rigid(start[2])[:3, :3]))
    turned = quat.angle_between(quat.from_matrix(rigid(after[count:, 2])[:, :3, :3]), foot)
    turners = []
    for joint in joints[:3]:
        arm = joints[2] - joint
        fits = alone[count:] & (turned < _FOLLOWS * _PROBE)
        fits &= length(moves[count:, 2] - (quat.rotate(swing, arm) - arm)) < close / 2
        fits &= length(posed[:, :3, 3] - joint) < shift[2]
        turners.append(int(candidates[fits.argmax()]) if fits.any() else -1)
    return -1, turners if leg.bends and min(turners[:2]) >= 0 else [-1, -1, -1]
