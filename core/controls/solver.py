"""Works out a control rig's channels for wanted poses, on all frames at once."""

from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import TINY, Bools, Floats, Ints, length
from ..rigs.bones import ancestry_of
from ..rigs.rig import transform
from ..rigs.root_bones import find_root_bones
from .control_rig import ControlRig, Show
from .following import posed_parents
from .ik_limbs import find_ik_limbs
from .mounts import ARMATURE, blend, find_mount
from .probing import ALIKE, probe
from .roles import Aim, choose_roles
from .swivel import Swivel, bend_wrongly, bent_forwards, is_twisted, measure_swivels

_ADRIFT = 0.002  # of the rig's size: a control that is further from its place is moved there


class ControlValues(NamedTuple):
    """By control. Those that are left out stay at rest."""

    locations: dict[int, Floats]  # (frames, 3)
    rotations: dict[int, Floats]  # (frames, 4)
    scales: dict[int, Floats]  # (frames, 3)


class ControlSolver:
    """A model of a rig, made by probing it once. `hinges` are as for `bent_forwards`."""

    def __init__(self, rig: ControlRig, show: Show, posed: Bools, hinges: Floats) -> None:
        bones = rig.bones
        self.rig, self.roots = rig, find_root_bones(bones)
        parents = _body_parents(rig, posed)
        candidates = posed & ~np.isin(np.arange(len(posed)), self.roots)
        self.pelvis = int((ancestry_of(parents).sum(0) * candidates).argmax())
        ends = [bone for chain in rig.chains for bone in (chain.target, chain.pole) if bone >= 0]
        self.responses = responses = probe(rig, show, posed, np.array([self.pelvis, *ends]))
        limbs = bent_forwards(rig, show, responses, find_ik_limbs(rig, responses, posed), hinges)
        self.prebends = {limb.knee: limb.prebend for limb in limbs if limb.prebend is not None}
        self.misbent: list[int] = []  # shins that the rig's limits still bend the wrong way
        if self.prebends:
            wrong = bend_wrongly(rig, show, responses, limbs, hinges)
            self.misbent = [limbs[at].shin for at in np.flatnonzero(wrong)]
        self.swivels = measure_swivels(rig, show, responses, limbs)
        self.roles = choose_roles(rig, responses, limbs, posed, parents, self.pelvis, self.roots)

        # Bones that IK turns are taken to be as wanted, since controls may hang from them.
        self.aims, self.shown = dict(self.roles.aims), {}
        for limb in limbs:
            knee = limb.chain.bones.index(limb.knee)
            for at, bone in enumerate(limb.chain.bones):
                self.shown[bone] = limb.thigh if at < knee else limb.shin
            if limb.foot >= 0 and limb.foot not in {*self.aims, *self.roles.handles.values()}:
                self.shown[limb.foot] = limb.foot
            if limb.chain.pole < 0 and rig.free[limb.hip] and rig.can_turn[limb.hip].all():
                self.aims[limb.hip] = Aim((self.shown.pop(limb.hip),))
        placed = [self.roles.body, *self.roots.tolist(), *(limb.pole for limb in limbs)]
        known = {*self.aims, *self.shown, *placed} - {-1}
        self.order = sorted(known, key=lambda bone: (rig.depth[bone], bone))
        self.mounts = {
            bone: find_mount(rig, responses, bone, self.order)
            for bone in {*known, self.pelvis, *(limb.base for limb in limbs)} - {-1}
        }
        self.unmoved = self._unmoved(posed, parents)

    def solve(self, wanted: Floats, travel: Floats | None = None) -> ControlValues:
        """Channels for rigid armature-space poses (frames, bones, 4, 4).

        `travel` (frames, 4, 4) moves the topmost root bone away from rest.
        """
        return _Solution(self, wanted, travel).values

    def _unmoved(self, posed: Bools, parents: Ints) -> Bools:
        """The posed bones that no control in use turns against the bone above them."""
        spin = self.responses.spin[[*self.aims, *self.shown]]
        above = np.where(parents[:, None] >= 0, spin[:, parents], 0)
        turned = (length(spin - above) > ALIKE).any(0)
        turned[self.pelvis] &= self.roles.body >= 0
        for chain in self.rig.chains:
            if chain.bones[0] not in self.order:
                turned &= ~np.any([self.responses.swings(bone) for bone in chain.bones], axis=0)
        turned[list(self.roles.handles.values())] = True
        return posed & (~turned | self.roles.lost)


def _body_parents(rig: ControlRig, posed: Bools) -> Ints:
    """Each posed bone's nearest posed bone above it in the body, and otherwise -1."""
    parents = rig.bones.parents_among(rig.bones.visible | posed)
    return np.where(posed, posed_parents(parents, posed), -1)


class _Solution:
    """One clip. Turns are quaternions (frames, 4) away from neutral, in armature space."""

    def __init__(self, model: ControlSolver, wanted: Floats, travel: Floats | None) -> None:
        self._model, self._wanted = model, wanted
        self._neutral, self._rest_heads = model.responses.neutral, model.responses.heads
        self.values = ControlValues({}, {}, {})
        self._turns = {ARMATURE: np.tile(quat.IDENTITY, (len(wanted), 1))}
        self._mount_turns: dict[int, Floats] = {}
        self._heads: dict[int, Floats] = {}
        self._places: dict[int, Floats] = {}  # where the controls that are moved must be
        root = int(model.roots[0]) if travel is not None and len(model.roots) else None
        for bone in model.order:
            self._mount_turns[bone] = self._turns[bone] = self._mount_turn(bone)
            if bone in model.shown:
                self._turns[bone] = self._wanted_turn(model.shown[bone])
            elif bone in model.aims:
                self._turn(bone, self._aimed(bone, model.aims[bone]))
            elif bone == root and travel is not None:
                self._turn(bone, quat.from_matrix(travel[:, :3, :3]))
                self._places[bone] = transform(travel, self._rest_heads[bone])
        self._matrices = {bone: quat.to_matrix(turn) for bone, turn in self._turns.items()}
        self._place_body()
        for swivel in model.swivels:
            self._place_limb(swivel)
        self._place_all()

    def _mount_turn(self, bone: int) -> Floats:
        return self._model.mounts[bone].turn(self._turns, self._mount_turns)

    def _wanted_turn(self, bone: int) -> Floats:
        return quat.from_matrix(self._wanted[:, bone, :3, :3] @ self._neutral[bone, :3, :3].T)

    def _wanted_point(self, bone: int, point: Floats) -> Floats:
        """Where a point of the neutral pose goes if it is fixed to a posed bone."""
        return transform(
            self._wanted[:, bone], transform(np.linalg.inv(self._neutral[bone]), point)
        )

    def _aimed(self, control: int, aim: Aim) -> Floats:
        turn = blend([self._wanted_turn(bone) for bone in aim.bones], [1.0] * len(aim.bones))
        if aim.towards < 0:
            return turn
        pivot = self._rest_heads[control]
        now = quat.rotate(turn, self._rest_heads[aim.towards] - pivot)
        wanted = self._wanted[:, aim.towards, :3, 3] - self._wanted_point(aim.bones[0], pivot)
        return quat.multiply(quat.between(now, wanted), turn)

    def _turn(self, control: int, turn: Floats) -> None:
        """Turn a control as far as its locks allow."""
        axes = quat.from_matrix(self._neutral[control, :3, :3])
        mount = quat.multiply(self._mount_turns[control], axes)
        rotation = quat.multiply(quat.inverse(mount), quat.multiply(turn, axes))
        self.values.rotations[control] = rotation = self._model.rig.within_locks(control, rotation)
        self._turns[control] = quat.multiply(quat.multiply(mount, rotation), quat.inverse(axes))

    def _carried(self, carrier: int, point: Floats) -> Floats:
        """Where a point of the neutral pose goes if it is fixed to a bone that has been placed."""
        if carrier == ARMATURE:
            return np.broadcast_to(point, (len(self._wanted), 3))
        return self._heads[carrier] + self._matrices[carrier] @ (point - self._rest_heads[carrier])

    def _place_all(self, *, loose: bool = False) -> None:
        """Find each control's head. With `loose`, also move those that their bones have left."""
        model, rig = self._model, self._model.rig
        for bone in model.order:
            head = self._carried(model.mounts[bone].carrier, self._rest_heads[bone])
            if loose and bone in model.roles.handles and rig.can_move[bone].any():
                place = self._wanted_point(model.roles.handles[bone], self._rest_heads[bone])
                if length(place - head).max() > _ADRIFT * model.responses.size:
                    self._places.setdefault(bone, place)
            if bone in self._places:
                axes = self._neutral[bone, :3, :3] @ rig.location_axes[bone]
                axes = quat.to_matrix(self._mount_turns[bone]) @ axes
                location = ((self._places[bone] - head)[:, None] @ axes)[:, 0] * rig.can_move[bone]
                self.values.locations[bone] = location
                head = head + (axes @ location[..., None])[..., 0]
            self._heads[bone] = head

    def _place_body(self) -> None:
        model, pelvis = self._model, self._model.pelvis
        self._place_all()
        if model.roles.body >= 0:
            carrier = pelvis if pelvis in self._heads else model.mounts[pelvis].carrier
            gap = self._wanted[:, pelvis, :3, 3] - self._carried(carrier, self._rest_heads[pelvis])
            self._places[model.roles.body] = self._heads[model.roles.body] + gap
        for limb in (swivel.limb for swivel in model.swivels):
            goal = self._rest_heads[limb.goal]
            self._places[limb.goal] = self._wanted_point(model.aims[limb.goal].bones[0], goal)
        self._place_all(loose=True)

    def _place_limb(self, swivel: Swivel) -> None:
        model, limb = self._model, swivel.limb
        owners = limb.thigh, limb.shin, model.aims[limb.goal].bones[0]
        joints = np.array(list(map(self._wanted_point, owners, limb.joints)))
        direction = swivel.knee_direction(joints, self._wanted_turn(limb.thigh))
        hip = self._heads[limb.hip]
        reach = joints[2] - hip
        ankle = hip + reach * np.minimum(1, limb.length / (length(reach) + TINY))[:, None]

        def place(control: int, marker: int, position: Floats) -> None:
            offset = self._rest_heads[control] - self._rest_heads[marker]
            self._places[control] = position + self._matrices[control] @ offset

        place(limb.goal, limb.chain.target, ankle)
        if limb.prebend is not None:
            self.values.rotations[limb.knee] = np.tile(limb.prebend, (len(hip), 1))
        if (swivel.scales != 1).any():
            self.values.scales[limb.hip] = np.outer(swivel.scale(hip, ankle), np.ones(3))
        if limb.pole >= 0:
            place(limb.pole, limb.chain.pole, swivel.pole_position(hip, ankle, direction))
        elif is_twisted(model.rig, limb):
            base = (
                self._turns[limb.base] if limb.base in self._turns else self._mount_turn(limb.base)
            )
            twist = np.outer(swivel.twist(hip, ankle, direction, base), (0, 1, 0))
            self.values.rotations[limb.hip] = quat.from_rotation_vector(twist)
