"""The temporary actions of a preview: puts them on a character, and takes them off again."""

import json
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from .. import actions, evaluated, stored_take
from ..baking.assigning import make_active, put_in_nla, set_unkeyed_channels
from ..baking.writing import WrittenTake, new_take_action
from ..character import Character, assigned_action, find_objects
from ..curves import Key
from ..keys import checksum, copy_curve, key_of, set_keys, straight_keys
from ..runtime import adoption, suspension
from ..shots.animation_stack import AnimationStack

# On each temporary action: its owner's session_uid. Undo can bring one back at any time.
_OWNER = "_motion_matching_preview"
# JSON: the checksums of its curves that stand for the user's own, as they were last handed over.
_USER_CURVES = "_motion_matching_user_curves"


def is_temporary(action: Action | None) -> bool:
    return action is not None and action.get(_OWNER) is not None


def shown_on(owner: Object) -> Action | None:
    action = actions.active_action(owner)
    return action if is_temporary(action) else None


def mix_in_layers(stack: AnimationStack, take: WrittenTake) -> None:
    """Key what the layers make of a take into it, since the NLA is off during a preview."""
    first, last = take.samples.frames[[0, -1]]
    frames = np.arange(first, last + 1.0)
    for owner in [owner for owner in stack.character.objects if stack.layers(owner)]:
        action = take.actions[owner] = take.actions.get(owner) or new_take_action(owner)
        generated = stored_take.written_curves(action) or {}
        layered = {
            key: (source, curve)
            for source in stack.layers(owner)
            for key, curve in source.curves.items()
        }

        def with_take(copy: Object, owner: Object = owner, action: Action = action) -> None:
            suspension.wake(copy)
            put_in_nla(copy, action, stack.sources[owner], stack.replaced(owner, first, last))

        mixed = [key for key, (source, _) in layered.items() if key in generated or source.strip]
        with evaluated.playing([owner], stack.character.scene, with_take) as at:
            samples = evaluated.property_values(at, mixed, frames)
        for key, (_, curve) in layered.items():
            copy_curve(curve, action, owner)
            if key in samples:
                copy = actions.fcurves(action, owner).find(key[0], index=key[1])
                set_keys(copy, straight_keys(frames, samples[key]))
                while copy.modifiers:
                    copy.modifiers.remove(copy.modifiers[0])
        stored_take.note_written(action, generated | dict.fromkeys(samples))


def put_on(character: Character, take: WrittenTake) -> None:
    """Assign a take's actions to a suspended character, as temporary ones."""
    set_unkeyed_channels(character, take)
    for owner in character.objects:  # Even an empty one, for new keys to land in.
        action = take.actions.get(owner) or new_take_action(owner)
        action[_OWNER], action.use_fake_user = owner.session_uid, False
        written = stored_take.written_curves(action) or {}
        for curve in actions.fcurves(action, owner):  # Any edit of a preview must be noticed.
            if written.get(key_of(curve), 0) is None:
                written[key_of(curve)] = checksum(curve)
        stored_take.note_written(action, written)
        action[_USER_CURVES] = _dumped(_user_curves(action, owner))
        action.name = f"{owner.name} Preview"
        actions.assign(owner, action)


def take_off(owners: Sequence[Object]) -> None:
    """Give objects their own animation back. An action chosen meanwhile becomes their own."""
    for owner in owners:
        if shown := shown_on(owner):
            keep_keys(owner, shown)
            owner.animation_data.action = None
            if _has_edited_poses(shown, owner):
                _make_lasting(shown, f"{owner.name} Edited Take")
            elif not shown.users:
                bpy.data.actions.remove(shown)
        elif actions.active_action(owner) and suspension.is_suspended(owner):
            adoption.adopt_action(owner)
    suspension.restore(owners)


def release_copies() -> None:
    """Give back their animation to objects that were duplicated from a suspended one.

    Each stays where it is, with any keys that it has been given. It goes on playing a preview's
    take only if the user has changed the poses in that.
    """
    for copy in adoption.suspended_copies():
        adoption.separate_action(copy)
        if shown := shown_on(copy):
            keep_keys(copy, shown)
            copy.animation_data.action = None
        adoption.take_up_action(copy)
        suspension.resume(copy, keep_pose=True)
        if shown and _has_edited_poses(shown, copy):
            shown = shown.copy() if shown.users else shown
            _make_lasting(shown, f"{copy.name} Edited Take")
            make_active(copy, shown)


def _make_lasting(action: Action, name: str) -> None:
    del action[_OWNER], action[_USER_CURVES]
    action.name, action.use_fake_user = name, True


def sweep(previewed: set[int]) -> None:
    """Remove every temporary action, except from the objects with these session_uids."""
    take_off(
        [
            owner
            for owner in bpy.data.objects
            if owner.session_uid not in previewed and shown_on(owner)
        ]
    )
    for action in [
        action for action in bpy.data.actions if is_temporary(action) and not action.library
    ]:
        if action.users == action.use_fake_user:
            bpy.data.actions.remove(action)
        elif action[_OWNER] not in previewed:  # The user has put it in an NLA strip.
            del action[_OWNER]


def keep_all_keys() -> None:
    """`keep_keys` for every temporary action, assigned or not."""
    temporary = {action[_OWNER]: action for action in bpy.data.actions if is_temporary(action)}
    for owner in find_objects(temporary) if temporary else ():
        keep_keys(owner, temporary[owner.session_uid])


def keep_keys(owner: Object, temporary: Action) -> bool:
    """Hand over keys that were set or deleted in a temporary action, and say if there were any.

    They go where Blender would have put them without a preview.
    """
    now, before = _user_curves(temporary, owner), temporary.get(_USER_CURVES, "[]")
    if _dumped(now) == before:
        return False
    known = {(path, index): crc for path, index, crc in json.loads(before)}
    for key, curve in now.items():
        if known.pop(key, None) != checksum(curve):
            copy_curve(curve, _home_of(key, owner) or _editable_action(owner), owner)
    for key in known:
        if home := _home_of(key, owner):
            curves = actions.fcurves(home, owner)
            curves.remove(curves.find(key[0], index=key[1]))
    temporary[_USER_CURVES] = _dumped(now)
    return True


def _user_curves(action: Action, owner: Object) -> dict[Key, FCurve]:
    """The curves that were not generated, and those generated as constants that now have keys."""
    written = stored_take.written_curves(action) or {}
    curves, few = {key_of(curve): curve for curve in actions.fcurves(action, owner)}, _few(action)
    return {
        key: curve
        for key, curve in curves.items()
        if key not in written
        or (len(curve.keyframe_points) <= few and written[key] != checksum(curve))
    }


def _few(action: Action) -> float:
    """So many keys, or fewer, cannot be those of a curve that was keyed on every frame."""
    first, last = action.frame_range[:]
    return float(last - first) / 2


def _has_edited_poses(action: Action, owner: Object) -> bool:
    written, few = stored_take.written_curves(action) or {}, _few(action)
    return any(
        key_of(curve) in written
        and len(curve.keyframe_points) > few
        and written[key_of(curve)] != checksum(curve)
        for curve in actions.fcurves(action, owner)
    )


def _dumped(curves: dict[Key, FCurve]) -> str:
    return json.dumps(sorted([*key, checksum(curve)] for key, curve in curves.items()))


def _home_of(key: Key, owner: Object) -> Action | None:
    """The user's action, or else the take in the NLA, that has a curve."""
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    takes = [
        strip.action
        for track in tracks
        for strip in track.strips
        if stored_take.is_take(strip.action)
    ]
    for action in (assigned_action(owner), *takes[::-1]):
        if action and not action.library and key in map(key_of, actions.fcurves(action, owner)):
            return action
    return None


def _editable_action(owner: Object) -> Action:
    """The user's action. One is made, or copied from a library, where keys could not be added."""
    action, shown = assigned_action(owner), shown_on(owner)
    if action and not action.library and actions.fcurves(action, owner) != ():
        return action
    action = (
        action.copy()
        if action and action.library
        else actions.new_action(f"{owner.name}Action", owner)
    )
    action.use_fake_user = False
    actions.assign(owner, action)
    if suspension.is_suspended(owner):
        adoption.adopt_action(owner)
    if shown:
        shown.use_fake_user = False
        actions.assign(owner, shown)
    return action
