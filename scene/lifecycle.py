"""What happens on saving, undoing, loading and rendering, in the order in which it happens.

No saved file, undo step or render may hold live play or a preview.
"""

from contextlib import ExitStack
from typing import Any

import bpy

from . import events
from .clips import building
from .environment import reading as environments
from .live import interactive, session
from .previews import preview, preview_actions
from .runtime import adoption, state, suspension
from .windows import is_rendering

_saving = ExitStack()  # what is put back once the file is written


def _before_save(*_: Any) -> None:
    state.keep_new_keys()
    _saving.enter_context(interactive.settings_given_back())
    _saving.enter_context(preview.hidden())
    _saving.enter_context(suspension.lifted())


def _after_save(*_: Any) -> None:
    _saving.close()


def _before_undo(*_: Any) -> None:
    interactive.interrupt()
    session.abandon()
    preview.take_all_off()


def _after_undo(*_: Any) -> None:
    preview_actions.release_copies()
    _restore_file()
    preview.show_all_again()


def _before_load(*_: Any) -> None:
    interactive.interrupt()
    session.abandon()
    preview.end()
    state.forget()
    building.forget()
    environments.forget()


def _after_load(*_: Any) -> None:
    _restore_file()
    preview.tidy()


def _restore_file() -> None:
    """An undo step or an autosave may have been made in mid-play."""
    interactive.give_back_settings()
    for owner in suspension.suspended_objects():
        if not preview_actions.shown_on(owner):
            adoption.take_up_action(owner)
    suspension.resume_all()


def _before_render(*_: Any) -> None:
    # A render job calls this from its own thread, so there the operator ends play instead.
    if not is_rendering():
        interactive.interrupt()


_LISTENERS = {
    "before_save": _before_save,
    "after_save": _after_save,
    "before_undo": _before_undo,
    "after_undo": _after_undo,
    "before_load": _before_load,
    "after_load": _after_load,
    "before_render": _before_render,
}


def register() -> None:
    for event, listener in _LISTENERS.items():
        events.listen(event, listener)


def unregister() -> None:
    if hasattr(bpy.data, "objects"):  # not while Blender starts or quits
        _before_load()
        _after_load()
    for event, listener in _LISTENERS.items():
        events.listen(event, listener, on=False)
