"""The public interface. Operators and the command line go through it too.

The object that a function takes is the character's anchor: its armature, or any parent of one or
more armatures. Bad input raises `MotionMatchingError` and changes nothing. A function that can
take long has a twin ending in `_job`, which yields its progress and can be closed to cancel it.
"""

# ruff: noqa: F401

from ..core.clips.features import MotionMatchingWeights
from ..core.diagnostics.coverage import Coverage
from ..core.errors import MotionMatchingError
from ..core.takes.report import Report
from ..scene.clips.builds import ClipInfo
from ..scene.converting.job import ConversionResult
from ..scene.retargeting.job import RetargetResult
from .baking import BakeResult, bake, bake_job, get_report, replan, replan_job
from .clips import (
    DatabaseInfo,
    MotionMatchingDescriptor,
    add_demo_character,
    build_database,
    build_database_job,
    import_clips,
    import_clips_job,
    set_clip,
    set_motion_matching,
)
from .conversion import convert_root_motion, convert_root_motion_job
from .crowds import add_crowd, add_crowd_job, bake_crowd, bake_crowd_job
from .demo_scene import add_demo_scene
from .directing import (
    add_mark,
    add_tag_range,
    clear_marks,
    clear_tag_ranges,
    follow_curve,
    follow_target,
    set_environment,
    set_facing,
    set_ground,
    set_tags,
)
from .exporting import export_clips, export_clips_job, export_take, export_take_job
from .playing import (
    change_animation,
    is_motion_matching_enabled,
    is_root_motion_enabled,
    set_motion_matching_enabled,
    set_motion_matching_goal,
    set_root_motion_enabled,
    step,
    stop,
    walk_to,
)
from .previewing import (
    coverage,
    coverage_job,
    end_preview,
    is_previewing,
    start_preview,
    start_preview_job,
)
from .retargeting import add_starter_clips, add_starter_clips_job, retarget, retarget_job
from .staging import (
    add_beat,
    add_layer,
    add_look,
    bake_shot,
    bake_shot_job,
    clear_layers,
    clear_looks,
    shift_time,
)

# Every function and class imported above is released.
__all__ = [name for name, value in vars().items() if callable(value) and name[0] != "_"]
