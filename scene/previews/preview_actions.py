"""The temporary actions of a preview: puts them on a character, and takes them off again."""

from collections.abc import Sequence

import bpy
from bpy.types import Action, FCurve, Object

from .. import actions
from ..baking.writing import WrittenTake, new_take_action, stand_for_take
from ..character import Character, assigned_action
from ..curves import SETTINGS_PATH
from ..runtime import suspension
from ..shots import goal_sources

# On each temporary action: its owner's session_uid. Undo can bring one back at any time.
_OWNER = "_motion_matching_preview"
_HOLDS_SETTINGS = "_motion_matching_settings"  # on the anchor's, which inherits its keyed settings


def is_temporary(action: Action | None) -> bool:
    return action is not None and action.get(_OWNER) is not None


def shown_on(owner: Object) -> Action | None:
    action = actions.active_action(owner)
    return action if is_temporary(action) else None


def put_on(character: Character, take: WrittenTake) -> None:
    """Assign a take's actions to a suspended character, as temporary ones."""
    anchor = character.anchor
    if anchor not in take.actions:  # Keys on its settings need somewhere to land.
        take.actions[anchor] = new_take_action(anchor)
    take.actions[anchor][_HOLDS_SETTINGS] = True
    stand_for_take(character, take)
    for owner, action in take.actions.items():
        action[_OWNER], action.use_fake_user = owner.session_uid, False
        action.name = f"{owner.name} Preview"
        actions.assign(owner, action)


def take_off(owners: Sequence[Object]) -> None:
    """Give objects their own animation back. An action chosen meanwhile becomes their own."""
    for owner in owners:
        shown, animation = shown_on(owner), owner.animation_data
        if shown:
            keep_keys(owner, shown)
            animation.action = None
            if not shown.users:
                bpy.data.actions.remove(shown)
        elif animation and animation.action and suspension.is_suspended(owner):
            suspension.adopt_action(owner)
    suspension.restore(owners)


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
    for owner in bpy.data.objects if temporary else ():
        if owner.session_uid in temporary:
            keep_keys(owner, temporary[owner.session_uid])


def keep_keys(owner: Object, temporary: Action) -> bool:
    """Give the object's own action the keys that its settings have in a temporary one.

    That is where Blender would have put them without a preview. Returns whether any differed.
    """
    kept, wanted = assigned_action(owner), _setting_curves(temporary, owner)
    if not temporary.get(_HOLDS_SETTINGS) or temporary[_OWNER] != owner.session_uid:
        return False
    if _shapes(wanted) == _shapes(goal_sources.setting_curves(owner)):
        return False
    if kept is None or kept.library or actions.fcurves(kept, owner) == ():
        kept = (
            kept.copy()
            if kept and kept.library
            else actions.new_action(f"{owner.name}Action", owner)
        )
        kept.use_fake_user = False
        _give_action(owner, kept)
    for curve in _setting_curves(kept, owner):
        actions.fcurves(kept, owner).remove(curve)
    for curve in wanted:
        actions.copy_curve(curve, kept, owner)
    return True


def _give_action(owner: Object, action: Action) -> None:
    shown = shown_on(owner)
    actions.assign(owner, action)
    if suspension.is_suspended(owner):
        suspension.adopt_action(owner)
    if shown:
        shown.use_fake_user = False
        actions.assign(owner, shown)


def _setting_curves(action: Action | None, owner: Object) -> list[FCurve]:
    curves = actions.fcurves(action, owner) if action else ()
    return [curve for curve in curves if curve.data_path.startswith(SETTINGS_PATH)]


def _shapes(curves: list[FCurve]) -> dict[tuple[str, int], object]:
    return {
        (curve.data_path, curve.array_index): (
            curve.mute,
            curve.extrapolation,
            [
                (key.co[:], key.handle_left[:], key.handle_right[:], key.interpolation, key.easing)
                for key in curve.keyframe_points
            ],
        )
        for curve in curves
    }
