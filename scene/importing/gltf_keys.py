"""Rewrites a glTF's animations so that Blender's importer reads the motion that they mean.

It drops spline tangents, blends rotations unevenly, and lets one clip's pose leak into the next.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Matrix

from ...core import quat
from ...core.arrays import Floats, length, unit
from .gltf_file import Gltf

TOLERANCE = 1e-4  # of a quaternion or a scale: 0.2 mm at the end of a metre's limb
LOCATION_TOLERANCE = 1e-3  # of a typical bone's length
FRAME_RATES = (30, 24, 25, 60, 50)  # a second; glTF states none, but its keys betray it
SPLINE_KEYS_A_FRAME = (1, 2, 4)  # the fewest that meet the tolerance are used
SAME_MOMENT = 0.01  # frames
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

Target = tuple[int, str]  # a node, and "translation", "rotation" or "scale"


@dataclass(frozen=True)
class _Keys:
    times: Floats  # (keys,) seconds
    values: Floats  # (keys, width)
    rotation: bool
    tangents: tuple[Floats, Floats] | None = None  # into and out of each key, a second

    def sample(self, times: Floats) -> Floats:
        """Values (times, width) as the glTF specification interpolates them."""
        key = (np.searchsorted(self.times, times, "right") - 1).clip(0, len(self.times) - 2)
        span = np.diff(self.times)[key, None]
        t = (times - self.times[key])[:, None] / span
        start, end = self.values[key], self.values[key + 1]
        if self.tangents:
            into, out = self.tangents
            values = start + (end - start) * t * t * (3 - 2 * t)
            values += span * t * (1 - t) * ((1 - t) * out[key] - t * into[key + 1])
        else:  # only rotations come here: spherical interpolation
            end = quat.nearest(end, start)
            arc = quat.angle_between(start, end)[:, None] / (2 * np.pi)
            values = start * (1 - t) * np.sinc(arc * (1 - t)) + end * t * np.sinc(arc * t)
        return unit(values) if self.rotation else values

    def error(self, times: Floats) -> float:
        """How far straight lines between samples at `times` stray from the curve."""
        values = self.sample(times)
        start, end = values[:-1], values[1:]
        errors = []
        for share in (0.25, 0.5, 0.75):
            true = self.sample(times[:-1] + share * np.diff(times))
            line = start + share * ((quat.nearest(end, start) if self.rotation else end) - start)
            errors.append(
                length(true - (quat.nearest(unit(line), true) if self.rotation else line))
            )
        return float(np.max(errors))


def targets(animation: dict[str, Any]) -> dict[Target, dict[str, Any]]:
    """The channels of an animation that move a node."""
    return {
        (target["node"], target["path"]): channel
        for channel in animation["channels"]
        if (target := channel["target"]).get("node") is not None and target["path"] in _AT_REST
    }


def rest_value(node: dict[str, Any], path: str) -> Floats:
    """A node's translation, rotation or scale where no clip keys it."""
    if node.get("matrix"):
        matrix = Matrix(np.reshape(node["matrix"], (4, 4)).T.tolist())
        location, turn, scale = matrix.decompose()
        node = {"translation": location[:], "rotation": (*turn[1:], turn.w), "scale": scale[:]}
    return np.array(node.get(path) or _AT_REST[path], float)


def hold_unkeyed(gltf: Gltf, nodes: set[int]) -> None:
    """Where only other clips key one of the nodes, give a clip one key of the node's own value."""
    animations = [animation for animation in gltf.all("animations") if targets(animation)]
    keyed = sorted({each for clip in animations for each in targets(clip) if each[0] in nodes})
    held = {each: gltf.add(rest_value(gltf.all("nodes")[each[0]], each[1])[None]) for each in keyed}
    for animation in animations:
        channels = targets(animation)
        inputs = {animation["samplers"][each["sampler"]]["input"] for each in channels.values()}
        start = gltf.add(np.array([[min(_first_time(gltf, index) for index in inputs)]]))
        for node, path in (each for each in keyed if each not in channels):
            sampler = _add_sampler(animation, start, held[node, path])
            animation["channels"].append(
                {"sampler": sampler, "target": {"node": node, "path": path}}
            )


def _first_time(gltf: Gltf, accessor: int) -> float:
    times = gltf.read(accessor)
    return float(
        gltf.all("accessors")[accessor].get("min", [0])[0] if times is None else times[0, 0]
    )


def _add_sampler(animation: dict[str, Any], times: int, values: int) -> int:
    animation["samplers"].append({"input": times, "output": values, "interpolation": "LINEAR"})
    return len(animation["samplers"]) - 1


def sample_curves(gltf: Gltf, nodes: set[int]) -> bool:
    """Replace the nodes' curved motion with enough linear keys. False if a spline is unreadable."""
    offsets = [float(length(rest_value(gltf.all("nodes")[node], "translation"))) for node in nodes]
    bone = float(np.median([offset for offset in offsets if offset] or [0]))
    complete = True
    for animation in gltf.all("animations"):
        curves = []
        for (node, path), channel in targets(animation).items():
            sampler = animation["samplers"][channel["sampler"]]
            kind = sampler.get("interpolation") or "LINEAR"
            spline = kind == "CUBICSPLINE"
            if node in nodes and (spline or (kind, path) == ("LINEAR", "rotation")):
                times, values = gltf.read(sampler["input"]), gltf.read(sampler["output"])
                if times is None or values is None:
                    complete &= not spline
                elif keys := _keys(times[:, 0], values, path == "rotation", spline):
                    tolerance = LOCATION_TOLERANCE * bone if path == "translation" else TOLERANCE
                    curves.append((channel, keys, tolerance))
        if curves:
            start, rate = _frames(np.concatenate([keys.times for _, keys, _ in curves]))
            for channel, keys, tolerance in curves:
                times = _sample_times(keys, tolerance, start, rate)
                if keys.tangents or len(times) > len(keys.times):
                    accessors = gltf.add(times[:, None]), gltf.add(keys.sample(times))
                    channel["sampler"] = _add_sampler(animation, *accessors)
    return complete


def _keys(times: Floats, values: Floats, rotation: bool, spline: bool) -> _Keys | None:
    """None if there is no curve. Keys that are not numbers are left for the reader to refuse."""
    values = values.reshape(len(times), 3 if spline else 1, -1)
    distinct = np.diff(times, append=np.inf) > 0
    if not np.isfinite(times).all() or distinct.sum() < 2:
        return None
    times, values = times[distinct], values[distinct]
    if spline:
        return _Keys(times, values[:, 1], rotation, (values[:, 0], values[:, 2]))
    return _Keys(times, unit(values[:, 0]), rotation) if np.isfinite(values).all() else None


def _frames(times: Floats) -> tuple[float, int]:
    """The time of the first frame, and a frame rate that puts every key on a frame if one does."""
    start = float(times.min())
    for rate in FRAME_RATES:
        frames = (times - start) * rate
        if np.abs(frames - frames.round()).max() < SAME_MOMENT:
            return start, rate
    return start, FRAME_RATES[0]


def _sample_times(keys: _Keys, tolerance: float, start: float, rate: int) -> Floats:
    """The keys' own times, and as few between them as keep within the tolerance."""
    times = keys.times
    if not keys.tangents and np.diff(times).max() < 1.5 / rate:
        return times  # A key on every frame is a recording, with nothing meant in between.
    for count in SPLINE_KEYS_A_FRAME if keys.tangents else (1,):
        if keys.error(times) <= tolerance:
            break
        grid = np.arange(start, keys.times[-1], 1 / (rate * count))
        after = np.searchsorted(keys.times, grid).clip(1, len(keys.times) - 1)
        gap = np.minimum(grid - keys.times[after - 1], keys.times[after] - grid)
        times = np.union1d(keys.times, grid[gap > SAME_MOMENT / rate])
    return times
