"""Plays one clip at a time on a character, and moves it by the clip's travel."""

import numpy as np
from bpy.types import Action

from ...core.live.inertialization import Inertializer
from ...core.live.root_motion import RootMotionPlayer
from ...core.takes.take import Playback, recorded
from ..character import Character
from ..clips.builds import RootMotionBuild
from ..runtime.recording import Recording
from ..runtime.state import ClipTime, runtime_of
from .pose_targets import Handover, PoseTargets


class RootMotionSolo:
    """It has the methods of a `MatchedGroup`, for a group of one."""

    def __init__(
        self,
        character: Character,
        build: RootMotionBuild,
        clip_time: ClipTime,
        earlier: Recording | None,
    ) -> None:
        self.build, self.runtimes = build, [runtime_of(character.anchor)]
        self.targets = PoseTargets([character], build)
        clip = build.clip_index(clip_time.action)
        self._player = RootMotionPlayer(build.clips, clip, clip_time.time, *self.targets.start[0])
        self._blend, self._earlier = Inertializer(build.library, 1), earlier
        self._history: list[Playback] = []
        self._seconds = [0.0]
        self._action = clip_time.action
        self.runtimes[0].recording, self.runtimes[0].punch_in = self.recording, None

    @property
    def clip_time(self) -> ClipTime:
        """What is playing now."""
        return ClipTime(self._action, self._player.time)

    def handover(self, index: int) -> Handover | None:
        handover = self.targets.handover(index)
        return handover and handover._replace(clip_time=self.clip_time)

    def take_over(self, handover: Handover) -> None:
        """Blend from what matching showed. Call it before any step."""
        self.targets.blend_from(0, handover)
        self._player.carry_on(handover.shown.velocity, handover.shown.turn_rate)

    def recording(self, _index: int = 0) -> Recording:
        history = self._history or [self._player.step(0.0)]
        take = recorded(self.build.library, history, 0, np.array(self._seconds))
        return Recording(self.build, take, self._seconds[-1]).after(self._earlier)

    def update(self) -> None:
        """Nothing to do: only clip settings affect root motion, and they make a new player."""

    def change(self, _index: int, action: Action, time: float) -> None:
        self._action = action
        self._player.change(self.build.clip_index(action), time)

    def step(self, seconds: float) -> None:
        for _, place in self.targets.moved_by_hand():
            self._player.root, self._player.height = place
        if not self._history:
            self._history.append(self._player.step(0.0))
            self._poses = self._blend.step(self._history[0], 0.0)
        if seconds > 0:
            self._history.append(self._player.step(seconds))
            self._seconds.append(self._seconds[-1] + seconds)
            self._poses = self._blend.step(self._history[-1], seconds)
        self.targets.show(self._poses, self._history[-1].root, self._history[-1].height, seconds)
