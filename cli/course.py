"""Course files: `{"speed": metres a second, "points": [[x, y, z], ...]}`."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import MotionMatchingError

_FORM = 'Write it as {"speed": 1.2, "points": [[0, 0, 0], [0, -5, 0]]}.'
_LARGEST = 1e6  # metres; beyond it, Blender's coordinates are coarser than a footstep
_QUOTED = 40  # characters of a bad value


class Course(NamedTuple):
    points: list[tuple[float, ...]]  # x, y and z in metres
    speed: float | None  # None: the library's walk


def _refusal(path: Path, cause: str, remedy: str = _FORM) -> MotionMatchingError:
    return MotionMatchingError(f'Course "{path}" {cause}. {remedy}')


def _quoted(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= _QUOTED else f"{text[:_QUOTED]}..."


def _is_number(value: Any) -> bool:
    return isinstance(value, float) and math.isfinite(value) and abs(value) < _LARGEST


def _load(path: Path) -> Any:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise _refusal(path, f"cannot be read: {error.strerror}", "Check the path.") from None
    if not content.strip():
        raise _refusal(path, "is empty")
    try:
        text = content.decode(json.detect_encoding(content), errors="replace")
        return json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise _refusal(path, f"is not JSON at {place}") from None
    except RecursionError:
        raise _refusal(path, "is nested too deeply") from None


def read_course(path: Path) -> Course:
    """Keys may be in any case, others are ignored, and a point may leave out its height."""
    data = _load(path)
    fields = {key.strip().lower(): data[key] for key in data} if isinstance(data, dict) else {}
    points, speed = fields.get("points"), fields.get("speed")
    if not isinstance(points, list):
        raise _refusal(path, 'has no list of "points"')
    if speed is not None and not (_is_number(speed) and speed > 0):
        remedy = "Give metres a second as a number above zero, or leave it out."
        raise _refusal(path, f"has the speed {_quoted(speed)}", remedy)
    for number, point in enumerate(points, 1):
        if not (isinstance(point, list) and len(point) in (2, 3) and all(map(_is_number, point))):
            remedy = "Give [x, y, z] as numbers, in metres."
            raise _refusal(path, f"has {_quoted(point)} as point {number}", remedy)
    places = [(*point, 0.0)[:3] for point in points]
    if len({place[:2] for place in places}) < 2:
        raise _refusal(path, "has no length", "Give two or more points that differ in x or y.")
    return Course(places, speed)
