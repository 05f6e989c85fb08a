"""Puts a written take in the place of the old one, under any layers."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Action, Object

from .. import actions
from ..character import Character, stamp
from ..keys import copy_properties, is_endless, keys_of, set_keys
from ..rigs.binding import remember_home
from ..rigs.placement import put, send_armature_home
from ..shots.animation_stack import AnimationStack, Source, remove_sources
from .writing import WrittenTake

_TAKE_TRACK = "Motion Matching Take"


def assign_take(stack: AnimationStack, take: WrittenTake, *, to_nla: bool) -> None:
    """Make a take's actions the character's. With layers, they always go into the NLA."""
    stamp(stack.character)
    set_unkeyed_channels(stack.character, take)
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
                make_active(owner, action, _extrapolation(action, stack.sources[owner], replaced))
        for track in list(owner.animation_data.nla_tracks) if owner.animation_data else ():
            if track.is_solo and action:
                track.is_solo = False
            if (
                track.name.startswith(_TAKE_TRACK)
                and not track.strips
                and not owner.override_library
            ):
                owner.animation_data.nla_tracks.remove(track)


def set_unkeyed_channels(character: Character, take: WrittenTake) -> None:
    """Place the character as a take's actions need it, on the channels that they do not key."""
    rig, binding = take.build.rig, take.build.binding
    remember_home(character.armature, binding, take.keyed_paths)
    send_armature_home(character, binding)
    put(character, rig, binding, take.anchor_place)


def _extrapolation(action: Action, sources: Sequence[Source], replaced: Sequence[Source]) -> str:
    """How a take holds outside its frames, so that the takes before and after it still show."""
    others = [source for source in sources if source.is_take and source not in replaced]
    later = any(source.first > action.frame_range[0] for source in others)
    return "NOTHING" if later else "HOLD_FORWARD" if others else "HOLD"


def make_active(owner: Object, action: Action, extrapolation: str = "HOLD") -> None:
    actions.assign(owner, action)
    animation: Any = owner.animation_data
    animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
    animation.action_extrapolation = extrapolation


def put_in_nla(
    owner: Object, action: Action, sources: Sequence[Source], replaced: Sequence[Source]
) -> None:
    """Play an action from a new NLA track, above the base and below the layers that show."""
    animation: Any = owner.animation_data or owner.animation_data_create()
    tracks = animation.nla_tracks
    base = [source.strip[0] for source in sources if source.strip and not source.is_layer]
    layers = [source.strip[0] for source in sources if source.strip and source.is_layer]
    below = max(base) if base else min(layers, default=len(tracks)) - 1
    takes = [source.strip[0] for source in sources if source.strip and source.is_take]
    buried = [
        tracks[at] for at in sorted(set(layers) - set(base)) if max(takes, default=-1) < at < below
    ]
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
    extrapolation = _extrapolation(action, sources, replaced)
    if extrapolation != "NOTHING" and any(map(is_endless, actions.fcurves(action, owner))):
        last = max([last, *(scene.frame_end for scene in owner.users_scene)])
    if not action.use_cyclic:
        strip.action_frame_start, strip.action_frame_end = first, last
        strip.frame_start_ui = first
    strip.extrapolation, strip.blend_type = extrapolation, "REPLACE"
    track.name, animation.use_nla = _TAKE_TRACK, True
    for layer in filter(_can_be_moved, buried[::-1]):
        _move_strips(layer, tracks.new(prev=track))
        tracks.remove(layer)


def _new_bottom_track(tracks: Any) -> Any:
    """Blender adds tracks only above others, so the lowest one is emptied into a new one."""
    lowest = tracks[0]
    above = tracks.new(prev=lowest)
    if not _can_be_moved(lowest):
        return above  # The take covers its strips, and loses nothing.
    _move_strips(lowest, above)
    return lowest


def _can_be_moved(track: Any) -> bool:
    plain = all(strip.type == "CLIP" and not strip.modifiers for strip in track.strips)
    return plain and not track.is_override_data


def _move_strips(old: Any, new: Any) -> None:
    """Make a track's strips and settings again in an empty one: Python cannot reorder tracks."""
    for strip in old.strips:
        copy = new.strips.new(strip.name, int(strip.frame_start), strip.action)
        copy_properties(strip, copy, but=("name", "frame_start_ui", "frame_end_ui"))
        for curve in strip.fcurves:
            if twin := copy.fcurves.find(curve.data_path):
                set_keys(twin, keys_of(curve))
    names, name = [strip.name for strip in old.strips], old.name
    copy_properties(old, new, but=("name",))
    for strip in list(old.strips):
        old.strips.remove(strip)
    for strip, strip_name in zip(new.strips, names, strict=True):
        strip.name = strip_name
    old.name, old.lock, new.name = _TAKE_TRACK, False, name
