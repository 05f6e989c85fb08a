"""Export Take: what a character plays, as a file's one animation."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bpy.types import Object

from ...core.conversion.game_skeleton import game_skeleton
from ...core.jobs import Job, Progress, part
from ..character import frame_rate
from ..scratch import set_for_now
from .contents import find_export_input
from .formats import Animation
from .motion import motion_and_skins
from .sampling import evaluate
from .timeline import find_timeline
from .writing import ExportFile


def export_take_job(anchor: Object, path: Path, *, engine: str = "GODOT") -> Job[Path]:
    file = ExportFile(path, engine)
    with _out_of_tweak_mode(anchor):
        source = find_export_input(anchor)
        timeline, rate = find_timeline(source.objects), frame_rate(source.scene)
        poses = yield from part(evaluate(source, timeline.frames, timeline.name), 0.0, 0.5)
        motion, skins = motion_and_skins(source, poses, rate, timeline.baked)
    yield Progress(0.5, f"Writing {file.path.name}")

    skeleton = game_skeleton(motion)
    footsteps = [
        ((step.frame - timeline.frames[0]) / rate, skeleton.bone_of_node[node])
        for step in timeline.footsteps
        if (node := source.index[step.armature, step.bone]) in skeleton.bone_of_node
    ]
    animation = Animation(timeline.name, slice(None), timeline.loops)
    file.write(source.scene, skeleton, skins, [animation], footsteps=footsteps)
    return file.path


@contextmanager
def _out_of_tweak_mode(anchor: Object) -> Iterator[None]:
    """While a strip is tweaked, Blender shows its action as the assigned one and mutes layers."""
    with ExitStack() as cleanup:
        for owner in (anchor, *anchor.children_recursive) if isinstance(anchor, Object) else ():
            if owner.animation_data and owner.animation_data.use_tweak_mode:
                set_for_now(cleanup, owner.animation_data, "use_tweak_mode", False)
        yield
