"""Previews: takes played from temporary actions, and planned again when their goal is edited.

A timer and a depsgraph handler run only while there is a preview. Between their calls, only a
plan in progress holds Blender data, and undo, saving and loading drop that.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app import handlers
from bpy.app.handlers import persistent
from bpy.types import Object, Scene

from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress, finish, part
from .. import revisions
from ..character import Character, character_of, stamp
from ..clips.building import build_database, trusting_latest
from ..live import session
from ..settings import settings_of
from ..shots.reading import Shot
from . import playback_range, preview_actions, preview_edits
from .preview_takes import Draft, Request, draft

IDLE_LIMIT = 600.0  # seconds without an edit or a change of frame, after which a preview ends
_POLL = 0.15  # seconds between checks; an edit must rest for one before it is planned
_SLICE = 0.05  # seconds of planning between redraws


@dataclass(eq=False)
class _Preview:
    name: str  # the anchor's, only to find it quickly
    scene: int  # session_uids
    owners: set[int]
    draft: Draft
    ask: Callable[[], Request]
    seen: object = None  # the inputs at the last check
    library: object = None  # the inputs for which the clips were last read
    stale: bool = False
    undone: bool = False  # the latest change was an undo, which may have taken the goal away
    job: Job[Draft] | None = None
    progress: Progress | None = None
    error: str = ""
    frame: int = 0
    last_used: float = 0.0

    def inputs(self, anchor: Object, scene: Scene) -> object:
        return self.ask(), preview_edits.inputs_of(anchor, scene)

    def drop_job(self) -> None:
        if self.job:
            self.job.close()
            self.stale = True
        self.job = self.progress = None


_previews: dict[int, _Preview] = {}  # by anchor


def is_active(anchor: Object) -> bool:
    return anchor.session_uid in _previews and bool(preview_actions.shown_on(anchor))


def shot_of(anchor: Object) -> Shot | None:
    return _previews[anchor.session_uid].draft.shot if is_active(anchor) else None


def error_of(anchor: Object) -> str:
    """Why a preview could not follow the latest edit. It still shows the take before that."""
    return _previews[anchor.session_uid].error if is_active(anchor) else ""


def progress_of(anchor: Object) -> Progress | None:
    """How far a preview is with following an edit."""
    return _previews[anchor.session_uid].progress if is_active(anchor) else None


def anchors() -> list[Object]:
    return [anchor for uid in _previews if (anchor := _anchor(uid)) and is_active(anchor)]


def start(character: Character, ask: Callable[[], Request] = Request) -> Job[Shot]:
    """Show what a bake would write. `ask` is called again and again, to follow its changes."""
    anchor = character.anchor
    keep_keys(anchor)
    made = yield from part(draft(character, ask()), 0, 0.9)
    stamp(character)
    if earlier := _previews.get(anchor.session_uid):
        earlier.drop_job()
    preview = _Preview(anchor.name, character.scene.session_uid, set(), made, ask)
    with preview_edits.own_work():
        _show(preview, character, made)
    preview.seen, preview.last_used = preview.inputs(anchor, character.scene), time.monotonic()
    _previews[anchor.session_uid] = preview
    _fit_ranges()
    preview_edits.watch()
    if not bpy.app.timers.is_registered(update):
        bpy.app.timers.register(update, first_interval=_POLL)
    return made.shot


def keep_keys(anchor: Object) -> None:
    """Pass keys just set on a previewed character's settings to its own action."""
    if (shown := preview_actions.shown_on(anchor)) and preview_actions.keep_keys(anchor, shown):
        revisions.touch_goal(settings_of(anchor))


def end(anchor: Object | None = None) -> None:
    """End one character's preview, or all. Nothing happens where there is none."""
    for uid in [uid for uid in _previews if anchor is None or uid == anchor.session_uid]:
        _end(uid)


def _end(uid: int) -> None:
    _take_off(uid)
    del _previews[uid]
    _tidy()
    _redraw()


def _take_off(uid: int) -> None:
    preview, anchor = _previews[uid], _anchor(uid)
    preview.drop_job()
    if not (anchor and session.seat_of(anchor)):  # Live play has taken the suspension over.
        preview_actions.take_off(
            [own for own in bpy.data.objects if own.session_uid in preview.owners]
        )


def _tidy() -> None:
    preview_actions.sweep({uid for preview in _previews.values() for uid in preview.owners})
    _fit_ranges()
    if not _previews:
        _stop_watching()


def _stop_watching() -> None:
    preview_edits.stop_watching()
    if bpy.app.timers.is_registered(update):
        bpy.app.timers.unregister(update)


def _anchor(uid: int) -> Object | None:
    anchor = bpy.data.objects.get(_previews[uid].name)
    if anchor and anchor.session_uid == uid:
        return anchor
    return next((own for own in bpy.data.objects if own.session_uid == uid), None)


def _fit_ranges() -> None:
    for scene in bpy.data.scenes:
        timings = [
            own.draft.shot.timing for own in _previews.values() if own.scene == scene.session_uid
        ]
        if timings:
            first, last = min(t.frame_start for t in timings), max(t.frame_end for t in timings)
            playback_range.cover(scene, first, last)
        else:
            playback_range.restore(scene)


def _restore_ranges() -> None:
    for scene in bpy.data.scenes:
        playback_range.restore(scene)


def _redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _show(preview: _Preview, character: Character, made: Draft) -> None:
    preview_actions.show(character, made)
    preview.draft, preview.owners = made, {owner.session_uid for owner in character.objects}
    preview.error, preview.name = "", character.anchor.name


def update() -> float | None:
    """The timer: follows edits a slice at a time, and returns when to be called again."""
    if preview_edits.blender_is_busy():
        return _POLL
    for uid in list(_previews):
        try:
            _update(uid)
        except Exception:  # Blender drops a timer that raises, and nothing would end the previews.
            end()
            raise
    if not _previews:
        return None
    return 0.0 if any(preview.job for preview in _previews.values()) else _POLL


def _update(uid: int) -> None:
    preview, anchor, now = _previews[uid], _anchor(uid), time.monotonic()
    scene = bpy.context.scene
    present = anchor and scene in anchor.users_scene and scene.session_uid == preview.scene
    if (
        not (anchor and scene and present and is_active(anchor))
        or now - preview.last_used > IDLE_LIMIT
    ):
        _end(uid)
        return
    keep_keys(anchor)
    bpy.context.view_layer.update()
    inputs = preview.inputs(anchor, scene)
    if inputs != preview.seen or scene.frame_current != preview.frame:
        preview.frame, preview.last_used = scene.frame_current, now
    if inputs != preview.seen:
        preview.drop_job()
        preview.seen, preview.stale = inputs, True
        if anchor.mode == "EDIT":
            preview.library = None
    elif preview.stale or preview.job:
        with preview_edits.own_work():
            _plan(preview, anchor)
        preview.seen = preview.inputs(anchor, scene)
        if preview.error and preview.undone:
            _end(uid)
        _redraw()


def _plan(preview: _Preview, anchor: Object) -> None:
    deadline, preview.stale = time.monotonic() + _SLICE, False
    try:
        if not preview.job:
            preview.error, character = "", character_of(anchor)
            # A build holds scratch objects, which an undo step must never see.
            library = preview_edits.library_inputs_of(anchor, character.scene)
            if library != preview.library:
                finish(build_database(character))
            preview.library = library
            preview.job = draft(character, preview.ask())
        try:
            while True:
                with trusting_latest():
                    preview.progress = next(preview.job)
                if time.monotonic() > deadline:
                    return
        except StopIteration as stop:
            _show(preview, character_of(anchor), stop.value)
            preview.undone = False
            _tidy()
    except MotionMatchingError as error:
        preview.error = str(error)
    except ReferenceError:
        preview.stale = True
    preview.job = preview.progress = None


@persistent
def _before_undo(*_: Any) -> None:
    # Undo keeps whatever two steps agree on as it is now, so now must hold no preview.
    for uid in _previews:
        _take_off(uid)
    if _previews:
        preview_actions.sweep(set())
        _restore_ranges()


@persistent
def _after_undo(*_: Any) -> None:
    preview_actions.keep_all_keys()
    preview_actions.sweep(set())
    for uid, preview in list(_previews.items()):
        if anchor := _anchor(uid):
            with suppress(MotionMatchingError), preview_edits.own_work():
                character = character_of(anchor)
                if (
                    finish(build_database(character)).rig.names
                    == preview.draft.shot.built.rig.names
                ):
                    _show(preview, character, preview.draft)
        preview.stale = preview.undone = True
    _fit_ranges()


@persistent
def _before_save(*_: Any) -> None:
    for preview in _previews.values():
        preview.drop_job()
    for anchor in anchors():
        keep_keys(anchor)
    _tidy()
    _restore_ranges()


@persistent
def _after_save(*_: Any) -> None:
    _fit_ranges()


@persistent
def _before_load(*_: Any) -> None:
    end()


@persistent
def _after_load(*_: Any) -> None:
    _tidy()  # An autosave may hold a preview.


_HANDLERS: list[tuple[Any, Any]] = [
    (handlers.undo_pre, _before_undo),
    (handlers.redo_pre, _before_undo),
    (handlers.undo_post, _after_undo),
    (handlers.redo_post, _after_undo),
    (handlers.save_pre, _before_save),
    (handlers.save_post, _after_save),
    (handlers.save_post_fail, _after_save),
    (handlers.load_pre, _before_load),
    (handlers.load_post, _after_load),
]


def register() -> None:
    for event, handler in _HANDLERS:
        # Keys are rescued before other handlers resume the character, and shown again after.
        event.insert(0 if handler is _before_save else len(event), handler)


def unregister() -> None:
    if hasattr(bpy.data, "objects"):
        end()
    _previews.clear()
    _stop_watching()
    for event, handler in _HANDLERS:
        event.remove(handler)
