"""Checks a BVH file and respells it in the one layout that Blender's importer reads safely."""

import codecs
import math
import re
from pathlib import Path

import numpy as np

from .files import refusal

RATE_TOLERANCE = 4e-4  # a share of the rate; under half the gap between 29.97 and 30
_BROADCAST_RATES = tuple(rate / 1.001 for rate in (24, 30, 60, 120))
_USUAL_RATES = (24, 25, 30, 50, 60, 90, 100, 120, 240)
_CHANNELS = {f"{axis}{kind}" for axis in "xyz" for kind in ("position", "rotation")}
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\d+)\s+Frame\s*Time\s*:?\s*(\S+)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


def read_bvh(path: Path) -> tuple[str, float]:
    """The file's text in standard form, and its frames a second."""
    text = "\n".join(_decode(path.read_bytes()).splitlines()).strip("\ufeff\x1a\0 \t\n")
    text = re.sub(r"(?m)^[ \t]*(#|//).*$", "", text).lstrip()
    if not text:
        raise refusal(path, "is empty")
    if text[:9].upper() != "HIERARCHY":
        raise refusal(path, "is not a BVH file: it does not start with HIERARCHY")
    motion = _MOTION.search(text)
    if not motion:
        raise refusal(path, "is cut short or damaged: it has no MOTION, Frames and Frame Time")
    try:
        hierarchy, channels = _hierarchy(text[9 : motion.start()])
    except (ValueError, StopIteration) as error:
        raise refusal(path, f"has a damaged skeleton: {str(error) or 'it ends early'}") from None
    try:
        rate = frame_rate(motion[2].replace(",", "."))
    except ValueError:
        raise refusal(path, f'has a Frame Time of "{motion[2]}"', "Give it in seconds.") from None
    rows = _rows(path, text[motion.end() :], int(motion[1]), channels)
    header = ["MOTION", f"Frames: {len(rows)}", f"Frame Time: {1 / rate}"]
    return "\n".join(["HIERARCHY", *hierarchy, *header, *rows, ""]), rate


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


def _number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f'"{word[:20]}" is not a finite number')
    return number


def _hierarchy(text: str) -> tuple[list[str], int]:
    """One statement a line, and the number of channels."""
    words = iter(text.replace("{", " { ").replace("}", " } ").split())
    lines: list[str] = []
    depth = channels = 0
    for word in words:
        keyword = word.upper()
        if keyword == "}" and depth:
            depth -= 1
            lines.append("}")
            continue
        if keyword not in ("ROOT", "JOINT", "END"):
            raise ValueError(f'"{word[:20]}" is out of place')
        name = "_".join(iter(words.__next__, "{"))
        if next(words).upper() != "OFFSET":
            raise ValueError(f'joint "{name[:40]}" has no OFFSET')
        offset = " ".join([str(_number(next(words).replace(",", "."))) for _ in range(3)])
        title = "End Site" if keyword == "END" else f"{keyword} {name or 'Joint'}"
        lines += [title, "{", f"OFFSET {offset}"]
        depth += 1
        if keyword != "END":
            if next(words).upper() != "CHANNELS":
                raise ValueError(f'joint "{name}" has no CHANNELS')
            kinds = [next(words).lower() for _ in range(int(_number(next(words))))]
            if not _CHANNELS.issuperset(kinds):
                raise ValueError(f'joint "{name}" has a channel that is no position or rotation')
            lines.append(f"CHANNELS {len(kinds)} {' '.join(kinds)}")
            channels += len(kinds)
    if depth or not channels:
        raise ValueError("a brace is not closed" if depth else "it has no channels")
    return lines, channels


def _rows(path: Path, text: str, frames: int, channels: int) -> list[str]:
    """One line of finite numbers for each frame."""
    if "," in text and "." not in text:
        text = _DECIMAL_COMMA.sub(".", text)
    words = text.replace(",", " ").split()
    if len(words) < frames * channels:
        raise refusal(path, f"is cut short: it holds {len(words) // channels} of {frames} frames")
    if not words:
        raise refusal(path, "holds no frames")
    # A stale frame count is harmless, but only whole lines prove that it is the fault.
    if len(words) > frames * channels and any(
        len(line.split()) not in (0, channels) for line in text.splitlines()
    ):
        raise refusal(path, f"has frames that do not hold one value for its {channels} channels")
    try:
        finite = np.isfinite(np.array(words, float)).all()
    except ValueError:
        finite = False
    if not finite:
        for index, word in enumerate(words):
            try:
                _number(word)
            except ValueError as error:
                frame = index // channels + 1
                raise refusal(path, f"is damaged on frame {frame}: {error}") from None
    return [" ".join(words[start : start + channels]) for start in range(0, len(words), channels)]
