"""What the operators and the command line need beyond the public functions.

Nothing here is released, so it may change. The modules hold the verbs; the names below only read.
"""

# ruff: noqa: F401

from ...scene.baking.order import baking_order, directed_characters, lacking_goals
from ...scene.character import armatures_of, assigned_action, character_of, find_object, frame_rate
from ...scene.converting.job import DESTINATIONS
from ...scene.cues import LISTS as CUE_LISTS
from ...scene.cues import left_out_live
from ...scene.events import listen
from ...scene.export.writing import SUFFIXES as EXPORT_SUFFIXES
from ...scene.importing.files import SUFFIXES as IMPORT_SUFFIXES
from ...scene.importing.files import clip_files
from ...scene.settings import (
    chases_target,
    followed_curve,
    followed_target,
    is_driven,
    settings_of,
    wanders,
)
from ...scene.shots.goals import missing_goal
from ...scene.windows import modal_operators, redraw_viewports
