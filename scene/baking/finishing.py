"""Last touches to a bake: footstep markers, looping and an NLA strip."""

from typing import Any

from bpy.types import Action, Object

from ...core.arrays import runs
from ...core.shots.solver import SolvedTake
from .. import actions
from ..clips.builds import MatchingBuild
from ..curves import SETTINGS_PATH

_SHORTEST_SWING = 0.12  # seconds off the ground that make a step
_TAKE_TRACK = "Motion Matching Take"


def add_footsteps(action: Action, build: MatchingBuild, solved: SolvedTake) -> None:
    """Put a pose marker, named as the foot's bone, on each frame on which a foot lands."""
    timing = solved.timing
    steps = [
        (landed, build.rig.names[leg.ankle])
        for leg, planted in zip(build.body.legs, solved.planted.T, strict=True)
        for lifted, landed in runs(~planted)
        if landed < len(planted) and (not lifted or landed - lifted >= _SHORTEST_SWING * timing.fps)
    ]
    for frame, foot in sorted(steps):
        action.pose_markers.new(foot).frame = timing.frame_start + int(frame)


def push_to_nla(owner: Object, action: Action) -> None:
    """Play an action from a new NLA track, and leave the active action free for a layer on top.

    The track goes just above an earlier take's, which is muted, so that layers stay on top.
    """
    actions.assign(owner, action)
    animation: Any = owner.animation_data
    earlier = [each for each in animation.nla_tracks if each.name.startswith(_TAKE_TRACK)]
    below = earlier[-1:] or animation.nla_tracks[-1:]
    track = animation.nla_tracks.new(prev=below[0] if below else None)
    strip = track.strips.new(action.name, round(action.frame_range[0]), action)
    if actions.HAS_SLOTS:
        strip.action_slot = animation.action_slot
    track.name, strip.blend_type, strip.extrapolation = _TAKE_TRACK, "REPLACE", "HOLD"
    for each in earlier:
        each.mute = True
    animation.action, animation.use_nla = None, True


def make_cyclic(action: Action, owner: Object) -> None:
    """Mark an action as a cycle, and have it play on past its ends."""
    action.use_cyclic = True
    for curve in actions.fcurves(action, owner):
        if len(curve.keyframe_points) > 1 and not curve.data_path.startswith(SETTINGS_PATH):
            # Each curve repeats between its own outer keys.
            for frame in {action.frame_start, action.frame_end} - set(curve.range()):
                curve.keyframe_points.insert(frame, curve.evaluate(frame))
            curve.modifiers.new("CYCLES")
