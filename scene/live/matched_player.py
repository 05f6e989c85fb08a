"""Characters that share a database, matched together as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from bpy.types import Action

from ...core.clips.library import ClipId
from ...core.crowds.crowd_steering import CrowdSteering
from ...core.crowds.parties import phase_of
from ...core.crowds.traffic import Obstacle
from ...core.ground import TICK, GroundTransform, Place, turn
from ...core.live.batch import CharacterBatch
from ...core.planning.seams import Seam
from ...core.rigs.names import parse_tags
from ...core.takes.take import Take
from .. import revisions
from ..character import Character, exists
from ..clips.builds import MatchingBuild
from ..rigs.placement import place_of
from ..runtime.recording import Recording
from ..runtime.state import CharacterRuntime, runtime_of
from ..settings import chases_target, wanders
from ..shots.punch_in import Takeover, takeover
from ..shots.reading import ShotReader
from .driving import Driver
from .pose_targets import Handover, PoseTargets
from .routing import RouteUser, Start, live_routes


def _goal_state(character: Character) -> tuple[int, str, object]:
    """The goal's revision, which changes on any edit, and then what kind of goal it is."""
    settings = character.settings
    return revisions.goal_revisions[character.anchor.session_uid], settings.goal, settings.curve


class MatchedGroup:
    def __init__(
        self,
        characters: Sequence[Character],
        build: MatchingBuild,
        earlier: dict[CharacterRuntime, Recording],
        others: list[MatchedGroup],
        handovers: dict[CharacterRuntime, Handover],
    ) -> None:
        """`earlier` holds what those characters have played whose library was just rebuilt.

        `others` are the scene's other groups, which members of a crowd steer round. `handovers`
        are for the characters that root motion played until now.
        """
        self.build, self.database = build, build.database
        self.runtimes = [runtime_of(character.anchor) for character in characters]
        self.foot_lock = characters[0].settings.foot_lock
        self._earlier, self._others = earlier, others
        self._goal_states = [_goal_state(character) for character in characters]

        # Whatever can fail comes before anything is suspended.
        under_way = earlier.keys() | handovers.keys()
        takeovers = {
            index: found
            for index, character in enumerate(characters)
            if self.runtimes[index] not in under_way and (found := takeover(character, build))
        }
        self.steering = self._steering_for(characters, takeovers, under_way)
        self._driver = Driver(self.steering, self.runtimes)
        self._configure(dict(enumerate(characters)))
        for index, (runtime, character) in enumerate(zip(self.runtimes, characters, strict=True)):
            if runtime in earlier:
                self._carry_on(index, earlier[runtime].take)
                continue
            runtime.punch_in = takeovers[index].punch_in if index in takeovers else None
            if index in takeovers:
                self._pick_up(index, takeovers[index].seam)
            elif runtime in handovers:
                self._take_over(index, handovers[runtime])
            elif wanders(character.settings):
                self._start_walking(index, character)
            elif character.settings.in_crowd:
                self._driver.waits[index] = character.settings.crowd_delay
        self.steering.stagger(self._driver.waits)
        self.batch = CharacterBatch(self.steering, self.foot_lock)
        self.batch.lean[:] = [character.settings.lean for character in characters]

        self.targets = PoseTargets(characters, build)
        for group in others:
            group._others.append(self)
        for index, runtime in enumerate(self.runtimes):
            runtime.recording = partial(self.recording, index)
            if runtime in handovers:
                self.targets.blend_from(index, handovers[runtime])
        if handovers.keys() & self.runtimes:
            self.targets.show(*self.batch.advance(0.0), 0.0)

    def _steering_for(
        self,
        characters: Sequence[Character],
        takeovers: dict[int, Takeover],
        under_way: set[CharacterRuntime],
    ) -> CrowdSteering:
        rig, binding = self.build.rig, self.build.binding
        places = [place_of(character, rig, binding) for character in characters]
        for index, (_, seam) in takeovers.items():
            places[index] = Place(seam.place, seam.floor)
        starts = [Start.RESUME if each in under_way else Start.AT_START for each in self.runtimes]
        users = dict(enumerate(map(RouteUser, characters, places, starts)))
        routes = live_routes(users, self.build, self._ways_of_others())
        for index, (route, _) in routes.items():
            if starts[index] is Start.AT_START:
                root = GroundTransform(route.position[0], route.yaw[0])
                places[index] = Place(root, route.height[0])
        position, yaw, height = map(np.array, zip(*((*root, z) for root, z in places), strict=True))
        tags = [parse_tags(character.settings.tags) for character in characters]
        steering = CrowdSteering(self.database, GroundTransform(position, yaw), height, tags)
        steering.matcher.vary_idles([character.anchor.name for character in characters], tags)
        steering.follow(routes)
        return steering

    def _ways(self) -> dict[int, Obstacle]:
        """By index, the rest of each route that is known to its end."""
        ways, radius = self.steering.ways_ahead(), self.build.body_size.berth
        return {
            index: way._replace(radius=radius)
            for index, way in ways.items()
            if self.targets.characters[index] and index not in self.wanderers
        }

    def _ways_of_others(self) -> list[Obstacle]:
        return [way for group in self._others for way in group._ways().values()]

    def _start_walking(self, index: int, character: Character) -> None:
        settings, walk = character.settings, self.database.speeds(self.steering.tags[index]).walk
        if speed := settings.speed if settings.use_speed else walk:
            self.steering.start_walking(index, speed, phase_of(settings.wander_seed))

    def _carry_on(self, index: int, take: Take) -> None:
        matcher, same = self.steering.matcher, take.within(self.database.library)
        if same and len(take.seconds) > 1:
            matcher.clip[index], matcher.time[index] = same.frames.clip[-1], same.frames.time[-1]
            self.steering.velocity[index] = np.diff(take.frames.position[-2:])[0] / TICK

    def _take_over(self, index: int, handover: Handover) -> None:
        """Start at root motion's velocity, and in its clip if the database has that."""
        matcher, ids, played = self.steering.matcher, self.database.library.ids, handover.clip_time
        if played and exists(played.action) and (clip := ClipId(played.action.session_uid)) in ids:
            matcher.clip[index], matcher.time[index] = ids.index(clip), played.time
        matcher.carry_on(index, handover.shown.velocity, handover.shown.turn_rate)
        self.steering.velocity[index] = matcher.velocity[index]

    def _pick_up(self, index: int, seam: Seam) -> None:
        """Start in the pose that is nearest to another animation's, at its velocity."""
        matcher, database = self.steering.matcher, self.database
        rows = database.entries(self.steering.tags[index])
        row = rows[np.square(database.pose_features[rows] - seam.features).sum(1).argmin()]
        matcher.clip[index], matcher.time[index] = database.clip[row], database.time[row]
        matcher.carry_on(index, complex(seam.step / TICK * turn(-matcher.yaw[index])), 0.0)
        self.steering.velocity[index] = matcher.velocity[index]

    def _configure(self, characters: dict[int, Character]) -> None:
        steering, reader = self.steering, ShotReader()
        chasers, terrains, environments = {}, {}, {}
        for index, character in characters.items():
            settings = character.settings
            tags = parse_tags(settings.tags)
            self.database.allowed(tags)  # refuses tags that no clip has
            steering.tags[index] = tags
            steering.in_crowd[index] = settings.in_crowd or wanders(settings)
            steering.interval[index] = settings.search_interval
            steering.halflife[index] = settings.prediction_halflife
            if terrain := reader.terrain(character, character.scene.frame_start, self.build):
                terrains[index] = terrain
            if found := reader.environment(character, character.scene.frame_start, self.build):
                environments[index] = found
            if chases_target(settings):
                chasers[index] = character
        # By index, the state of the goal of each that is given its routes as it goes.
        self.wanderers = {
            index: _goal_state(each) for index, each in characters.items() if wanders(each.settings)
        }
        steering.terrains, steering.environments = terrains, environments
        self._driver.chasers = chasers

    def recording(self, index: int) -> Recording:
        played = Recording(self.build, self.batch.take(index), self.batch.seconds)
        return played.after(self._earlier.get(self.runtimes[index]))

    def handover(self, index: int) -> Handover | None:
        return self.targets.handover(index)

    def update(self) -> None:
        """Take up changed settings."""
        present = dict(self.targets.present())
        states = {index: _goal_state(character) for index, character in present.items()}
        matcher, changed = self.steering.matcher, {}
        for index, goal in states.items():
            if goal != self._goal_states[index]:
                root = GroundTransform(matcher.position[index], matcher.yaw[index])
                start = Start.RESUME if goal[1:] == self._goal_states[index][1:] else Start.JOIN
                place = Place(root, matcher.height[index])
                changed[index] = RouteUser(present[index], place, start)
        if changed:
            ways = [way for index, way in self._ways().items() if index not in changed]
            routes = live_routes(changed, self.build, ways + self._ways_of_others())
            before = self.steering.routes()
            kept = {index: route for index, route in before.items() if index not in changed}
            self.steering.follow(kept | routes)
            for index in changed:
                self._goal_states[index] = states[index]
        self._configure(present)
        for index, character in present.items():
            self.batch.lean[index] = character.settings.lean

    def change(self, index: int, action: Action, time: float) -> None:
        self.steering.matcher.jump(index, self.build.clip_index(action), time)

    def step(self, seconds: float) -> None:
        for index, place in self.targets.moved_by_hand():
            self.batch.teleport(index, *place)
        self._driver.drive(seconds)
        self._others = [group for group in self._others if any(group.targets.characters)]
        self.steering.company = [group.steering.matcher for group in self._others]
        self.targets.show(*self.batch.advance(seconds), seconds)
