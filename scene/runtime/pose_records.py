"""An object's pose as plain data, to be put back later."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import Object

from ..curves import Key
from ..rigs.posing import set_property
from ..rigs.reading import property_value
from ..settings import settings_of
from ..transforms import WIDTHS, read_all


def pose_of(owner: Object, properties: Sequence[Key]) -> dict[str, Any]:
    """An object's transform, its bones' and some properties, as plain data."""
    state: dict[str, Any] = {"object": {name: list(getattr(owner, name)) for name in WIDTHS}}
    state["home"] = settings_of(owner).home
    if owner.pose:
        bones = owner.pose.bones
        state["names"] = bones.keys()
        state["bones"] = {
            name: read_all(bones, name, width).tolist() for name, width in WIDTHS.items()
        }
        state["properties"] = []
        for key in properties:
            with suppress(ValueError):
                state["properties"].append([*key, property_value(owner, key)])
    return state


def apply_pose(owner: Object, state: dict[str, Any]) -> None:
    for name, values in state["object"].items():
        setattr(owner, name, values)
    settings_of(owner).home = state["home"]
    if not owner.pose or "bones" not in state:
        return
    bones = owner.pose.bones
    same = len(bones) == len(state["names"])
    slots = (
        np.arange(len(bones)) if same else np.array([bones.find(name) for name in state["names"]])
    )
    for name, values in state["bones"].items():
        table = read_all(bones, name, WIDTHS[name])
        table[slots[slots >= 0]] = np.array(values)[slots >= 0]
        bones.foreach_set(name, table.ravel())
    for path, index, value in state["properties"]:
        with suppress(ValueError):
            set_property(owner, (path, index), value)
    owner.update_tag()
