"""Turns held keys and clicks into a character's goal."""

from bpy.types import Context, Event, Object, Region, RegionView3D

from ... import api
from ...api.internal import is_driven, live, settings_of
from ...core.ground import FORWARD, turn
from ..mouse import ground_under

# On the screen, with up as the imaginary axis.
DIRECTIONS = {
    **dict.fromkeys(("W", "UP_ARROW"), 1j),
    **dict.fromkeys(("S", "DOWN_ARROW"), -1j),
    **dict.fromkeys(("A", "LEFT_ARROW"), -1 + 0j),
    **dict.fromkeys(("D", "RIGHT_ARROW"), 1 + 0j),
}
HOLD_FACING = "F"


class Steering:
    """Leaves the character's own goal alone until a key or a click takes over."""

    def __init__(self) -> None:
        self.held: set[str] = set()
        self.runs = False
        self._in_charge = False
        self._facing: tuple[float, float] | None = None
        self._place: tuple[float, ...] | None = None

    def key(self, anchor: Object, key: str, *, down: bool) -> None:
        if key == HOLD_FACING:
            if not down:
                self._facing = None
            elif not self._facing and (place := live.place_now(anchor)):
                way = FORWARD * complex(turn(place.root.yaw))
                self._facing = way.real, way.imag
        elif down:
            self.held.add(key)
            self._take_over(anchor, None)
        else:
            self.held.discard(key)

    def release_keys(self) -> None:
        self.held.clear()
        self.runs, self._facing = False, None

    def click(self, context: Context, anchor: Object, region: Region, event: Event) -> None:
        place = live.place_now(anchor)
        point = ground_under(context, event, region, anchor, place.height) if place else None
        if point is not None:
            self._take_over(anchor, tuple(point))

    def _take_over(self, anchor: Object, place: tuple[float, ...] | None) -> None:
        self._in_charge, self._place = True, place
        if not is_driven(settings_of(anchor)):
            api.set_motion_matching_goal(anchor)

    def steer(self, anchor: Object, view: RegionView3D) -> None:
        settings = settings_of(anchor)
        self._in_charge &= is_driven(settings)  # the sidebar can hand it another goal
        if not (self._in_charge and (speeds := live.speeds(anchor))):
            return
        walk = settings.speed if settings.use_speed else speeds.walk
        speed = max(walk, speeds.run) if self.runs else walk
        if self._place:
            api.walk_to(anchor, self._place, speed=speed, facing=self._facing)
            return
        # The view's right is level whether it looks ahead or straight down.
        right = view.view_matrix.inverted_safe().col[0]
        way = sum({DIRECTIONS[key] for key in self.held}) * complex(right.x, right.y)
        velocity = speed * way / abs(way) if way else 0j
        api.set_motion_matching_goal(anchor, (velocity.real, velocity.imag), self._facing)
        self._in_charge = bool(self.held)  # a script may give the next goal
