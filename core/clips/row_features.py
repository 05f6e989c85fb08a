"""Measures the features of every row of a library, for any choice of bones and times."""

import numpy as np

from ..arrays import Floats
from ..chains.skeleton import Skeleton
from ..ground import GroundTransform, to_world, turn
from .features import FeatureSchema, pose_columns, trajectory_columns
from .frame_data import FrameData, continued
from .library import Library

_CHUNK = 4096  # rows posed at once, which bounds the memory


def row_features(
    schema: FeatureSchema, skeleton: Skeleton, library: Library, frame_data: FrameData
) -> Floats:
    """Every row's features (rows, width), before scaling."""
    bones = _bone_positions(schema, skeleton, library)
    pose = pose_columns(
        frame_data.feet,
        frame_data.foot_velocity,
        frame_data.centre_velocity,
        bones,
        _velocities(bones, library, frame_data),
    )
    trajectory = trajectory_columns(*row_trajectories(schema, library, frame_data, slice(None)))
    return np.concatenate([pose, trajectory], axis=1, dtype=np.float32)


def row_trajectories(
    schema: FeatureSchema, library: Library, frame_data: FrameData, clips: slice
) -> GroundTransform:
    """The root (rows, times) at the schema's times, as seen from each row of some clips."""
    parts = []
    for clip in range(len(library.clips))[clips]:
        start, span, rate = library.starts[clip], library.spans[clip], library.rates[clip]
        if schema.matches_horizons:
            rows = slice(start, start + span + 1)
            parts.append(GroundTransform(frame_data.future[rows], frame_data.future_yaw[rows]))
            continue
        steps = slice(start, start + span)
        yaw = np.append(0, np.cumsum(frame_data.turn_rate[steps])) / rate
        position = np.append(0, np.cumsum(frame_data.velocity[steps] * turn(yaw[:-1]))) / rate
        root, places = GroundTransform(position, yaw), np.arange(span + 1)[:, None]
        sampled = continued(root, places + schema.times * rate, library.loops[clip])
        parts.append(root.pick(places).towards(sampled))
    return GroundTransform(*map(np.concatenate, zip(*parts, strict=True)))


def _bone_positions(schema: FeatureSchema, skeleton: Skeleton, library: Library) -> Floats:
    """The heads (rows, bones, 3) of the schema's bones, in character space.

    They are read from the library's own poses, so a mirrored row has the other side's bone.
    """
    rig, positions = skeleton.rig, np.empty((len(library.poses), len(schema.bones), 3))
    for start in range(0, len(positions), _CHUNK) if schema.bones else ():
        rows = slice(start, start + _CHUNK)
        channels = library.layout.unpack(library.poses[rows], len(rig.controls))
        matrices = rig.home @ skeleton.evaluate(channels, np.array(schema.bones))
        positions[rows] = matrices[..., :3, 3]
    return positions


def _velocities(points: Floats, library: Library, frame_data: FrameData) -> Floats:
    """Of character-space points (rows, ..., 3), with the root's travel, as the feet's are."""
    if not points.size:
        return points
    rates = np.repeat(library.rates, library.spans + 1)
    step = GroundTransform(frame_data.velocity / rates, frame_data.turn_rate / rates)
    velocities = (to_world(points[library.taps[:, 2]], step) - points) * rates[:, None, None]
    ends = (library.starts + library.spans)[~library.loops]
    velocities[ends] = velocities[ends - 1]
    return velocities
