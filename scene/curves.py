"""Reads an action's F-curves once, to fingerprint them and to sample them."""

import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, FCurve, Object

from ..core.arrays import Floats
from ..core.errors import MotionMatchingError
from . import actions

SETTINGS_PATH = "motion_matching."
_DENSE_RATE, _FINE_RATE = 20, 96  # samples a second
_LONGEST_FINE = 30  # seconds

Key = tuple[str, int]  # data path and index


class Curve(NamedTuple):
    fcurve: FCurve
    keys: Floats  # (keys, 2)
    linear: bool  # straight lines between the keys and level beyond them

    def sample(self, frames: Floats) -> Floats:
        times, values = self.keys[:, 0], self.keys[:, 1]
        if self.linear:
            on_keys = len(times) == len(frames) and not np.count_nonzero(times != frames)
            return values if on_keys else np.interp(frames, times, values)
        on_keys = len(times) == len(frames) and np.abs(times - frames).max() < 1e-2
        if on_keys and not self.fcurve.modifiers:
            return values
        return np.fromiter(map(self.fcurve.evaluate, frames.tolist()), float, len(frames))


@dataclass(frozen=True, eq=False)
class Curves:
    """Holds Blender data, so it must not outlive an edit."""

    name: str
    by_key: dict[Key, Curve]
    fingerprint: int
    manual_range: tuple[float, float] | None
    cyclic: bool

    def frame_range(self, trim: tuple[float, float] | None = None) -> tuple[float, float]:
        keyed = [curve.keys[:, 0] for curve in self.by_key.values() if len(curve.keys)]
        start, end = self.manual_range or (
            min((float(times[0]) for times in keyed), default=0.0),
            max((float(times[-1]) for times in keyed), default=0.0),
        )
        if trim:
            if trim[0] >= trim[1] or trim[0] >= end or trim[1] <= start:
                raise MotionMatchingError(
                    f'Clip "{self.name}" is trimmed to frames {trim[0]:g}-{trim[1]:g}, but it '
                    f"runs from {start:g} to {end:g}. Change the trim."
                )
            start, end = max(start, trim[0]), min(end, trim[1])
        if not np.isfinite(end - start):
            raise MotionMatchingError(
                f'Clip "{self.name}" has a key on a frame that is not a number. Delete the key.'
            )
        return start, end

    def grid(self, start: float, end: float, rate: float, *, fine: bool) -> tuple[Floats, int]:
        """The frames to sample, and how many of them make one of the action's own steps.

        Dense keys are sampled where they lie. `fine` follows curved F-curves between frames too.
        """
        densest = max(
            (curve.keys[:, 0] for curve in self.by_key.values()), key=len, default=np.zeros(0)
        )
        step, stride = 1.0, int(np.ceil(_DENSE_RATE / rate))
        if len(densest) > 3:
            spacing = float(densest[-1] - densest[0]) / (len(densest) - 1)
            if np.ptp(np.diff(densest)) < 0.05 * spacing and rate / spacing >= _DENSE_RATE:
                step, stride = spacing, 1
        steps = (end - start) / step
        if fine and end - start < _LONGEST_FINE * rate:
            corners = (
                np.append(densest[(densest > start) & (densest < end)], [end]) - start
            ) / step

            def meets_keys(stride: int) -> bool:
                return bool(np.abs(corners * stride - np.rint(corners * stride)).max() < 0.02)

            if not (all(curve.linear for curve in self.by_key.values()) and meets_keys(stride)):
                least = int(np.ceil(_FINE_RATE * step / rate))
                stride = next(filter(meets_keys, range(least, 2 * least + 1)), 2 * least)
        samples = max(stride, round(steps * stride))
        return np.linspace(start, max(end, start + step), samples + 1), stride


def modifier_state(modifier: Any) -> list[Any]:
    values = (
        getattr(modifier, field.identifier)
        for field in modifier.bl_rna.properties
        if field.type != "POINTER"
    )
    return [
        [modifier_state(item) if hasattr(item, "bl_rna") else item for item in value]
        if hasattr(value, "__len__") and not isinstance(value, str)
        else value
        for value in values
    ]


def read_curves(action: Action, owner: Object) -> Curves:
    """Every bake reads every clip to see whether it changed, so this loop is kept lean."""
    by_key, digest, cyclic = {}, 0, action.use_cyclic and action.use_frame_range
    states: list[Any] = []
    muted_groups = [group for group in actions.groups(action, owner) if group.mute]
    for fcurve in actions.fcurves(action, owner):
        path, points = fcurve.data_path, fcurve.keyframe_points
        count, modifiers = len(points), fcurve.modifiers[:]
        muted = fcurve.mute or (muted_groups and fcurve.group in muted_groups)
        if muted or path.startswith(SETTINGS_PATH) or not (count or modifiers):
            continue
        keys, kinds = np.empty(2 * count, np.float32), bytearray(count)
        points.foreach_get("co", keys)
        points.foreach_get("interpolation", kinds)
        digest, keys = zlib.crc32(keys.data, digest), keys.reshape(count, 2)
        linear = kinds.count(actions.LINEAR, 0, -1) >= count - 1
        if not linear:
            sides = ("handle_left", "handle_right")
            handles = np.stack([actions.read_keys(fcurve, side) for side in sides])
            digest = zlib.crc32(handles.data, zlib.crc32(kinds, digest))
            linear = not np.ptp(np.append(handles[..., 1], keys[:, 1]))
        key, level = (path, fcurve.array_index), fcurve.extrapolation == "CONSTANT"
        states.append(level)
        for modifier in modifiers:
            states.append(modifier_state(modifier))
            cyclic |= modifier.type == "CYCLES" and not modifier.mute
        by_key[key] = Curve(fcurve, keys, linear and level and not modifiers)
    manual = (action.frame_start, action.frame_end) if action.use_frame_range else None
    digest = zlib.crc32(repr((list(by_key), states, manual, cyclic)).encode(), digest)
    return Curves(action.name, by_key, digest, manual, bool(cyclic))
