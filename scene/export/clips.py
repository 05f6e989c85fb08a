"""Export Clips: each of a character's clips as a named animation in one file.

The clips are read as a bake reads them, so no action is assigned and nothing that plays leaks in.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bpy.types import Action

from ...core.arrays import Floats
from ...core.conversion.game_skeleton import game_skeleton, levelled_and_facing_forward
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress, finish, part
from ...core.limits import LONGEST_LIBRARY
from ...core.rigs.rig import Evaluate, Rig
from ..character import Character, listed_clips
from ..clips.building import clip_rate
from ..clips.sampling import sample_clip
from ..curves import Curves, read_curves
from ..rigs.binding import Binding
from ..rigs.evaluation import evaluating
from ..rigs.reading import armature_world, read_rig
from ..settings import decided
from ..transforms import world_matrix
from .contents import ExportInput, find_export_input
from .formats import Animation
from .motion import motion_and_skins
from .sampling import Poses, evaluate
from .writing import ExportFile

_RATES = (1, 120)  # frames a second that a file may have


class _Clip(NamedTuple):
    curves: Curves
    start: float  # frames of the action
    end: float
    rate: float  # how many of those make a second
    loops: bool

    @property
    def key_rate(self) -> float:
        """The samples a second that meet its keys, if they are dense, or else its frames."""
        first, second = self.curves.grid(self.start, self.end, self.rate, fine=False)[0][:2]
        return round(float(self.rate / (second - first)), 2)

    def frames(self, file_rate: float) -> Floats:
        """The action's frames to write. The last is its very end, so that a loop closes."""
        steps = max(round((self.end - self.start) / self.rate * file_rate), 1)
        return np.linspace(self.start, self.end, steps + 1)


def export_clips_job(
    character: Character, path: Path, chosen: Sequence[Action] | None, *, engine: str
) -> Job[Path]:
    """`chosen` are written instead of the clip list."""
    file, source = ExportFile(path, engine), find_export_input(character.anchor)
    clips = _read_clips(character, chosen)
    rate = float(np.clip(max(clip.key_rate for clip in clips), *_RATES))
    rig, binding = read_rig(character, [clip.curves for clip in clips])

    def sample(pose: Evaluate) -> Job[list[Floats]]:
        matrices = []
        for index, clip in enumerate(clips):
            yield Progress(index / len(clips), f"Reading {clip.curves.name}")
            frames = clip.frames(rate)
            sampled = sample_clip(character.armature, rig, binding, clip.curves, frames, clip.rate)
            bones = pose(sampled.channels, np.arange(len(rig.names)))
            placement = sampled.placement[:, None]
            matrices.append(np.concatenate([placement, placement @ bones], 1, dtype=np.float32))
        return matrices

    matrices = yield from part(evaluating(character.armature, rig, binding, sample), 0.0, 0.5)
    yield Progress(0.5, f"Writing {file.path.name}")

    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, matrices), initial=0))]
    poses = _whole_character(source, character, rig, binding, np.concatenate(matrices))
    motion, skins = motion_and_skins(source, poses, rate)
    skeleton = levelled_and_facing_forward(game_skeleton(motion, spans), spans)
    animations = [
        Animation(clip.curves.name, span, clip.loops)
        for clip, span in zip(clips, spans, strict=True)
    ]
    file.write(source.scene, skeleton, skins, animations, rate=rate)
    return file.path


def _read_clips(character: Character, chosen: Sequence[Action] | None) -> list[_Clip]:
    listed, clips = dict(listed_clips(character)), []
    if chosen is None:
        chosen = [action for action, entry in listed.items() if not (entry and entry.omitted)]
    for action in dict.fromkeys(chosen):
        entry, curves = listed.get(action), read_curves(action, character.armature)
        trim = (entry.trim_start, entry.trim_end) if entry and entry.use_trim else None
        loops = decided(entry.loop) if entry else None
        loops = curves.cyclic and not trim if loops is None else loops
        rate = clip_rate(character, action, entry)
        clips.append(_Clip(curves, *curves.frame_range(trim), rate, loops))
    name = character.armature.name
    if not clips:
        raise MotionMatchingError(f'"{name}" has no clips to export. Import clips, or animate it.')
    if sum((clip.end - clip.start) / clip.rate for clip in clips) > LONGEST_LIBRARY:
        raise MotionMatchingError(
            f'The clips of "{name}" last over {LONGEST_LIBRARY // 3600} hours. Trim some.'
        )
    return clips


def _whole_character(
    source: ExportInput, character: Character, rig: Rig, binding: Binding, matrices: Floats
) -> Poses:
    """Every node and mesh, from `matrices` (frames, 1 + bones, 4, 4) of the main armature.

    Those are in character space: the object's, and then the rig's bones'. The character's other
    parts move with the bones that they share. All else keeps its present place on its parent.
    """
    armature, index, frame = character.armature, source.index, source.scene.frame_current
    shown = finish(evaluate(source, range(frame, frame + 1), armature.name))
    now, main = shown.nodes[0], index[armature, ""]
    to_world = armature_world(character, binding.object_values) @ np.linalg.inv(rig.home)
    if binding.object_keyed and armature == character.anchor:
        matrices = to_world @ matrices  # The clips place the object, and not the user.
    columns = {name: column for column, name in enumerate(("", *rig.names))}
    rest = np.concatenate([np.eye(4)[None], rig.rest])

    posed = np.empty((len(matrices), len(index), 4, 4), np.float32)
    for node, ((owner, bone), parent) in enumerate(source.parents.items()):
        if owner == armature:
            posed[:, node] = matrices[:, columns[bone]]
        elif owner in character.parts and bone in columns:
            unposed = owner.pose.bones[bone].bone.matrix_local if bone else np.eye(4)
            offset = np.linalg.inv(now[main] @ rest[columns[bone]]) @ now[index[owner, ""]]
            posed[:, node] = matrices[:, columns[bone]] @ offset @ np.array(unposed)
        elif parent:
            above = index[parent]
            posed[:, node] = posed[:, above] @ np.linalg.pinv(now[above]) @ now[node]
        else:
            posed[:, node] = np.linalg.inv(to_world) @ world_matrix(owner)
    meshes = {
        mesh: posed[0, index[holder]] @ np.linalg.pinv(now[index[holder]]) @ shown.meshes[mesh]
        for mesh, holder in source.meshes.items()
    }
    return Poses(posed, meshes)
