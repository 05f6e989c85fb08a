"""The take and report that are stored with a baked action: `Action.motion_matching`."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, PropertyGroup

from ..core.clips.library import ClipId, Variant
from ..core.errors import MotionMatchingError
from ..core.takes.report import Report, Span, WorstFrame
from ..core.takes.take import Playback, Take
from .curves import Key
from .settings import FORMAT

TRAVEL_KEY = "motion_matching_travel"  # a custom property on a take's action


class MotionMatchingTakeClip(PropertyGroup):
    action: PointerProperty(type=Action, name="Action")
    variant: IntProperty(name="Variant", description="0 plain, 1 mirrored, 2 its mean pose")
    percent: IntProperty(name="Percent", description="Of its speed, if blended from it; else 0")


class MotionMatchingTake(PropertyGroup):
    format: IntProperty(name="Format", description="Zero on an action that is not a take")
    clips: CollectionProperty(type=MotionMatchingTakeClip, name="Clips")
    frames: StringProperty(name="Frames", description="JSON: what plays on each tick, and where")
    report: StringProperty(name="Report", description="JSON")
    written: StringProperty(name="Written", description="JSON: a checksum of each generated curve")


def _stored(action: Action) -> Any:
    return action.motion_matching  # type: ignore[attr-defined]


def is_generated(action: Action | None) -> bool:
    """Whether the add-on made an action. Such a one never becomes a clip unasked."""
    return bool(action and _stored(action).format)


def is_take(action: Action | None) -> bool:
    """Whether a bake or a preview made an action."""
    return bool(action and (_stored(action).frames or _stored(action).written))


def note_written(action: Action, checksums: Mapping[Key, int | None]) -> None:
    """Record the curves that were generated, to tell them later from keys that the user adds.

    None stands for the checksum of a curve that the next take replaces whatever is done to it.
    """
    _stored(action).written = json.dumps([[*key, crc] for key, crc in checksums.items()])


def written_curves(action: Action) -> dict[Key, int | None] | None:
    """As `note_written` recorded them. The first takes of format 1 have no record."""
    text = _stored(action).written
    return {(path, index): crc for path, index, crc in json.loads(text)} if text else None


def fingerprint(action: Action) -> int:
    """The same for two takes that play the same clips in the same places."""
    return hash(_stored(action).frames)


def forget_take(action: Action) -> None:
    """Make a copy of a take an ordinary generated action."""
    _stored(action).frames = _stored(action).report = _stored(action).written = ""


def travel_of(action: Action) -> str:
    """What carries a take's travel: one of `settings.TRAVELS`."""
    return action.get(TRAVEL_KEY, "OBJECT")


def mark_as_generated(action: Action) -> None:
    _stored(action).format = FORMAT


def store(action: Action, take: Take, report: Report) -> None:
    stored, frames = _stored(action), take.frames
    mark_as_generated(action)
    stored.clips.clear()
    sources = {source.session_uid: source for source in bpy.data.actions}
    used, clip = np.unique(frames.clip, return_inverse=True)
    for index in used:
        entry = stored.clips.add()
        source, entry.variant, entry.percent = map(int, take.clips[index])
        entry.action = sources.get(source)
    columns = {
        "seconds": take.seconds,
        "clip": clip,
        "time": frames.time,
        "rate": frames.rate,
        "cuts": np.flatnonzero(frames.cut),
        "x": frames.position.real,
        "y": frames.position.imag,
        "yaw": frames.yaw,
        "height": frames.height,
        "path_x": take.wanted_path.real,
        "path_y": take.wanted_path.imag,
    }
    stored.frames = json.dumps(
        {"planned": take.planned} | {name: column.tolist() for name, column in columns.items()}
    )
    store_report(action, report)


def store_report(action: Action, report: Report) -> None:
    _stored(action).report = json.dumps(asdict(report))


def _readable(action: Action) -> Any:
    stored = _stored(action)
    if stored.format > FORMAT:
        raise MotionMatchingError(
            f'The take "{action.name}" is in format {stored.format}, and this version reads '
            f"format {FORMAT}. Update the Motion Matching extension."
        )
    return stored


def load_take(action: Action) -> Take | None:
    stored = _readable(action)
    if not stored.frames:
        return None
    data = {name: np.array(values) for name, values in json.loads(stored.frames).items()}
    cut = np.isin(np.arange(len(data["clip"])), data["cuts"])
    position = data["x"] + 1j * data["y"]
    frames = Playback(
        data["clip"], data["time"], data["rate"], cut, position, data["yaw"], data["height"]
    )
    clips = tuple(
        ClipId(
            entry.action.session_uid if entry.action else 0, Variant(entry.variant), entry.percent
        )
        for entry in stored.clips
    )
    path = data["path_x"] + 1j * data["path_y"] if "path_x" in data else None
    return Take(clips, data["seconds"], frames, bool(data["planned"]), path=path)


def load_report(action: Action) -> Report | None:
    stored = _readable(action)
    if not stored.report:
        return None
    data = json.loads(stored.report)
    data["cuts"] = tuple(data["cuts"])
    data["worst_frames"] = tuple(WorstFrame(*fields) for fields in data["worst_frames"])
    data["warning_spans"] = tuple(Span(*fields) for fields in data["warning_spans"])
    return Report(**data)
