"""Notices edits to whatever a preview was planned from."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Action, Depsgraph, Object, Scene

from . import changes
from .character import frame_rate
from .settings import settings_of

_edits: Counter[int] = Counter()  # by object or action
_working = False


def watch() -> None:
    if _note_edits not in handlers.depsgraph_update_post:
        handlers.depsgraph_update_post.append(_note_edits)


def stop_watching() -> None:
    _edits.clear()
    if _note_edits in handlers.depsgraph_update_post:
        handlers.depsgraph_update_post.remove(_note_edits)


@contextmanager
def own_work() -> Iterator[None]:
    """Whatever changes meanwhile counts as no edit."""
    global _working
    _working = True
    try:
        yield
    finally:
        bpy.context.view_layer.update()
        _working = False


def _note_edits(_scene: Scene, depsgraph: Depsgraph) -> None:
    for own in () if _working else depsgraph.updates:
        if own.is_updated_transform or own.is_updated_geometry or isinstance(own.id, Action):
            _edits[own.id.original.session_uid] += 1


def inputs_of(anchor: Object, scene: Scene) -> object:
    """Differs whenever the take might."""
    settings = settings_of(anchor)
    sources = [settings.curve, settings.target, settings.ground, settings.facing_object]
    sources += [anchor.parent, *(mark.object for mark in settings.marks)]
    sources += [clip.action for clip in settings.clips]
    edits = [own and (own.session_uid, own.users, _edits[own.session_uid]) for own in sources]
    timing = scene.frame_start, scene.frame_end, frame_rate(scene)
    return changes.revision, edits, len(settings.tag_ranges), timing, anchor.mode == "EDIT"


def blender_is_busy() -> bool:
    """A render, a transform or a job holds data that a new take would change under it."""
    app: Any = bpy.app
    return app.is_job_running("RENDER") or any(
        operator and (operator.bl_idname.startswith("TRANSFORM") or hasattr(operator, "job"))
        for window in bpy.context.window_manager.windows
        for operator in window.modal_operators
    )
