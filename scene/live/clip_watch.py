"""Notices edits to clips in mid-play, which Blender does not announce, at a small steady cost."""

from collections.abc import Sequence

import bpy
from bpy.types import Object

from ..clips.builds import AnyBuild
from ..curves import read_curves

_KEYS_A_SECOND = 30_000  # read for each second of play
_CURVE_COST = 20  # keys that take as long to read as opening one F-curve
_PAUSE = 0.1  # seconds, at least, between two rounds


class ClipWatch:
    def __init__(self) -> None:
        self._pause, self._turn = _PAUSE, 0

    def is_due(self, seconds: float) -> bool:
        self._pause -= seconds
        return self._pause <= 0

    def finds_edit(self, libraries: Sequence[tuple[AnyBuild, Object]]) -> bool:
        """Compare the next few clips with their fingerprints, as read for these armatures."""
        clips = [
            (uid, fingerprint, armature)
            for build, armature in libraries
            for uid, fingerprint in build.fingerprints.items()
        ]
        actions = {action.session_uid: action for action in bpy.data.actions}
        spent = 0.0
        for _ in clips:
            self._turn += 1
            uid, fingerprint, armature = clips[self._turn % len(clips)]
            curves = read_curves(actions[uid], armature) if uid in actions else None
            if not curves or curves.fingerprint != fingerprint:
                return True
            spent += sum(len(curve.keys) + _CURVE_COST for curve in curves.by_key.values())
            if spent > _PAUSE * _KEYS_A_SECOND:
                break
        self._pause = max(_PAUSE, spent / _KEYS_A_SECOND)
        return False
