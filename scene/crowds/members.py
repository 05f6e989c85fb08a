"""Decides each member's start and goal in a new crowd, and makes the members."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.clips.database import Database
from ...core.crowds import formation
from ...core.ground import GroundTransform, Place, flat, yaw_towards
from ...core.jobs import Job, Progress
from ...core.routes import paths
from .. import transforms
from ..character import Character, stamp
from ..clips.builds import MatchingBuild
from ..rigs.placement import put
from ..shots import goal_sources
from . import copying


class Role(NamedTuple):
    """Where a member stands at first, and the settings in which it differs from the original."""

    place: Place
    settings: dict[str, Any]


def _facing(place: complex, way: complex) -> GroundTransform:
    return GroundTransform(np.array(place), np.array(yaw_towards(way)))


def roles_along(
    curves: Sequence[Object],
    count: int,
    database: Database,
    width: float | None,
    random: np.random.Generator,
) -> list[Role]:
    """The members are shared out evenly among the curves."""
    roles, size = [], database.size
    for index, curve in enumerate(curves[:count]):
        path = paths.path_from(goal_sources.curve_points(curve), size)
        members = len(range(index, count, len(curves)))
        for lane in formation.lanes(members, path.distance[-1], size, width, random):
            first, second = formation.lane_points(path, lane)[:2]
            root = _facing(complex(flat(first)), complex(flat(second - first)))
            across = {"crowd_lane": lane.left, "crowd_trim": lane[1:]}
            roles.append(Role(Place(root, first[2]), {"goal": "CURVE", "curve": curve, **across}))
    return roles


def roles_towards(
    target: Object, count: int, database: Database, centre: Place, random: np.random.Generator
) -> list[Role]:
    """The members stand round a centre, and will stand round the target in the same order."""
    here = complex(centre.root.position)
    way = complex(flat(transforms.world_matrix(target)[:3, 3])) - here
    return [
        Role(
            Place(_facing(here + place, way), centre.height),
            {"goal": "TARGET", "target": target, "crowd_offset": (place.real, place.imag)},
        )
        for place in formation.ring_places(count, database.size, random).tolist()
    ]


def make_members(
    character: Character,
    build: MatchingBuild,
    roles: Sequence[Role],
    speed: float,
    random: np.random.Generator,
) -> Job[list[Object]]:
    """Their anchors. The scene gets their collection only once all are made."""
    speeds = speed * formation.paces(len(roles), random)
    delays = formation.delays(len(roles), random)
    originals, anchors = copying.belongings(character), []
    collection = bpy.data.collections.new(f"{character.anchor.name} Crowd")
    try:
        for index, (place, changes) in enumerate(roles):
            if index % 16 == 0:
                yield Progress(index / len(roles), "Copying the character")
            member = copying.copy_character(character, originals, collection)
            settings = member.settings
            stamp(member)
            settings.marks.clear()
            settings.speed, settings.crowd_delay = speeds[index], delays[index]
            settings.use_speed = settings.in_crowd = settings.matching_enabled = True
            for name, value in changes.items():
                setattr(settings, name, value)
            put(member, build.rig, build.binding, place)
            anchors.append(member.anchor)
        character.scene.collection.children.link(collection)
    except BaseException:
        bpy.data.batch_remove([*collection.objects, collection])
        raise
    return anchors
