"""Characters whose takes are already baked, as obstacles for those baked after them."""

from collections.abc import Sequence

import numpy as np

from ...core.crowds.traffic import Obstacle, body_in
from ...core.shots.frame_range import FrameRange
from ...core.takes.take import Take
from .. import stored_take
from ..character import Character, armatures_of, character_of, frame_rate
from ..clips import building
from ..clips.builds import AnyBuild, MatchingBuild
from ..settings import settings_of
from ..shots.animation_stack import playing_take


def bystanders_of(characters: Sequence[Character]) -> list[Character]:
    """The other characters that show in their scene, and are in no crowd."""
    anchors = {each.anchor for each in characters}
    return [
        character_of(each)
        for each in characters[0].scene.objects
        if settings_of(each).format and not (each in anchors or settings_of(each).in_crowd)
        if not each.hide_render and armatures_of(each)
    ]


def baked_ways(characters: Sequence[Character], frame: int, size: float) -> list[Obstacle]:
    """From a frame on, of those that have a take. One that has not been built has this `size`."""
    ways = []
    for character in characters:
        action = playing_take(character.armature)
        if not action or stored_take.travel_of(action) == "IN_PLACE":
            continue
        take, report = stored_take.load_take(action), stored_take.load_report(action)
        if not (take and report):
            continue
        first = FrameRange(report.frame_start, None, frame_rate(character.scene)).tick(frame)
        ways.append(way_of(take, building.latest(character.anchor), size, first))
    return ways


def way_of(take: Take, build: AnyBuild | None, size: float, first: int = 0) -> Obstacle:
    """From a tick on, which may be before its start."""
    last = len(take.seconds) - 1
    ticks = np.arange(min(first, last), last + 1).clip(0)
    way = Obstacle(take.frames.position[ticks], size, height=take.frames.height[ticks])
    if isinstance(build, MatchingBuild):
        return way._replace(size=build.size, radius=body_in(build.body_size).radius)
    return way
