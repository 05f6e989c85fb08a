"""Sets an object's own animation aside while it is played or previewed, and brings it back.

An assigned action would overwrite a stepped pose at every frame change. What to restore is kept
on the object itself, so that an undo step or an autosave made meanwhile can still be put right.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object

from .. import actions
from ..curves import Key
from ..settings import settings_of
from .pose_records import apply_pose, pose_of

_MIXING = ("use_nla", "action_influence", "action_blend_type", "action_extrapolation")


def is_suspended(owner: Object) -> bool:
    return bool(settings_of(owner).suspended_state)


def has_suspended_nla(owner: Object) -> bool:
    """Whether an object's NLA is off only for now."""
    return _state(owner).get("mixing", {}).get("use_nla", False)


def suspend(owner: Object, properties: Sequence[Key] = (), *, rescales: bool = False) -> None:
    """Leave an object with no action and no NLA. `properties` are other values to restore.

    Its scale stays the user's to change, unless the player `rescales` it.
    """
    settings, animation = settings_of(owner), owner.animation_data
    if settings.suspended_state:
        if animation:
            animation.action = None
        return
    state = pose_of(owner, properties)
    if not rescales:
        del state["object"]["scale"]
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


def resume(owner: Object, *, keep_pose: bool = False) -> None:
    """Bring back an object's animation and, unless it is kept, the pose and place that it had."""
    settings = settings_of(owner)
    if not settings.suspended_state:
        return
    state, animation = _state(owner), owner.animation_data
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
        apply_pose(owner, _state(owner))
    poses = [pose_of(owner, _saved_properties(owner)) for owner in owners]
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


def resume_all() -> None:
    for owner in suspended_objects():
        resume(owner)


@contextmanager
def lifted() -> Iterator[None]:
    """Every suspended object has its own animation and pose meanwhile, as a saved file needs."""
    shown = [
        (owner, actions.active_action(owner), pose_of(owner, _saved_properties(owner)))
        for owner in suspended_objects()
    ]
    rescaled = [owner for owner, _, _ in shown if "scale" in _state(owner)["object"]]
    resume_all()
    yield
    for owner, action, pose in shown:
        properties = [(path, index) for path, index, _ in pose.get("properties", ())]
        suspend(owner, properties, rescales=owner in rescaled)
        apply_pose(owner, pose)
        if action:
            actions.assign(owner, action)


def suspended_objects() -> list[Object]:
    return [owner for owner in bpy.data.objects if not owner.library and is_suspended(owner)]


def _saved_properties(owner: Object) -> list[Key]:
    return [(path, index) for path, index, _ in _state(owner).get("properties", ())]


def _state(owner: Object) -> dict[str, Any]:
    return json.loads(settings_of(owner).suspended_state or "{}")
