"""The two kinds of live play: a group that is matched together, and root motion on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from bpy.types import Action

from ..core import pursuit
from ..core.errors import MotionMatchingError
from ..core.ground import TICK, GroundTransform, flat, limited, yaw_towards
from ..core.library import ClipId
from ..core.live_posing import Inertializer
from ..core.names import parse_tags
from ..core.root_motion import RootMotionPlayer
from ..core.route import Route
from ..core.take import Playback, Take, joined
from ..core.troupe import Steering, Troupe, recorded
from . import changes, goal_sources, recordings, transforms
from .actors import Cast
from .building import Built
from .character import Character
from .goals import Goal
from .posing import place_of
from .recordings import Recording

_BRAKING = 0.6  # seconds from a target at which a character starts to slow down


@dataclass
class Drive:
    """A goal given by a script or the keyboard."""

    velocity: complex = 0j
    yaw: float = np.nan  # NaN faces the way of travel
    place: complex | None = None  # somewhere to go, at the velocity's speed


drives: dict[int, Drive] = {}  # by anchor


def _extended(earlier: Recording | None, later: Recording) -> Recording:
    """A recording carried on after its library was rebuilt, if all its clips are still there."""
    before = earlier and earlier.take.within(later.built.library)
    if not earlier or not before or len(later.take.seconds) < 2:
        return later
    rest = later.take.frames.pick(slice(1, None))
    frames = joined([before.frames, rest._replace(cut=np.append(True, rest.cut[1:]))])
    seconds = np.append(before.seconds, before.seconds[-1] + later.take.seconds[1:])
    return Recording(
        later.built,
        replace(later.take, seconds=seconds, frames=frames),
        before.seconds[-1] + later.seconds,
    )


def live_route(
    character: Character, built: Built, root: GroundTransform, height: float, *, under_way: bool
) -> Route | None:
    """The route of a goal that is known ahead. A target is followed as it moves instead."""
    if character.settings.goal in ("LIVE", "TARGET"):
        return None
    assert built.database
    goal = Goal(character, built.database, character.scene.frame_start, root, height)
    return goal.route(walk_to_curve=under_way)


class MatchedGroup:
    def __init__(
        self, characters: Sequence[Character], built: Built, earlier: dict[int, Recording]
    ) -> None:
        """`earlier` holds what those characters have played whose library was just rebuilt."""
        assert built.database
        self.built, self.database = built, built.database
        self.uids = [character.anchor.session_uid for character in characters]
        # Whatever can fail comes before anything is suspended.
        places = [place_of(character, built.rig, built.binding) for character in characters]
        routes = [
            live_route(character, built, *place, under_way=False)
            for character, place in zip(characters, places, strict=True)
        ]
        for index, route in enumerate(routes):
            if route and self.uids[index] not in earlier:
                places[index] = GroundTransform(route.position[0], route.yaw[0]), route.height[0]
        root = GroundTransform(
            *(np.array(part) for part in zip(*(own for own, _ in places), strict=True))
        )
        tags = [parse_tags(character.settings.tags) for character in characters]
        self.steering = Steering(
            self.database, root, np.array([height for _, height in places]), tags
        )
        self.steering.follow(
            {i: (own, _nearest_tick(own, root.position[i])) for i, own in enumerate(routes) if own}
        )
        self._goals = {index: self._goal_mark(own) for index, own in enumerate(characters)}
        self._chasers: dict[int, Character] = {}
        self._walking, self._target_places = (
            np.zeros(len(characters), bool),
            np.full(len(characters), np.nan + 0j),
        )
        for index, character in enumerate(characters):
            self._configure(index, character)
            if self.uids[index] in earlier:
                self._carry_on(index, earlier[self.uids[index]].take)
        self.foot_lock = characters[0].settings.foot_lock
        self.troupe = Troupe(self.steering, self.foot_lock)
        self.cast = Cast(characters, built)
        self._earlier = earlier
        for index, uid in enumerate(self.uids):
            recordings.sources[uid] = partial(self.recording, index)

    def _carry_on(self, index: int, take: Take) -> None:
        matcher, same = self.steering.matcher, take.within(self.database.library)
        if same and len(take.seconds) > 1:
            matcher.clip[index], matcher.time[index] = same.frames.clip[-1], same.frames.time[-1]
            self.steering.velocity[index] = np.diff(take.frames.position[-2:])[0] / TICK

    def recording(self, index: int) -> Recording:
        own = Recording(self.built, self.troupe.take(index), self.troupe.seconds)
        return _extended(self._earlier.get(self.uids[index]), own)

    @staticmethod
    def _goal_mark(character: Character) -> tuple[int, str, object]:
        settings = character.settings
        return changes.goal_revisions[character.anchor.session_uid], settings.goal, settings.curve

    def _configure(self, index: int, character: Character) -> None:
        settings, steering = character.settings, self.steering
        tags = parse_tags(settings.tags)
        self.database.allowed(tags)
        steering.tags[index] = tags
        steering.interval[index], steering.halflife[index] = (
            settings.search_interval,
            settings.prediction_halflife,
        )
        steering.terrains.pop(index, None)
        if terrain := goal_sources.terrain_of(settings.ground, self.database.size):
            steering.terrains[index] = terrain
        self._chasers.pop(index, None)
        if settings.goal == "TARGET":
            self._chasers[index] = character

    def update(self) -> None:
        """Take up changed settings."""
        routes, matcher = self.steering.routes(), self.steering.matcher
        rerouted = False
        for index, character in enumerate(self.cast.characters):
            if character is None:
                continue
            mark = self._goal_mark(character)
            if mark != self._goals[index]:
                same_goal = mark[1:] == self._goals[index][1:]
                root = GroundTransform(matcher.position[index], matcher.yaw[index])
                route = live_route(
                    character, self.built, root, matcher.height[index], under_way=not same_goal
                )
                routes.pop(index, None)
                if route:
                    routes[index] = route, _nearest_tick(route, root.position)
                self._goals[index], rerouted = mark, True
            self._configure(index, character)
        if rerouted:
            self.steering.follow(routes)

    def change(self, index: int, action: Action, time: float) -> None:
        ids = [clip.id for clip in self.database.library.clips]
        if ClipId(action.session_uid) not in ids:
            raise MotionMatchingError(
                f'"{action.name}" is not in the database. Add it as a clip, or switch matching off.'
            )
        self.steering.matcher.jump(index, ids.index(ClipId(action.session_uid)), time)

    def step(self, seconds: float) -> None:
        steering, matcher = self.steering, self.steering.matcher
        self.cast.newly_assigned()
        for index, root, height in self.cast.moved_by_hand():
            self.troupe.teleport(index, root, height)
        if len(steering.followers) < len(self.uids):
            for index, uid in enumerate(self.uids):
                drive = drives.get(uid) or Drive()
                if index in self._chasers:
                    drive = self._chase(index, seconds)
                goal = drive.velocity
                if drive.place is not None:
                    goal = self._approach(index, drive.place - matcher.position[index], abs(goal))
                steering.goal[index], steering.goal_yaw[index] = goal, drive.yaw
        self.cast.show(*self.troupe.advance(seconds))

    def _approach(self, index: int, gap: complex, speed: float) -> complex:
        """The velocity that closes a gap, and stays zero once it is closed."""
        size = self.database.size
        near = 0.12 * size + 0.35 * abs(self.steering.matcher.velocity[index])
        self._walking[index] = abs(gap) > (
            near if self._walking[index] else near + pursuit.SETS_OFF * size
        )
        return complex(limited(np.array(gap / _BRAKING), speed)) * self._walking[index]

    def _chase(self, index: int, seconds: float) -> Drive:
        settings, position = self._chasers[index].settings, self.steering.matcher.position[index]
        if not settings.target:
            return Drive()
        place = complex(flat(transforms.world_matrix(settings.target)[:3, 3]))
        drift = np.nan_to_num(abs(place - self._target_places[index]) / max(seconds, 1e-6))
        self._target_places[index] = place
        speeds = self.database.speeds(self.steering.tags[index])
        speed = settings.speed if settings.use_speed else speeds.walk
        yaw = settings.facing_angle if settings.facing == "FIXED" else np.nan
        if settings.facing == "OBJECT" and settings.facing_object:
            yaw = float(
                yaw_towards(flat(transforms.world_matrix(settings.facing_object)[:3, 3]) - position)
            )
        return Drive(min(max(speed, 1.2 * drift), speeds.fastest), yaw, place)


def _nearest_tick(route: Route, position: complex) -> float:
    gaps = np.abs(route.position - position)
    return float(np.argmax(gaps <= gaps.min() + 1e-3 * np.ptp(gaps)))


class RootMotionSolo:
    def __init__(
        self,
        character: Character,
        built: Built,
        action: Action,
        time: float,
        earlier: Recording | None,
    ) -> None:
        assert built.repertoire
        self.built, self.uids = built, [character.anchor.session_uid]
        self.cast = Cast([character], built)
        start, height = self.cast.start.pick(0), self.cast.start_height[0]
        self.player = RootMotionPlayer(built.repertoire, self._clip(action), time, start, height)
        self._blend, self._earlier = Inertializer(built.library, 1), earlier
        self._history: list[Playback] = []
        self._seconds = [0.0]
        self.action = action
        recordings.sources[self.uids[0]] = self.recording

    def _clip(self, action: Action) -> int:
        return [clip.id.source for clip in self.built.library.clips].index(action.session_uid)

    def recording(self, _index: int = 0) -> Recording:
        history = self._history or [self.player.step(0.0)]
        take = recorded(self.built.library, history, 0, np.array(self._seconds))
        return _extended(self._earlier, Recording(self.built, take, self._seconds[-1]))

    def update(self) -> None:
        """No setting but the library's changes what root motion does."""

    def change(self, _index: int, action: Action, time: float) -> None:
        self.action = action
        self.player.change(self._clip(action), time)

    def step(self, seconds: float) -> None:
        for _, root, height in self.cast.moved_by_hand():
            self.player.root, self.player.height = root, height
        if not self._history:
            self._history.append(self.player.step(0.0))
            self._poses = self._blend.step(self._history[0], 0.0)
        if seconds > 0:
            self._history.append(self.player.step(seconds))
            self._seconds.append(self._seconds[-1] + seconds)
            self._poses = self._blend.step(self._history[-1], seconds)
        self.cast.show(self._poses, self._history[-1].root, self._history[-1].height)
