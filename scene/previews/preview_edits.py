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
from ..settings import followed_target, settings_of
from ..shots.watching import body_of
from .object_states import curve_shape, fixed_channels, placement_state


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
        # A large set is mostly still, and `placement_state` would be too slow for all of it.
        movers = evaluated.movers(parts)
        placed = evaluated.movers([*placed, *(each for each in movers if each.animation_data)])
        # Scrubbing updates the geometry of what moves, which is no edit.
        counted += [*parts, *filter(_has_fixed_shape, placed)]
        return (
            (
                revisions.revision,
                len(settings.marks),
                len(settings.tag_ranges),
                anchor.mode == "EDIT",
            ),
            (scene.frame_start, scene.frame_end, frame_rate(scene)),
            [data and (data.session_uid, self._counts[data.session_uid]) for data in counted],
            [placement_state(owner) for owner in placed],
            [fixed_channels(owner, ["scale"]) for owner in (anchor, *armatures_of(anchor))],
            [np.array(part.matrix_basis).tobytes() for part in movers if not part.animation_data],
            [curve_shape(owner) for owner in placed if owner.type == "CURVE"],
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
            [placement_state(owner) for owner in evaluated.movers([anchor.parent])],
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


def _has_fixed_shape(owner: Object) -> bool:
    return owner.type in ("MESH", "CURVE") and evaluated.is_still(owner)
