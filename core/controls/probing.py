"""Finds what each control does to a rig, by turning and moving it a little with IK off."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import quat
from ..arrays import TINY, Bools, Floats, Ints, cross, dot, length, unit
from .control_rig import ControlRig, Show

_TRIAL_TURN = 0.1  # radians
_TRIAL_MOVE = 0.01  # of the rig's size
_TRIAL_AXIS = np.array([0.62, 0.5, 0.6])  # askew, so that one trial shows both swing and twist
_CARRIED = 1e-4  # of the rig's size: how near a carried point comes to where it should
ALIKE = 0.1  # of a trial: responses that differ by less are the same


@dataclass(frozen=True, eq=False)
class Responses:
    """Tables are [control, bone], and zero for a bone that was not tried."""

    neutral: Floats  # (bones, 4, 4) the pose with every control at rest
    size: float  # the extent of the posed bones
    spin: Floats  # (bones, bones, 3) rotation vectors, as shares of the control's turn
    carries: Bools  # the bone's head goes round the control's as if fixed to it
    moves: Bools  # the bone's head goes wherever the control is moved

    @property
    def heads(self) -> Floats:
        return self.neutral[:, :3, 3]

    def slip(self, control: int) -> Floats:
        """(bones, 3): how far each bone's turn falls short of a control's."""
        return self.spin[control] - self.spin[control, control]

    def swings(self, control: int) -> Bools:
        """The bones that point wherever a control turns them, even if they twist less."""
        along = self.neutral[:, :3, 1]
        asked = length(cross(self.spin[control, control], along))
        points = (length(cross(self.slip(control), along)) < ALIKE * asked) & (asked > ALIKE)
        return points | (self.stirs[control] & (length(self.slip(control)) < ALIKE))

    @cached_property
    def stirs(self) -> Bools:
        """[control, bone]: the control turns the bone at all."""
        return length(self.spin) > ALIKE


def probe(rig: ControlRig, show: Show, posed: Bools, placed: Ints) -> Responses:
    """Turn all that could turn the `posed` bones, and move all that could move those `placed`."""
    count = len(posed)
    neutral = show(rig.at_rest())
    heads, size = neutral[:, :3, 3], float(np.ptp(neutral[posed, :3, 3], axis=0).max())
    spin = np.zeros((count, count, 3), np.float32)
    carries, moves = np.zeros((2, count, count), bool)
    reach = rig.bones.influences.T

    axes = rig.can_turn | rig.solved[:, None]
    turnable = (rig.free | rig.solved) & axes.any(1) & rig.influences[posed].any(0)
    for batch in _batches(turnable, reach):
        trial = rig.at_rest()
        trial.rotation[batch] = quat.from_rotation_vector(
            _TRIAL_TURN * unit(_TRIAL_AXIS * axes[batch])
        )
        shown = show(trial)
        turns = shown[:, :3, :3] @ neutral[:, :3, :3].swapaxes(1, 2)
        vectors = quat.to_rotation_vector(quat.from_matrix(turns)) / _TRIAL_TURN
        for control in batch:
            spin[control] = vectors * reach[control, :, None]
            fixed = (heads - heads[control]) @ turns[control].T + heads[control]
            carries[control] = reach[control] & (length(shown[:, :3, 3] - fixed) < _CARRIED * size)

    movable = rig.free & rig.can_move.any(1) & rig.bones.influences[placed].any(0)
    for batch in _batches(movable, reach):
        trial = rig.at_rest()
        trial.location[batch] = _TRIAL_MOVE * size * unit(_TRIAL_AXIS * rig.can_move[batch])
        steps = show(trial)[:, :3, 3] - heads
        for control in batch:
            step = steps[control]
            slip = length(steps - step) / np.sqrt(dot(step, step) + TINY)
            moves[control] = reach[control] & (slip < ALIKE) & step.any()
    return Responses(neutral, size, spin, carries, moves)


def _batches(controls: Bools, reach: Bools) -> Iterator[list[int]]:
    """Groups of controls that reach no bone in common, and so can be tried at once."""
    waiting = np.flatnonzero(controls).tolist()
    while waiting:
        batch, reached = [], np.zeros(len(controls), bool)
        for control in waiting:
            if not (reached & reach[control]).any():
                batch.append(control)
                reached |= reach[control]
        waiting = [control for control in waiting if control not in batch]
        yield batch
