"""One run of live play: its clock, and every way for it to end.

Undo and loading invalidate Blender data, so a session finds its character afresh each time.
"""

import time
from enum import Enum, auto
from typing import Any

import bpy
from bpy.app import handlers
from bpy.app.handlers import persistent
from bpy.types import Context, Object

from ... import api
from ...scene.character import frame_rate
from ...scene.live import session
from ...scene.live.driving import drives
from ...scene.runtime import recordings
from ...scene.settings import FORMAT, settings_of
from ..base import redraw, scene_of, show_status
from . import borrowing

IDLE_LIMIT = 30.0  # seconds of stillness after which play ends, since it holds off autosave
_KEPT_STILLNESS = 1.5  # seconds of that which stay in the recording
_LONGEST_STALL = 1.0  # seconds of a slow redraw that play makes up for
_STILL = 0.02  # of the character's size: a smaller move is no travel


def plays_root_motion(anchor: Object) -> bool:
    settings = settings_of(anchor)
    return settings.root_motion_enabled and not settings.matching_enabled


def is_rendering() -> bool:
    app: Any = bpy.app
    return app.is_job_running("RENDER")


class Ending(Enum):
    KEEP = auto()  # the characters stay where they got to, ready to bake
    DISCARD = auto()  # all is as it was
    INTERRUPT = auto()  # the scene is as it was, and any travel can still be baked


class Session:
    def __init__(self, context: Context, anchor: Object, size: float, *, auditions: bool) -> None:
        self.auditions = auditions
        self.clip = 0  # the session_uid of the action last asked for
        self.verdict: Ending | None = None  # asked for by a button
        self.ending: Ending | None = None
        self.seconds = 0.0  # played
        self._uid, self._scene, self._size = anchor.session_uid, context.scene.session_uid, size
        self._recordings = dict(recordings.sources)
        self._drive = drives.get(self._uid)
        self._places: dict[int, Any] = {}
        self._moved_at = self._touched_at = 0.0
        self._clock = time.monotonic()
        self._timer = context.window_manager.event_timer_add(
            1 / frame_rate(scene_of(context)), window=context.window
        )
        _ticking.append(self)
        borrowing.borrow(anchor)

    @property
    def anchor(self) -> Object | None:
        return next((own for own in bpy.data.objects if own.session_uid == self._uid), None)

    @property
    def has_travelled(self) -> bool:
        return self._moved_at > 0

    @property
    def untouched_for(self) -> float:
        return self.seconds - self._touched_at

    @property
    def plays_root_motion(self) -> bool:
        return bool((anchor := self.anchor) and plays_root_motion(anchor))

    @property
    def is_idle(self) -> bool:
        return self.seconds - max(self._moved_at, self._touched_at) > IDLE_LIMIT

    def is_in(self, scene: Any) -> bool:
        anchor = self.anchor
        return scene.session_uid == self._scene and bool(anchor) and scene in anchor.users_scene

    def touch(self) -> None:
        self._touched_at = self.seconds

    def advance(self, scene: Any) -> bool:
        """Play the whole frames that have come due. A slow redraw skips frames, never time."""
        now, rate = time.monotonic(), frame_rate(scene)
        self._clock = max(self._clock, now - max(_LONGEST_STALL, 2 / rate))
        seconds = round((now - self._clock) * rate) / rate
        if seconds <= 0:
            return False
        api.step(seconds, scene=scene)
        self._clock += seconds
        self.seconds += seconds
        for anchor in session.enabled_anchors(scene):
            place = self._places.setdefault(anchor.session_uid, anchor.location.copy())
            if (anchor.location - place).length > _STILL * self._size:
                place[:], self._moved_at = anchor.location, self.seconds
        return True

    def close(self, ending: Ending) -> None:
        """End, and stop the timer. Until then it wakes the operator, so that it can leave."""
        if self in _ticking:
            _ticking.remove(self)
            bpy.context.window_manager.event_timer_remove(self._timer)
        self.end(ending)

    def end(self, ending: Ending) -> None:
        global current
        if self.ending:
            return
        if self.auditions or (ending is Ending.INTERRUPT and not self.has_travelled):
            ending = Ending.DISCARD
        self.ending, current = ending, None
        show_status(bpy.context, None)
        try:
            session.dismiss(keep_pose=ending is Ending.KEEP)
        finally:
            self._settle(ending)
        redraw(bpy.context)

    def _settle(self, ending: Ending) -> None:
        drives.pop(self._uid, None)
        session.requests.pop(self._uid, None)
        if self._drive:
            drives[self._uid] = self._drive
        if ending is Ending.DISCARD:
            recordings.sources.clear()
            recordings.sources.update(self._recordings)
        anchor = self.anchor
        borrowing.give_back()
        if anchor and ending is Ending.KEEP:
            settings_of(anchor).goal, settings_of(anchor).format = "LIVE", FORMAT
            if self.is_idle and (recording := recordings.latest(anchor)):
                seconds = recording.seconds - (self.seconds - self._moved_at) + _KEPT_STILLNESS
                recordings.sources[self._uid] = lambda: recording._replace(seconds=seconds)


current: Session | None = None
_ticking: list[Session] = []
_while_saving: dict[str, Any] = {}


def begin(context: Context, anchor: Object, size: float, *, auditions: bool) -> Session:
    global current
    api.stop()  # a script's own play
    current = Session(context, anchor, size, auditions=auditions)
    return current


@persistent
def _interrupt(*_: Any) -> None:
    if current:
        current.end(Ending.INTERRUPT)


@persistent
def _before_render(*_: Any) -> None:
    # A render job calls this from its own thread, so there the operator ends play instead.
    if not is_rendering():
        _interrupt()


@persistent
def _before_save(*_: Any) -> None:
    if current and (anchor := current.anchor):
        _while_saving.update(borrowing.values_of(anchor))
        borrowing.give_back()


@persistent
def _after_save(*_: Any) -> None:
    if current and (anchor := current.anchor):
        borrowing.borrow(anchor)
        borrowing.apply(anchor, _while_saving)
    _while_saving.clear()


@persistent
def _give_back(*_: Any) -> None:
    borrowing.give_back()


_HANDLERS: list[tuple[Any, Any]] = [
    (handlers.undo_pre, _interrupt),
    (handlers.redo_pre, _interrupt),
    (handlers.load_pre, _interrupt),
    (handlers.undo_post, _give_back),
    (handlers.redo_post, _give_back),
    (handlers.load_post, _give_back),
    (handlers.render_init, _before_render),
    (handlers.save_pre, _before_save),
    (handlers.save_post, _after_save),
    (handlers.save_post_fail, _after_save),
]


def register() -> None:
    for event, handler in _HANDLERS:
        event.insert(0, handler)  # before the stage's, which drop its players


def unregister() -> None:
    for playing in list(_ticking):
        playing.close(Ending.INTERRUPT)
    for event, handler in _HANDLERS:
        event.remove(handler)
