"""Turns bones of the body in pose rows, through whichever keyed controls turn them.

The controls are found by trial turns, so a plain spine and a control rig's torso are alike here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, dot, length
from .layout import Layout
from .rig import Channels, Evaluate, Rig, compose, pose_tree, rigid

# A trial turn, in radians. Its axis is skew, so a bone that only twists does not pass for turning.
TRIAL_TURN = np.full(3, 0.05)
_ASKEW = 0.3  # of a bone's answer to a trial turn, that may be about another axis
_LEAST_ANSWER = 0.4  # of a trial turn: controls that give less would have to be wrenched round
_FOLLOWS = 0.75  # of a trial turn: a control that turns as far hangs from the one that was tried


@dataclass(frozen=True, eq=False)
class Trials:
    """How all bones answer a `TRIAL_TURN` of each of some controls, in character space."""

    pose: Channels  # one frame
    controls: Ints
    start: Floats  # (bones, 4, 4)
    moves: Floats  # (controls, bones, 3) of the heads
    answers: Floats  # (controls, bones) the share of the turn that each bone makes


def try_turns(rig: Rig, evaluate: Evaluate, pose: Channels, controls: Ints) -> Trials:
    bones, each = np.arange(len(rig.names)), np.arange(len(controls))
    start = rig.home @ evaluate(pose, bones)[0]
    axes = rigid(start)[:, :3, :3]
    tried = Channels(*(np.repeat(values, len(controls), axis=0) for values in pose))
    turn = quat.from_rotation_vector(TRIAL_TURN @ axes[rig.controls[controls]])
    tried.rotation[each, controls] = quat.multiply(pose.rotation[0, controls], turn)
    after = rig.home @ evaluate(tried, bones)
    turns = quat.to_rotation_vector(
        quat.from_matrix(rigid(after)[..., :3, :3] @ axes.swapaxes(1, 2))
    )
    answers = turns @ TRIAL_TURN / dot(TRIAL_TURN, TRIAL_TURN)
    askew = length(turns - answers[..., None] * TRIAL_TURN) / length(TRIAL_TURN)
    answers *= (answers > 0.02) & (askew < _ASKEW * answers)
    return Trials(pose, controls, start, (after - start)[..., :3, 3], answers)


@dataclass(frozen=True, eq=False)
class BoneTurner:
    """A small tree of controls, parents first, and how they share the turns of some bones.

    On a plain rig the tree is exact. A control that follows others only in part, through
    constraints, is taken to follow the nearest one that it mostly does.
    """

    controls: Ints  # (nodes,)
    parents: Ints  # -1 for none
    rest: Floats  # (nodes, 4, 4) from the parent, or in character space
    location_axes: Floats  # (nodes, 3, 3)
    shares: Floats  # (nodes, bones) how far each control turns for a turn of each bone

    @property
    def turned(self) -> Ints:
        """The controls whose rotations `turn` changes. The layout must keep those."""
        return self.controls[self.shares.any(1)]

    def pose(self, layout: Layout, poses: Floats) -> Floats:
        """The nodes' matrices (n, nodes, 4, 4) in character space."""
        channels = layout.unpack(poses, self.controls.max() + 1)
        location, rotation = (values[:, self.controls] for values in channels[:2])
        return pose_tree(self.parents, self.rest, self.location_axes, location, rotation)

    def turn(self, layout: Layout, poses: Floats, matrices: Floats, turns: Floats) -> None:
        """Changes poses in place, so that each bone ends up turned by its own entry of `turns`.

        `turns` (n, bones, 3) are rotation vectors in character space, and `matrices` are from
        `pose`. The result is exact for turns about one axis, and close for modest ones about any.
        """
        nodes = self.shares.any(1).nonzero()[0]
        self._rotate(layout, poses, matrices, nodes, self.shares[nodes] @ turns)

    def swing(
        self,
        layout: Layout,
        poses: Floats,
        matrices: Floats,
        nodes: Ints,
        turn: Floats,
        pivot: Floats,
    ) -> None:
        """Carries loose nodes, such as IK hands, round a pivot (n, 3) by a turn (n, 3)."""
        slots = _slots(layout.moved, self.controls[nodes])
        arms = matrices[..., :3, 3][:, nodes] - pivot[:, None]
        shift = quat.rotate(quat.from_rotation_vector(turn)[:, None], arms) - arms
        rotations = layout.rotations(poses)[:, _slots(layout.rotated, self.controls[nodes])]
        holders = matrices[:, nodes, :3, :3] @ quat.to_matrix(quat.inverse(rotations))
        axes = holders @ self.location_axes[nodes]
        scale = dot(axes[..., 0], axes[..., 0])[..., None]
        layout.locations(poses)[:, slots] += (shift[..., None, :] @ axes)[..., 0, :] / scale
        self._rotate(layout, poses, matrices, nodes, turn[:, None])

    def _rotate(
        self, layout: Layout, poses: Floats, matrices: Floats, nodes: Ints, turns: Floats
    ) -> None:
        local = (turns[..., None, :] @ matrices[:, nodes, :3, :3])[..., 0, :]
        rotations, slots = layout.rotations(poses), _slots(layout.rotated, self.controls[nodes])
        rotations[:, slots] = quat.multiply(rotations[:, slots], quat.from_rotation_vector(local))


def _slots(tracks: Ints, wanted: Ints) -> Ints:
    return (tracks == wanted[:, None]).argmax(1)


def bone_turner(
    rig: Rig,
    trials: Trials,
    bones: Sequence[int],
    allowed: Bools,
    also: Bools,
    turns_of: Sequence[int],
) -> BoneTurner:
    """The turner of some bones, each of which comes before those that hang from it.

    `allowed` (tried controls, bones) says which controls may be used for which bone. Of those, a
    bone uses the ones that leave the earlier bones alone; with none, it just follows those bones.
    The controls marked in `also` become nodes in any case. `turns_of` gives each bone its entry
    among the turns, which several may share.
    """
    answers = trials.answers[:, bones]
    shares = np.zeros_like(answers)
    for index, wanted in enumerate(np.eye(len(bones))):
        usable = answers[:, index] * (allowed[:, index] & ~answers[:, :index].any(1))
        if usable.sum() > _LEAST_ANSWER:
            shares += np.outer(usable / dot(usable, usable), wanted - answers[:, index] @ shares)
    shares = shares @ np.eye(max(turns_of) + 1)[list(turns_of)]
    shares *= np.abs(shares) > 1e-4

    tried = rig.controls[trials.controls]
    follows = trials.answers[:, tried].T > _FOLLOWS  # [control, the one that it follows]
    follows &= ~follows.T
    needed = shares.any(1) | also
    nodes = np.flatnonzero(needed | follows[needed].any(0))
    nodes = nodes[np.argsort(follows[nodes].sum(1), kind="stable")]
    parents = np.array(
        [
            max(np.flatnonzero(follows[node, nodes[:at]]), default=-1)
            for at, node in enumerate(nodes)
        ]
    )
    controls, pose, posed = trials.controls[nodes], trials.pose, trials.start[tried[nodes]]
    scale = np.cbrt(np.linalg.det(posed[:, :3, :3]) / pose.scale[0, controls].prod(1))
    axes = rig.location_axes[tried[nodes]] * scale[:, None, None]
    bases = compose(dot(axes, pose.location[0, controls, None]), pose.rotation[0, controls])
    above = np.concatenate([rigid(posed), np.eye(4)[None]])[parents]
    rest = np.linalg.solve(above, rigid(posed) @ np.linalg.inv(bases))
    return BoneTurner(controls, parents, rest, axes, shares[nodes])
