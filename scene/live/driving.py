"""Goals that are not known ahead: a velocity, a place to go, or a target as it moves."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.crowds.crowd_steering import CrowdSteering
from ...core.environment.guide import Guide
from ...core.ground import flat, limited, raised, yaw_towards
from ...core.routes.pursuit import SETS_OFF
from .. import transforms
from ..character import Character
from ..runtime.state import CharacterRuntime, Drive

_BRAKING = 0.6  # seconds from a place at which a character starts to slow down
_ARRIVED = 0.12  # leg lengths from a place
_COASTING = 0.3  # seconds of travel that a stop takes
_KEEPING_UP = 1.2  # times a moving target's speed
_STANDING = Drive()


class Driver:
    """Sets the goal velocities and facings of a group, before each step."""

    def __init__(self, steering: CrowdSteering, runtimes: Sequence[CharacterRuntime]) -> None:
        self._steering, self._runtimes = steering, runtimes
        self.chasers: dict[int, Character] = {}  # by index in the group
        self.waits = np.zeros(len(runtimes))  # seconds before a chaser sets off
        self._walking = np.zeros(len(runtimes), bool)
        self._guides: dict[int, Guide] = {}
        self._places: dict[Object, complex] = {}
        self._earlier_places: dict[Object, complex] = {}

    def drive(self, seconds: float) -> None:
        steering = self._steering
        self._earlier_places, self._places = self._places, {}
        self._chase_moved_targets()
        if len(steering.followers) == len(self._runtimes):
            return
        for index, runtime in enumerate(self._runtimes):
            drive = self._chase(index, seconds) if index in self.chasers else runtime.drive
            drive = drive or _STANDING
            steering.goal[index], steering.goal_yaw[index] = drive.velocity, drive.yaw
            steering.way_left[index] = np.inf
            if drive.place is not None:
                self._approach(index, drive.place, drive.height, abs(drive.velocity))
            else:
                steering.rest_at[index] = np.nan
        if self.chasers:
            self.waits -= seconds
            steering.targets = np.array(list(self._places.values()), complex)

    def _chase_moved_targets(self) -> None:
        """Takes those whose way to a target was planned off their routes, once it has moved."""
        if not self.chasers:
            return
        routes = self._steering.routes()
        targets = {
            index: self.chasers[index].settings.target for index in self.chasers.keys() & routes
        }
        moved = {
            index
            for index, target in targets.items()
            if not target
            or self._place(target) != self._earlier_places.get(target, self._place(target))
        }
        if moved:
            self._steering.follow({index: routes[index] for index in routes.keys() - moved})

    def _approach(self, index: int, place: complex, height: float, speed: float) -> None:
        """Asks for the velocity that closes the gap, which stays zero once it is closed."""
        steering, matcher = self._steering, self._steering.matcher
        gap, size = place - matcher.position[index], matcher.database.size
        if environment := steering.environments.get(index):
            if index not in self._guides or self._guides[index].environment is not environment:
                self._guides[index] = Guide(environment)
            here = raised(matcher.position[index], matcher.height[index])
            gap, place = self._guides[index].ahead(here, raised(np.array(place), height), speed)
        near = _ARRIVED * size + _COASTING * abs(matcher.velocity[index])
        walked = self._walking[index]
        self._walking[index] = abs(gap) > near + SETS_OFF * size * (not walked)
        if index not in self.chasers:
            steering.rest_at[index] = np.nan if self._walking[index] else place
        elif walked:  # A target that creeps on does not draw a standing character after it.
            steering.rest_at[index] = np.nan if steering.in_crowd[index] else place
        steering.goal[index] = limited(gap / _BRAKING, speed) * self._walking[index]
        steering.way_left[index] = abs(gap)

    def _place(self, owner: Object) -> complex:
        if owner not in self._places:
            self._places[owner] = complex(flat(transforms.world_matrix(owner)[:3, 3]))
        return self._places[owner]

    def _chase(self, index: int, seconds: float) -> Drive | None:
        settings, matcher = self.chasers[index].settings, self._steering.matcher
        if not settings.target or self.waits[index] > 0:
            return None
        place = self._place(settings.target)
        drift = abs(place - self._earlier_places.get(settings.target, place)) / max(seconds, 1e-6)
        speeds = matcher.database.speeds(self._steering.tags[index])
        speed = max(settings.speed if settings.use_speed else speeds.walk, _KEEPING_UP * drift)
        yaw = settings.facing_angle if settings.facing == "FIXED" else np.nan
        if settings.facing == "OBJECT" and settings.facing_object:
            yaw = float(yaw_towards(self._place(settings.facing_object) - matcher.position[index]))
        if settings.in_crowd:
            place += complex(*settings.crowd_offset)
        height = 0.0
        if self._steering.environments:  # Only a set has floors to tell apart.
            height = transforms.world_matrix(settings.target)[2, 3]
        return Drive(min(speed, speeds.fastest), yaw, place, height)
