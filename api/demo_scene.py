"""A short staged shot, to learn from."""

import math

import numpy as np
from bpy.types import Object, Scene

from ..core.demo.clips import demo_clips
from ..core.demo.gestures import GESTURES, gesture_clips
from ..scene.actions import assign
from ..scene.character import character_of, clip_settings, frame_rate
from ..scene.demo import props
from ..scene.demo.character import add_body, add_clip
from . import arguments
from .directing import add_mark, follow_target
from .staging import add_beat, add_layer, add_look


def add_demo_scene(scene: Scene | None = None) -> tuple[Object, Object]:
    """A lead and a companion in a café, directed and ready for `bake_shot`."""
    scene = arguments.a_scene(scene)
    metre, second = 1 / scene.unit_settings.scale_length, frame_rate(scene)

    def frame(seconds: float) -> int:
        return scene.frame_start + round(seconds * second)

    props.add_prop(scene, "Counter", props.COUNTER, (0, -4.6, 0))
    cup = props.add_prop(scene, "Cup", props.CUP, (-0.15, -4.4, 1.05))
    chair = props.add_prop(scene, "Chair", props.CHAIR, (4, -1.5, 0), -math.pi / 2)
    friend, hero = add_body(scene), add_body(scene)
    hero.name, friend.name, friend.location.x = "Lead", "Companion", -1.3 * metre
    clips = {clip.name: add_clip(hero, clip) for clip in (*demo_clips(), *gesture_clips())}
    for actor in (hero, friend):
        assign(actor, clips["Idle"])
        for name, action in clips.items():
            clip_settings(character_of(actor), action).use = "OFF" if name in GESTURES else "AUTO"

    add_beat(hero, clips["Reach"], frame(5), cup, bone="hand.R")
    sitting = [clips[name] for name in ("Sit Down", "Sitting", "Stand Up")]
    add_beat(hero, sitting, frame(14), chair, hold=round(3 * second))
    add_mark(hero, None, (metre * np.array([1.5, 2.5, 0])).tolist())
    add_look(hero, friend, frame(14), frame(17))
    follow_target(friend, hero, offset=(-1.3 * metre, 0))
    add_layer(friend, clips["Wave"], "RIGHT_ARM", frame(14.2), frame(17.2))
    add_look(friend, hero, frame(13), frame(18))
    return hero, friend
