"""Last touches to a bake: footstep markers and looping."""

from bpy.types import Action, Object

from ...core.arrays import runs
from ...core.shots.solver import SolvedTake
from .. import actions
from ..clips.builds import MatchingBuild

_SHORTEST_SWING = 0.12  # seconds off the ground that make a step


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


def make_cyclic(action: Action, owner: Object) -> None:
    """Mark an action as a cycle, and have it play on past its ends."""
    action.use_cyclic = True
    for curve in actions.fcurves(action, owner):
        if len(curve.keyframe_points) > 1:
            # Each curve repeats between its own outer keys.
            for frame in {action.frame_start, action.frame_end} - set(curve.range()):
                curve.keyframe_points.insert(frame, curve.evaluate(frame))
            curve.modifiers.new("CYCLES")
