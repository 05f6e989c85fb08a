"""Previews: takes played from temporary actions, and planned again when their goal is edited.

A timer runs only while there is a preview. Between its calls, only a plan in progress holds
Blender data, and undo, saving and loading drop that.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import bpy
from bpy.types import Object, Scene

from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress, finish, part
from ...core.shots.solver import SolvedTake
from ...core.shots.workings import Workings
from .. import revisions
from ..baking.checking import checked_reports
from ..baking.writing import write_take
from ..character import Character, character_of, find_object, find_objects, stamp
from ..clips.builds import AnyBuild
from ..runtime import state
from ..runtime.state import CharacterRuntime, all_runtimes, runtime_of
from ..settings import is_driven, settings_of
from ..shots.animation_stack import AnimationStack
from ..shots.options import TakeOptions
from ..shots.reading import ShotReader, build_for, solve_shot
from ..shots.surroundings import at_take_start, read_surroundings
from ..windows import blender_is_busy, redraw_viewports
from . import playback_range, preview_actions
from .preview_edits import edits

IDLE_LIMIT = 600.0  # seconds without an edit or a change of frame, after which a preview ends
_POLL = 0.15  # seconds between checks; an edit must rest for one before it is planned
_SLICE = 0.05  # seconds of planning between redraws

AskOptions = Callable[[Character], TakeOptions]  # called again and again, to follow their changes


class Draft(NamedTuple):
    """A solved take with all that is needed to write it, as plain data."""

    build: AnyBuild
    options: TakeOptions
    solved: SolvedTake
    workings: Workings


def _draft(
    character: Character, build: AnyBuild, options: TakeOptions, earlier: Draft | None
) -> Job[Draft]:
    options.check()
    character = at_take_start(character, options)
    for source in (character.settings.curve, character.settings.ground):
        if source and source.mode == "EDIT":
            source.update_from_editmode()
    stack = AnimationStack(character, build)
    shot = ShotReader().shot(stack, options, read_surroundings(stack, options))
    workings = Workings(earlier.workings if earlier else None)
    solved = yield from solve_shot(character, build, shot, workings)
    return Draft(build, replace(options, tolerance=None), solved, workings)


@dataclass(eq=False)
class Preview:
    """A runtime `Player` for one character."""

    runtime: CharacterRuntime
    scene: int  # its session_uid
    ask: AskOptions
    draft: Draft  # what is shown
    error: str = ""  # why it could not follow the latest edit
    progress: Progress | None = None  # of following an edit
    _job: Job[Draft] | None = None
    _build: tuple[object, AnyBuild] | None = None  # with the inputs that it was built from
    _seen: object = None  # the inputs at the last check
    _stale: bool = False
    _undone: bool = False  # the latest change was an undo, which may have taken the goal away
    _frame: int = 0
    _last_used: float = field(default_factory=time.monotonic)

    @property
    def anchor(self) -> Object | None:
        return find_object(self.runtime.uid)

    def keep_new_keys(self, runtime: CharacterRuntime) -> None:
        preview_actions.release_copies()
        for owner in find_objects(runtime.objects):
            if (shown := preview_actions.shown_on(owner)) and preview_actions.keep_keys(
                owner, shown
            ):
                revisions.touch_goal(settings_of(owner))

    def release(self, runtimes: Sequence[CharacterRuntime], *, keep_pose: bool) -> None:
        self.take_off()
        tidy()
        redraw_viewports()

    def show(self, character: Character, draft: Draft) -> None:
        """Play a draft in place of the character's own animation, or of an earlier draft."""
        build, options, solved, _ = draft
        character = at_take_start(character, options)
        self.keep_new_keys(self.runtime)
        stack = AnimationStack(character, build)
        take = finish(write_take(stack, solved, options, read_surroundings(stack, options)))
        preview_actions.mix_in_layers(stack, take)
        if self.runtime.player is self:
            self.take_off()
        self.runtime.hand_to(self, character)
        self.runtime.suspend(character, build.binding)
        preview_actions.put_on(character, take)
        (report,) = checked_reports([(stack, take.samples, take.report)])
        self.draft, self.error = draft._replace(solved=replace(solved, report=report)), ""

    def take_off(self) -> None:
        self.drop_job()
        preview_actions.release_copies()
        preview_actions.take_off(find_objects(self.runtime.objects))

    def drop_job(self) -> None:
        if self._job:
            self._job.close()
            self._stale = True
        self._job = self.progress = None

    def show_after_undo(self) -> None:
        if anchor := self.anchor:
            with suppress(MotionMatchingError), edits.ignoring():
                character = character_of(anchor)
                build = finish(build_for(character, self.draft.options))
                if build.rig.names == self.draft.build.rig.names:
                    self.show(character, self.draft)
        self._stale = self._undone = True

    def note_inputs(self, anchor: Object, scene: Scene) -> bool:
        """Whether anything that the take depends on has changed since the last call."""
        seen, self._seen = self._seen, edits.inputs_of(anchor, scene)
        return seen != self._seen

    def follow_edits(self) -> None:
        """Do one slice of the work that edits call for, or end if that is called for."""
        anchor, scene, now = self.anchor, bpy.context.scene, time.monotonic()
        present = anchor and scene in anchor.users_scene and scene.session_uid == self.scene
        if (
            not (anchor and scene and present and is_active(anchor))
            or now - self._last_used > IDLE_LIMIT
        ):
            state.stop([self.runtime])
            return
        if is_driven(settings_of(anchor)) and not self.runtime.recording:  # nothing is left to show
            state.stop([self.runtime])
            return
        self.keep_new_keys(self.runtime)
        bpy.context.view_layer.update()
        edited = self.note_inputs(anchor, scene)
        if edited or scene.frame_current != self._frame:
            self._frame, self._last_used = scene.frame_current, now
        if edited:
            self.drop_job()
            self._stale = True
            if anchor.mode == "EDIT":
                self._build = None
        elif self._stale or self._job:
            with edits.ignoring():
                self._plan(anchor)
            self.note_inputs(anchor, scene)
            if self.error and self._undone:
                state.stop([self.runtime])
            redraw_viewports()

    def _plan(self, anchor: Object) -> None:
        deadline, self._stale = time.monotonic() + _SLICE, False
        try:
            if not self._job:
                self.error, character = "", character_of(anchor)
                options, library = (
                    self.ask(character),
                    edits.library_inputs_of(anchor, character.scene),
                )
                if not self._build or self._build[0] != library:
                    # In one go: a build holds scratch objects, which an undo step must never see.
                    self._build = library, finish(build_for(character, options))
                self._job = _draft(character, self._build[1], options, self.draft)
            try:
                while time.monotonic() < deadline or not self.progress:
                    self.progress = next(self._job)
                return
            except StopIteration as stop:
                self._job, self._undone = None, False
                self.show(character_of(anchor), stop.value)
                tidy()
        except MotionMatchingError as error:
            self.error = str(error)
        except ReferenceError:
            self._stale = True
        self._job = self.progress = None


def _previews() -> list[Preview]:
    return [runtime.player for runtime in all_runtimes() if isinstance(runtime.player, Preview)]


def preview_of(anchor: Object) -> Preview | None:
    """The preview that a character shows."""
    player = runtime_of(anchor).player
    return player if isinstance(player, Preview) and preview_actions.shown_on(anchor) else None


def is_active(anchor: Object) -> bool:
    return preview_of(anchor) is not None


def anchors() -> list[Object]:
    return [anchor for preview in _previews() if (anchor := preview.anchor) and is_active(anchor)]


def start(character: Character, ask: AskOptions) -> Job[SolvedTake]:
    """Show what a bake with some options would write."""
    runtime, options = runtime_of(character.anchor), ask(character)
    runtime.keep_new_keys()
    build = yield from part(build_for(character, options), 0, 0.45)
    shown = preview_of(character.anchor)
    job = _draft(character, build, options, shown.draft if shown else None)
    draft = yield from part(job, 0.45, 0.9)
    stamp(character)
    preview = Preview(runtime, character.scene.session_uid, ask, draft)
    with edits.ignoring():
        preview.show(character, draft)
    preview.note_inputs(character.anchor, character.scene)
    tidy()
    return preview.draft.solved


def end(anchor: Object | None = None) -> None:
    """End one character's preview, or all. Nothing happens where there is none."""
    state.stop(
        preview.runtime
        for preview in _previews()
        if anchor is None or preview.runtime is runtime_of(anchor)
    )


def update() -> float | None:
    """The timer: follows edits a slice at a time, and returns when to be called again."""
    if blender_is_busy():
        return _POLL
    for preview in _previews():
        try:
            preview.follow_edits()
        except Exception:  # Blender drops a timer that raises, and nothing would end the previews.
            end()
            raise
    if not _previews():
        return None
    return 0.0 if any(preview.progress for preview in _previews()) else _POLL


def tidy() -> None:
    """Bring the temporary actions, playback ranges and timer in line with the previews."""
    previews = _previews()
    preview_actions.sweep({uid for preview in previews for uid in preview.runtime.objects})
    for scene in bpy.data.scenes:
        timings = [
            preview.draft.solved.timing
            for preview in previews
            if preview.scene == scene.session_uid
        ]
        playback_range.cover(scene, timings)
    edits.watch(on=bool(previews))
    if previews and not bpy.app.timers.is_registered(update):
        bpy.app.timers.register(update, first_interval=_POLL)
    elif not previews and bpy.app.timers.is_registered(update):
        bpy.app.timers.unregister(update)


def _restore_ranges() -> None:
    for scene in bpy.data.scenes:
        playback_range.restore(scene)


@contextmanager
def hidden() -> Iterator[None]:
    """For saving: scenes have their own playback ranges meanwhile."""
    for preview in _previews():
        preview.drop_job()
    tidy()
    _restore_ranges()
    yield
    tidy()


def take_all_off() -> None:
    """Undo keeps whatever two steps agree on as it is now, so now must hold no preview."""
    for preview in _previews():
        preview.take_off()
    if _previews():
        preview_actions.sweep(set())
        _restore_ranges()


def show_all_again() -> None:
    preview_actions.keep_all_keys()
    preview_actions.sweep(set())
    for preview in _previews():
        preview.show_after_undo()
    tidy()
