"""Bare humanoid skeletons of many builds, and generated clips to retarget onto them."""

from functools import cache

import numpy as np
from motion_matching.core import quat
from motion_matching.core.arrays import cross, length, unit
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.retargeting.stance import Clip
from motion_matching.core.rigs.bones import Bones
from motion_matching.core.rigs.matrices import absolute, relative
from motion_matching.core.rigs.rig import compose


def bones_of(names, parents, rest, lengths):
    count = len(names)
    return Bones(
        tuple(names),
        np.array(parents),
        rest,
        lengths,
        np.ones(count, bool),
        ((),) * count,
        np.eye(4),
    )


@cache
def demo():
    """The demo skeleton, and its clips by name."""
    bones = bones_of(SKELETON.names, SKELETON.parents, SKELETON.rest, SKELETON.lengths)
    rest = relative(bones.rest, bones.parents)
    return bones, {
        clip.name: Clip(
            absolute(rest @ compose(clip.locations, clip.rotations), bones.parents), clip.frame_rate
        )
        for clip in demo_clips()
    }


def joints(
    *, spine=3, neck=1, clavicles=True, toes=True, fingers=5, split=False, twists=False,
    markers=False, biped=False, droop=0.0, thigh=0.44, shin=0.42, hip_width=0.1, extras=(),
    ik_bones=False,
):  # fmt: skip
    """Name to (parent, head, tail), facing -Y. `droop` lowers a T-pose's arms, in degrees."""
    found, hips = {}, 0.08 + thigh + shin

    def chain(names, parent, points):
        for name, head, tail in zip(names, points, points[1:], strict=False):
            found[name], parent = (parent, np.array(head, float), np.array(tail, float)), name
        if markers and names[-1].startswith(("head", "toe", "finger")):
            found[f"{parent}_end"] = (parent, np.array(points[-1], float), np.add(points[-1], 0.02))
        return parent

    def between(start, end, count):
        return list(np.linspace(start, end, count + 1))

    def limb(names, parent, points):
        for name, start, end in zip(names[:2], points, points[1:], strict=False):
            parts = [name, f"{name}.2"] if split else [name]
            parent = chain(parts, parent, between(start, end, len(parts)))
            if twists:
                chain([f"{name}.twist"], name, between(start, end, 3)[2:])
        return chain(names[2:], parent, points[2:])

    chain(["root"], None, [(0, 0, 0), (0, 0, 0.2)])
    chain(["pelvis"], "root", [(0, 0, hips + 0.02), (0, 0, hips + 0.12)])
    spines = [f"spine{at}" for at in range(spine)]
    chest = chain(spines, "pelvis", between((0, 0, hips + 0.12), (0, 0.01, hips + 0.57), spine))
    necks = [f"neck{at}" for at in range(neck)]
    top = chain(necks, chest, between((0, 0.01, hips + 0.57), (0, 0, hips + 0.66), neck))
    chain(["head"], top, [(0, 0, hips + 0.66), (0, 0, hips + 0.86)])
    down = np.radians(droop)
    for side, x in (("L", 1), ("R", -1)):
        leg = [(0, hips), (-0.02, hips - thigh), (0, 0.08), (-0.14, 0.02), (-0.2, 0.02)]
        names = [f"{name}.{side}" for name in ("thigh", "shin", "foot", "toe")[: 3 + toes]]
        limb(names, "spine0" if biped else "pelvis", [(x * hip_width, y, z) for y, z in leg])

        if ik_bones:
            chain([f"ik_foot.{side}"], "root", found[f"foot.{side}"][1:])

        shoulder, holder = np.array([x * 0.18, 0.01, hips + 0.5]), "neck0" if biped else chest
        if clavicles:
            holder = chain([f"clavicle.{side}"], holder, [(x * 0.02, 0, hips + 0.51), shoulder])
        axes = np.array(
            [(x * np.cos(down), 0, -np.sin(down)), (0, 1, 0), (x * np.sin(down), 0, np.cos(down))]
        )

        def on_arm(*points, shoulder=shoulder, axes=axes):
            return list(shoulder + np.array(points) @ axes)

        names = [f"{name}.{side}" for name in ("upper_arm", "forearm", "hand")]
        hand = limb(names, holder, on_arm((0, 0, 0), (0.29, 0.01, 0), (0.55, 0, 0), (0.64, 0, 0)))
        for digit in range(fingers):
            start, end = (0.64, 0.022 * digit - 0.055, 0), (0.73, 0.024 * digit - 0.06, -0.01)
            if not digit:
                start, end = (0.57, -0.03, -0.015), (0.65, -0.09, -0.04)
            names = [f"finger{digit}{at}.{side}" for at in range(3)]
            chain(names, hand, on_arm(*between(start, end, 3)))

        for name, parent, start, end, count in (_EXTRAS[extra] for extra in extras):
            names = [f"{name}{at}.{side}" for at in range(count)]
            points = between(np.multiply(start, (x, 1, 1)), np.multiply(end, (x, 1, 1)), count)
            holder = {"chest": chest}.get(parent, parent.format(side))
            chain(names, holder, np.add(points, (0, 0, hips)))
    return found


_EXTRAS = {
    "wings": ("wing", "chest", (0.06, 0.1, 0.45), (1.3, 0.4, 0.7), 4),
    "skirt": ("skirt", "pelvis", (0.15, 0.05, 0), (0.3, 0.15, -0.75), 4),
    "ears": ("ear", "head", (0.06, 0, 0.85), (0.2, 0, 1.4), 3),
    "pigtails": ("hair", "head", (0.1, 0.08, 0.8), (0.3, 0.2, -0.2), 6),
    "floor_length_hair": ("hair", "head", (0.1, 0.08, 0.8), (0.35, 0.2, -0.75), 10),
    "sleeves": ("sleeve", "forearm.{}", (0.65, 0, 0.45), (0.65, 0, -0.2), 4),
    "gown": ("dress", "thigh.{}", (0.12, -0.1, -0.05), (0.4, -0.8, -0.9), 6),
    "raised_wings": ("wing", "chest", (0.06, 0.1, 0.45), (1.2, 0.3, 1.4), 4),
    "swords": ("sword", "hand.{}", (0.8, 0, 0.48), (0.8, -1.6, 0.48), 2),
    **{
        f"pleat{at}": (f"skirt{at}_", "pelvis", (0.12, y, 0), (0.3, 3 * y, -0.7), 4)
        for at, y in enumerate((-0.1, 0, 0.1))
    },
}


def humanoid(*, seed=0, size=1.0, yaw=0.0, nameless=True, without=(), **build):
    """Bones with random rolls, and each bone's index by its name in `joints`."""
    found = joints(**build)
    for name in list(found):
        if name in without or found[name][0] not in (*found, None):
            del found[name]
    index = {name: at for at, name in enumerate(found)}
    turn = quat.to_matrix(quat.about_z(yaw))
    heads, tails = (
        size * np.array([each[end] for each in found.values()]) @ turn.T for end in (1, 2)
    )
    along = unit(tails - heads)
    across = unit(cross(along, np.random.default_rng(seed).normal(size=along.shape)))
    rest = np.tile(np.eye(4), (len(found), 1, 1))
    rest[:, :3] = np.stack([across, along, cross(across, along), heads], -1)
    names = [f"Bone{seed}_{at}" for at in range(len(found))] if nameless else list(found)
    parents = [index.get(each[0], -1) for each in found.values()]
    return bones_of(names, parents, rest, length(tails - heads)), index
