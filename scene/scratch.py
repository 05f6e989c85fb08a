"""Temporary data, which an `ExitStack` removes again."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import bpy
from bpy.types import ID, Object, Scene

from .transforms import WIDTHS

Block = TypeVar("Block", bound=ID)


def temporary(cleanup: ExitStack, block: Block) -> Block:
    cleanup.callback(bpy.data.batch_remove, [block])
    return block


def set_for_now(cleanup: ExitStack, owner: Any, attribute: str, value: Any) -> None:
    before = getattr(owner, attribute)
    setattr(owner, attribute, value)
    cleanup.callback(setattr, owner, attribute, before)


def free_name(cleanup: ExitStack, blocks: Any, name: str) -> str:
    """Move a name's holder aside, or the file would say "Body.001". Call it before `temporary`."""
    if holder := blocks.get((name, None)):
        with suppress(AttributeError):  # a library override's name can be read-only
            set_for_now(cleanup, holder, "name", "Set aside for export")
    return name


def scratch_scene(cleanup: ExitStack, like: Scene, name: str | None = None) -> Scene:
    """An empty scene with another's frame rate."""
    scene = bpy.data.scenes.new(free_name(cleanup, bpy.data.scenes, name) if name else "Export")
    cleanup.callback(bpy.data.scenes.remove, scene)
    scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
    return scene


@contextmanager
def unkeyed_poses_kept(scene: Scene) -> Iterator[None]:
    """Restore unkeyed poses afterwards. Blender overwrites them on returning to a scene."""
    animated = [each for each in scene.objects if each.animation_data]

    def holders() -> Iterator[tuple[tuple[Object, str], Any]]:
        # Looked up anew each time, since a bone may be removed, and freed, meanwhile.
        for each in animated:
            yield (each, ""), each
            for bone in each.pose.bones if each.pose else ():
                yield (each, bone.name), bone

    poses = {key: {name: getattr(item, name)[:] for name in WIDTHS} for key, item in holders()}
    try:
        yield
    finally:
        for layer in scene.view_layers:
            if layer.depsgraph:
                layer.update()
        for key, holder in holders():
            for name, values in poses.get(key, {}).items():
                if getattr(holder, name)[:] != values:
                    setattr(holder, name, values)


@contextmanager
def as_current(scene: Scene) -> Iterator[None]:
    """Make operators work on a scene. Some read the window's scene, whatever the context says."""
    with ExitStack() as cleanup:
        if window := bpy.context.window:
            cleanup.callback(setattr, window, "view_layer", window.view_layer)
            set_for_now(cleanup, window, "scene", scene)
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield
