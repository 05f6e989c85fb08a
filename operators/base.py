"""What the operators share: the active character, reasons for being disabled, errors and jobs."""

import time
from collections.abc import Iterable
from functools import cache
from typing import Any, ClassVar

import bpy
from bpy.types import ID, Context, Event, Object, Operator, Scene, Window

from ..api.internal import character_of, listen, lists, modal_operators, redraw_viewports
from ..core.errors import MotionMatchingError, readable
from ..core.jobs import Job, finish
from .active import anchor_of
from .status_bar import show_progress, show_status

Status = Any  # the set of strings that an operator returns

LIVE_PLAY = "MOTION_MATCHING_OT_preview"
END_PLAY_FIRST = "End live play first, with Enter or Esc"

_SLICE = 0.1  # seconds of work between two redraws, at least
_TICK = 0.01  # seconds between a job's timer events
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "MOUSEROTATE", "MOUSESMARTZOOM", "NDOF")

# Modal operators that hold a timer or the mouse. Blender drops those of a disabled add-on without
# telling them, so unregistering cancels these.
running: list[Any] = []


def _interrupt_all(*_: Any) -> None:
    """An operator holds back only its own window's events: another window or a script can undo."""
    for operator in list(running):
        operator.interrupt(bpy.context)


def register() -> None:
    listen("before_undo", _interrupt_all)


def unregister() -> None:
    listen("before_undo", _interrupt_all, on=False)


def scene_of(context: Context) -> Scene:
    assert context.scene
    return context.scene


def enum_items(blocks: Iterable[ID]) -> list[tuple[str, str, str]]:
    """For choosing one of some actions or objects by its full name."""
    return [_enum_item(block.name_full) for block in blocks]


@cache  # Blender does not keep an enum's strings alive.
def _enum_item(name: str) -> tuple[str, str, str]:
    return name, name, ""


def is_navigation(event: Event) -> bool:
    return event.type.startswith(_NAVIGATION)


def modal_names(window: Window) -> list[str]:
    """The class names of a window's modal operators, the topmost first."""
    return [operator.bl_idname for operator in modal_operators(window)]


def invoke_operator(name: str, **properties: Any) -> None:
    """Invoke another of the add-on's operators, and raise any error that it reports."""
    operators: Any = bpy.ops
    try:
        getattr(operators.motion_matching, name)("INVOKE_DEFAULT", **properties)
    except RuntimeError as error:
        raise MotionMatchingError(str(error).removeprefix("Error: ").strip()) from None


class ReportingOperator(Operator):
    """Subclasses write `perform`, and `obstacle` if more than live play can disable them."""

    bl_options = {"REGISTER", "UNDO"}
    works_in_play: ClassVar[bool] = False  # whether it may run while live play does
    keeps_partial_work: ClassVar[bool] = False  # after a failure or Esc, so it needs an undo step

    @classmethod
    def obstacle(cls, context: Context) -> str:
        """Why the operator cannot run, or nothing."""
        playing = any(LIVE_PLAY in modal_names(each) for each in context.window_manager.windows)
        return END_PLAY_FIRST if playing and not cls.works_in_play else ""

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            reason = cls.obstacle(context)
        except MotionMatchingError as error:
            reason = str(error)
        if reason:
            cls.poll_message_set(reason.removesuffix("."))
        return not reason

    def perform(self, context: Context) -> str | None:
        """Do the work, and return any message for the status bar."""
        raise NotImplementedError

    def execute(self, context: Context) -> Status:
        try:
            return self.succeed(context, self.perform(context))
        except MotionMatchingError as error:
            return self.fail(error)

    def succeed(self, context: Context, message: str | None) -> Status:
        if message:
            self.report({"INFO"}, readable(message))
        redraw_viewports()
        return {"FINISHED"}

    def fail(self, error: MotionMatchingError) -> Status:
        self.report({"ERROR"}, str(error))
        return self.unfinished()

    def unfinished(self) -> Status:
        return {"FINISHED"} if self.keeps_partial_work else {"CANCELLED"}


class CharacterOperator(ReportingOperator):
    """Acts on the active character. Subclasses write `run`, and may write `unmet`."""

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        """What this character lacks for the operator, or nothing."""
        return ""

    @classmethod
    def obstacle(cls, context: Context) -> str:
        anchor = anchor_of(context)
        if not anchor:
            return "Select an armature, import clips or add the demo character"
        if reason := super().obstacle(context):
            return reason
        character_of(anchor)  # raises the reason why it cannot play
        return cls.unmet(context, anchor)

    def run(self, context: Context, anchor: Object) -> str | None:
        """Do the work, and return any message for the status bar."""
        raise NotImplementedError

    def perform(self, context: Context) -> str | None:
        return self.run(context, required_anchor(context))


class RemoveOperator(CharacterOperator):
    """Removes the selected entry from one of the character's lists."""

    entries: ClassVar[str]  # the list's name, such as "tag_ranges"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        entry = cls.entries.removesuffix("s").replace("_", " ")
        return "" if lists.selected(anchor, cls.entries) else f"No {entry} is selected"

    def run(self, context: Context, anchor: Object) -> None:
        lists.remove(anchor, self.entries)


def required_anchor(context: Context) -> Object:
    anchor = anchor_of(context)
    if not anchor:
        raise MotionMatchingError("No character is active. Select an armature.")
    return anchor


class JobOperator(ReportingOperator):
    """Runs `job` at once from a script, and with progress and Esc from the interface.

    A job holds Blender data, so every event but navigation is held back while it runs. Its result
    is the message for the status bar. After a yield it must read `bpy.context` afresh.
    """

    unnoticed: ClassVar[float] = 0.3  # seconds that the job runs before it shows progress

    _job: Job[str | None] | None = None  # none yet while a dialog is open
    _timer: Any = None
    _rested = 0.0
    _interrupted = False

    def job(self, context: Context) -> Job[str | None]:
        raise NotImplementedError

    def perform(self, context: Context) -> str | None:
        return finish(self.job(context))

    def invoke(self, context: Context, event: Event) -> Status:
        return self.start(context)

    def start(self, context: Context) -> Status:
        if bpy.app.background or not context.window:
            return self.execute(context)
        self._job = self.job(context)
        status = self._work(context, self.unnoticed)
        if "RUNNING_MODAL" in status:
            context.window_manager.modal_handler_add(self)
        return status

    def modal(self, context: Context, event: Event) -> Status:
        if self._interrupted:
            self.report({"INFO"}, f"{self.bl_label} was cancelled by an undo")
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} was cancelled")
            return self.unfinished()
        if event.type == "TIMER":
            # Work at least as long as the redraw took, or a heavy scene would starve the job.
            return self._work(context, max(_SLICE, min(time.monotonic() - self._rested, 0.5)))
        return {"PASS_THROUGH"} if is_navigation(event) else {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._end_job(context)

    def interrupt(self, context: Context) -> None:
        """Let go of all Blender data, which is about to be freed, and leave on the next event."""
        self.cancel(context)
        self._interrupted, self.holds_data = True, False

    def _end_job(self, context: Context) -> None:
        if self._timer:
            running.remove(self)
            context.window_manager.event_timer_remove(self._timer)
            self._timer = None
            if context.window:
                context.window.cursor_modal_restore()
            show_status(context, None)
        if self._job:
            self._job.close()

    def _work(self, context: Context, seconds: float) -> Status:
        assert self._job
        deadline = time.monotonic() + seconds
        try:
            progress = next(self._job)
            while time.monotonic() < deadline:
                progress = next(self._job)
        except BaseException as end:
            self._end_job(context)  # not `cancel`, with which live play would end as it starts
            if isinstance(end, StopIteration):
                return self.succeed(context, end.value)
            if isinstance(end, MotionMatchingError):
                return self.fail(end)
            raise
        if not self._timer:
            self._timer = context.window_manager.event_timer_add(_TICK, window=context.window)
            context.window.cursor_modal_set("WAIT")
            running.append(self)
        show_progress(context, progress)
        self._rested = time.monotonic()
        return {"RUNNING_MODAL"}


class DialogOperator(JobOperator):
    """A job that asks for its options first, and shows progress once they are confirmed."""

    def invoke(self, context: Context, event: Event) -> Status:
        return context.window_manager.invoke_props_dialog(self, confirm_text=self.bl_label)

    def execute(self, context: Context) -> Status:
        confirmed = self.options.is_invoke and not self.options.is_repeat
        return self.start(context) if confirmed else super().execute(context)


class CharacterJobOperator(JobOperator, CharacterOperator):
    """A job on the active character. Subclasses write `work` as a generator."""

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        raise NotImplementedError

    def job(self, context: Context) -> Job[str | None]:
        return (yield from self.work(context, required_anchor(context)))
