import bpy
import motion_matching
import pytest


@pytest.fixture(scope="session", autouse=True)
def add_on():
    motion_matching.register()
    yield
    motion_matching.unregister()


@pytest.fixture(autouse=True)
def scene(add_on):
    """An empty file at 30 fps."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    return bpy.context.scene
