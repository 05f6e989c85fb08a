"""Turns imported files of another skeleton into sources for retargeting."""

from collections.abc import Sequence

import numpy as np

from ...core import quat
from ...core.arrays import Floats, Ints, length
from ...core.chains.detection import detect_parts
from ...core.chains.tree import body_tree
from ...core.retargeting.stance import Clip
from ...core.rigs.bones import Bones
from ...core.rigs.matrices import absolute, decompose, relative
from ...core.rigs.rig import compose
from ...core.rigs.same_skeleton import SAME_SIZE
from ..retargeting.origins import FILE, Origin
from ..retargeting.sources import Source, SourceClip, bare_bones
from .imported_file import ImportedClip, ImportedFile, frames_at

_SLOWEST_RATE = 20  # frames a second: keys sparser than this, or uneven, are sampled anew


def foreign_sources(
    files: Sequence[tuple[ImportedFile, Sequence[str]]], frame_rate: float
) -> list[Source]:
    """One for each body among files, which come with their clips' names."""
    groups: list[list[tuple[ImportedFile, Sequence[str]]]] = []
    for entry in files:
        if group := next((each for each in groups if _same_body(each[0][0], entry[0])), None):
            group.append(entry)
        else:
            groups.append([entry])
    return [_source(group, frame_rate) for group in groups]


def is_a_body(file: ImportedFile) -> bool:
    return bool(detect_parts(body_tree(_bones(file), file.skin, file.skeleton.rest)))


def _bones(file: ImportedFile) -> Bones:
    skeleton = file.skeleton
    return bare_bones(skeleton.names, skeleton.parents, skeleton.rest, file.lengths)


def _same_body(one: ImportedFile, other: ImportedFile) -> bool:
    """Whether they share a rest pose, though each file may put it somewhere else."""
    if one.skeleton.names != other.skeleton.names:
        return False
    ours, theirs = (relative(each.skeleton.rest, each.skeleton.parents) for each in (one, other))
    inner = ~one.skeleton.trunk
    gaps = np.abs(ours - theirs)[inner, :3]
    size = length(ours[inner, :3, 3]).max(initial=0)
    return bool((gaps < SAME_SIZE * np.array([1, 1, 1, size])).all())


def _source(files: list[tuple[ImportedFile, Sequence[str]]], frame_rate: float) -> Source:
    model = max((file for file, _ in files), key=lambda file: file.skinned)
    skeleton, clips = model.skeleton, []
    for file, names in files:
        for name, read in zip(names, file.clips, strict=True):
            times, poses = _evenly(read, skeleton.parents, frame_rate)
            frames = frames_at(times, frame_rate)
            clip = Clip(poses, (len(times) - 1) / times[-1])
            origin = Origin(FILE, str(file.path), read.title)
            clips.append(SourceClip(name, clip, frames, frame_rate, origin))
    return Source(f'File "{model.path.name}"', _bones(model), model.skin, clips)


def _evenly(clip: ImportedClip, parents: Ints, frame_rate: float) -> tuple[Floats, Floats]:
    """A clip's times and poses, with even steps between them."""
    steps = np.diff(clip.times)
    if np.ptp(steps) < 0.05 * steps.mean() and steps.mean() < 1 / _SLOWEST_RATE:
        return clip.times, clip.poses
    count = max(round(clip.times[-1] * max(frame_rate, _SLOWEST_RATE)), 1)
    times = np.linspace(0, clip.times[-1], count + 1)
    place = np.interp(times, clip.times, np.arange(len(clip.times)))
    before = place.astype(int).clip(max=len(steps) - 1)
    share = (place - before)[:, None, None]
    location, rotation, scale = decompose(relative(clip.poses.astype(float), parents))
    location, rotation, scale = (
        values[before] * (1 - share) + values[before + 1] * share
        for values in (location, quat.continuous(rotation), scale)
    )
    return times, absolute(compose(location, quat.normalize(rotation), scale), parents)
