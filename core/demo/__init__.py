"""A generated humanoid and its clips, for a first try and as ground truth for tests."""

from .clips import DemoClip, cycle, demo_clips, idle, start, stop, turn_on_spot
from .root_track import FRAME_RATE
from .skeleton import FEET, SKELETON, TOES, DemoSkeleton

__all__ = [
    "FEET",
    "FRAME_RATE",
    "SKELETON",
    "TOES",
    "DemoClip",
    "DemoSkeleton",
    "cycle",
    "demo_clips",
    "idle",
    "start",
    "stop",
    "turn_on_spot",
]
