"""Plays a whole route with the live matcher, to bake it."""

from dataclasses import replace

from ..clips.database import NO_TAGS, Database
from ..ground import TICK_RATE, GroundTransform
from ..jobs import Job, Progress
from ..routes.easing import REST
from ..routes.route import Route
from ..takes.take import Take, recorded
from .steering import Steering

_OVERTIME = 20  # seconds that a live take may lag behind its route


def play_route(
    database: Database,
    route: Route,
    interval: float,
    halflife: float,
    ticks: int | None = None,
    name: str = "",
) -> Job[Take]:
    """The live matcher's take of a route: for some ticks, or until it stands at the end.

    `name` is the character's, which decides how it idles.
    """
    start = GroundTransform(route.position[:1], route.yaw[:1])
    tags = route.tag_sets[route.tag_index[0]] if route.tag_sets else NO_TAGS
    steering = Steering(database, start, route.height[:1], [tags])
    steering.matcher.vary_idles([name], [tags])
    steering.interval[:], steering.halflife[:] = interval, halflife
    steering.follow({0: (route, 0.0)})
    assert steering.follower
    history, standing = [steering.matcher.playback()], 0
    while len(history) < (ticks or len(route) + _OVERTIME * TICK_RATE + len(route) // 2):
        if len(history) % 256 == 1:
            yield Progress(min(len(history) / len(route), 1), "Matching")
        history.append(steering.tick())
        standing = (standing + 1) * (abs(steering.matcher.velocity[0]) < 0.03 * database.size)
        if not ticks and steering.follower.finished[0] and standing > REST * TICK_RATE:
            break
    return replace(recorded(database.library, history, 0), notices=route.notices)
