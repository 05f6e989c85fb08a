"""The result of a build: what plays a character, and what became of each clip."""

from dataclasses import dataclass
from functools import cached_property

from ...core.clips.database import Database
from ...core.clips.library import Library
from ...core.live.root_motion import RootMotionLibrary
from ...core.rigs.body import Body
from ...core.rigs.rig import Rig
from ..rigs.binding import Binding
from ..transforms import channels_of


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
class Built:
    """For matching it has a database, and for root motion alone a repertoire."""

    rig: Rig
    binding: Binding
    body: Body | None
    clips: dict[int, ClipInfo]  # by the action's session_uid
    fingerprints: dict[int, int]
    database: Database | None = None
    repertoire: RootMotionLibrary | None = None
    not_mirrored: str = ""  # the reason

    @property
    def library(self) -> Library:
        holder = self.database or self.repertoire
        assert holder
        return holder.library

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
