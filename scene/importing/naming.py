"""Derives clip names from the titles of a file's animations."""

import re
from collections.abc import Iterable

from ..actions import LONGEST_NAME

_SAYS_NOTHING = re.compile(
    r"(mixamo\.com|(unreal|default)? ?take|(base|anim)? ?layer|(base ?)?anim(ation)?( ?stack)?"
    r"|(armature)?(action)?|scene|root|motion|clip|default|untitled)[\W_]*[\d.]*",
    re.IGNORECASE,
)


def clip_name(title: str, owner: str) -> str:
    """The descriptive part of an animation's title, or "" for one such as "Take 001"."""
    parts = [part.strip() for part in title.split("|")]
    parts = [part.removesuffix("-loop") for part in parts]  # how an export tells Godot to loop
    if len(parts) > 1 and len(f"{owner}|{title}".encode()) >= LONGEST_NAME:
        parts.pop()
    # Blender exports a take as "object|action"; its importer adds the layer's name after that.
    while len(parts) > 1 and without_number(parts[0]) == without_number(owner):
        parts.pop(0)
    return next((part for part in parts if not _SAYS_NOTHING.fullmatch(part)), "")


def is_foreign(title: str, action_names: Iterable[str], others: Iterable[str]) -> bool:
    """Whether a take is another object's: Blender exports a camera's action for every object."""
    action = title.partition("|")[2]
    theirs = {f"{other}|{without_number(other)}|{action}" for other in others}
    return not theirs.isdisjoint(action_names)


def without_number(name: str) -> str:
    """A name without the ".001" that Blender adds to keep it unique."""
    return re.sub(r"\.\d{3}$", "", name)
