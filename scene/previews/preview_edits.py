"""Notices edits to whatever a preview was planned from."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Action, Depsgraph, Object, Scene

from .. import actions, revisions
from ..character import frame_rate
from ..runtime.suspension import is_suspended
from ..settings import settings_of
from ..transforms import WIDTHS, read_all

_KEY_PARTS = ("co", "handle_left", "handle_right")  # of F-curve keys and of Bezier points alike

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
    # Transforms are compared instead, since scrubbing updates those of animated objects too.
    for own in () if _working else depsgraph.updates:
        if own.is_updated_geometry or isinstance(own.id, Action):
            _edits[own.id.original.session_uid] += 1


def inputs_of(anchor: Object, scene: Scene) -> object:
    """Differs whenever the take might, and stays the same from frame to frame."""
    settings = settings_of(anchor)
    bulky = [settings.curve, settings.ground, *(clip.action for clip in settings.clips)]
    placed = [settings.curve, settings.ground, settings.target, settings.facing_object]
    placed += [anchor.parent, *(mark.object for mark in settings.marks)]
    return (
        (revisions.revision, len(settings.marks), len(settings.tag_ranges), anchor.mode == "EDIT"),
        (scene.frame_start, scene.frame_end, frame_rate(scene)),
        [own and (own.session_uid, _edits[own.session_uid]) for own in bulky],
        [_placement(own) for own in _with_their_movers(placed)],
        settings.curve and _shape(settings.curve),
    )


def library_inputs_of(anchor: Object, scene: Scene) -> object:
    """The part of the inputs that a database depends on."""
    clips = [clip.action and clip.action.session_uid for clip in settings_of(anchor).clips]
    return (
        (revisions.revision, frame_rate(scene), len(bpy.data.actions), anchor.scale[:]),
        [(uid, _edits[uid]) for uid in clips if uid],
        [_placement(own) for own in _with_their_movers([anchor.parent])],
    )


def _with_their_movers(objects: list[Object | None]) -> list[Object]:
    found = list(dict.fromkeys(filter(None, objects)))
    for owner in found:
        movers = [owner.parent, *(getattr(own, "target", None) for own in owner.constraints)]
        found += [
            own for own in dict.fromkeys(movers) if isinstance(own, Object) and own not in found
        ]
    return found


def _placement(owner: Object) -> object:
    """An object's keys, and the channels that nothing animates."""
    animation, known = owner.animation_data, (owner.session_uid, len(owner.users_collection))
    if is_suspended(owner):  # Its keys are a preview's, which may in turn follow this one.
        return known
    played = [animation.action] if animation else []
    played += (
        [own.action for track in animation.nla_tracks for own in track.strips] if played else []
    )
    curves = [curve for own in played if own for curve in actions.fcurves(own, owner)]
    curves = [curve for curve in curves if curve.data_path in WIDTHS]
    animated = {
        (curve.data_path, curve.array_index)
        for curve in (*curves, *(animation.drivers if animation else ()))
    }
    still = [
        value
        for name in WIDTHS
        for index, value in enumerate(getattr(owner, name))
        if (name, index) not in animated
    ]
    keys = [actions.read_keys(curve, part).tobytes() for curve in curves for part in _KEY_PARTS]
    return known, np.array(still).tobytes(), keys


def _shape(curve: Object) -> object:
    """Playback can swallow the update of an edit, so the points themselves are compared."""
    return [
        read_all(spline.points, "co", 4).tobytes()
        + b"".join(read_all(spline.bezier_points, part, 3).tobytes() for part in _KEY_PARTS)
        for spline in getattr(curve.data, "splines", ())
    ]


def blender_is_busy() -> bool:
    """A render, a transform or a job holds data that a new take would change under it."""
    app: Any = bpy.app
    for window in bpy.context.window_manager.windows:
        for own in window.modal_operators:
            with suppress(ValueError):  # A disabled add-on's stays listed until the next event.
                holds_data = getattr(own, "holds_data", hasattr(own, "job"))
                if holds_data or own.bl_idname.startswith("TRANSFORM"):
                    return True
    return app.is_job_running("RENDER")
