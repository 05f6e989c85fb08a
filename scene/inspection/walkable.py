"""The part of its environment that a character can reach, as far as that has been read."""

from bpy.types import Object

from ...core.environment.environment import Environment
from .. import transforms
from ..clips import building
from ..environment import reading


def area_of(anchor: Object) -> tuple[Environment, int] | None:
    """The environment, and the region that the character stands in."""
    build = building.latest(anchor)
    environment = reading.latest(anchor, build.body_size) if build else None
    if not environment:
        return None
    return environment, environment.region_near(transforms.world_matrix(anchor)[:3, 3])
