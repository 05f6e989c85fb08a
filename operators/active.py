"""Which character the interface is about."""

from collections.abc import Iterator

from bpy.types import Context, Object

from ..scene.settings import settings_of

_last_shown = 0  # an anchor's session_uid, so that picking a prop does not empty the sidebar


def _lineage(owner: Object | None) -> Iterator[Object]:
    while owner:
        yield owner
        owner = owner.parent


def _is_set_up(owner: Object) -> bool:
    settings = settings_of(owner)
    in_use = settings.format or settings.matching_enabled or settings.root_motion_enabled
    return bool(in_use) and (
        owner.type == "ARMATURE" or any(own.type == "ARMATURE" for own in owner.children_recursive)
    )


def anchor_containing(picked: Object) -> Object | None:
    """The character that an armature, its mesh or its parent belongs to."""
    lineage = list(_lineage(picked))
    if picked.type == "MESH" and not any(own.type == "ARMATURE" for own in lineage):
        lineage += _lineage(picked.find_armature())
    if set_up := [own for own in lineage if _is_set_up(own)]:
        return set_up[-1]
    if rig := next((own for own in lineage if own.type == "ARMATURE"), None):
        return rig
    below = picked.children_recursive if picked.type == "EMPTY" else []
    if any(own.type == "ARMATURE" for own in below):
        return next((own for own in below if _is_set_up(own)), picked)
    return None


def _is_directed_by(anchor: Object, picked: Object | None) -> bool:
    settings = settings_of(anchor)
    used = (settings.curve, settings.ground, settings.target, settings.facing_object)
    return bool(picked) and picked in (*used, *(mark.object for mark in settings.marks))


def anchor_of(context: Context) -> Object | None:
    """The active object's character, else one that it directs, else the one last shown."""
    global _last_shown
    picked = context.view_layer.objects.active if context.view_layer else None
    anchor = picked and anchor_containing(picked)
    if not anchor:
        anchor = max(
            (
                own
                for own in context.scene.objects
                if _is_set_up(own) or own.session_uid == _last_shown
            ),
            key=lambda own: (_is_directed_by(own, picked), own.session_uid == _last_shown),
            default=None,
        )
    if anchor:
        _last_shown = anchor.session_uid
    return anchor
