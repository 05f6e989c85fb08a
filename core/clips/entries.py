"""The clips of a database in the making, and those that are made for it: blends and an idle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..chains.skeleton import Skeleton
from ..ground import TICK_RATE, GroundTransform
from ..rigs.body import Landmarks
from ..rigs.leg_ik import Legs
from ..rigs.symmetry import Symmetry
from .activities import standing_rows
from .cycle_blending import CycleBlender, blend_rows
from .cycles import find_cycles
from .database import Tags
from .frame_data import FrameData, measure_frames
from .gaits import PACES, Blend, Gait
from .library import Clip, ClipId, Variant
from .standing import standing_pose
from .verdicts import ClipClassification


class Entry(NamedTuple):
    """One clip of the database that is being built."""

    clip: Clip
    frame_data: FrameData
    classification: ClipClassification
    bias: float


def gaits_of(entries: Sequence[Entry], size: float) -> list[Gait]:
    """The cycles to blend from. Only a loop goes sideways, so only its mirror image adds a way."""
    return [
        Gait(cycle, index, entry.clip.loops, Tags(entry.classification.tags), entry.bias)
        for index, entry in enumerate(entries)
        if entry.classification.speed and (entry.clip.loops or not entry.clip.id.variant)
        for cycle in find_cycles(entry.clip, entry.frame_data, entry.classification.usable, size)
    ]


def blend_entries(
    skeleton: Skeleton,
    entries: Sequence[Entry],
    blends: Sequence[Blend],
    poses: Floats,
    legs: Legs,
) -> list[Entry]:
    """A looping clip for each blend. Their poses fill the rows that follow the entries'."""
    if not blends:
        return []
    *clip_poses, free = np.split(poses, np.cumsum([entry.clip.rows for entry in entries]))
    clips = [(rows, entry.frame_data) for rows, entry in zip(clip_poses, entries, strict=True)]
    cycles = CycleBlender(skeleton, legs, clips)(blends)
    free[: sum(map(blend_rows, blends))] = np.concatenate([cycle.poses for cycle in cycles])
    names = {entry.clip.id.source: entry.clip.name for entry in reversed(entries)}
    made = []
    for blend, cycle in zip(blends, cycles, strict=True):
        source, rows = entries[blend.source.clip], len(cycle.poses)
        velocity, none = blend.velocity * legs.size, np.zeros(rows)
        points = Landmarks(cycle.joints, np.zeros((rows, 0, 3)), cycle.heading)
        root = GroundTransform(velocity * np.linspace(0, blend.duration, rows), none)
        frame_data = measure_frames(
            points, root, none > 0, blend.duration, legs.size, True, planted=cycle.contacts > 0
        )
        clip_id = source.clip.id._replace(percent=blend.percent)
        tags = source.classification.tags - PACES | {"run" if blend.source.runs else "walk"}
        made.append(
            Entry(
                Clip(clip_id, clip_id.name(names[clip_id.source]), blend.duration, True, rows),
                frame_data,
                ClipClassification(none == 0, abs(velocity), tags, source.classification.special),
                source.bias,
            )
        )
    return made


def can_stand(entry: Entry, size: float) -> bool:
    rows = entry.classification.usable & standing_rows(entry.frame_data, size)
    return not entry.classification.special and bool(rows.all() or rows.sum() > 1.5 * TICK_RATE)


def standing_entry(
    skeleton: Skeleton,
    entries: Sequence[Entry],
    poses: Floats,
    end: int,
    legs: Legs,
    symmetry: Symmetry | None,
) -> Entry:
    """A still clip for a library with no idle: made from the slowest one, at row `end`."""
    layout = legs.layout
    slowest = min(
        range(len(entries)),
        key=lambda i: (bool(entries[i].classification.special), entries[i].classification.speed),
    )
    source = entries[slowest]
    start = sum(entry.clip.rows for entry in entries[:slowest])
    cycle = poses[start : start + source.clip.rows][source.classification.usable]
    cycle = np.concatenate([cycle, symmetry.mirror(layout, cycle)]) if symmetry else cycle
    runs = "run" in source.classification.tags
    pose = standing_pose(skeleton, legs, cycle, runs=runs)
    joints = legs.joints(legs.pose(pose))
    rows = TICK_RATE + 1
    poses[end : end + rows] = pose
    still = np.zeros(rows)
    points = Landmarks(np.repeat(joints, rows, axis=0), np.zeros((rows, 0, 3)), still)
    frame_data = measure_frames(
        points, GroundTransform(still + 0j, still), still > 0, 1.0, legs.size, True
    )
    clip_id = ClipId(source.clip.id.source, Variant.STANDING)
    clip = Clip(clip_id, clip_id.name(source.clip.name), 1.0, True, rows)
    return Entry(clip, frame_data, ClipClassification(still == 0, 0.0, {"idle"}, set()), 0.0)
