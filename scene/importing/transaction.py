"""Records the data that an import adds to the file, so that it can be removed again.

Data is remembered by session id, never by reference, because the job pauses between files.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import ID, Object

# Every kind of data that the importers make. Shape keys go with their mesh.
_KINDS = (
    *("objects", "collections", "scenes", "actions", "armatures", "meshes", "curves"),
    *("pointclouds", "cameras", "lights", "materials", "node_groups", "textures", "images"),
    "worlds",
)


def _all_data() -> Iterator[ID]:
    for kind in _KINDS:
        yield from getattr(bpy.data, kind)


def find(ids: set[int]) -> list[Any]:
    return [data for data in _all_data() if data.session_uid in ids]


def remove(ids: set[int]) -> None:
    bpy.data.batch_remove(find(ids))


def remove_unused(ids: set[int], kept: Iterable[Object]) -> None:
    """Remove all of `ids` but the kept objects and the data that they use."""
    kinds = Object | bpy.types.Collection | bpy.types.Scene | bpy.types.Action
    holders = {data.session_uid for data in find(ids) if isinstance(data, kinds)}
    remove(holders - {item.session_uid for item in kept})
    while unused := [data for data in find(ids) if data.users == data.use_fake_user]:
        bpy.data.batch_remove(unused)


def _set_mode(mode: Any) -> None:
    view_layer: Any = bpy.context.view_layer
    active = view_layer.objects.active
    operator: Any = bpy.ops.object.mode_set
    if active and active.mode != mode and operator.poll():
        operator(mode=mode)


def _select_only(objects: Iterable[Object], active: Object | None) -> None:
    view_layer: Any = bpy.context.view_layer
    view_layer.update()
    chosen = set(objects)
    for item in view_layer.objects:
        if item.select_get() != (item in chosen):
            item.select_set(item in chosen)
    if active is None or active.name in view_layer.objects:
        view_layer.objects.active = active


class ImportTransaction:
    """The data added so far, and the user's mode and selection from before."""

    def __init__(self) -> None:
        view_layer: Any = bpy.context.view_layer
        active = view_layer.objects.active
        self._added: set[int] = set()
        self._selected = {item.session_uid for item in view_layer.objects.selected if item}
        self._active = {active.session_uid} if active else set()
        self._mode = active.mode if active else "OBJECT"

    @contextlib.contextmanager
    def adding(self) -> Iterator[set[int]]:
        """Gives a set that, after the block, holds the ids of the data made in it."""
        before = {data.session_uid for data in _all_data()}
        added: set[int] = set()
        try:
            yield added
        finally:
            added.update({data.session_uid for data in _all_data()} - before)
            self._added |= added

    @contextlib.contextmanager
    def importing(self) -> Iterator[set[int]]:
        """`adding`, with what the importers assume: object mode and a visible collection."""
        view_layer: Any = bpy.context.view_layer
        _set_mode("OBJECT")
        _select_only((), None)
        collection = view_layer.active_layer_collection
        view_layer.active_layer_collection = view_layer.layer_collection
        try:
            with self.adding() as added:
                yield added
        finally:
            _set_mode("OBJECT")
            view_layer.active_layer_collection = collection

    def finish(self, armature: Object) -> None:
        """Select the armature, in the mode it was in if the user was working on it."""
        _select_only([armature], armature)
        if armature.session_uid in self._active:
            _set_mode(self._mode)

    def roll_back(self) -> None:
        _set_mode("OBJECT")
        remove(self._added)
        _select_only(find(self._selected), next(iter(find(self._active)), None))
        _set_mode(self._mode)
