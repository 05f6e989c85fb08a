"""Warnings about a stretch of a take."""

from typing import NamedTuple


class Notice(NamedTuple):
    """Something that the take could not do as asked, between two times in seconds."""

    start: float
    end: float
    text: str  # continues "Frames 80-110 ..."
    speed: float = 0.0  # asked for, in scene units a second, where the route had to go slower

    def later(self, seconds: float) -> "Notice":
        return self._replace(start=self.start + seconds, end=self.end + seconds)
