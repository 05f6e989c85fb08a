"""Puts a written take in the place of the old one, under any layers."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Action, Object

from .. import actions
from ..character import stamp
from ..keys import copy_properties, keys_of, set_keys
from ..shots.animation_stack import AnimationStack, Source, remove_sources
from .writing import WrittenTake, stand_for_take

_TAKE_TRACK = "Motion Matching Take"


def assign_take(stack: AnimationStack, take: WrittenTake, *, to_nla: bool) -> None:
    """Make a take's actions the character's. With layers, they always go into the NLA."""
    stamp(stack.character)
    stand_for_take(stack.character, take)
    for owner in stack.character.objects:
        action = take.actions.get(owner)
        replaced = stack.replaced(owner, take.samples.frames[0], take.samples.frames[-1])
        if not action:  # Only a take of ours is taken off an object that gets none.
            replaced = [source for source in replaced if source.is_take]
        for source in replaced:
            source.action.use_fake_user |= not source.action.library
        if owner.animation_data:
            owner.animation_data.use_tweak_mode = False
        if action and (to_nla or stack.layers(owner)):
            put_in_nla(owner, action, stack.sources[owner], replaced)
        else:
            remove_sources(owner, replaced)
            if action:
                _make_active(owner, action)
        for track in list(owner.animation_data.nla_tracks) if owner.animation_data else ():
            if track.is_solo and action:
                track.is_solo = False
            if (
                track.name.startswith(_TAKE_TRACK)
                and not track.strips
                and not owner.override_library
            ):
                owner.animation_data.nla_tracks.remove(track)


def _make_active(owner: Object, action: Action) -> None:
    actions.assign(owner, action)
    animation = owner.animation_data
    animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
    animation.action_extrapolation = "HOLD"


def put_in_nla(
    owner: Object, action: Action, sources: Sequence[Source], replaced: Sequence[Source]
) -> None:
    """Play an action from a new NLA track, above the `sources`' base and below their layers."""
    animation: Any = owner.animation_data or owner.animation_data_create()
    tracks = animation.nla_tracks
    base = [source.strip[0] for source in sources if source.strip and not source.is_layer]
    layers = [source.strip[0] for source in sources if source.strip and source.is_layer]
    below = max(base) if base else min(layers, default=len(tracks)) - 1
    remove_sources(owner, replaced)
    track = (
        _new_bottom_track(tracks)
        if below < 0 and len(tracks)
        else tracks.new(prev=tracks[below] if len(tracks) else None)
    )

    strip = track.strips.new(action.name, round(action.frame_range[0]), action)
    if actions.HAS_SLOTS:
        strip.action_slot = action.slots[0]
    # Keys that were carried over may lie outside the take.
    frames = [*action.frame_range[:], *action.curve_frame_range[:]]
    first, last = min(frames), max(frames)
    if not action.use_cyclic:
        strip.action_frame_start, strip.action_frame_end = first, last
        strip.frame_start_ui = first
    # Other takes that stay, before or after this one, must still show.
    others = [source for source in sources if source.is_take and source not in replaced]
    later = any(source.first > first for source in others)
    strip.extrapolation = "NOTHING" if later else "HOLD_FORWARD" if others else "HOLD"
    track.name, strip.blend_type, animation.use_nla = _TAKE_TRACK, "REPLACE", True


def _new_bottom_track(tracks: Any) -> Any:
    """Blender adds tracks only above others, so the lowest one's strips are made again above it."""
    lowest = tracks[0]
    above = tracks.new(prev=lowest)
    if any(strip.type != "CLIP" or strip.modifiers for strip in lowest.strips):
        return above  # Those cannot be made again. The take covers them, and loses nothing.
    for strip in lowest.strips:
        copy = above.strips.new(strip.name, int(strip.frame_start), strip.action)
        copy_properties(strip, copy, but=("name", "frame_start_ui", "frame_end_ui"))
        for curve in strip.fcurves:
            if twin := copy.fcurves.find(curve.data_path):
                set_keys(twin, keys_of(curve))
    names, name = [strip.name for strip in lowest.strips], lowest.name
    copy_properties(lowest, above, but=("name",))
    for strip in list(lowest.strips):
        lowest.strips.remove(strip)
    for strip, strip_name in zip(above.strips, names, strict=True):
        strip.name = strip_name
    lowest.name, lowest.lock, above.name = _TAKE_TRACK, False, name
    return lowest
