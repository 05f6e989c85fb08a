"""The shots of characters that are baked together."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ...core.clips.database import Database
from ...core.crowds.crowd_steering import play_routes
from ...core.crowds.separation import Obstacle
from ...core.jobs import Job, Progress, part
from ...core.planning.posing import perform
from ...core.routes.route import Route
from ...core.takes.take import Take
from ..character import Character
from ..clips import building
from ..clips.builds import Built
from ..shots.goals import Goal
from ..shots.reading import Shot, finish_shot, shoot, shoot_route, start_place
from .crowd_routes import crowd_routes, gives_way

# What is done with each shot. A crowd's poses are too large to hold all at once.
Keep = Callable[[Character, Shot], Job[None]]


def shoot_crowd(
    characters: Sequence[Character],
    frame_start: int,
    frame_end: int | None,
    method: str,
    foot_lock: bool,
    keep: Keep,
) -> Job[None]:
    """Characters that give no way are shot as they would be alone, and the rest avoid them."""
    members = [own for own in characters if gives_way(own)]
    others = [own for own in characters if not gives_way(own)]
    builds = yield from part(_builds(members), 0, 0.1)
    steering_from, share = 0.1 + 0.75 * len(others) / len(characters), 0.75 / len(characters)
    obstacles = []
    for index, character in enumerate(others):
        job = _kept(character, shoot(character, frame_start, frame_end, method, foot_lock), keep)
        shot = yield from part(job, 0.1 + share * index, 0.1 + share * (index + 1))
        size = shot.built.database.size if shot.built.database else shot.built.rig.size / 2
        obstacles.append(Obstacle(shot.take.frames.position, size))
    if not members:
        return
    goals = []
    for character, built in zip(members, builds, strict=True):
        assert built.database
        start = start_place(character, built, frame_start)
        goals.append(Goal(character, built.database, frame_start, *start, frame_end))
    routes = yield from part(crowd_routes(goals, obstacles), steering_from, steering_from + 0.1)
    takes: dict[int, Take] = {}
    if method == "LIVE":
        takes = yield from part(_played(goals, routes), steering_from + 0.1, steering_from + 0.15)
    for index, (built, goal, route) in enumerate(zip(builds, goals, routes, strict=True)):
        if takes:
            shooting = _performed(built, goal, route, takes[index], foot_lock)
        else:
            shooting = shoot_route(built, goal, route, method, foot_lock)
        begin = steering_from + 0.15 + share * index
        yield from part(_kept(goal.character, shooting, keep), begin, min(begin + share, 1))


def _builds(characters: Sequence[Character]) -> Job[list[Built]]:
    builds = []
    with building.unchanging_actions():
        for index, character in enumerate(characters):
            # The first build is the slow one, as copies share it.
            begin, end = (1 - 1 / (1 + 4 * done) for done in (index, index + 1))
            yield Progress(begin, f"Reading {character.anchor.name}")
            builds.append((yield from part(building.build_database(character), begin, end)))
    return builds


def _kept(character: Character, shooting: Job[Shot], keep: Keep) -> Job[Shot]:
    shot = yield from part(shooting, 0, 0.8)
    yield from part(keep(character, shot), 0.8, 1)
    return shot


def _played(goals: Sequence[Goal], routes: Sequence[Route]) -> Job[dict[int, Take]]:
    groups: dict[Database, list[int]] = defaultdict(list)
    for index, goal in enumerate(goals):
        groups[goal.database].append(index)
    takes: dict[int, Take] = {}
    for database, indices in groups.items():
        settings = [goals[index].character.settings for index in indices]
        job = play_routes(
            database,
            [routes[index] for index in indices],
            np.array([own.search_interval for own in settings]),
            np.array([own.prediction_halflife for own in settings]),
        )
        played = yield from part(
            job, len(takes) / len(goals), (len(takes) + len(indices)) / len(goals)
        )
        takes.update(zip(indices, played, strict=True))
    return takes


def _performed(built: Built, goal: Goal, route: Route, take: Take, foot_lock: bool) -> Job[Shot]:
    performance = yield from perform(goal.database, take, foot_lock, goal.terrain)
    return finish_shot(
        goal.character, built, take, performance, goal.frame_start, goal.frame_end, route
    )
