"""Takes up what the user does to a suspended object meanwhile: new actions, keys and copies."""

import json
import re
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from .. import actions
from ..keys import merge_curve
from ..settings import settings_of
from .suspension import is_suspended, suspended_objects

_AUTOMATIC_NAME = re.compile(r"Action(\.\d+)?$")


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
    action = actions.active_action(owner)
    if not (action and is_suspended(owner)):
        return None
    settings = settings_of(owner)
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


def suspended_copies() -> list[Object]:
    """Objects that were duplicated from a suspended one, and so carry its record."""
    return [
        owner
        for owner in suspended_objects()
        if json.loads(settings_of(owner).suspended_state).get("owner") != owner.session_uid
    ]


def separate_action(copy: Object) -> None:
    """Give a copy its own copy of the suspended action, as Blender does with an assigned one."""
    settings = settings_of(copy)
    if settings.suspended_action and _duplicates_actions(copy):
        settings.suspended_action = settings.suspended_action.copy()
        settings.suspended_action.use_fake_user = False


def _duplicates_actions(copy: Object) -> bool:
    """Whether Blender would have given a copy its own action. A linked duplicate gets none."""
    preferences: Any = bpy.context.preferences
    return preferences.edit.use_duplicate_action and not (copy.data and copy.data.users > 1)
