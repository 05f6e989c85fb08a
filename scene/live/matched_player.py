"""Characters that share a database, matched together as arrays."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from bpy.types import Action

from ...core.clips.library import ClipId
from ...core.crowds.crowd_steering import CrowdSteering
from ...core.crowds.separation import Obstacle
from ...core.errors import MotionMatchingError
from ...core.ground import TICK, GroundTransform
from ...core.live.batch import CharacterBatch
from ...core.rigs.names import parse_tags
from ...core.routes.route import Terrain
from ...core.takes.take import Take
from .. import revisions
from ..character import Character
from ..clips.builds import Built
from ..rigs.placement import place_of
from ..runtime import recordings
from ..runtime.recordings import Recording
from ..shots import goal_sources
from ..shots.goals import Goal
from .continuing import continued
from .driving import Driver
from .pose_targets import PoseTargets
from .routing import live_routes


def _goal_mark(character: Character) -> tuple[int, str, object]:
    """It changes whenever the goal does; all but its first part, when the goal is another one."""
    settings = character.settings
    return revisions.goal_revisions[character.anchor.session_uid], settings.goal, settings.curve


class MatchedGroup:
    def __init__(
        self,
        characters: Sequence[Character],
        built: Built,
        earlier: dict[int, Recording],
        company: Sequence[object] = (),
    ) -> None:
        """`earlier` holds what those characters have played whose library was just rebuilt.

        `company` is the scene's other players, whom members of a crowd steer round.
        """
        assert built.database
        self.built, self.database = built, built.database
        self.uids = [character.anchor.session_uid for character in characters]
        self.foot_lock = characters[0].settings.foot_lock
        self._earlier = earlier
        self._marks = [_goal_mark(character) for character in characters]
        self._company = [own for own in company if isinstance(own, MatchedGroup)]
        # Whatever can fail comes before anything is suspended.
        self.steering = self._steering_for(characters)
        self._driver = Driver(self.steering, self.uids)
        self._configure(dict(enumerate(characters)))
        for index, (uid, character) in enumerate(zip(self.uids, characters, strict=True)):
            if uid in earlier:
                self._carry_on(index, earlier[uid].take)
            elif character.settings.in_crowd:
                self._driver.waits[index] = character.settings.crowd_delay
        self.steering.stagger(self._driver.waits)
        self.batch = CharacterBatch(self.steering, self.foot_lock)
        self.cast = PoseTargets(characters, built)
        for group in self._company:
            group._company.append(self)
        for index, uid in enumerate(self.uids):
            recordings.sources[uid] = partial(self.recording, index)

    def _goal(self, character: Character, root: GroundTransform, height: float) -> Goal:
        return Goal(character, self.database, character.scene.frame_start, root, height)

    def _steering_for(self, characters: Sequence[Character]) -> CrowdSteering:
        places = [place_of(own, self.built.rig, self.built.binding) for own in characters]
        goals = {index: self._goal(own, *places[index]) for index, own in enumerate(characters)}
        resuming = {index for index, uid in enumerate(self.uids) if uid in self._earlier}
        routes = live_routes(goals, self._ways_of_company(), resuming, set())
        for index, (route, _) in routes.items():
            if index not in resuming:
                places[index] = GroundTransform(route.position[0], route.yaw[0]), route.height[0]
        position, yaw, height = (
            np.array(part)
            for part in zip(*((*root, height) for root, height in places), strict=True)
        )
        tags = [parse_tags(character.settings.tags) for character in characters]
        steering = CrowdSteering(self.database, GroundTransform(position, yaw), height, tags)
        steering.follow(routes)
        return steering

    def _ways(self) -> dict[int, Obstacle]:
        ways = self.steering.ways_ahead()
        return {index: way for index, way in ways.items() if self.cast.characters[index]}

    def _ways_of_company(self) -> list[Obstacle]:
        return [way for group in self._company for way in group._ways().values()]

    def _carry_on(self, index: int, take: Take) -> None:
        matcher, same = self.steering.matcher, take.within(self.database.library)
        if same and len(take.seconds) > 1:
            matcher.clip[index], matcher.time[index] = same.frames.clip[-1], same.frames.time[-1]
            self.steering.velocity[index] = np.diff(take.frames.position[-2:])[0] / TICK

    def _configure(self, characters: dict[int, Character]) -> None:
        steering, chasers = self.steering, {}
        grounds: dict[object, Terrain | None] = {}
        terrains = {}
        for index, character in characters.items():
            settings = character.settings
            tags = parse_tags(settings.tags)
            self.database.allowed(tags)
            steering.tags[index], steering.in_crowd[index] = tags, settings.in_crowd
            steering.interval[index] = settings.search_interval
            steering.halflife[index] = settings.prediction_halflife
            if settings.ground not in grounds:
                grounds[settings.ground] = goal_sources.terrain_of(
                    settings.ground, self.database.size
                )
            if terrain := grounds[settings.ground]:
                terrains[index] = terrain
            if settings.goal == "TARGET":
                chasers[index] = character
        steering.terrains, self._driver.chasers = terrains, chasers

    def recording(self, index: int) -> Recording:
        own = Recording(self.built, self.batch.take(index), self.batch.seconds)
        return continued(self._earlier.get(self.uids[index]), own)

    def update(self) -> None:
        """Take up changed settings."""
        present = {index: own for index, own in enumerate(self.cast.characters) if own}
        marks = {index: _goal_mark(own) for index, own in present.items()}
        if changed := {index for index, mark in marks.items() if mark != self._marks[index]}:
            matcher = self.steering.matcher
            root = GroundTransform(matcher.position, matcher.yaw)
            goals = {
                i: self._goal(present[i], root.pick(i), matcher.height[i]) for i in sorted(changed)
            }
            resuming = {index for index in changed if marks[index][1:] == self._marks[index][1:]}
            ways = [way for index, way in self._ways().items() if index not in changed]
            routes = live_routes(
                goals, ways + self._ways_of_company(), resuming, changed - resuming
            )
            kept = {i: own for i, own in self.steering.routes().items() if i not in changed}
            self.steering.follow(kept | routes)
            for index in changed:
                self._marks[index] = marks[index]
        self._configure(present)

    def change(self, index: int, action: Action, time: float) -> None:
        ids = [clip.id for clip in self.database.library.clips]
        if ClipId(action.session_uid) not in ids:
            raise MotionMatchingError(
                f'"{action.name}" is not in the database. Add it as a clip, or switch matching off.'
            )
        self.steering.matcher.jump(index, ids.index(ClipId(action.session_uid)), time)

    def step(self, seconds: float) -> None:
        self.cast.newly_assigned()
        for index, root, height in self.cast.moved_by_hand():
            self.batch.teleport(index, root, height)
        self._driver.drive(seconds)
        self._company = [group for group in self._company if any(group.cast.characters)]
        self.steering.company = [group.steering.matcher for group in self._company]
        self.cast.show(*self.batch.advance(seconds))
