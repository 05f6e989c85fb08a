"""The result of a build: what plays a character, and what became of each clip."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Generic, TypeVar

import numpy as np
from bpy.types import Action

from ...core.chains.chains import Chains
from ...core.chains.skeleton import Skeleton
from ...core.clips.database import Database
from ...core.clips.library import ClipId, Library
from ...core.environment.body_size import BodySize
from ...core.errors import MotionMatchingError
from ...core.live.root_motion import RootMotionLibrary
from ...core.rigs.body import Body
from ...core.rigs.rig import Evaluate, Rig
from ...core.rigs.root_bones import find_trunk
from ..rigs.binding import Binding
from ..transforms import channels_of

Clips = TypeVar("Clips", Database, RootMotionLibrary)


@dataclass(frozen=True, kw_only=True)
class ClipInfo:
    """What became of one clip."""

    name: str
    seconds: float = 0.0
    speed: float = 0.0  # scene units a second while it travels
    loops: bool = False
    in_place: bool = False  # its travel was recovered from its feet, or typed
    tags: tuple[str, ...] = ()
    only_when_asked: bool = False  # a special gait, which plays when a goal asks for its tag
    excluded: str = ""  # the reason, where it is left out
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Build(Generic[Clips]):
    """A character's rig and clips as plain data."""

    rig: Rig
    binding: Binding
    clips: Clips
    infos: dict[int, ClipInfo]  # by the action's session_uid
    fingerprints: dict[int, int]  # likewise

    @property
    def library(self) -> Library:
        return self.clips.library

    @property
    def size(self) -> float:
        """A leg's length, or about that where there are no legs."""
        return self.skeleton(self.rig.evaluate).size

    def skeleton(self, evaluate: Evaluate) -> Skeleton:
        return Skeleton(self.rig, evaluate)

    def clip_index(self, action: Action) -> int:
        """An action's place among the library's clips."""
        ids = [clip.id for clip in self.library.clips]
        if ClipId(action.session_uid) not in ids:
            raise MotionMatchingError(
                f'"{action.name}" is not in the database. Add it as a clip, or switch matching off.'
            )
        return ids.index(ClipId(action.session_uid))

    def _paths(self, controls: Iterable[int], parts: Iterable[int]) -> set[str]:
        """Data paths of controls: their locations (0), rotations (1) or scales (2)."""
        paths, modes = self.binding.paths, self.binding.modes
        return {
            f"{paths[at]}.{channels_of(modes[at])[part]}"
            for at in controls
            if at < len(paths)
            for part in parts
        }

    @cached_property
    def carrying_paths(self) -> set[str]:
        """The bone channels that can carry the whole body."""
        trunk = find_trunk(self.rig, self.skeleton(self.rig.evaluate).body)
        return self._paths(np.flatnonzero(trunk[self.rig.controls]), (0, 1))

    @cached_property
    def animated_paths(self) -> set[str]:
        """The channels that carry the body or change in some clip. All others are constant."""
        layout, poses = self.library.layout, self.library.poses
        varies = np.ptp(layout.properties(poses), axis=0) > 0
        paths = {path for path, _ in compress(self.binding.properties, varies)}
        for part, controls in enumerate((layout.moved, layout.rotated, layout.scaled)):
            paths |= self._paths(controls, [part])
        return paths | self.carrying_paths

    @cached_property
    def moved_paths(self) -> set[str]:
        """The data paths of the bone channels that playing this library changes."""
        poses, binding = self.library.poses, self.binding
        channels = self.library.layout.unpack(poses[:: len(poses) // 500 + 1], len(binding.paths))
        return {
            f"{path}.{name}"
            for control, (path, mode) in enumerate(zip(binding.paths, binding.modes, strict=True))
            for part, name in enumerate(channels_of(mode))
            if binding.differs(control, part, channels[part][:, control])
        }


@dataclass(frozen=True, eq=False)
class MatchingBuild(Build[Database]):
    body: Body
    not_mirrored: str  # the reason; empty where the clips are mirrored
    chains: Chains | None
    body_size: BodySize

    @property
    def database(self) -> Database:
        return self.clips

    def skeleton(self, evaluate: Evaluate) -> Skeleton:
        return Skeleton(self.rig, evaluate, self.body, self.database.legs.proxy, chains=self.chains)

    @cached_property
    def moved_paths(self) -> set[str]:
        """Those that the clips change, and those that leaning and looking do."""
        trunk = self.database.trunk
        turned = [*(trunk.controls if trunk else ()), *self.skeleton(self.rig.evaluate).eyes]
        return super().moved_paths | self._paths(turned, [1])


class RootMotionBuild(Build[RootMotionLibrary]):
    """For playing one clip at a time. The rig needs no feet."""


AnyBuild = MatchingBuild | RootMotionBuild
