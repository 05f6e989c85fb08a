"""The steps of a conversion: read the rig, add a root if it needs one, convert each action."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Action

from ...core.arrays import Floats
from ...core.conversion.conversion import convert
from ...core.conversion.travel import ConversionSkeleton, Extraction, find_travel
from ...core.errors import MotionMatchingError
from ...core.ground import GroundTransform
from ...core.jobs import Job, Progress, part
from ...core.limits import LONGEST_TAKE
from ...core.rigs.rig import Rig
from ..actions import bone_path, fcurves
from ..channels import Track
from ..character import Character, listed_clips
from ..clips.building import clip_rate
from ..clips.sampling import sample_clip
from ..curves import read_curves
from ..rigs.binding import Binding, remember_home
from ..rigs.evaluation import evaluator
from . import writing
from .reading import read_conversion_skeleton
from .root_bone import add_root, remove_root, rest_when_unkeyed

DESTINATIONS = [
    ("HIPS", "Hips", "The body travels, and the object and any root bone stay"),
    ("ROOT_BONE", "Root Bone", "A bone on the ground travels. It is added if there is none"),
    ("OBJECT", "Object", "The armature object travels"),
    ("IN_PLACE", "In Place", "Nothing travels"),
]
_NEW_ROOT = "root"
_NOTED_ERROR = 0.001  # metres
_REFUSED_ERROR = 0.1  # leg lengths
_SAME_FRAME = 0.02  # frames; Blender merges keys that are nearer than half of this


@dataclass(frozen=True, kw_only=True)
class ConversionResult:
    actions: dict[Action, Action]  # each source's new action
    root_bone: str  # empty unless the travel went to one
    added_root_bone: bool
    notes: tuple[str, ...]

    def summary(self) -> str:
        count = len(self.actions)
        added = f', and added the bone "{self.root_bone}"' * self.added_root_bone
        return f"Converted {count} action{'s' * (count != 1)}{added}"


@dataclass(frozen=True)
class _Converter:
    character: Character
    skeleton: ConversionSkeleton
    binding: Binding
    to: str
    options: Extraction

    def tracks(self, action: Action, notes: list[str]) -> tuple[Floats, list[Track]]:
        """The frames to key, and the channels to replace."""
        armature, rig, binding = self.character.armature, self.skeleton.rig, self.binding
        unit = self.character.scene.unit_settings.scale_length
        clip, curves = dict(listed_clips(self.character)).get(action), read_curves(action, armature)
        rate = clip_rate(self.character, action, clip)
        start, end = curves.frame_range()
        if end - start > LONGEST_TAKE * rate:
            raise MotionMatchingError(
                f'"{action.name}" lasts over {LONGEST_TAKE // 60} minutes. Shorten its range.'
            )
        even = curves.grid(start, end, rate, fine=False)[0]
        sampled = sample_clip(armature, rig, binding, curves, even, rate)
        root, height, added = find_travel(self.skeleton, sampled, self.options)

        frames = _with_whole_frames(even)
        sampled = sample_clip(armature, rig, binding, curves, frames, rate)
        if added:
            seconds = (frames - start) / rate
            onwards = GroundTransform(added * seconds, 0 * seconds).matrix()
            sampled = replace(sampled, placement=onwards @ sampled.placement)
            notes.append(
                f'"{action.name}" was in place. Its feet gave {abs(added) * unit:.2f} m/s.'
            )
        root = GroundTransform(*(np.interp(frames, even, values) for values in root))
        travel = root.matrix(np.interp(frames, even, height))
        converted = convert(self.skeleton, sampled, travel, self.to)
        fault = (
            f'bone "{rig.names[converted.worst_bone]}" ends up '
            f"{converted.error * unit * 100:.1f} cm from where it was"
        )
        if not converted.error < _REFUSED_ERROR * self.skeleton.size:
            raise MotionMatchingError(
                f'"{action.name}" cannot be converted: {fault}. Disconnect the hips from their '
                "parent, or bake the constraints that hold the body."
            )
        if converted.error * unit > _NOTED_ERROR:
            notes.append(f'In "{action.name}", {fault}.')
        moves = self.to == "OBJECT"
        return frames, [
            *writing.object_tracks(armature, rig, binding, curves, converted, moves),
            *writing.bone_tracks(rig, binding, curves, sampled, converted),
        ]


def _with_whole_frames(frames: Floats) -> Floats:
    """Add the whole frames, which a clip at another frame rate has no keys on."""
    whole = np.arange(np.ceil(frames[0]), frames[-1])
    nearest = frames[np.rint(np.interp(whole, frames, np.arange(len(frames)))).astype(int)]
    return np.union1d(frames, whole[np.abs(whole - nearest) > _SAME_FRAME])


def _with_root(character: Character, skeleton: ConversionSkeleton, name: str) -> ConversionSkeleton:
    """The skeleton with a named bone as its root, which must be a control above the hips."""
    rig = skeleton.rig
    bone = rig.names.index(name)
    if bone == skeleton.hips or not rig.influences[skeleton.hips, bone] or rig.control_of[bone] < 0:
        raise MotionMatchingError(
            f'Bone "{name}" of "{character.armature.name}" is not a free bone above the hips. '
            "Choose another root, or give a new name to add one."
        )
    return replace(skeleton, root_bone=bone)


def convert_actions(
    character: Character, batch: Sequence[Action], to: str, options: Extraction, root_name: str
) -> Job[ConversionResult]:
    """An empty `root_name` stands for the detected root bone."""
    armature, scene = character.armature, character.scene
    skeleton, binding = yield from part(read_conversion_skeleton(character, batch), 0, 0.1)
    if not root_name and len(skeleton.roots):
        root_name = skeleton.rig.names[skeleton.roots[0]]
    adds = to == "ROOT_BONE" and root_name not in skeleton.rig.names
    made: dict[Action, Action] = {}
    notes: list[str] = []
    keyed: set[str] = set()
    with ExitStack() as undo:
        if adds:
            for owner in {each.data: each for each in (*character.parts, armature)}.values():
                root_name = add_root(owner, scene, skeleton, root_name or _NEW_ROOT)
                undo.callback(remove_root, owner, scene, root_name)
            reading = read_conversion_skeleton(character, batch)
            skeleton, binding = yield from part(reading, 0.1, 0.2)
        if root_name:
            skeleton = _with_root(character, skeleton, root_name)
        label = next(label for name, label, _ in DESTINATIONS if name == to)
        with evaluator(armature, skeleton.rig, binding) as evaluate:
            skeleton = replace(skeleton, evaluate=evaluate)
            converter = _Converter(character, skeleton, binding, to, options)
            for index, source in enumerate(batch):
                yield Progress(0.2 + 0.8 * index / len(batch), f"Converting {source.name}")
                frames, tracks = converter.tracks(source, notes)
                made[source] = action = source.copy()
                undo.callback(bpy.data.actions.remove, action)
                action.name = f"{source.name} {label}"
                writing.rewrite(action, armature, frames, tracks)
                keyed |= {each.path for each in tracks}
        undo.pop_all()
    remember_home(armature, binding, keyed)
    if to == "ROOT_BONE" and _rests_unkeyed(character, skeleton.rig, root_name, batch):
        for owner in (armature, *character.parts):
            if root_name in owner.data.bones:
                rest_when_unkeyed(owner, root_name)
    return ConversionResult(
        actions=made,
        root_bone=root_name if to == "ROOT_BONE" else "",
        added_root_bone=adds,
        notes=tuple(notes),
    )


def _rests_unkeyed(character: Character, rig: Rig, root: str, batch: Sequence[Action]) -> bool:
    """Whether some source counts on the root being at rest, and has no keys to put it there."""
    path = f"{bone_path(root)}.location"
    return np.allclose(rig.basis[rig.names.index(root)], np.eye(4)) and any(
        all(curve.data_path != path for curve in fcurves(action, character.armature))
        for action in batch
    )
