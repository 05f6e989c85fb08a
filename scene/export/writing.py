"""Builds a clean copy of a character that plays the sampled motion, and writes that."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bpy.types import Scene

from ...core.conversion.game_skeleton import GameSkeleton
from ...core.errors import MotionMatchingError
from ...core.output_file import check_writable, whole_file
from ..scratch import as_current, scratch_scene, unkeyed_poses_kept
from . import formats
from .armature import add_armature
from .motion import Skin
from .skins import add_skin

ENGINES = ("GODOT", "UNITY", "UNREAL")
SUFFIXES = (".glb", ".gltf", ".fbx")


class ExportFile:
    """A path that can be written, and the conventions of its format and engine."""

    def __init__(self, path: Path, engine: str) -> None:
        if engine not in ENGINES:
            raise MotionMatchingError(
                f"The engine is {engine!r}. Choose from {', '.join(ENGINES)}."
            )
        if path.suffix.lower() not in SUFFIXES:
            raise MotionMatchingError(
                f'Cannot export to "{path}". End it in {", ".join(SUFFIXES)}.'
            )
        self.path = check_writable(path)
        self._convention = formats.convention(path.suffix.lower(), engine)

    def write(
        self,
        source: Scene,
        skeleton: GameSkeleton,
        skins: Sequence[Skin],
        animations: Sequence[formats.Animation],
        *,
        rate: float | None = None,
        footsteps: Sequence[tuple[float, int]] = (),
    ) -> None:
        """`rate` replaces the scene's frame rate. A footstep is a time in seconds and a bone."""
        convention = self._convention
        scale = source.unit_settings.scale_length / convention.metres_per_unit
        with unkeyed_poses_kept(source), ExitStack() as cleanup:
            scene = scratch_scene(cleanup, source, animations[0].name)
            if rate:
                scene.render.fps, scene.render.fps_base = round(rate), round(rate) / rate
            scene.unit_settings.scale_length = convention.metres_per_unit
            longest = max(len(skeleton.deformation[each.frames]) for each in animations)
            scene.frame_start, scene.frame_end = 0, longest - 1
            cleanup.enter_context(as_current(scene))
            armature, names = add_armature(cleanup, scene, skeleton, animations, convention, scale)
            for skin in skins:
                add_skin(cleanup, scene, armature, names, skin, skeleton, scale)
            steps = [{"time": round(time, 4), "bone": names[bone]} for time, bone in footsteps]
            with whole_file(self.path) as partial:
                formats.write(scene, armature, partial, convention, steps)
