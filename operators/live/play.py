"""The modal operator that plays every enabled character, and the buttons that go with it."""

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty
from bpy.types import Action, Area, Context, Event, Object
from mathutils import Vector

from ... import api
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, part
from ...scene.character import assigned_action, character_of, listed_clips
from ...scene.clips import building
from ...scene.live import session
from ...scene.previews import preview
from ...scene.settings import settings_of
from ..base import (
    LIVE_PLAY,
    CharacterJobOperator,
    CharacterOperator,
    ReportingOperator,
    Status,
    modal_names,
    redraw,
    required_anchor,
    scene_of,
    show_status,
)
from ..clips import listed_clip
from ..options import options_of
from . import viewport_play
from .status import draw_keys
from .steering import DIRECTIONS, HOLD_FACING, Steering, viewport_under
from .viewport_play import Ending, Session, plays_root_motion

_FOLLOW_VIEW = "C"
_SHORTEST_AUDITION = 4.0  # seconds for which a loop repeats
_ENDINGS = {"ESC": Ending.DISCARD, "RET": Ending.KEEP, "NUMPAD_ENTER": Ending.KEEP}


def _viewport(context: Context) -> Area | None:
    if context.area and context.area.type == "VIEW_3D":
        return context.area
    areas = context.window.screen.areas if context.window and not bpy.app.background else ()
    return next((area for area in areas if area.type == "VIEW_3D"), None)


def _change_clip(playing: Session, anchor: Object, action: Action) -> None:
    api.change_animation(anchor, action)
    playing.clip = action.session_uid
    playing.touch()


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

    _session: Session | None = None
    _last_place: Vector | None = None

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if _viewport(context) else "Live play needs a 3D viewport"

    def execute(self, context: Context) -> Status:
        return self.start(context)

    def work(self, context: Context, anchor: Object) -> Job[None]:
        """Build for everyone first, so that the wait shows its progress."""
        self._area = _viewport(context).as_pointer()
        character = character_of(anchor)
        others = [own for own in session.enabled_anchors(scene_of(context)) if own != anchor]
        with building.unchanging_actions():
            for index, other in enumerate(others):
                if not plays_root_motion(other):
                    shares = index / (len(others) + 1), (index + 1) / (len(others) + 1)
                    yield from part(api.build_database_job(other), *shares)
        if self.clip >= 0:
            job = building.build_repertoire(character, [self._auditioned(anchor)])
        elif plays_root_motion(anchor):
            job = building.build_repertoire(character, [])
        else:
            job = building.build_database(character)
        self._built = yield from part(job, len(others) / (len(others) + 1), 1)

    def _auditioned(self, anchor: Object) -> Action:
        action = listed_clip(anchor, self.clip).action
        if not action:
            raise MotionMatchingError("This clip's action was deleted. Remove the clip.")
        return action

    def succeed(self, context: Context, message: str | None) -> Status:
        anchor = required_anchor(context)
        preview.end()
        playing = viewport_play.begin(
            context, anchor, self._built.rig.size, auditions=self.clip >= 0
        )
        self._session, self._steering, self._mode = playing, Steering(), context.mode
        self._followed, self._covered = Vector(), False
        try:
            if playing.auditions:
                api.set_root_motion_enabled(anchor, True, root_bone=_root_of(anchor))
                api.set_motion_matching_enabled(anchor, False)
                _change_clip(playing, anchor, self._auditioned(anchor))
            elif not session.is_enabled(anchor):
                api.set_motion_matching_enabled(anchor, True)
            api.step(0, scene=context.scene)
        except BaseException as error:
            playing.close(Ending.DISCARD)
            if isinstance(error, MotionMatchingError):
                return self.fail(error)
            raise
        show_status(context, draw_keys)
        redraw(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if self._session:
            self._session.close(Ending.INTERRUPT)
        else:
            super().cancel(context)

    def modal(self, context: Context, event: Event) -> Status:
        playing = self._session
        if not playing:
            return super().modal(context, event)
        try:
            if playing.ending or not self._is_undisturbed(context, playing):
                return self._end(context, Ending.INTERRUPT) | {"PASS_THROUGH"}
            return self._handle(context, event, playing, playing.anchor)
        except MotionMatchingError as error:
            self.report({"WARNING"}, str(error))
            return self._end(context, Ending.INTERRUPT)
        except BaseException:
            playing.close(Ending.INTERRUPT)
            raise

    def _view(self, context: Context) -> Any:
        for area in context.window.screen.areas:
            if area.as_pointer() == self._area and area.type == "VIEW_3D":
                return area.spaces.active.region_3d
        return None

    def _is_undisturbed(self, context: Context, playing: Session) -> bool:
        return (
            playing.is_in(context.scene)
            and context.mode == self._mode
            and self._view(context) is not None
            and not viewport_play.is_rendering()
        )

    def _end(self, context: Context, ending: Ending) -> Status:
        playing, view = self._session, self._view(context)
        playing.close(ending)
        if playing.ending is Ending.KEEP:
            self.report({"INFO"}, "The recording is ready to bake")
            return {"FINISHED"}
        if view:
            view.view_location -= self._followed
        return {"CANCELLED"}

    def _handle(self, context: Context, event: Event, playing: Session, anchor: Any) -> Status:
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
                self._step_through_clips(playing, anchor, round(way.real - way.imag))
        elif key == "LEFTMOUSE" and down and (region := viewport_under(context, event)):
            if plays_root_motion(anchor) or settings_of(anchor).goal == "TARGET":
                return {"PASS_THROUGH"}  # so that the target can be picked and moved
            playing.touch()
            steering.click(context, anchor, region, event)
        else:
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def _step_through_clips(self, playing: Session, anchor: Object, step: int) -> None:
        character = character_of(anchor)
        clips = [action for action, _ in listed_clips(character)]
        uids, own = [action.session_uid for action in clips], assigned_action(character.armature)
        now = playing.clip or (own and own.session_uid)
        if clips:
            index = uids.index(now) if now in uids else 0
            _change_clip(playing, anchor, clips[(index + step) % len(clips)])

    def _tick(self, context: Context, playing: Session, anchor: Object) -> Status:
        if playing.verdict:
            return self._end(context, playing.verdict)
        if playing.auditions:
            info = self._built.clips.get(playing.clip)
            length = max(info.seconds, _SHORTEST_AUDITION * info.loops) if info else 0
            if playing.untouched_for > length:
                return self._end(context, Ending.DISCARD)
        elif playing.is_idle:
            return self._end(context, Ending.KEEP if playing.has_travelled else Ending.DISCARD)
        # An operator on top, such as an orbit, swallows releases. A held key comes back by repeat.
        assert context.window
        covered = modal_names(context.window)[:1] != [LIVE_PLAY]
        if self._covered and not covered:
            self._steering.release_keys()
        self._covered = covered
        view = self._view(context)
        if not plays_root_motion(anchor) and building.latest(anchor):
            self._steering.steer(anchor, view)
        if playing.advance(context.scene):
            self._follow(context, anchor, view)
            redraw(context)
        return {"PASS_THROUGH"}

    def _follow(self, context: Context, anchor: Object, view: Any) -> None:
        frame = anchor.parent.matrix_world @ anchor.matrix_parent_inverse if anchor.parent else None
        place = frame @ anchor.location if frame else anchor.location.copy()
        if options_of(context).follow_view and self._last_place is not None:
            view.view_location += place - self._last_place
            self._followed += place - self._last_place
        self._last_place = place


def _root_of(anchor: Object) -> str | None:
    return settings_of(anchor).root_bone or None


class MOTION_MATCHING_OT_audition(CharacterOperator):
    """Play this clip where the character stands. Your own animation is left as it is"""

    bl_idname = "motion_matching.audition"
    bl_label = "Audition Clip"
    bl_options = {"INTERNAL"}
    works_in_play = True

    index: IntProperty(name="Clip", description="The clip's place in the list", min=0)

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        playing = viewport_play.current
        if playing and not (playing.anchor == anchor and plays_root_motion(anchor)):
            return "End live play first, with Enter or Esc"
        return "" if _viewport(context) else "Auditioning needs a 3D viewport"

    def run(self, context: Context, anchor: Object) -> None:
        playing, action = viewport_play.current, listed_clip(anchor, self.index).action
        if not playing:
            try:
                bpy.ops.motion_matching.preview("INVOKE_DEFAULT", clip=self.index)  # type: ignore[attr-defined]
            except RuntimeError as error:
                raise MotionMatchingError(str(error).removeprefix("Error: ").strip()) from None
        elif playing.auditions and action and playing.clip == action.session_uid:
            playing.verdict = Ending.DISCARD
        else:
            _change_clip(playing, anchor, action)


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
        return "" if viewport_play.current else "Nothing is playing"

    def perform(self, context: Context) -> None:
        viewport_play.current.verdict = Ending.KEEP if self.keep else Ending.DISCARD


CLASSES = (MOTION_MATCHING_OT_preview, MOTION_MATCHING_OT_audition, MOTION_MATCHING_OT_end_play)
