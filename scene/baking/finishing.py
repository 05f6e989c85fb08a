"""Last touches to a bake: fewer keys, footstep markers and an NLA strip."""

from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Bools, runs
from ...core.takes.crossfade import crossfade
from .. import actions
from ..shots.reading import Shot

_SHORTEST_SWING = 0.12  # seconds off the ground that make a step
_TAKE_TRACK = "Motion Matching Take"


def _contacts(shot: Shot) -> Bools:
    """Whether each ankle and toe (frames, legs, 2) is planted."""
    database, contacts, played = shot.built.database, shot.performance.contacts, shot.take.frames
    if database and not contacts.shape[1]:  # a live take with free feet records none
        fade = crossfade(database, played.clip, played.time, played.rate, played.cut)
        ticks = np.searchsorted(shot.take.seconds, shot.timing.seconds - 1e-6)
        contacts = fade.blend(database.frame_data.contacts).take(ticks, 0, mode="clip")
    return contacts > 0.5


def add_footsteps(action: Action, shot: Shot) -> None:
    """Put a pose marker, named as the foot's bone, on each frame on which a foot lands."""
    built, timing = shot.built, shot.timing
    if not (built.database and built.body):
        return
    steps = [
        (landed, built.rig.names[leg.ankle])
        for leg, planted in zip(built.body.legs, _contacts(shot).any(-1).T, strict=True)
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
