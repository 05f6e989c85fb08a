"""Finds the take among a character's actions and NLA strips: its name, frames, loop and steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, Object

from ...core.errors import MotionMatchingError
from ...core.ground import GroundTransform
from .. import actions
from ..stored_take import is_take, load_take

_FRAME_NOISE = 1e-3  # a key this near to a frame is on it


class Footstep(NamedTuple):
    frame: float  # of the scene
    armature: Object
    bone: str


@dataclass(frozen=True)
class Timeline:
    name: str
    frames: range
    baked: GroundTransform | None  # the root on the first and last frames, as it was baked
    loops: bool
    footsteps: list[Footstep]


class _Played(NamedTuple):
    """An assigned action, or one in a strip."""

    owner: Object
    action: Action
    strip: Any  # None if it is assigned
    replaces: bool  # rather than being mixed with what lies under it

    @property
    def span(self) -> tuple[float, float]:
        strip, (first, last) = self.strip, self.action.frame_range[:]
        return (strip.frame_start, strip.frame_end) if strip else (first, last)

    @property
    def cut(self) -> tuple[float, float]:
        """The frames of the action that play."""
        strip = self.strip
        return (strip.action_frame_start, strip.action_frame_end) if strip else self.span

    @property
    def loops(self) -> bool:
        laps = self.strip.repeat if self.strip else 1
        whole = np.allclose([*self.cut, laps], [*self.action.frame_range[:], round(laps)], 0, 0.01)
        return self.action.use_cyclic and whole

    @property
    def breadth(self) -> int:
        """How many bones it keys, counting the object as one."""
        curves = actions.fcurves(self.action, self.owner)
        return len({actions.bone_part(curve.data_path) for curve in curves})

    def footsteps(self) -> Iterator[Footstep]:
        """The pose markers that are named after bones, each time that they play."""
        (first, last), (start, end), strip = self.span, self.cut, self.strip
        scale, laps = (strip.scale, math.ceil(strip.repeat)) if strip else (1, 1)
        bones = self.owner.pose.bones if self.owner.pose else ()
        for marker in self.action.pose_markers:
            if marker.name in bones and start <= marker.frame <= end:
                into = end - marker.frame if strip and strip.use_reverse else marker.frame - start
                for lap in range(laps):
                    frame = first + (into + lap * (end - start)) * scale
                    if frame <= last + _FRAME_NOISE:
                        yield Footstep(frame, self.owner, marker.name)


def _in_strips(owner: Object, strips: list[Any]) -> Iterator[_Played]:
    for strip in strips:
        if strip.action:
            yield _Played(owner, strip.action, strip, strip.blend_type == "REPLACE")
        yield from _in_strips(owner, [inner for inner in strip.strips if not inner.mute])


def _without_layers(owner: Object) -> list[_Played]:
    """What an object plays, less what is mixed over that or keys only a few of its bones."""
    played, data = list(_in_strips(owner, actions.playing_strips(owner))), owner.animation_data
    if data and data.action and not (data.use_nla and any(t.is_solo for t in data.nla_tracks)):
        replaces = (data.action_blend_type, data.action_influence) == ("REPLACE", 1)
        played.insert(0, _Played(owner, data.action, None, replaces))
    breadths = [each.breadth for each in played]
    whole = [
        each
        for each, breadth in zip(played, breadths, strict=True)
        if (each.replaces and breadth > max(breadths) / 2)
        or (is_take(each.action) and (each.replaces or each.strip))
    ]
    return whole[:1] if whole and not whole[0].strip else whole or played


def find_timeline(objects: list[Object]) -> Timeline:
    """Where some of a character's objects play a baked take, the others only go along with it."""
    armatures_first = sorted(objects, key=lambda each: each.type != "ARMATURE")
    by_owner = [_without_layers(owner) for owner in armatures_first]
    baked = [owned for owned in by_owner if any(is_take(each.action) for each in owned)]
    played = [each for owned in baked or by_owner for each in owned]
    if not played:
        raise MotionMatchingError(
            f'"{objects[0].name}" has no take to export. Bake one, or assign an action.'
        )
    main = next((each for each in played if is_take(each.action)), played[0])
    spans = np.array([each.span for each in played])
    first, last = math.floor(spans.min() + _FRAME_NOISE), math.ceil(spans.max() - _FRAME_NOISE)
    steps = {step for each in played for step in each.footsteps()}
    take = load_take(main.action)
    return Timeline(
        name=main.strip.name if main.strip else main.action.name,
        frames=range(first, max(last, first + 1) + 1),
        baked=take.frames.root.pick([0, -1]) if take else None,
        loops=main.loops and np.allclose(main.span, (spans.min(), spans.max())),
        footsteps=sorted(steps, key=lambda step: (step.frame, step.bone)),
    )
