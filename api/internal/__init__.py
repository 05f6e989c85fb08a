"""What the operators and the command line need beyond the public functions.

Nothing here is released, so it may change. The modules hold the verbs; the names below only read.
"""

from ...scene.character import frame_rate
from ...scene.converting import DESTINATIONS
from ...scene.export import SUFFIXES as EXPORT_SUFFIXES
from ...scene.importing import SUFFIXES as IMPORT_SUFFIXES
from ...scene.importing.files import clip_files
from ...scene.settings import chases_target, followed_curve, followed_target, is_driven, settings_of
from ...scene.shots.goals import missing_goal
from ...scene.windows import redraw_viewports

__all__ = [
    "DESTINATIONS",
    "EXPORT_SUFFIXES",
    "IMPORT_SUFFIXES",
    "chases_target",
    "clip_files",
    "followed_curve",
    "followed_target",
    "frame_rate",
    "is_driven",
    "missing_goal",
    "redraw_viewports",
    "settings_of",
]
