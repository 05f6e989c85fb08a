"""Keeps live play and previews out of saved files, undo steps and other files."""

from typing import Any

import bpy
from bpy.app import handlers
from bpy.app.handlers import persistent
from bpy.types import Action, Object

from . import actions
from .clips import building
from .live import session
from .runtime import recordings, suspension

_while_saving: list[tuple[Object, Action | None, dict[str, Any]]] = []


@persistent
def _before_save(*_: Any) -> None:
    for owner in suspension.suspended_objects():
        shown = owner.animation_data.action if owner.animation_data else None
        _while_saving.append(
            (owner, shown, suspension.pose_of(owner, suspension.saved_properties(owner)))
        )
        suspension.resume(owner)


@persistent
def _after_save(*_: Any) -> None:
    while _while_saving:
        owner, shown, pose = _while_saving.pop()
        suspension.suspend(owner, [(path, index) for path, index, _ in pose.get("properties", ())])
        suspension.apply_pose(owner, pose)
        if shown:
            actions.assign(owner, shown)


@persistent
def _before_undo(*_: Any) -> None:
    session.abandon()


@persistent
def _before_load(*_: Any) -> None:
    session.abandon()
    building.forget()
    recordings.sources.clear()


@persistent
def _restore_suspended(*_: Any) -> None:
    for owner in suspension.suspended_objects():
        suspension.resume(owner)


_HANDLERS: list[tuple[Any, Any]] = [
    (handlers.save_pre, _before_save),
    (handlers.save_post, _after_save),
    (handlers.save_post_fail, _after_save),
    (handlers.undo_pre, _before_undo),
    (handlers.redo_pre, _before_undo),
    (handlers.undo_post, _restore_suspended),
    (handlers.redo_post, _restore_suspended),
    (handlers.load_pre, _before_load),
    (handlers.load_post, _restore_suspended),
]


def register() -> None:
    for event, handler in _HANDLERS:
        event.append(handler)


def unregister() -> None:
    if hasattr(bpy.data, "objects"):
        _restore_suspended()
    _before_load()
    for event, handler in _HANDLERS:
        event.remove(handler)
