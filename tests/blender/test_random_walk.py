"""A seeded random walk over the public interface, in which no key of the user's may get lost."""

import random
from contextlib import suppress

import bpy
import pytest
from motion_matching import api
from staging import path
from user_keys import add_layer, duplicate, key, reopen, unanimated_demo

STEPS = 30
MOST_CHARACTERS = 3


class Walk:
    """Each `do_` method is a step. `keys` holds what each character, by name, must still play."""

    def __init__(self, seed, folder):
        self.random, self.file = random.Random(seed), folder / "walk.blend"
        self.keys = {unanimated_demo().name: {}}
        self.sources = self.source_keys([action.name for action in bpy.data.actions])
        self.log = []

    @staticmethod
    def source_keys(names):
        def curves(action):
            if not hasattr(action, "slots"):
                return action.fcurves
            return action.layers[0].strips[0].channelbags[0].fcurves

        return {
            name: sum(len(curve.keyframe_points) for curve in curves(bpy.data.actions[name]))
            for name in names
        }

    def step(self):
        name = self.random.choice(sorted(self.keys))
        steps = [each for each in dir(self) if each.startswith("do_")] + ["do_key"] * 3
        self.log.append(f"{(step := self.random.choice(steps))[3:]} {name}")
        with suppress(api.MotionMatchingError):
            getattr(self, step)(bpy.data.objects[name])

    def do_key(self, hero):
        channels = [f'["note {len(self.log)}"]', '["mood"]', '["blink"]']
        # Above the NLA, a new key would hide its channel's older ones, with or without the add-on.
        has_nla = hero.animation_data and hero.animation_data.nla_tracks
        channel = self.random.choice(channels[: 1 if has_nla else None])
        frame, value = self.random.randint(2, 120), self.random.randint(1, 99) / 4
        key(hero, channel, {frame: value})
        self.keys[hero.name][channel, frame] = value

    def do_bake(self, hero):
        travel = self.random.choice(["OBJECT", "OBJECT", "ROOT_BONE", "IN_PLACE"])
        start = self.random.choice([1, 1, 50])
        api.bake(hero, frame_start=start, travel=travel, push_to_nla=self.random.random() < 0.4)

    def do_replan(self, hero):
        api.replan(hero, 55, 90)

    def do_preview(self, hero):
        api.start_preview(hero)

    def do_play(self, hero):
        api.set_motion_matching_enabled(hero, True)
        api.step(0.3)

    def do_stop(self, hero):
        api.set_motion_matching_enabled(hero, False)
        api.end_preview(hero)

    def do_new_path(self, hero):
        api.follow_curve(hero, path([(0, 0, 0), (self.random.uniform(-3, 3), -4, 0)]))

    def do_layer(self, hero):
        animation = hero.animation_data
        if animation and animation.use_nla and animation.nla_tracks and not animation.action:
            add_layer(hero)

    def do_scrub(self, _hero):
        bpy.context.scene.frame_set(self.random.randint(1, 150))

    def do_duplicate(self, hero):
        if len(self.keys) < MOST_CHARACTERS:
            self.keys[duplicate(hero).name] = dict(self.keys[hero.name])

    def do_undo(self, hero):
        bpy.ops.ed.undo_push()
        try:
            self.random.choice([self.do_bake, self.do_preview, self.do_play])(hero)
        finally:
            bpy.ops.ed.undo_push()
            bpy.ops.ed.undo()

    def do_save(self, _hero):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.file))

    def do_reload(self, _hero):
        reopen(self.file)
        self.check()

    def check(self):
        for name, keys in self.keys.items():
            for (channel, frame), value in keys.items():
                bpy.context.scene.frame_set(frame)
                played = bpy.data.objects[name].path_resolve(channel)
                assert played == pytest.approx(value), f"{name} {channel} {frame} {self.log}"
        assert self.source_keys(self.sources) == self.sources, self.log


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 8))]
)
def test_no_key_is_ever_lost(seed, tmp_path):
    walk = Walk(seed, tmp_path)
    for _ in range(STEPS):
        walk.step()
    walk.do_reload(None)
