"""Decides each member's start and goal in a new crowd, and makes the members."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.crowds import formation, scattering
from ...core.crowds.grounds import Grounds
from ...core.crowds.standing_room import ELBOW_ROOM, Claim, standing_places
from ...core.crowds.traffic import body_in
from ...core.environment.environment import Environment
from ...core.ground import GroundTransform, Place, flat, yaw_towards
from ...core.jobs import Job, Progress
from ...core.routes import paths
from .. import transforms
from ..character import Character, stamp
from ..clips.builds import MatchingBuild
from ..rigs.placement import put
from ..settings import settings_of
from ..shots.path_curves import curve_points
from ..shots.surfaces import read_area, terrain_of
from . import copying


class Model(NamedTuple):
    """A character to copy."""

    character: Character
    build: MatchingBuild
    speed: float  # the mean of its copies
    settings: dict[str, Any]  # in which they all differ from it
    environment: Environment | None


class Role(NamedTuple):
    """Where a member stands at first, and the settings in which it differs from the original."""

    place: Place
    settings: dict[str, Any]
    model: int = 0
    partner: int | None = None  # the index of the role that it walks beside


def _facing(place: complex, way: complex) -> GroundTransform:
    return GroundTransform(np.array(place), np.array(yaw_towards(way)))


def _largest(models: Sequence[Model]) -> Model:
    return max(models, key=lambda model: model.build.size)


def roles_along(
    curves: Sequence[Object],
    count: int,
    models: Sequence[Model],
    width: float | None,
    random: np.random.Generator,
) -> list[Role]:
    """The members are shared out evenly among the curves."""
    roles, size, environment = [], _largest(models).build.size, _largest(models).environment
    for index, curve in enumerate(curves[:count]):
        points = curve_points(curve)
        members = len(range(index, count, len(curves)))
        length = paths.path_from(points, size).distance[-1]
        for lane in formation.lanes(members, length, size, width, random):
            first, second = formation.lane_through(environment, points, lane, size)[:2]
            root = _facing(complex(flat(first)), complex(flat(second - first)))
            across = {"crowd_lane": lane.left, "crowd_trim": lane[1:]}
            roles.append(Role(Place(root, first[2]), {"goal": "CURVE", "curve": curve, **across}))
    return _cast(roles, models, None, random)


def roles_towards(
    target: Object, count: int, models: Sequence[Model], centre: Place, random: np.random.Generator
) -> list[Role]:
    """The members stand round a centre, and will stand round the target in the same order."""
    here = complex(centre.root.position)
    way = complex(flat(transforms.world_matrix(target)[:3, 3])) - here
    roles = [
        Role(
            Place(_facing(here + place, way), centre.height),
            {"goal": "TARGET", "target": target, "crowd_offset": (place.real, place.imag)},
        )
        for place in formation.ring_places(count, _largest(models).build.size, random).tolist()
    ]
    return _cast(roles, models, centre.point, random)


def _cast(
    roles: list[Role], models: Sequence[Model], centre: Floats | None, random: np.random.Generator
) -> list[Role]:
    """The roles shared out evenly among the models, and moved out of any set and each other."""
    if len(models) > 1:
        kinds = random.permutation(np.arange(len(roles)) % len(models)).tolist()
        roles = [role._replace(model=kind) for role, kind in zip(roles, kinds, strict=True)]
    if not (environment := models[0].environment):
        return roles
    bodies = [body_in(model.build.body_size, model.environment) for model in models]
    claims = [
        Claim(role.place.point, bodies[role.model], centre, ELBOW_ROOM, environment.heights)
        for role in roles
    ]
    points = standing_places(claims, must_fit=True)
    return [
        role._replace(place=Place(GroundTransform(flat(point), role.place.root.yaw), point[2]))
        for role, point in zip(roles, points, strict=True)
    ]


def roles_over(
    mesh: Object, count: int, models: Sequence[Model], random: np.random.Generator
) -> Job[list[Role]]:
    """The members are scattered over a mesh, to wander there."""
    scene, kinds = models[0].character.scene, []
    for character, build, speed, _, environment in models:
        area = read_area(mesh, scene, scene.frame_start, build.size)
        terrain = terrain_of(character.settings.ground, scene, scene.frame_start, build.size)
        kinds.append(
            scattering.Model(body_in(build.body_size), speed, Grounds(area, environment, terrain))
        )
    starts = yield from scattering.scatter(kinds, count, random)
    seeds = random.integers(2**31 - 1, size=count).tolist()
    return [
        Role(place, {"goal": "AREA", "area": mesh, "wander_seed": seed}, model, partner)
        for (model, place, partner), seed in zip(starts, seeds, strict=True)
    ]


def make_members(
    models: Sequence[Model], roles: Sequence[Role], random: np.random.Generator
) -> Job[list[Object]]:
    """Their anchors. The scene gets their collection only once all are made."""
    paces = formation.paces(len(roles), random, ambient="area" in roles[0].settings)
    delays = formation.delays(len(roles), random)
    originals, anchors = [copying.belongings(model.character) for model in models], []
    collection = bpy.data.collections.new(f"{models[0].character.anchor.name} Crowd")
    try:
        for index, (place, changes, kind, _) in enumerate(roles):
            if index % 16 == 0:
                yield Progress(index / len(roles), "Copying the character")
            character, build, speed, shared, _ = models[kind]
            member = copying.copy_character(character, originals[kind], collection)
            settings = member.settings
            stamp(member)
            settings.marks.clear()
            settings.speed, settings.crowd_delay = speed * paces[index], delays[index]
            settings.use_speed = settings.in_crowd = settings.matching_enabled = True
            for name, value in (shared | changes).items():
                setattr(settings, name, value)
            put(member, build.rig, build.binding, place)
            anchors.append(member.anchor)
        for anchor, role in zip(anchors, roles, strict=True):
            settings_of(anchor).wander_partner = (
                None if role.partner is None else anchors[role.partner]
            )
        character.scene.collection.children.link(collection)
    except BaseException:
        bpy.data.batch_remove([*collection.objects, collection])
        raise
    return anchors
