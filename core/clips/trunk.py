"""Tilts a body and turns its chest and head in pose rows, with the feet kept on the floor."""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Bools, Complexes, Floats, Ints, cross, length
from ..chains.skeleton import Skeleton
from ..ground import raised
from ..rigs.leg_ik import Legs, overreach
from ..rigs.rig import Channels
from ..rigs.turning import TRIAL_TURN, BoneTurner, Trials, bone_turner, try_turns
from .floor import body_carriers

_ASTRAY = 0.3  # of a point's move in a rigid turn, by which a point that follows may miss it
_WIDEST_HIPS = 0.3  # leg lengths between the joints, that tip in full
_UNMOVED = 1e-3  # leg lengths in a trial turn


@dataclass(frozen=True, eq=False)
class Trunk:
    """The controls of the hips, the chest and the head."""

    turner: BoneTurner  # of those three bones
    body: int  # the node that tilts the hips, or -1
    loose_hands: Ints  # the nodes of IK controls that it leaves behind
    carried_nodes: Ints  # the proxy's topmost sampled nodes that it takes along
    carried_feet: Bools  # (legs,) it takes the foot along, unlike one on an IK control
    tipping: float  # of a lean, that the hips make: wide ones would lift a leg off the floor

    @property
    def controls(self) -> Ints:
        """All that `bend` may rotate."""
        return np.append(self.turner.turned, self.turner.controls[self.loose_hands])

    def bend(
        self, legs: Legs, poses: Floats, tilts: Complexes, chest: Floats, head: Floats
    ) -> None:
        """Changes poses (n, width) in place.

        `tilts` (n, 1 + legs) are the way that the body and then each leg tips, times the angle.
        They tip about the hips, which so keep to their path. `chest` and `head` (n, 3) are rotation
        vectors on top of the body's tilt. All are in character space.
        """
        layout, turns = legs.layout, raised(1j * tilts * (self.body >= 0))
        matrices, turn = self.turner.pose(layout, poses), turns[:, 0]
        if len(rows := turns.any((1, 2)).nonzero()[0]):
            tipped, pivot = poses[rows], matrices[rows, self.body, :3, 3]
            self._place_legs(legs, tipped, turns[rows], pivot)
            if len(hands := self.loose_hands):
                self.turner.swing(layout, tipped, matrices[rows], hands, turn[rows], pivot)
            poses[rows] = tipped
        self.turner.turn(layout, poses, matrices, np.stack([turn, turn + chest, turn + head], 1))

    def _place_legs(self, legs: Legs, poses: Floats, turns: Floats, pivot: Floats) -> None:
        """Readies the legs for a turn of the hips: the feet swing out, level and as high."""
        matrices, tilts = legs.pose(poses), quat.from_rotation_vector(turns)
        joints, rotation, axes = legs.joints(matrices), tilts[:, 0], quat.to_matrix(tilts[:, 0])
        ankles = quat.rotate(tilts[:, 1:], joints[:, :, 2] - pivot[:, None]) + pivot[:, None]
        # The body sinks as far as the turn would lift its feet, so that the knees stay as bent.
        drop = (ankles - joints[:, :, 2])[..., 2].mean(1)
        ankles[..., 2] = joints[:, :, 2, 2]
        # The outer hip rises, and its leg must still reach.
        hips = joints[:, :, 0] - pivot[:, None]
        targets = ankles - (hips @ axes.swapaxes(1, 2) - hips)
        drop = np.maximum(
            drop, (overreach(joints, targets) - overreach(joints, joints[:, :, 2]).clip(0)).max(1)
        )
        legs.lower_pelvis(poses, matrices, drop)
        pivot = (pivot - raised(0j * drop, drop))[:, None]
        carried = self.carried_feet[:, None]
        targets = np.where(carried, (ankles - pivot) @ axes + pivot, ankles)
        level = np.where(carried, quat.inverse(rotation)[:, None], quat.IDENTITY)
        legs.place_feet(poses, matrices, targets, level)
        if len(nodes := self.carried_nodes):
            locations, rotations = legs.layout.locations(poses), legs.layout.rotations(poses)
            locations[:, nodes] = (locations[:, nodes] - pivot) @ axes.swapaxes(1, 2) + pivot
            rotations[:, nodes] = quat.multiply(rotation[:, None], rotations[:, nodes])


def find_trunk_controls(skeleton: Skeleton, pose: Channels) -> Trunk | None:
    """From one frame of a clip. None where no keyed control turns the hips, chest or head."""
    rig, body, proxy, chains = skeleton.rig, skeleton.body, skeleton.proxy, skeleton.chains
    assert body and proxy
    pelvis = chains.pelvis if chains else body.pelvis
    if pelvis < 0:
        return None
    chest = chains.chest if chains else pelvis
    head = chains.head if chains and chains.head >= 0 else chest
    # An arm turns with the chest, even where the rig hinges it.
    arms = (
        [arm.upper[0] for arm in chains.arms if arm and rig.control_of[arm.upper[0]] >= 0]
        if chains and not chains.four_legged
        else []
    )
    pose, carriers = body_carriers(skeleton, pose)
    moves_trunk = rig.influences[[pelvis, chest, head, *arms]].any(0)[rig.controls]
    moves_legs = rig.influences[body.leg_bones.ravel()].any(0)[rig.controls]
    hands = carriers.controls[carriers.travels]
    hands = hands[~(moves_trunk | moves_legs)[hands]]
    trials = try_turns(rig, skeleton.evaluate, pose, np.append(np.flatnonzero(moves_trunk), hands))

    still = length(trials.moves) < _UNMOVED * skeleton.size
    keyed, rigidly = rig.keyed[trials.controls], _carried(skeleton, trials)
    above_legs = keyed & still[:, body.leg_bones.ravel()].all(1)
    # Of the controls that turn the hips, the nearest one that takes the chest along.
    hips = body.leg_bones[:, 0]
    pivots = trials.start[rig.controls[trials.controls], :3, 3]
    cost = length(pivots - trials.start[hips, :3, 3].mean(0)) + skeleton.size * ~rigidly[:, chest]
    tilts = keyed & rigidly[:, hips].all(1) & (trials.answers[:, pelvis] > 0.9) & (len(hips) == 2)
    tilts &= cost == cost.min(initial=np.inf, where=tilts)
    tilts &= np.cumsum(tilts) == 1
    tilts &= (proxy.turners.max(1) >= 0).all()
    if not (tilts.any() or (above_legs & trials.answers[:, [chest, head]].any(1)).any()):
        return None

    loose = np.isin(trials.controls, hands) & tilts.any()
    allowed = np.stack([tilts, *[above_legs] * (2 + len(arms))], 1)
    turner = bone_turner(
        rig, trials, (pelvis, chest, head, *arms), allowed, loose, (0, 1, 2, *[1] * len(arms))
    )
    if not len(turner.turned):
        return None
    carried = ~still[tilts].all(0) | (trials.answers[tilts] > 0.9).any(0)
    sampled_tops = (proxy.parents < 0) & (proxy.controls < 0)
    feet = np.where(proxy.movers >= 0, proxy.bones[proxy.movers], body.leg_bones[:, 2])
    width = float(length(np.ptp(trials.start[hips, :3, 3], axis=0)))
    return Trunk(
        turner,
        max(np.flatnonzero(np.isin(turner.controls, trials.controls[tilts])), default=-1),
        np.flatnonzero(np.isin(turner.controls, trials.controls[loose])),
        np.flatnonzero(sampled_tops & carried[proxy.bones]),
        carried[feet],
        _WIDEST_HIPS / max(width / skeleton.size, _WIDEST_HIPS),
    )


def _carried(skeleton: Skeleton, trials: Trials) -> Bools:
    """(controls, bones): the bone's head goes round the control's as if fixed to it."""
    heads = trials.start[:, :3, 3]
    pivots = heads[skeleton.rig.controls[trials.controls]]
    expected = cross(TRIAL_TURN, heads - pivots[:, None])
    return length(trials.moves - expected) < _ASTRAY * length(expected)
