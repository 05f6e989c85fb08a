"""A generated humanoid and its clips, for a first try and as ground truth for tests."""

from .clips import DemoClip, cycle, demo_clips, idle, start, stop, turn_on_spot
from .route import FRAME_RATE
from .skeleton import FEET, SKELETON, TOES, Skeleton

__all__ = [
    "FEET",
    "FRAME_RATE",
    "SKELETON",
    "TOES",
    "DemoClip",
    "Skeleton",
    "cycle",
    "demo_clips",
    "idle",
    "start",
    "stop",
    "turn_on_spot",
]
