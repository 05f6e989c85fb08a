"""The modal operator that plays every enabled character, and the buttons that go with it."""

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty
from bpy.types import Action, Area, Context, Event, Object
from mathutils import Vector

from ...api.internal import (
    chases_target,
    frame_rate,
    left_out_live,
    live,
    redraw_viewports,
    settings_of,
)
from ...api.internal.clip_list import listed_clip
from ...api.internal.live import Ending, Play, plays_root_motion
from ...core.errors import MotionMatchingError
from ...core.jobs import Job
from ..base import (
    END_PLAY_FIRST,
    LIVE_PLAY,
    CharacterJobOperator,
    CharacterOperator,
    ReportingOperator,
    Status,
    invoke_operator,
    modal_names,
    running,
    scene_of,
)
from ..mouse import viewport_under
from ..options import options_of
from ..status_bar import draw_hint, show_status
from .steering import DIRECTIONS, HOLD_FACING, Steering

_FOLLOW_VIEW = "C"
_ENDINGS = {"ESC": Ending.DISCARD, "RET": Ending.KEEP, "NUMPAD_ENTER": Ending.KEEP}

# The status bar's icons and texts.
_DRIVING_KEYS = (
    (("EVENT_W", "EVENT_A", "EVENT_S", "EVENT_D"), "Move"),
    (("EVENT_SHIFT",), "Run"),
    (("MOUSE_LMB",), "Walk There"),
    (("EVENT_F",), "Hold Facing"),
)
_CLIP_KEYS = ((("EVENT_A", "EVENT_D"), "Change Clip"),)
_RECORDING_KEYS = ((("EVENT_RETURN",), "Keep"), (("EVENT_ESC",), "Discard"))
_AUDITION_KEYS = ((("EVENT_ESC",), "Stop"),)


def _draw_keys(header: Any, _context: Context) -> None:
    if playing := Play.current:
        anchor = playing.anchor
        moving = _CLIP_KEYS if anchor and plays_root_motion(anchor) else _DRIVING_KEYS
        ending = _AUDITION_KEYS if playing.auditions else _RECORDING_KEYS
        for icons, text in (*moving, (("EVENT_C",), "Follow View"), *ending):
            draw_hint(header.layout, icons, text)


def _leave_status_bar() -> None:
    show_status(bpy.context, None)
    redraw_viewports()


def _clip_action(anchor: Object, index: int) -> Action:
    action = listed_clip(anchor, index).action
    if not action:
        raise MotionMatchingError("This clip's action was deleted. Remove the clip.")
    return action


def _viewport(context: Context) -> Area | None:
    if bpy.app.background or not context.window:
        return None
    areas = context.area, *context.window.screen.areas
    return next((area for area in areas if area and area.type == "VIEW_3D"), None)


class MOTION_MATCHING_OT_preview(CharacterJobOperator):
    """Play live and record. Steer with W, A, S and D, or click the ground"""

    bl_idname = "motion_matching.preview"
    bl_label = "Play Live"
    bl_options = {"UNDO"}

    clip: IntProperty(
        name="Clip",
        description="The place in the list of a clip to audition, or -1",
        default=-1,
        min=-1,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    _play: Play | None = None
    _clock: Any = None  # a timer, which also wakes the operator to leave after play has ended
    _last_place: Vector | None = None

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if _viewport(context) else "Live play needs a 3D viewport"

    def execute(self, context: Context) -> Status:
        return self.start(context)

    def work(self, context: Context, anchor: Object) -> Job[None]:
        self._area = _viewport(context).as_pointer()
        audition = _clip_action(anchor, self.clip) if self.clip >= 0 else None
        self._play = yield from live.start_job(anchor, audition, _leave_status_bar)
        if not audition and (note := left_out_live(settings_of(anchor))):
            self.report({"WARNING"}, note)

    def succeed(self, context: Context, message: str | None) -> Status:
        self._steering, self._mode = Steering(), context.mode
        self._followed, self._covered = Vector(), False
        interval = 1 / frame_rate(scene_of(context))
        self._clock = context.window_manager.event_timer_add(interval, window=context.window)
        running.append(self)
        show_status(context, _draw_keys)
        redraw_viewports()
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if self._play:
            self._close(Ending.INTERRUPT)
        else:
            super().cancel(context)

    def interrupt(self, context: Context) -> None:
        if not self._play:  # Play itself holds no data, and sees to its own end.
            super().interrupt(context)

    def _close(self, ending: Ending) -> None:
        if self in running:
            running.remove(self)
            bpy.context.window_manager.event_timer_remove(self._clock)
        self._play.end(ending)

    def modal(self, context: Context, event: Event) -> Status:
        playing = self._play
        if not playing:
            return super().modal(context, event)
        try:
            same_view = context.mode == self._mode and self._view(context) is not None
            if not (same_view and playing.can_go_on_in(scene_of(context))):
                return self._end(context, Ending.INTERRUPT) | {"PASS_THROUGH"}
            return self._handle(context, event, playing, playing.anchor)
        except MotionMatchingError as error:
            self.report({"WARNING"}, str(error))
            return self._end(context, Ending.INTERRUPT)
        except BaseException:
            self._close(Ending.INTERRUPT)
            raise

    def _view(self, context: Context) -> Any:
        for area in context.window.screen.areas:
            if area.as_pointer() == self._area and area.type == "VIEW_3D":
                return area.spaces.active.region_3d
        return None

    def _end(self, context: Context, ending: Ending) -> Status:
        playing, view = self._play, self._view(context)
        self._close(ending)
        if playing.ending is Ending.KEEP:
            self.report({"INFO"}, "The recording is ready to bake")
            return {"FINISHED"}
        if view:
            view.view_location -= self._followed
        return {"CANCELLED"}

    def _handle(self, context: Context, event: Event, playing: Play, anchor: Any) -> Status:
        key, down, steering = event.type, event.value == "PRESS", self._steering
        if key == "TIMER":
            return self._tick(context, playing, anchor)
        if key == "WINDOW_DEACTIVATE":
            steering.release_keys()
            return {"PASS_THROUGH"}
        steering.runs = event.shift
        if key == "F12" and down:
            return self._end(context, Ending.INTERRUPT) | {"PASS_THROUGH"}
        if down and (event.ctrl or event.alt or event.oskey):
            return {"PASS_THROUGH"}
        if key in _ENDINGS and down:
            return self._end(context, _ENDINGS[key])
        if key == _FOLLOW_VIEW:
            options_of(context).follow_view ^= down and not event.is_repeat
        elif key in (*DIRECTIONS, HOLD_FACING):
            playing.touch()
            if not plays_root_motion(anchor):
                steering.key(anchor, key, down=down)
            elif down and key in DIRECTIONS and not event.is_repeat:
                way = DIRECTIONS[key]
                playing.step_through_clips(round(way.real - way.imag))
        elif key == "LEFTMOUSE" and down and (region := viewport_under(context, event)):
            if plays_root_motion(anchor) or chases_target(settings_of(anchor)):
                return {"PASS_THROUGH"}  # so that the target can be picked and moved
            playing.touch()
            steering.click(context, anchor, region, event)
        else:
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def _tick(self, context: Context, playing: Play, anchor: Object) -> Status:
        if ending := playing.due_ending():
            return self._end(context, ending)
        # An operator on top, such as an orbit, swallows releases. A held key comes back by repeat.
        assert context.window
        covered = modal_names(context.window)[:1] != [LIVE_PLAY]
        if self._covered and not covered:
            self._steering.release_keys()
        self._covered = covered
        view = self._view(context)
        if not plays_root_motion(anchor):
            self._steering.steer(anchor, view)
        if playing.advance(scene_of(context)):
            self._follow(context, anchor, view)
            redraw_viewports()
        return {"PASS_THROUGH"}

    def _follow(self, context: Context, anchor: Object, view: Any) -> None:
        frame = anchor.parent.matrix_world @ anchor.matrix_parent_inverse if anchor.parent else None
        place = frame @ anchor.location if frame else anchor.location.copy()
        if options_of(context).follow_view and self._last_place is not None:
            view.view_location += place - self._last_place
            self._followed += place - self._last_place
        self._last_place = place


class MOTION_MATCHING_OT_audition(CharacterOperator):
    """Play this clip where the character stands. Your own animation is left as it is"""

    bl_idname = "motion_matching.audition"
    bl_label = "Audition Clip"
    bl_options = {"INTERNAL"}
    works_in_play = True

    index: IntProperty(name="Clip", description="The clip's place in the list", min=0)

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        playing = Play.current
        if playing and not (playing.anchor == anchor and plays_root_motion(anchor)):
            return END_PLAY_FIRST
        return "" if _viewport(context) else "Auditioning needs a 3D viewport"

    def run(self, context: Context, anchor: Object) -> None:
        playing, action = Play.current, _clip_action(anchor, self.index)
        if not playing:
            invoke_operator("preview", clip=self.index)
        elif playing.auditions and playing.clip == action.session_uid:
            playing.requested_ending = Ending.DISCARD
        else:
            playing.change_clip(action)


class MOTION_MATCHING_OT_end_play(ReportingOperator):
    """End live play"""

    bl_idname = "motion_matching.end_play"
    bl_label = "End Live Play"
    bl_options = {"INTERNAL"}

    keep: BoolProperty(name="Keep", description="Keep the recording, ready to bake")

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        if properties.keep:
            return "Stop, and keep the recording ready to bake (Enter)"
        return "Stop, and put everything back as it was (Esc)"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return "" if Play.current else "Nothing is playing"

    def perform(self, context: Context) -> None:
        Play.current.requested_ending = Ending.KEEP if self.keep else Ending.DISCARD
