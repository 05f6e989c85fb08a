"""What a character has played live. It stays in memory until the file is closed."""

from __future__ import annotations

from typing import NamedTuple

from ...core.arrays import Floats
from ...core.takes.splicing import appended
from ...core.takes.take import Take
from ..clips.builds import AnyBuild


class PunchIn(NamedTuple):
    """Live play took over from the character's own animation, which is kept up to there."""

    frame: int
    anchor_channels: dict[str, Floats]  # its transform then, by data path


class Recording(NamedTuple):
    build: AnyBuild
    take: Take
    seconds: float  # played; the take may run a part of a tick longer

    def after(self, earlier: Recording | None) -> Recording:
        """This recording added to one from before a rebuild, if all its clips are still there."""
        before = earlier and earlier.take.within(self.build.library)
        if not before or len(self.take.seconds) < 2:
            return self
        return Recording(self.build, appended(before, self.take), before.seconds[-1] + self.seconds)
