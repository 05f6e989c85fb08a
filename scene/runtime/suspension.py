"""Sets an object's own animation aside while it is played or previewed, and brings it back.

An assigned action would overwrite a stepped pose at every frame change. What to restore is kept
on the object itself, so that an undo step or an autosave made meanwhile can still be put right.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from .. import actions
from ..curves import Key
from ..keys import merge_curve
from ..rigs.posing import set_property
from ..rigs.reading import property_value
from ..settings import settings_of
from ..transforms import WIDTHS, read_all

_AUTOMATIC_NAME = re.compile(r"Action(\.\d+)?$")
_MIXING = ("use_nla", "action_influence", "action_blend_type", "action_extrapolation")


def is_suspended(owner: Object) -> bool:
    return bool(settings_of(owner).suspended_state)


def has_suspended_nla(owner: Object) -> bool:
    """Whether an object's NLA is off only for now."""
    state = json.loads(settings_of(owner).suspended_state or "{}")
    return state.get("mixing", {}).get("use_nla", False)


def pose_of(owner: Object, properties: Sequence[Key]) -> dict[str, Any]:
    """An object's transform, its bones' and some properties, as plain data."""
    state: dict[str, Any] = {"object": {name: list(getattr(owner, name)) for name in WIDTHS}}
    state["home"] = settings_of(owner).home
    if owner.pose:
        bones = owner.pose.bones
        state["names"] = bones.keys()
        state["bones"] = {
            name: read_all(bones, name, width).tolist() for name, width in WIDTHS.items()
        }
        state["properties"] = []
        for key in properties:
            with suppress(ValueError):
                state["properties"].append([*key, property_value(owner, key)])
    return state


def apply_pose(owner: Object, state: dict[str, Any]) -> None:
    for name, values in state["object"].items():
        setattr(owner, name, values)
    settings_of(owner).home = state["home"]
    if not owner.pose or "bones" not in state:
        return
    bones = owner.pose.bones
    same = len(bones) == len(state["names"])
    slots = (
        np.arange(len(bones)) if same else np.array([bones.find(name) for name in state["names"]])
    )
    for name, values in state["bones"].items():
        table = read_all(bones, name, WIDTHS[name])
        table[slots[slots >= 0]] = np.array(values)[slots >= 0]
        bones.foreach_set(name, table.ravel())
    for path, index, value in state["properties"]:
        with suppress(ValueError):
            set_property(owner, (path, index), value)
    owner.update_tag()


def suspend(owner: Object, properties: Sequence[Key] = ()) -> None:
    """Leave an object with no action and no NLA. `properties` are other values to restore."""
    settings, animation = settings_of(owner), owner.animation_data
    if settings.suspended_state:
        if animation:
            animation.action = None
        return
    state = pose_of(owner, properties)
    state["owner"] = owner.session_uid
    state["newest_action"] = max((action.session_uid for action in bpy.data.actions), default=0)
    if animation:
        state["tweak"], animation.use_tweak_mode = animation.use_tweak_mode, False
        state["mixing"] = {name: getattr(animation, name) for name in _MIXING}
        if actions.HAS_SLOTS:
            state["slot"] = animation.action_slot_handle, animation.last_slot_identifier
        settings.suspended_action = animation.action
        animation.action, animation.use_nla = None, False
        animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
    settings.suspended_state = json.dumps(state)


def adopt_action(owner: Object) -> None:
    """Make the action now assigned to a suspended object the one that will come back."""
    settings, animation = settings_of(owner), owner.animation_data
    state = json.loads(settings.suspended_state)
    state.setdefault("mixing", {})
    state["tweak"] = False
    if actions.HAS_SLOTS:
        state["slot"] = animation.action_slot_handle, animation.last_slot_identifier
    if settings.suspended_action and not settings.suspended_action.library:
        settings.suspended_action.use_fake_user = True
    settings.suspended_action, animation.action = animation.action, None
    settings.suspended_state = json.dumps(state)


def take_up_action(owner: Object) -> Action | None:
    """Set aside an action that a suspended object has been given, and return it if it was chosen.

    One that Blender made to hold new keys is merged into the object's own action instead.
    """
    action, settings = actions.active_action(owner), settings_of(owner)
    if not (action and settings.suspended_state):
        return None
    is_new = action.session_uid > json.loads(settings.suspended_state).get("newest_action", np.inf)
    kept, curves = settings.suspended_action, actions.played_curves(owner.animation_data)
    holds_keys = is_new and curves and _AUTOMATIC_NAME.search(action.name)
    if not (holds_keys and kept and not kept.library and actions.fcurves(kept, owner) != ()):
        adopt_action(owner)
        return None if holds_keys else action
    for curve in curves:
        merge_curve(curve, kept, owner)
    owner.animation_data.action = None
    if not action.users:
        bpy.data.actions.remove(action)
    return None


def resume(owner: Object, *, keep_pose: bool = False) -> None:
    """Bring back an object's animation and, unless it is kept, the pose and place that it had."""
    settings = settings_of(owner)
    if not settings.suspended_state:
        return
    state, animation = json.loads(settings.suspended_state), owner.animation_data
    if not keep_pose:
        apply_pose(owner, state)
    if animation:
        animation.action = None
    if "mixing" in state:
        animation = animation or owner.animation_data_create()
        animation.action = settings.suspended_action
        for name, value in state["mixing"].items():
            setattr(animation, name, value)
        if "slot" in state and actions.HAS_SLOTS and settings.suspended_action:
            animation.action_slot_handle, animation.last_slot_identifier = state["slot"]
        animation.use_tweak_mode = state["tweak"]
    elif animation and not (animation.drivers or animation.nla_tracks):
        owner.animation_data_clear()
    settings.suspended_action, settings.suspended_state = None, ""


def restore(owners: Sequence[Object], *, keep_pose: bool = False) -> None:
    """As `resume`, but the pose lasts until the frame changes, even where the action keys it."""
    owners = [owner for owner in owners if is_suspended(owner)]
    for owner in owners if not keep_pose else ():
        apply_pose(owner, json.loads(settings_of(owner).suspended_state))
    poses = [pose_of(owner, saved_properties(owner)) for owner in owners]
    for owner in owners:
        resume(owner, keep_pose=True)
    if any(owner.animation_data for owner in owners):
        # An action that comes back overwrites the pose at the next update, so have that now.
        bpy.context.view_layer.update()
        for owner, pose in zip(owners, poses, strict=True):
            apply_pose(owner, pose)


def wake(copy: Object) -> None:
    """Give a scratch copy the animation that a preview, live play or tweak mode has displaced."""
    resume(copy)
    if copy.animation_data:
        copy.animation_data.use_tweak_mode = False


@contextmanager
def awake(owner: Object) -> Iterator[Object]:
    """The object or, while its animation is displaced, a scratch copy that has it back."""
    if not (is_suspended(owner) or (owner.animation_data and owner.animation_data.use_tweak_mode)):
        yield owner
        return
    copy = owner.copy()
    try:
        wake(copy)
        yield copy
    finally:
        bpy.data.objects.remove(copy)


def suspended_copies() -> list[Object]:
    """Objects that were duplicated from a suspended one, and so carry its record."""
    owners = {
        owner: json.loads(settings_of(owner).suspended_state).get("owner")
        for owner in suspended_objects()
    }
    originals = {uid for owner, uid in owners.items() if owner.session_uid == uid}
    return [owner for owner, uid in owners.items() if owner.session_uid != uid and uid in originals]


def release_copy(copy: Object) -> None:
    """Let a copy be an ordinary object, where it is. It keeps any action that it has been given."""
    settings = settings_of(copy)
    if settings.suspended_action and _duplicates_actions(copy):
        settings.suspended_action = settings.suspended_action.copy()
        settings.suspended_action.use_fake_user = False
    take_up_action(copy)
    resume(copy, keep_pose=True)


def _duplicates_actions(copy: Object) -> bool:
    """Whether Blender would have given a copy its own action. A linked duplicate gets none."""
    preferences: Any = bpy.context.preferences
    return preferences.edit.use_duplicate_action and not (copy.data and copy.data.users > 1)


def resume_all() -> None:
    for owner in suspended_objects():
        resume(owner)


@contextmanager
def lifted() -> Iterator[None]:
    """Every suspended object has its own animation and pose meanwhile, as a saved file needs."""
    shown = [
        (owner, actions.active_action(owner), pose_of(owner, saved_properties(owner)))
        for owner in suspended_objects()
    ]
    resume_all()
    yield
    for owner, action, pose in shown:
        suspend(owner, [(path, index) for path, index, _ in pose.get("properties", ())])
        apply_pose(owner, pose)
        if action:
            actions.assign(owner, action)


def suspended_objects() -> list[Object]:
    return [owner for owner in bpy.data.objects if not owner.library and is_suspended(owner)]


def saved_properties(owner: Object) -> list[Key]:
    state = json.loads(settings_of(owner).suspended_state)
    return [(path, index) for path, index, _ in state.get("properties", ())]
