"""Notices edits to whatever a preview was planned from."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, Object, Scene

from .. import actions, evaluated, events, revisions, stored_take
from ..character import armatures_of, frame_rate
from ..cues import directed_actions, watched_objects
from ..environment.members import members_of, with_instanced
from ..runtime.suspension import is_suspended
from ..settings import followed_target, settings_of
from ..shots.watching import body_of
from ..transforms import WIDTHS, read_all

_KEY_PARTS = ("co", "handle_left", "handle_right")  # of F-curve keys and of Bezier points alike


class EditWatch:
    """Counts Blender's updates to geometry and actions, and sums up what a take depends on."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()  # by the object's or action's session_uid
        self._ignoring = False
        # A handler must be a plain function.
        self._listener = lambda _scene, depsgraph: self._count(depsgraph)

    def watch(self, *, on: bool) -> None:
        events.listen("after_update", self._listener, on=on)
        if not on:
            self._counts.clear()

    @contextmanager
    def ignoring(self) -> Iterator[None]:
        """Whatever changes meanwhile is the preview's own work, and counts as no edit."""
        self._ignoring = True
        try:
            yield
        finally:
            bpy.context.view_layer.update()
            self._ignoring = False

    def _count(self, depsgraph: Depsgraph) -> None:
        # Transforms are compared instead, since scrubbing updates those of animated objects too.
        for update in () if self._ignoring else depsgraph.updates:
            if update.is_updated_geometry or isinstance(update.id, Action):
                self._counts[update.id.original.session_uid] += 1

    def inputs_of(self, anchor: Object, scene: Scene) -> object:
        """A value that differs whenever the take might, and stays the same from frame to frame."""
        settings = settings_of(anchor)
        counted = [
            settings.area,
            settings.curve,
            settings.ground,
            *(clip.action for clip in settings.clips),
        ]
        counted += directed_actions(settings)
        placed = [
            settings.area,
            settings.curve,
            settings.ground,
            settings.target,
            settings.facing_object,
        ]
        placed += [anchor.parent, *watched_objects(settings)]
        parts = with_instanced(members_of(settings.environment)) if settings.environment else []
        counted += parts
        # A large set is mostly still, and `_placement` would be too slow for all of it.
        movers = evaluated.movers(parts)
        placed += [each for each in movers if each.animation_data]
        return (
            (
                revisions.revision,
                len(settings.marks),
                len(settings.tag_ranges),
                anchor.mode == "EDIT",
            ),
            (scene.frame_start, scene.frame_end, frame_rate(scene)),
            [data and (data.session_uid, self._counts[data.session_uid]) for data in counted],
            [_placement(owner) for owner in evaluated.movers(placed)],
            [np.array(part.matrix_basis).tobytes() for part in movers if not part.animation_data],
            settings.curve and _shape(settings.curve),
            [_way_of(other) for other in _leads(anchor)],
        )

    def library_inputs_of(self, anchor: Object, scene: Scene) -> object:
        """The part of the inputs that a database depends on."""
        settings = settings_of(anchor)
        played = [*(clip.action for clip in settings.clips), *directed_actions(settings)]
        clips = [action and action.session_uid for action in played]
        return (
            (revisions.revision, frame_rate(scene), len(bpy.data.actions), anchor.scale[:]),
            [(uid, self._counts[uid]) for uid in clips if uid],
            [_placement(owner) for owner in evaluated.movers([anchor.parent])],
        )


edits = EditWatch()


def _leads(anchor: Object) -> list[Object]:
    """The objects that a character follows or looks at, less leads that go round in a circle."""
    settings, chain = settings_of(anchor), [anchor]
    while target := followed_target(settings_of(chain[-1])):
        if (lead := body_of(target)) in chain:
            break
        chain.append(lead)
    followed = [] if target else chain[1:2]
    return [*followed, *(look.object for look in settings.looks if look.object)]


def _way_of(other: Object) -> object:
    """Changes when a character is baked or previewed along another way."""
    return [
        stored_take.fingerprint(action)
        for armature in armatures_of(body_of(other))
        if (action := actions.active_action(armature))
    ]


def _placement(owner: Object) -> object:
    """An object's keys, and the channels that nothing animates."""
    animation, known = owner.animation_data, (owner.session_uid, len(owner.users_collection))
    if is_suspended(owner):  # Its keys are a preview's, which may in turn follow this one.
        return known
    played = [animation.action] if animation else []
    played += (
        [strip.action for track in animation.nla_tracks for strip in track.strips] if played else []
    )
    curves = [curve for action in played if action for curve in actions.fcurves(action, owner)]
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
