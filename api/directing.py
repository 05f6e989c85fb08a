"""Goals that are known ahead, and how a character should meet them. The latest goal wins."""

from collections.abc import Iterable, Sequence
from typing import Any

from bpy.types import Collection, Object

from ..core.errors import MotionMatchingError, checked_number
from ..core.ground import flat, yaw_towards
from ..scene import revisions, transforms
from ..scene.character import Character, character_of, stamp
from ..scene.shots.goal_objects import check_apart
from ..scene.shots.path_curves import curve_points
from . import arguments


def _follow(character: Character, goal: str, speed: float | None) -> None:
    settings = character.settings
    if speed is not None:
        settings.speed = checked_number(speed, "speed")
    stamp(character)
    settings.use_speed, settings.goal = speed is not None, goal


def apart(anchor: Object, other: Object, role: str, *kind: str) -> Object:
    check_apart(anchor, arguments.an_object(other, role, *kind), role)
    return other


def _angle(direction: Sequence[float]) -> float:
    way = flat(arguments.vector(direction, "facing"))
    if not way:
        raise MotionMatchingError(
            f"The facing {direction!r} points nowhere along the ground. Give an X or a Y."
        )
    return float(yaw_towards(way))


def follow_curve(anchor: Object, curve_object: Object, *, speed: float | None = None) -> None:
    """Go from a curve's start to its end, then stop.

    `speed` is in scene units a second, and None is the library's walk. Keys on the anchor's
    `motion_matching.speed` win over it.
    """
    character = character_of(anchor)
    curve_points(apart(anchor, curve_object, "path", "CURVE"))
    _follow(character, "CURVE", speed)
    character.settings.curve = curve_object


def follow_target(
    anchor: Object, target: Object, *, speed: float | None = None, offset: Sequence[float] = (0, 0)
) -> None:
    """Go to an object, at `speed` or the library's walk, and keep up with it if it moves.

    `offset` is how far to keep to the left of, and ahead of, the way that the target travels.
    """
    character, target = character_of(anchor), apart(anchor, target, "target")
    beside = arguments.vector(offset, "offset")[:2]
    _follow(character, "TARGET", speed)
    character.settings.target, character.settings.target_offset = target, beside


def add_mark(
    anchor: Object,
    frame: int | None,
    place: Sequence[float] | Object,
    *,
    facing: Sequence[float] | None = None,
    hold: int = 0,
) -> None:
    """Have the hips over a world point, or an object, on a frame; `facing` is a world direction.

    With no frame it gets there at a natural pace. It then stands there for `hold` frames.
    A character that follows a curve meets its marks on the way. Any other walks from mark to mark.
    """
    if place is None:
        raise MotionMatchingError("The mark's place is None. Give a point or an object.")
    new_mark(character_of(anchor), frame, place, facing, hold)


def object_and_point(
    anchor: Object, place: Sequence[float] | Object, role: str, name: str
) -> tuple[Object | None, Any]:
    """Of a cue. An object's present place is kept too, in case the object is removed."""
    if isinstance(place, Object):
        return apart(anchor, place, role), transforms.world_matrix(place)[:3, 3]
    return None, arguments.vector(place, name)


def new_mark(
    character: Character,
    frame: int | None,
    place: Sequence[float] | Object | None,
    facing: Sequence[float] | None,
    hold: int,
) -> Any:
    """Check what marks and beats share, and add an entry to their list."""
    number = 0 if frame is None else arguments.frame(frame, "mark's frame")
    hold = arguments.frame(checked_number(hold, "hold"), "hold")
    given = (0, 0, 0) if place is None else place
    marker, location = object_and_point(character.anchor, given, "mark", "mark's place")
    angle = 0.0 if facing is None else _angle(facing)
    settings = character.settings
    stamp(character)
    mark = settings.marks.add()
    mark.use_frame, mark.frame, mark.hold = frame is not None, number, hold
    mark.use_place, mark.location, mark.object = place is not None, location, marker
    mark.use_facing, mark.facing = facing is not None, angle
    if settings.goal != "CURVE" or not settings.curve:
        settings.goal = "MARKS"
    return mark


def clear_marks(anchor: Object) -> None:
    """Remove all marks and beats."""
    settings = character_of(anchor).settings
    settings.marks.clear()
    revisions.touch_goal(settings)


def set_facing(anchor: Object, facing: Sequence[float] | Object | None) -> None:
    """Face a world direction, an object, or with None the way of travel."""
    settings = character_of(anchor).settings
    if facing is None:
        settings.facing = "TRAVEL"
    elif isinstance(facing, Object):
        settings.facing_object = apart(anchor, facing, "object to face")
        settings.facing = "OBJECT"
    else:
        settings.facing_angle, settings.facing = _angle(facing), "FIXED"


def set_tags(anchor: Object, tags: str | Iterable[str]) -> None:
    """Require tags, such as "crouch", of every clip that plays."""
    character_of(anchor).settings.tags = arguments.tag_text(tags)


def add_tag_range(
    anchor: Object, tags: str | Iterable[str], frame_start: int, frame_end: int
) -> None:
    """Require tags between two frames."""
    settings = character_of(anchor).settings
    start, end = arguments.frame_range(frame_start, frame_end)
    if end < start:
        raise MotionMatchingError(
            f"The tag range ends on frame {end} but starts on {start}. End it later."
        )
    text, span = arguments.tag_text(tags), settings.tag_ranges.add()
    span.tags, span.frame_start, span.frame_end = text, start, end


def clear_tag_ranges(anchor: Object) -> None:
    settings = character_of(anchor).settings
    settings.tag_ranges.clear()
    revisions.touch_goal(settings)


def set_ground(anchor: Object, ground: Object | None) -> None:
    """Walk on a mesh, or with None on a level floor."""
    character_of(anchor).settings.ground = ground and apart(anchor, ground, "ground", "MESH")


def set_environment(anchor: Object, collection: Collection | None) -> None:
    """Find the way through a collection, whose meshes are floor, stairs or obstacle by their shape.

    Instances and modifiers count, and so do hidden objects. Characters do not. None is no set.
    """
    character = character_of(anchor)
    chosen = None if collection is None else arguments.a_collection(collection, "environment")
    stamp(character)
    character.settings.environment = chosen
