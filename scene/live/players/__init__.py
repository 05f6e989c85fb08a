"""The two kinds of live play: a group that is matched together, and root motion on its own."""

from .driving import Drive, drives
from .matched import MatchedGroup
from .solo import RootMotionSolo

__all__ = ["Drive", "MatchedGroup", "RootMotionSolo", "drives"]
