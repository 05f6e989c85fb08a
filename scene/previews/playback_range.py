"""Widens a scene's playback to show a whole preview, and narrows it again.

It uses Blender's preview range, since the scene's own end is where an endless goal stops. What to
restore is kept on the scene, so that an undo step or an autosave can still be put right.
"""

from collections.abc import Sequence

from bpy.types import Scene

from ...core.takes.report import Timing

_KEY = "_motion_matching_playback"  # the user's range, then the one that replaced it


def _current(scene: Scene) -> list[int]:
    return [int(scene.use_preview_range), scene.frame_preview_start, scene.frame_preview_end]


def _set(scene: Scene, used: int, start: int, end: int) -> None:
    scene.use_preview_range = True
    scene.frame_preview_start, scene.frame_preview_end = start, end
    scene.use_preview_range = bool(used)


def restore(scene: Scene) -> None:
    """A range that the user has set since then stays."""
    if scene.get(_KEY) and not scene.library:
        stored = list(scene[_KEY])
        del scene[_KEY]
        if _current(scene) == stored[3:]:
            _set(scene, *stored[:3])


def cover(scene: Scene, timings: Sequence[Timing]) -> None:
    """Make the playback range the user's own, widened to hold some takes."""
    restore(scene)
    before = _current(scene)
    start, end = before[1:] if before[0] else (scene.frame_start, scene.frame_end)
    first = min([start, *(timing.frame_start for timing in timings)])
    last = max([end, *(timing.frame_end for timing in timings)])
    if (first < start or last > end) and not scene.library:
        _set(scene, True, first, last)
        scene[_KEY] = before + _current(scene)
