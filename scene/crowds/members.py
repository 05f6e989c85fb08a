"""Decides each member's part in a new crowd, and makes the members."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.clips.database import Database
from ...core.crowds import formation
from ...core.crowds.formation import Lane
from ...core.ground import GroundTransform, flat, yaw_towards
from ...core.jobs import Job, Progress
from ...core.routes import paths
from .. import transforms
from ..character import Character, stamp
from ..clips.builds import Built
from ..rigs.placement import put
from ..shots import goal_sources
from . import copying


class Part(NamedTuple):
    """Where a member stands at first, and the settings in which it differs from the original."""

    root: GroundTransform
    height: float
    settings: dict[str, Any]


def _facing(place: complex, way: complex) -> GroundTransform:
    return GroundTransform(np.array(place), np.array(yaw_towards(way)))


def parts_along(
    curves: Sequence[Object],
    count: int,
    database: Database,
    width: float | None,
    random: np.random.Generator,
) -> list[Part]:
    """The members are shared out evenly among the curves."""
    parts, size = [], database.size
    for index, curve in enumerate(curves[:count]):
        path = paths.path_from(goal_sources.curve_points(curve), size)
        own = len(range(index, count, len(curves)))
        for lane in formation.lanes(own, path.distance[-1], size, width, random):
            first, second = formation.lane_points(path, lane)[:2]
            root = _facing(complex(flat(first)), complex(flat(second - first)))
            parts.append(Part(root, first[2], _lane_settings(curve, lane)))
    return parts


def _lane_settings(curve: Object, lane: Lane) -> dict[str, Any]:
    return {"goal": "CURVE", "curve": curve, "crowd_lane": lane.left, "crowd_trim": lane[1:]}


def parts_towards(
    target: Object,
    count: int,
    database: Database,
    centre: tuple[GroundTransform, float],
    random: np.random.Generator,
) -> list[Part]:
    """The members stand round a centre, and will stand round the target in the same order."""
    here = complex(centre[0].position)
    way = complex(flat(transforms.world_matrix(target)[:3, 3])) - here
    return [
        Part(
            _facing(here + place, way),
            centre[1],
            {"goal": "TARGET", "target": target, "crowd_offset": (place.real, place.imag)},
        )
        for place in formation.ring_places(count, database.size, random).tolist()
    ]


def make_members(
    character: Character,
    built: Built,
    parts: Sequence[Part],
    speed: float,
    random: np.random.Generator,
) -> Job[list[Object]]:
    """Their anchors. The scene gets their collection only once all are made."""
    speeds, delays = (
        speed * formation.paces(len(parts), random),
        formation.delays(len(parts), random),
    )
    originals, anchors = copying.belongings(character), []
    collection = bpy.data.collections.new(f"{character.anchor.name} Crowd")
    try:
        for index, (root, height, own) in enumerate(parts):
            if index % 16 == 0:
                yield Progress(index / len(parts), "Copying the character")
            member = copying.copy_character(character, originals, collection)
            settings = member.settings
            stamp(member)
            settings.marks.clear()
            settings.speed, settings.crowd_delay = speeds[index], delays[index]
            settings.use_speed = settings.in_crowd = settings.matching_enabled = True
            for name, value in own.items():
                setattr(settings, name, value)
            put(member, built.rig, built.binding, root, height)
            anchors.append(member.anchor)
        character.scene.collection.children.link(collection)
    except BaseException:
        bpy.data.batch_remove([*collection.objects, collection])
        raise
    return anchors
