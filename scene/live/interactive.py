"""One run of live play in the viewport: its clock, and every way for it to end.

It switches the character on and changes its goal as it needs, and puts those settings back at the
end. The user's values are kept on the anchor, so an undo step made in mid-play can be put right.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any, ClassVar

import bpy
from bpy.types import Action, Object, Scene
from mathutils import Vector

from ..character import (
    Character,
    assigned_action,
    character_of,
    find_object,
    frame_rate,
    listed_clips,
    stamp,
)
from ..clips.builds import AnyBuild
from ..runtime import state
from ..runtime.state import ClipTime, all_runtimes, runtime_of
from ..settings import FORMAT, settings_of
from ..windows import is_rendering
from . import session

IDLE_LIMIT = 30.0  # seconds of stillness after which play ends, since it holds off autosave
_KEPT_STILLNESS = 1.5  # seconds of that which stay in the recording
_LONGEST_STALL = 1.0  # seconds of a slow redraw that play makes up for
_SHORTEST_AUDITION = 4.0  # seconds for which a loop repeats
_STILL = 0.02  # of the character's size: a smaller move is no travel
_BORROWED_KEY = "_motion_matching_borrowed"
_BORROWED = ("matching_enabled", "root_motion_enabled", "goal", "format")


class Ending(Enum):
    KEEP = auto()  # the characters stay where they got to, ready to bake
    DISCARD = auto()  # all is as it was
    INTERRUPT = auto()  # the scene is as it was, and any travel can still be baked


def plays_root_motion(anchor: Object) -> bool:
    settings = settings_of(anchor)
    return settings.root_motion_enabled and not settings.matching_enabled


class InteractivePlay:
    """Undo and loading invalidate Blender data, so it finds its character afresh each time."""

    current: ClassVar[InteractivePlay | None] = None

    def __init__(
        self,
        character: Character,
        build: AnyBuild,
        audition: Action | None,
        on_end: Callable[[], None],
    ) -> None:
        """Starts to play. With `audition`, the character plays that action by root motion."""
        anchor, settings = character.anchor, character.settings
        self.auditions = audition is not None
        self.clip = 0  # the session_uid of the action last asked for
        self.requested_ending: Ending | None = None  # by a button
        self.ending: Ending | None = None
        self.seconds = 0.0  # played
        self._runtime, self._scene = runtime_of(anchor), character.scene.session_uid
        self._build, self._on_end = build, on_end
        self._places: dict[int, Vector] = {}
        self._moved_at = self._touched_at = 0.0

        session.stop(keep_pose=True)  # a script's
        state.stop(all_runtimes())
        self._recordings = {each: (each.recording, each.punch_in) for each in all_runtimes()}
        self._drive = self._runtime.drive
        InteractivePlay.current = self
        anchor[_BORROWED_KEY] = _borrowed_values(anchor)
        try:
            stamp(character)
            if audition:
                settings.root_motion_enabled, settings.matching_enabled = True, False
                self.change_clip(audition)
            elif not session.is_enabled(anchor):
                settings.matching_enabled = True
            session.step(character.scene, 0)
        except BaseException:
            self.end(Ending.DISCARD)
            raise
        self._clock = time.monotonic()

    @property
    def anchor(self) -> Object | None:
        return find_object(self._runtime.uid)

    @property
    def _is_idle(self) -> bool:
        return self.seconds - max(self._moved_at, self._touched_at) > IDLE_LIMIT

    def due_ending(self) -> Ending | None:
        """How play should end now, if it should."""
        if self.requested_ending:
            return self.requested_ending
        if self.auditions:
            info = self._build.infos.get(self.clip)
            length = max(info.seconds, _SHORTEST_AUDITION * info.loops) if info else 0
            return Ending.DISCARD if self.seconds - self._touched_at > length else None
        if self._is_idle:
            return Ending.KEEP if self._moved_at else Ending.DISCARD
        return None

    def can_go_on_in(self, scene: Scene) -> bool:
        anchor = self.anchor
        present = anchor and scene.session_uid == self._scene and scene in anchor.users_scene
        return bool(present) and not (self.ending or is_rendering())

    def touch(self) -> None:
        """Note that the user has given some input."""
        self._touched_at = self.seconds

    def change_clip(self, action: Action) -> None:
        self._runtime.next_clip, self.clip = ClipTime(action, 0.0), action.session_uid
        self.touch()

    def step_through_clips(self, step: int) -> None:
        """Change to the clip that is some places further down the list."""
        anchor = self.anchor
        assert anchor
        character = character_of(anchor)
        clips = [action for action, _ in listed_clips(character)]
        uids = [action.session_uid for action in clips]
        assigned = assigned_action(character.armature)
        now = self.clip or (assigned and assigned.session_uid)
        if clips:
            self.change_clip(clips[((uids.index(now) if now in uids else 0) + step) % len(clips)])

    def advance(self, scene: Scene) -> bool:
        """Play the whole frames that have come due. A slow redraw skips frames, never time."""
        now, rate = time.monotonic(), frame_rate(scene)
        self._clock = max(self._clock, now - max(_LONGEST_STALL, 2 / rate))
        seconds = round((now - self._clock) * rate) / rate
        if seconds <= 0:
            return False
        session.step(scene, seconds)
        self._clock += seconds
        self.seconds += seconds
        for anchor in session.enabled_anchors(scene):
            place = self._places.setdefault(anchor.session_uid, anchor.location.copy())
            if (anchor.location - place).length > _STILL * self._build.rig.size:
                place[:], self._moved_at = anchor.location, self.seconds
        return True

    def end(self, ending: Ending) -> None:
        if self.ending:
            return
        if self.auditions or (ending is Ending.INTERRUPT and not self._moved_at):
            ending = Ending.DISCARD
        self.ending, InteractivePlay.current = ending, None
        try:
            session.stop(keep_pose=ending is Ending.KEEP)
        finally:
            self._runtime.drive, self._runtime.next_clip = self._drive, None
            give_back_settings()
            self._on_end()
        if ending is Ending.DISCARD:
            for runtime in all_runtimes():
                runtime.recording, runtime.punch_in = self._recordings.get(runtime, (None, None))
        elif ending is Ending.KEEP and (anchor := self.anchor):
            settings_of(anchor).goal, settings_of(anchor).format = "LIVE", FORMAT
            if self._is_idle and (recording := self._runtime.recorded()):
                seconds = recording.seconds - (self.seconds - self._moved_at) + _KEPT_STILLNESS
                self._runtime.recording = lambda: recording._replace(seconds=seconds)


def interrupt() -> None:
    if InteractivePlay.current:
        InteractivePlay.current.end(Ending.INTERRUPT)


def _borrowed_values(anchor: Object) -> dict[str, Any]:
    return {name: getattr(settings_of(anchor), name) for name in _BORROWED}


def _apply(anchor: Object, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if getattr(settings_of(anchor), name) != value:
            setattr(settings_of(anchor), name, value)


def give_back_settings() -> None:
    """Restore the user's settings on every object, since a copy made in mid-play has ours too."""
    for anchor in bpy.data.objects:
        if anchor.get(_BORROWED_KEY) and not anchor.library:
            _apply(anchor, anchor[_BORROWED_KEY].to_dict())
            del anchor[_BORROWED_KEY]


@contextmanager
def settings_given_back() -> Iterator[None]:
    anchor = InteractivePlay.current and InteractivePlay.current.anchor
    in_play = _borrowed_values(anchor) if anchor else {}
    give_back_settings()
    yield
    if anchor:
        anchor[_BORROWED_KEY] = _borrowed_values(anchor)
        _apply(anchor, in_play)
