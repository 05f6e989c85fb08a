"""The only code that touches `bpy.app.handlers`."""

from collections.abc import Callable

from bpy.app import handlers

Listener = Callable[..., None]

# Blender's handler lists for each event that the add-on tells apart.
_HANDLER_LISTS = {
    "before_save": ("save_pre",),
    "after_save": ("save_post", "save_post_fail"),
    "before_undo": ("undo_pre", "redo_pre"),
    "after_undo": ("undo_post", "redo_post"),
    "before_load": ("load_pre",),
    "after_load": ("load_post",),
    "before_render": ("render_init",),
    "after_update": ("depsgraph_update_post",),
}


def listen(event: str, listener: Listener, *, on: bool = True) -> None:
    """Start or stop calling a function on an event. Loading a file does not stop it."""
    for name in _HANDLER_LISTS[event]:
        listeners = getattr(handlers, name)
        if on and listener not in listeners:
            listeners.append(handlers.persistent(listener))
        elif not on and listener in listeners:
            listeners.remove(listener)
