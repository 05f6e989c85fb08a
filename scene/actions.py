"""Actions and their F-curves, alike in every Blender version, with or without slots."""

import re
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ..core.arrays import Floats
from ..core.errors import readable

HAS_SLOTS = bpy.app.version >= (4, 4, 0)
FIRST_FRAME = 1  # of a clip that the add-on keys
LONGEST_NAME = 63  # bytes; Blender 4 cuts a name off here, perhaps in the middle of a word
LINEAR = 1  # Keyframe.interpolation as foreach_get and foreach_set see it

# A custom property on a clip's action: how many of its frames make a second.
FRAME_RATE_KEY = "motion_matching_frame_rate"


def bone_path(name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"]'


def _channelbags(action: Any) -> Iterator[Any]:
    for layer in action.layers:
        for strip in layer.strips:
            # Keys are read four times as fast through a function's result: what is reached through
            # properties alone carries its whole path along, and Blender copies that for each key.
            yield from (strip.channelbag(bag.slot) for bag in strip.channelbags)


def _channelbag_for(action: Action, owner: Object) -> Any:
    """The channelbag of the slot that the owner has assigned, or else the one that fits it best."""
    bags = [bag for bag in _channelbags(action) if bag.slot.target_id_type in _OBJECT_SLOTS]
    if len(bags) < 2:
        return bags[0] if bags else None
    animation = owner.animation_data
    users = [animation, *playing_strips(owner)] if animation else []
    assigned = [user.action_slot for user in users if user.action == action]
    if chosen := [bag for bag in bags if bag.slot in assigned]:
        return chosen[0]
    paths = {bone_path(bone.name) for bone in owner.pose.bones} if owner.pose else set()

    def fit(bag: Any) -> tuple[int, bool]:
        keyed = {curve.data_path.rpartition(".")[0] for curve in bag.fcurves}
        return len(keyed & paths), bag.slot.name_display == owner.name

    return max(bags, key=fit)


_OBJECT_SLOTS = ("OBJECT", "UNSPECIFIED")


def fcurves(action: Action, owner: Object) -> Any:
    """The collection of F-curves with which an action would animate an object."""
    if not HAS_SLOTS:
        return action.fcurves
    bag = _channelbag_for(action, owner)
    return bag.fcurves if bag else ()


def groups(action: Action, owner: Object) -> Any:
    """The groups of those `fcurves`."""
    holder = _channelbag_for(action, owner) if HAS_SLOTS else action
    return holder.groups if holder else ()


def played_curves(user: Any) -> list[FCurve]:
    """The F-curves that animation data or an NLA strip plays: none, if it has no slot assigned."""
    if not (user.action and HAS_SLOTS):
        return list(user.action.fcurves) if user.action else []
    bags = [bag for bag in _channelbags(user.action) if bag.slot == user.action_slot]
    return list(bags[0].fcurves) if bags else []


def new_action(name: str, owner: Object) -> Action:
    """An empty action with a fake user, and a slot for the owner where Blender has slots."""
    action = bpy.data.actions.new(readable(name))
    action.use_fake_user = True
    if HAS_SLOTS:
        slot = action.slots.new("OBJECT", owner.name)
        strip: Any = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(slot)
    else:
        action.id_root = "OBJECT"
    return action


def write_curve(
    action: Action,
    owner: Object,
    path: str,
    index: int,
    frames: Floats,
    values: Floats,
    group: str = "",
) -> FCurve:
    """Add an F-curve with linear keys."""
    holder = _channelbag_for(action, owner) if HAS_SLOTS else action
    curve = holder.fcurves.new(path, index=index)
    if group:
        curve.group = holder.groups.get(group) or holder.groups.new(group)
    points = np.empty((len(frames), 2), np.float32)
    points[:, 0], points[:, 1] = frames, values
    keys = curve.keyframe_points
    keys.add(len(frames))
    keys.foreach_set("co", points.ravel())
    keys.foreach_set("interpolation", np.full(len(frames), LINEAR, np.uint8))
    curve.update()
    return curve


def read_keys(curve: FCurve, attribute: str = "co") -> Floats:
    """A curve's keys or handles as (keys, 2): frame and value."""
    points = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get(attribute, points)
    return points.reshape(-1, 2)


def active_action(owner: Object) -> Action | None:
    return owner.animation_data.action if owner.animation_data else None


def assign(owner: Object, action: Action | None) -> None:
    """Make an action the active one, with its slot. The displaced one gets a fake user."""
    animation = owner.animation_data or owner.animation_data_create()
    assert animation is not None
    animation.use_tweak_mode = False
    displaced = animation.action
    if displaced and displaced != action and not displaced.library:
        displaced.use_fake_user = True
    animation.action = action
    if action and HAS_SLOTS and (bag := _channelbag_for(action, owner)):
        animation.action_slot = bag.slot


def playing_strips(owner: Object, *, even_if_off: bool = False) -> list[Any]:
    """The NLA strips that play: those not muted, on the solo track or else on unmuted ones."""
    animation = owner.animation_data
    tracks = list(animation.nla_tracks) if animation and (animation.use_nla or even_if_off) else []
    solo = [track for track in tracks if track.is_solo]
    playing = solo or [track for track in tracks if not track.mute]
    return [strip for track in playing for strip in track.strips if not strip.mute]


_BONE_PART = re.compile(r'pose\.bones\["(?:[^"\\]|\\.)*"\]')


def bone_part(path: str) -> str:
    """The `bone_path` that a data path starts with, or nothing."""
    match = _BONE_PART.match(path)
    return match.group() if match else ""
