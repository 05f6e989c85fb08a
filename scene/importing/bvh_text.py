"""Reads a BVH file. Blender's importer is left only its skeleton, being slow with the motion."""

import codecs
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Floats, length
from ..actions import LONGEST_NAME
from .files import refusal

RATE_TOLERANCE = 4e-4  # a share of the rate; under half the gap between 29.97 and 30
NO_POSITION = 0.05  # of a joint's offset: position channels that stay so small add to it
_BROADCAST_RATES = tuple(rate / 1.001 for rate in (24, 30, 60, 120))
_USUAL_RATES = (24, 25, 30, 50, 60, 90, 100, 120, 240)
_POSITIONS = [f"{axis}position" for axis in "xyz"]
_ROTATIONS = [f"{axis}rotation" for axis in "xyz"]
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\d+)\s+Frame\s*Time\s*:?\s*(\S+)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


@dataclass(frozen=True)
class _Joint:
    offset: Floats  # (3,)
    channels: tuple[str, ...]
    is_root: bool


@dataclass(frozen=True)
class Bvh:
    skeleton: str  # a file with no channels, in the one layout that Blender's importer reads safely
    rate: float  # frames a second
    local: Floats  # (frames, joints, 4, 4) each joint in its parent's space, in the file's order


def read_bvh(path: Path) -> Bvh:
    text = "\n".join(_decode(path.read_bytes()).splitlines()).strip("\ufeff\x1a\0 \t\n")
    if "#" in text or "//" in text:
        text = re.sub(r"(?m)^[ \t]*(#|//).*$", "", text)
    text = text.lstrip()
    if not text:
        raise refusal(path, "is empty")
    if text[:9].upper() != "HIERARCHY":
        raise refusal(path, "is not a BVH file: it does not start with HIERARCHY")
    motion = _MOTION.search(text)
    if not motion:
        raise refusal(path, "is cut short or damaged: it has no MOTION, Frames and Frame Time")
    try:
        hierarchy, joints = _hierarchy(text[9 : motion.start()])
    except (ValueError, StopIteration) as error:
        raise refusal(path, f"has a damaged skeleton: {str(error) or 'it ends early'}") from None
    try:
        rate = frame_rate(motion[2].replace(",", "."))
    except ValueError:
        raise refusal(path, f'has a Frame Time of "{motion[2]}"', "Give it in seconds.") from None
    counts = [len(joint.channels) for joint in joints]
    values = _values(path, text[motion.end() :], int(motion[1]), sum(counts))
    starts, local = np.cumsum([0, *counts]), np.empty((len(values), len(joints), 4, 4))
    for channels in {joint.channels for joint in joints}:
        alike = [at for at, joint in enumerate(joints) if joint.channels == channels]
        columns = np.add.outer(np.arange(len(channels)), starts[alike])
        local[:, alike] = _joint_matrices([joints[at] for at in alike], values.T[columns])
    no_motion = ["MOTION", "Frames: 0", f"Frame Time: {1 / rate}"]
    return Bvh("\n".join(["HIERARCHY", *hierarchy, *no_motion, ""]), rate, local)


def frame_rate(frame_time: str) -> float:
    """The rate that a rounded frame time stands for: 0.033333 and 0.033 both mean 30."""
    seconds = _number(frame_time)
    if seconds <= 0:
        raise ValueError(frame_time)
    rate = 1 / seconds
    for obvious in (round(rate), *_BROADCAST_RATES):
        if abs(obvious - rate) < RATE_TOLERANCE * rate:
            return obvious
    digits = len(frame_time.partition(".")[2])
    nearest = min(_USUAL_RATES, key=lambda usual: abs(usual - rate))
    return nearest if digits >= 3 and abs(1 / nearest - seconds) < 10**-digits else rate


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if b"\0" in data[:2]:
        return data.decode("utf-16-le" if data[0] else "utf-16-be", "replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _number_or_nan(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _number(word: str) -> float:
    if not math.isfinite(number := _number_or_nan(word)):
        raise ValueError(_not_a_number(word))
    return number


def _not_a_number(word: str) -> str:
    return f'"{word[:20]}" is not a finite number'


def _hierarchy(text: str) -> tuple[list[str], list[_Joint]]:
    """One statement a line, with the channels left out, and the joints."""
    words = iter(text.replace("{", " { ").replace("}", " } ").split())
    lines: list[str] = []
    joints: list[_Joint] = []
    depth = 0
    for word in words:
        keyword = word.upper()
        if keyword == "}" and depth:
            depth -= 1
            lines.append("}")
            continue
        if keyword not in ("ROOT", "JOINT", "END"):
            raise ValueError(f'"{word[:20]}" is out of place')
        name = "_".join(iter(words.__next__, "{"))
        name = name.encode()[:LONGEST_NAME].decode(errors="ignore")  # Blender might split a letter
        if next(words).upper() != "OFFSET":
            raise ValueError(f'joint "{name[:40]}" has no OFFSET')
        offset = [_number(next(words).replace(",", ".")) for _ in range(3)]
        title = "End Site" if keyword == "END" else f"{keyword} {name or 'Joint'}"
        lines += [title, "{", f"OFFSET {' '.join(map(str, offset))}"]
        depth += 1
        if keyword != "END":
            if next(words).upper() != "CHANNELS":
                raise ValueError(f'joint "{name}" has no CHANNELS')
            kinds = [next(words).lower() for _ in range(int(_number(next(words))))]
            if not {*_POSITIONS, *_ROTATIONS}.issuperset(kinds):
                raise ValueError(f'joint "{name}" has a channel that is no position or rotation')
            if len(set(kinds)) < len(kinds):
                raise ValueError(f'joint "{name}" has the same channel twice')
            joints.append(_Joint(np.array(offset), tuple(kinds), is_root=depth == 1))
            lines.append("CHANNELS 0")
    if depth or not any(joint.channels for joint in joints):
        raise ValueError("a brace is not closed" if depth else "it has no channels")
    return lines, joints


def _joint_matrices(joints: list[_Joint], values: Floats) -> Floats:
    """(frames, joints, 4, 4) from (channels, joints, frames), for joints with the same channels."""
    channels = joints[0].channels
    columns = np.tile(np.eye(4)[..., None, None], values.shape[1:])  # (columns, rows, ...)
    positions = columns[3, :3]
    for name, row in zip(channels, values, strict=True):
        if name in _POSITIONS:
            positions[_POSITIONS.index(name)] = row
            continue
        # Each rotation is about the axes that those before it have turned.
        axis, angle = _ROTATIONS.index(name), np.radians(row)
        a, b = columns[(axis + 1) % 3, :3], columns[(axis + 2) % 3, :3]
        cos, sin = np.cos(angle), np.sin(angle)
        a[:], b[:] = a * cos + b * sin, b * cos - a * sin
    # A position usually stands in for the offset, but some programs write what they add to it.
    offsets = np.array([joint.offset for joint in joints])
    inner = np.array([not joint.is_root for joint in joints])
    adds = (length(positions.T).max(0) <= NO_POSITION * length(offsets)) & inner
    missing = np.array([name not in channels for name in _POSITIONS])
    positions += (offsets * (adds[:, None] | missing)).T[..., None]
    return columns.T


def _values(path: Path, text: str, frames: int, channels: int) -> Floats:
    """Finite numbers (frames, channels)."""
    if "," in text and "." not in text:
        text = _DECIMAL_COMMA.sub(".", text)
    words = text.replace(",", " ").replace("\n", " ").strip()
    try:
        values = np.loadtxt([words], comments=None, ndmin=1) if words else np.empty(0)
    except ValueError:
        values = np.array([_number_or_nan(word) for word in words.split()])
    if len(values) < frames * channels:
        lines = text.replace(",", " ").splitlines()
        counts = [count for line in lines if (count := len(line.split()))]
        if len(counts) == frames and counts[-1] == channels:
            frame = next(at for at, count in enumerate(counts, 1) if count < channels)
            raise refusal(path, f"lacks a value on frame {frame}")
        raise refusal(path, f"is cut short: it holds {len(values) // channels} of {frames} frames")
    if not words:
        raise refusal(path, "holds no frames")
    # A stale frame count is harmless, but only whole lines prove that it is the fault.
    if len(values) > frames * channels and any(
        len(line.split()) not in (0, channels) for line in text.splitlines()
    ):
        raise refusal(path, f"has frames that do not hold one value for its {channels} channels")
    if not (finite := np.isfinite(values)).all():
        index = int(finite.argmin())
        fault = _not_a_number(words.split()[index])
        raise refusal(path, f"is damaged on frame {index // channels + 1}: {fault}")
    return values.reshape(-1, channels)
