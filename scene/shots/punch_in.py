"""Starts live play from the middle of a character's own animation."""

from typing import NamedTuple

from ...core.planning.seams import Seam
from ...core.shots.boundaries import boundary_with
from ...core.shots.frame_range import FrameRange
from .. import transforms
from ..character import Character, frame_rate
from ..clips.builds import MatchingBuild
from ..rigs.evaluation import evaluator
from ..runtime.recording import PunchIn
from ..settings import is_driven
from .animation_stack import AnimationStack
from .options import TakeOptions
from .surroundings import read_surroundings


class Takeover(NamedTuple):
    punch_in: PunchIn
    seam: Seam  # what the character is doing there


def takeover(character: Character, build: MatchingBuild) -> Takeover | None:
    """At the playhead, if the character is driven and has animation before that to keep."""
    scene = character.scene
    frame = scene.frame_current
    if not is_driven(character.settings) or frame <= scene.frame_start:
        return None
    stack = AnimationStack(character, build)
    body = stack.body_animation()
    if any(source.is_clip_on_show for source, _, _ in body) or not any(
        first < frame for _, first, _ in body
    ):
        return None
    around = read_surroundings(stack, TakeOptions(frame_start=frame, join=True))
    assert around
    frames = FrameRange(frame, None, frame_rate(scene))
    before = around.segments(frames, in_place=False)[0]
    assert before
    with evaluator(character.armature, build.rig, build.binding) as evaluate:
        floor = around.anchor_place(frame).height
        boundary = boundary_with(before, build.database, build.skeleton(evaluate), floor)
    channels = {
        name: around.animations[character.anchor].reader.defaults[name]
        for name in transforms.WIDTHS
    }
    return Takeover(PunchIn(frame, channels), boundary.seam)
