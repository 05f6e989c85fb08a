"""The steps of an export: read the motion, build a clean copy that plays it, and write that."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bpy.types import Object

from ...core.conversion.game_skeleton import game_skeleton
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress, part
from ...core.output_file import check_writable, whole_file
from ..character import frame_rate
from ..scratch import as_current, scratch_scene, set_for_now, unkeyed_poses_kept
from . import formats
from .armature import add_armature
from .sampling import find_export_input, sample
from .skins import add_skin

ENGINES = ("GODOT", "UNITY", "UNREAL")
SUFFIXES = (".glb", ".gltf", ".fbx")


def export_take_job(anchor: Object, path: Path, *, engine: str = "GODOT") -> Job[Path]:
    if engine not in ENGINES:
        raise MotionMatchingError(f"The engine is {engine!r}. Choose from {', '.join(ENGINES)}.")
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise MotionMatchingError(f'Cannot export to "{path}". End it in {", ".join(SUFFIXES)}.')
    target = check_writable(path)
    with _out_of_tweak_mode(anchor):
        source = find_export_input(anchor)
        motion, skins, nodes = yield from part(sample(source), 0.0, 0.5)
    yield Progress(0.5, f"Writing {target.name}")

    skeleton = game_skeleton(motion)
    convention = formats.convention(suffix, engine)
    scale = source.scene.unit_settings.scale_length / convention.metres_per_unit
    timeline = source.timeline
    name = formats.animation_name(timeline.name, convention, loops=timeline.loops)
    with unkeyed_poses_kept(source.scene), ExitStack() as cleanup:
        scene = scratch_scene(cleanup, source.scene, name)
        scene.unit_settings.scale_length = convention.metres_per_unit
        scene.frame_start, scene.frame_end = 0, len(timeline.frames) - 1
        cleanup.enter_context(as_current(scene))
        armature, bone_names = add_armature(cleanup, scene, skeleton, convention, scale)
        for skin in skins:
            add_skin(cleanup, scene, armature, bone_names, skin, skeleton, scale)
        footsteps = [
            {
                "time": round((step.frame - timeline.frames[0]) / frame_rate(scene), 4),
                "bone": bone_names[skeleton.bone_of_node[node]],
            }
            for step in timeline.footsteps
            if (node := nodes[step.armature, step.bone]) in skeleton.bone_of_node
        ]
        with whole_file(target) as partial:
            formats.write(scene, armature, partial, convention, name, footsteps)
    return target


@contextmanager
def _out_of_tweak_mode(anchor: Object) -> Iterator[None]:
    """While a strip is tweaked, Blender shows its action as the assigned one and mutes layers."""
    with ExitStack() as cleanup:
        for owner in (anchor, *anchor.children_recursive) if isinstance(anchor, Object) else ():
            if owner.animation_data and owner.animation_data.use_tweak_mode:
                set_for_now(cleanup, owner.animation_data, "use_tweak_mode", False)
        yield
