"""Joins analysed clips into a database: one layout, one floor, mirror images, an idle."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, length
from ..chains.skeleton import Skeleton
from ..errors import MotionMatchingError
from ..ground import TICK_RATE, to_character
from ..rigs.body import landmarks
from ..rigs.layout import Layout, find_layout
from ..rigs.leg_ik import Legs, find_hinges
from ..rigs.symmetry import REFLECT, Symmetry, find_symmetry, lopsidedness
from .analysis import AnalysedClip
from .classification import classify_clips
from .cycle_blending import blend_rows, can_blend
from .database import TAIL, Database, Tags
from .entries import Entry, blend_entries, can_stand, gaits_of, standing_entry
from .features import FeatureSchema, MotionMatchingWeights, find_scaling
from .floor import find_clearance, find_moves, proxy_tracks
from .frame_data import HORIZONS, FrameData
from .gaits import plan_blends
from .library import Clip, ClipId, Variant, pack_library
from .row_features import row_features
from .trunk import Trunk, find_trunk_controls
from .verdicts import ClipClassification, ClipOptions

_LOPSIDED = 0.22  # leg lengths: a style this one-sided, such as holding a rifle, is not mirrored
_MISSHAPEN = 0.06  # leg lengths between a mirrored joint and where it should be


class DatabaseClip(NamedTuple):
    key: int  # becomes its `ClipId.source`
    analysed: AnalysedClip
    survey: Floats  # every bone's matrix on a few frames
    options: ClipOptions = ClipOptions()
    directed: bool = False  # a beat or a layer plays it, so it needs rows even if it is left out


@dataclass(frozen=True)
class Assembly:
    database: Database
    classifications: Sequence[ClipClassification]  # one for each source
    not_mirrored: str  # the reason; empty where the clips are mirrored


class NoLocomotionError(MotionMatchingError):
    def __init__(
        self, sources: Sequence[DatabaseClip], classifications: Sequence[ClipClassification]
    ) -> None:
        pairs = list(zip(sources, classifications, strict=True))[:4]
        reasons = "; ".join(
            f'"{source.analysed.name}": {result.reason or "too short"}' for source, result in pairs
        )
        super().__init__(f"No clip can be used ({reasons}). Add a walk, or switch a clip on.")
        self.classifications = classifications


def assemble(
    skeleton: Skeleton,
    sources: Sequence[DatabaseClip],
    weights: MotionMatchingWeights,
    mirror: bool | None,
    feature_bones: tuple[int, ...] = (),
    times: Sequence[float] = tuple(HORIZONS),
) -> Assembly:
    """Classifies the clips, and builds a database from those that are locomotion.

    With `mirror` None, clips are mirrored if both the rig and its style of moving are symmetric.
    The last two arguments are those of the `FeatureSchema`.
    """
    rig, body, proxy = skeleton.rig, skeleton.body, skeleton.proxy
    assert body and proxy
    surveys = [
        source.survey if source.analysed.mended_survey is None else source.analysed.mended_survey
        for source in sources
    ]
    postures = [_posture(skeleton, survey) for survey in surveys]
    visible = rig.visible & ~(rig.ancestry[body.pelvis] & (np.arange(len(rig.names)) < body.pelvis))
    clips, options = [source.analysed for source in sources], [source.options for source in sources]
    classifications = classify_clips(
        clips, [posture[:, visible] for posture in postures], options, skeleton.size
    )
    kept = [index for index, result in enumerate(classifications) if not result.reason]
    if not any(
        clips[i].loops or classifications[i].usable.sum() > TAIL * TICK_RATE + 2 for i in kept
    ):
        raise NoLocomotionError(sources, classifications)
    extra = [i for i, source in enumerate(sources) if source.directed and i not in kept]
    walks = [i for i in kept if classifications[i].speed and not classifications[i].special] or kept

    symmetry, not_mirrored = None, "switched off"
    if mirror is not False:
        seen = np.concatenate([surveys[index] for index in walks[:40]])
        symmetry, not_mirrored = find_symmetry(rig, body, proxy, seen), "the rig is not symmetric"
    style = np.zeros((len(visible), 3))
    style[visible] = np.mean([classifications[index].posture for index in walks], axis=0)
    if symmetry and mirror is None and lopsidedness(symmetry, style) > _LOPSIDED * skeleton.size:
        symmetry, not_mirrored = None, "the clips favour one side"

    pose = clips[walks[0]].tracks.pick(slice(1))
    moves, trunk = find_moves(skeleton, pose), find_trunk_controls(skeleton, pose)
    layout = find_layout(
        [clips[index].ranges for index in kept + extra],
        proxy_tracks(skeleton),
        np.flatnonzero(moves.any((0, 2))),
        np.append(trunk.controls if trunk else np.zeros(0, int), skeleton.eyes),
        symmetry.tracks if symmetry else None,
    )
    if symmetry and mirror is None and not _reflects(skeleton, symmetry, layout, clips[walks[0]]):
        symmetry = None
    shifts = np.zeros((2, layout.edges[2] + len(rig.properties)), np.float32)
    layout.locations(shifts)[:] = moves[:, layout.moved]
    lift = shifts[:1]
    entries = [_entry(sources[index], classifications[index]) for index in kept]
    clearance = find_clearance(skeleton, [entry.frame_data for entry in entries])
    mirrored = [_mirrored(entry, symmetry) for entry in entries] if symmetry else []
    blends = plan_blends(gaits_of(entries + mirrored, skeleton.size)) if can_blend(skeleton) else []
    rows = sum(entry.clip.rows for entry in entries)
    spare = sum(map(blend_rows, blends)) + TICK_RATE + 1
    spare += sum(len(classifications[index].usable) for index in extra)
    poses = np.empty((rows * (2 if symmetry else 1) + spare, lift.shape[1]), np.float32)

    def on_floor(index: int, entry: Entry) -> Floats:
        rise = (clearance - entry.frame_data.floor)[:, None].astype(np.float32)
        return layout.pack(clips[index].tracks) + rise * lift

    start = 0
    for index, entry in zip(kept, entries, strict=True):
        clip_poses = poses[start : start + entry.clip.rows]
        clip_poses[:] = on_floor(index, entry)
        if symmetry:
            poses[rows + start : rows + start + len(clip_poses)] = symmetry.mirror(
                layout, clip_poses
            )
        start += len(clip_poses)
    legs = _legs(skeleton, layout, poses[:rows], entries, shifts, clearance, symmetry)
    entries += mirrored
    rows = sum(entry.clip.rows for entry in entries)
    if not any(can_stand(entry, skeleton.size) for entry in entries):
        entries.append(standing_entry(skeleton, entries, poses, rows, legs, symmetry))
    entries += blend_entries(skeleton, entries, blends, poses, legs)
    rows = sum(entry.clip.rows for entry in entries)
    for index in extra:  # They come last, and so change nothing about the search.
        unused = ClipClassification(np.zeros_like(classifications[index].usable), 0.0, set(), set())
        entries.append(_entry(sources[index], unused)._replace(bias=entries[0].bias))
        poses[rows : rows + entries[-1].clip.rows] = on_floor(index, entries[-1])
        rows += entries[-1].clip.rows
    schema = FeatureSchema(len(legs.soles), np.array(times), feature_bones)
    database = _database(skeleton, entries, poses[:rows], legs, trunk, schema, weights)
    return Assembly(database, classifications, "" if symmetry else not_mirrored)


def _reflects(
    skeleton: Skeleton, symmetry: Symmetry, layout: Layout, analysed: AnalysedClip
) -> bool:
    """Whether mirrored channels give a mirrored body. Constraints may differ between the sides."""
    rig, body = skeleton.rig, skeleton.body
    assert body
    poses = layout.pack(analysed.tracks.pick(slice(None, None, len(analysed.root.yaw) // 3 + 1)))
    channels = layout.unpack(
        np.concatenate([poses, symmetry.mirror(layout, poses)]), len(rig.controls)
    )
    bones = np.arange(len(rig.names))
    plain, mirrored = np.split((rig.home @ skeleton.evaluate(channels, bones))[..., :3, 3], 2)
    gaps = length(plain[:, symmetry.bones] @ REFLECT - mirrored).max(0)
    paired = np.append(gaps[rig.visible & (symmetry.bones != bones)], 0)
    # A few bones, such as those of hair or a holster, may be further off.
    worst = max(np.percentile(paired, 85), paired.max() / 3, gaps[body.leg_bones].max())
    return bool(worst < _MISSHAPEN * skeleton.size)


def _entry(source: DatabaseClip, classification: ClipClassification) -> Entry:
    analysed = source.analysed
    assert analysed.frame_data
    clip = Clip(
        ClipId(source.key),
        analysed.name,
        analysed.duration,
        analysed.loops,
        len(classification.usable),
    )
    return Entry(clip, analysed.frame_data, classification, source.options.bias)


def _mirrored(entry: Entry, symmetry: Symmetry) -> Entry:
    clip_id = entry.clip.id._replace(variant=Variant.MIRRORED)
    clip = entry.clip._replace(id=clip_id, name=clip_id.name(entry.clip.name))
    return entry._replace(clip=clip, frame_data=entry.frame_data.mirrored(symmetry.legs))


def _posture(skeleton: Skeleton, survey: Floats) -> Floats:
    """Each bone's position (frames, bones, 3) as seen from the hips."""
    assert skeleton.body
    points = landmarks(skeleton.body, survey[:, skeleton.body.bones])
    local = to_character(survey[..., :3, 3], points.place)
    return local - points.centre[:, None] * (0, 0, 1)


def _legs(
    skeleton: Skeleton,
    layout: Layout,
    poses: Floats,
    entries: Sequence[Entry],
    shifts: Floats,
    clearance: float,
    symmetry: Symmetry | None,
) -> Legs:
    proxy = skeleton.proxy
    assert proxy
    sample, nodes = poses[:: len(poses) // 200 + 1], len(proxy.bones)
    matrices = proxy.pose(layout.locations(sample)[:, :nodes], layout.rotations(sample)[:, :nodes])
    heights = np.concatenate([entry.frame_data.soles for entry in entries])
    planted = np.concatenate([entry.frame_data.contacts.any(2) for entry in entries])
    soles = np.array(
        [
            np.percentile(height[down], 20) if down.any() else 0.0
            for height, down in zip(heights.T, planted.T, strict=True)
        ]
    )
    soles = (soles + soles[symmetry.legs]) / 2 if symmetry else soles
    hinges = find_hinges(proxy, matrices)
    lift, sway = shifts
    return Legs(proxy, layout, skeleton.size, hinges, lift, sway, clearance + soles - soles.min())


def _database(
    skeleton: Skeleton,
    entries: Sequence[Entry],
    poses: Floats,
    legs: Legs,
    trunk: Trunk | None,
    schema: FeatureSchema,
    weights: MotionMatchingWeights,
) -> Database:
    library = pack_library(legs.layout, [entry.clip for entry in entries], poses)
    frame_data = FrameData(
        *(
            np.concatenate([getattr(entry.frame_data, part.name) for entry in entries])
            for part in fields(FrameData)
        )
    )
    usable = np.concatenate([entry.classification.usable for entry in entries])
    raw = row_features(schema, skeleton, library, frame_data)
    captured = np.concatenate(
        [np.full(each.clip.rows, not each.clip.id.percent) for each in entries]
    )
    scaling = find_scaling(schema, raw, usable & captured, weights, legs.size)
    return Database(
        library,
        legs,
        trunk,
        frame_data,
        schema,
        scaling(raw),
        scaling,
        usable,
        tuple(Tags(entry.classification.tags) for entry in entries),
        tuple(Tags(entry.classification.special) for entry in entries),
        np.array([entry.bias for entry in entries]),
        np.array([entry.classification.speed > 0 for entry in entries]),
    )
