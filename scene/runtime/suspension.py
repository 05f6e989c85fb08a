"""Sets an object's own animation aside while it is played or previewed, and brings it back.

An assigned action would overwrite a stepped pose at every frame change. What to restore is kept
on the object itself, so that an undo step or an autosave made meanwhile can still be put right.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from .. import actions
from ..curves import Key
from ..rigs.posing import set_property
from ..rigs.reading import property_value
from ..settings import settings_of
from ..transforms import WIDTHS, channels_of, object_basis, read_all

_MIXING = ("use_nla", "action_influence", "action_blend_type", "action_extrapolation")


def is_suspended(owner: Object) -> bool:
    return bool(settings_of(owner).suspended_state)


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


def resume_all() -> None:
    for owner in _suspended_objects():
        resume(owner)


@contextmanager
def lifted() -> Iterator[None]:
    """Every suspended object has its own animation and pose meanwhile, as a saved file needs."""
    shown = [
        (owner, actions.active_action(owner), pose_of(owner, saved_properties(owner)))
        for owner in _suspended_objects()
    ]
    resume_all()
    yield
    for owner, action, pose in shown:
        suspend(owner, [(path, index) for path, index, _ in pose.get("properties", ())])
        apply_pose(owner, pose)
        if action:
            actions.assign(owner, action)


def _suspended_objects() -> list[Object]:
    return [owner for owner in bpy.data.objects if not owner.library and is_suspended(owner)]


def resting_basis(owner: Object) -> Floats:
    """A suspended object's own matrix under its parent."""
    values = json.loads(settings_of(owner).suspended_state)["object"]
    return object_basis(
        owner, [np.array(values[name]) for name in channels_of(owner.rotation_mode)]
    )


def saved_properties(owner: Object) -> list[Key]:
    state = json.loads(settings_of(owner).suspended_state)
    return [(path, index) for path, index, _ in state.get("properties", ())]
