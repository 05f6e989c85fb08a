"""A character's `Environment`, built again only when its meshes have changed."""

from dataclasses import dataclass, field

from bpy.types import Collection, Object, Scene

from ...core.environment.body_size import BodySize
from ...core.environment.environment import Environment
from ...core.environment.height_field import FieldSize, HeightField, build_field, field_size
from ...core.environment.triangles import Triangles
from ..character import Character
from ..settings import settings_of
from . import meshes
from .members import members_of

_KEPT_SETS, _KEPT_SIZES = 2, 8


@dataclass(eq=False)
class _Set:
    name: str
    fingerprint: int
    triangles: Triangles
    fields: dict[FieldSize, HeightField] = field(default_factory=dict)
    environments: dict[BodySize, Environment] = field(default_factory=dict)

    def for_body(self, body: BodySize, unit: float) -> Environment:
        if body not in self.environments:
            if len(self.environments) >= _KEPT_SIZES:
                self.fields, self.environments = {}, {}
            size = field_size(body)
            if size not in self.fields:
                self.fields[size] = build_field(self.triangles, size, self.name, unit)
            self.environments[body] = Environment(self.fields[size], body, self.name)
        return self.environments[body]


_sets: dict[tuple[int, int], _Set] = {}  # the most recently used last


def _key(collection: Collection, ground: Object | None) -> tuple[int, int]:
    return collection.session_uid, ground.session_uid if ground else 0


def _read_set(collection: Collection, ground: Object | None, scene: Scene, frame: float) -> _Set:
    key, name = _key(collection, ground), collection.name
    with meshes.placed_meshes(members_of(collection, ground), scene, frame) as placed:
        meshes.check_count(placed, name)
        fingerprint, known = meshes.fingerprint(placed), _sets.pop(key, None)
        if not known or (known.name, known.fingerprint) != (name, fingerprint):
            known = _Set(name, fingerprint, meshes.triangles_of(placed))
    for old in list(_sets)[: 1 - _KEPT_SETS]:
        del _sets[old]
    _sets[key] = known
    return known


class EnvironmentReader:
    """Looks at each collection once, for all who walk in it. It holds Blender data."""

    def __init__(self) -> None:
        self._read: dict[object, _Set] = {}

    def environment(self, character: Character, frame: float, body: BodySize) -> Environment | None:
        """With the set as it is on a frame. A character's ground is part of it."""
        settings, scene = character.settings, character.scene
        if not settings.environment:
            return None
        inputs = settings.environment, settings.ground, scene, frame
        if inputs not in self._read:
            self._read[inputs] = _read_set(*inputs)
        return self._read[inputs].for_body(body, scene.unit_settings.scale_length)


def latest(anchor: Object, body: BodySize) -> Environment | None:
    """A character's environment as it was last read, for drawing code, which may not read it."""
    settings = settings_of(anchor)
    known = settings.environment and _sets.get(_key(settings.environment, settings.ground))
    return known.environments.get(body) if known else None


def forget() -> None:
    _sets.clear()
