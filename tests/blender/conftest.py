import copy
import functools

import bpy
import motion_matching
import pytest
from motion_matching.core.demo import clips, gestures


def made_once(make):
    """Every caller gets a copy of its own."""
    made = functools.cache(make)
    return lambda: copy.deepcopy(made())


# Hundreds of tests add the demo character. This comes before any module imports these names.
clips.demo_clips = made_once(clips.demo_clips)
gestures.gesture_clips = made_once(gestures.gesture_clips)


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
