"""Which character the interface is about."""

from bpy.types import Context, Object

from ..api.internal.characters import anchor_containing, is_directed_by, is_set_up

_last_shown = 0  # an anchor's session_uid, so that picking a prop does not empty the sidebar


def anchor_of(context: Context) -> Object | None:
    """The active object's character, else one that it directs, else the one last shown."""
    global _last_shown
    picked = context.view_layer.objects.active if context.view_layer else None
    anchor = picked and anchor_containing(picked)
    if not anchor:
        known = [o for o in context.scene.objects if is_set_up(o) or o.session_uid == _last_shown]
        anchor = max(
            known,
            key=lambda owner: (is_directed_by(owner, picked), owner.session_uid == _last_shown),
            default=None,
        )
    if anchor:
        _last_shown = anchor.session_uid
    return anchor
