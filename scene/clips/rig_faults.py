"""Refuses a rig that has been changed so that it cannot play its clips, and names the change."""

from collections.abc import Iterable, Sequence

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, length, median
from ...core.errors import MotionMatchingError
from ...core.rigs.rig import Rig, SampledClip, transform
from .. import actions, transforms
from ..curves import Curves
from ..rigs.binding import Binding

_FASTEST = 25  # body sizes a second: beyond any animal
_STRETCHED = 4  # times its rest size
_LOW = 0.25  # of the rest pose's height: an IK chain that ends below this is a leg


def check_rotation_modes(armature: Object, clips: Iterable[Curves]) -> None:
    """Blender ignores rotation keys of another kind than a bone's Rotation Mode."""
    used = {
        actions.bone_path(bone.name): transforms.rotation_channel(bone.rotation_mode)
        for bone in armature.pose.bones
    }
    paths = {path for clip in clips for path, _ in clip.by_key}
    keyed = {path for path in paths if ".rotation_" in path and actions.bone_part(path) in used}
    played = {path for path in used if f"{path}.{used[path]}" in keyed}
    ignored = sorted(path for path in keyed if actions.bone_part(path) not in played)
    if len(ignored) > len(played):
        bone = armature.path_resolve(actions.bone_part(ignored[0]))
        kind = ignored[0].rpartition("rotation_")[2].replace("_", " ").title()
        raise MotionMatchingError(
            f'The clips of "{armature.name}" have {kind} keys, which its bones ignore: '
            f'"{bone.name}" has the rotation mode {bone.rotation_mode}. '
            f"Set the bones' Rotation Mode back to {kind}."
        )


def check_leg_ik(
    armature: Object, rig: Rig, binding: Binding, clips: Sequence[SampledClip]
) -> None:
    """An IK constraint whose target no clip moves overrules the keys of the leg."""
    if rig.plain.all():
        return
    moving = np.zeros(len(rig.names), bool)
    for clip in clips:
        for values in clip.channels[:2]:
            moving[rig.controls] |= np.ptp(values, axis=0).max(-1) > 1e-3
    heights = transform(rig.home, rig.ends(rig.rest)[1])[:, 2]
    low = heights < heights.min() + _LOW * np.ptp(heights)
    switched = {path.rpartition(".")[0] for path, _ in binding.properties}
    for index in np.flatnonzero(low & moving & moving[rig.parents] & ~rig.plain):
        bone = armature.pose.bones[rig.names[index]]
        for ik in [
            each for each in bone.constraints if each.type == "IK" and each.target == armature
        ]:
            on = ik.enabled and ik.influence > 0.5 and ik.path_from_id() not in switched
            if on and ik.subtarget in rig.names and (bone.name, ik.name) not in binding.local_fixes:
                movers = rig.influences[rig.names.index(ik.subtarget)] & ~rig.ancestry[index]
                if not (movers & moving).any():
                    raise MotionMatchingError(
                        f'The constraint "{ik.name}" on "{bone.name}" holds the leg to '
                        f'"{ik.subtarget}", which no clip moves, so "{armature.name}" cannot '
                        "play its clips. Mute it, or key that bone in them."
                    )


def check_scale(armature: Object, rig: Rig, clips: Sequence[tuple[SampledClip, Floats]]) -> None:
    """Applying an object's scale shrinks its bones, but not the location keys of its actions."""
    if not (clips and rig.visible.any()):
        return
    speeds, sizes = [], []
    for clip, survey in clips:
        heads = survey[..., :3, 3][:, rig.visible]
        step = median(length(np.diff(heads.mean(1), axis=0)))
        speeds.append(step * (len(heads) - 1) / clip.duration)
        sizes.append(median(length(heads - median(heads.swapaxes(0, 1))[:, None]).ravel()))
    too_fast = np.mean(np.array(speeds) > _FASTEST * rig.size) >= 0.25
    if too_fast or np.median(sizes) > _STRETCHED * rig.size:
        raise MotionMatchingError(
            f'The location keys of the clips are far too large for "{armature.name}", as they are '
            "once its scale has been applied. Undo that, or import the clips again."
        )
