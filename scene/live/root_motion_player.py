"""Plays one clip at a time on a character, and moves it by the clip's travel."""

import numpy as np
from bpy.types import Action

from ...core.live.inertialization import Inertializer
from ...core.live.root_motion import RootMotionPlayer
from ...core.takes.take import Playback, recorded
from ..character import Character
from ..clips.builds import Built
from ..runtime import recordings
from ..runtime.recordings import Recording
from .continuing import continued
from .pose_targets import PoseTargets


class RootMotionSolo:
    def __init__(
        self,
        character: Character,
        built: Built,
        action: Action,
        time: float,
        earlier: Recording | None,
    ) -> None:
        assert built.repertoire
        self.built, self.uids = built, [character.anchor.session_uid]
        self.cast = PoseTargets([character], built)
        start, height = self.cast.start.pick(0), self.cast.start_height[0]
        self.player = RootMotionPlayer(built.repertoire, self._clip(action), time, start, height)
        self._blend, self._earlier = Inertializer(built.library, 1), earlier
        self._history: list[Playback] = []
        self._seconds = [0.0]
        self.action = action
        recordings.sources[self.uids[0]] = self.recording

    def _clip(self, action: Action) -> int:
        return [clip.id.source for clip in self.built.library.clips].index(action.session_uid)

    def recording(self, _index: int = 0) -> Recording:
        history = self._history or [self.player.step(0.0)]
        take = recorded(self.built.library, history, 0, np.array(self._seconds))
        return continued(self._earlier, Recording(self.built, take, self._seconds[-1]))

    def update(self) -> None:
        """No setting but the library's changes what root motion does."""

    def change(self, _index: int, action: Action, time: float) -> None:
        self.action = action
        self.player.change(self._clip(action), time)

    def step(self, seconds: float) -> None:
        for _, root, height in self.cast.moved_by_hand():
            self.player.root, self.player.height = root, height
        if not self._history:
            self._history.append(self.player.step(0.0))
            self._poses = self._blend.step(self._history[0], 0.0)
        if seconds > 0:
            self._history.append(self.player.step(seconds))
            self._seconds.append(self._seconds[-1] + seconds)
            self._poses = self._blend.step(self._history[-1], seconds)
        self.cast.show(self._poses, self._history[-1].root, self._history[-1].height)
