"""Names for clips."""

import re

from .sources import Source

_SAYS_NOTHING = re.compile(
    r"(mixamo\.com|(unreal|default)? ?take|(base|anim)? ?layer|(base ?)?anim(ation)?( ?stack)?"
    r"|(armature)?(action)?|scene|root|motion|clip|default|untitled)[\W_]*[\d.]*",
    re.IGNORECASE,
)
_LONGEST_NAME = 63  # bytes; Blender 4 cuts a name off here, perhaps in the middle of a word


def clip_names(source: Source, owner: str) -> list[str]:
    """A name for each motion: its own where that says something, else the file's."""
    return [_meaning(motion.title, owner) or source.path.stem for motion in source.motions]


def _meaning(title: str, owner: str) -> str:
    parts = [part.strip() for part in title.split("|")]
    if len(parts) > 1 and len(f"{owner}|{title}".encode()) >= _LONGEST_NAME:
        parts.pop()
    # Blender exports a take as "object|action"; its importer adds the layer's name after that.
    if len(parts) > 1 and without_number(parts[0]) == without_number(owner):
        parts.pop(0)
    return next((part for part in parts if not _SAYS_NOTHING.fullmatch(part)), "")


def without_number(name: str) -> str:
    """A name without the ".001" that Blender adds to keep it unique."""
    return re.sub(r"\.\d{3}$", "", name)
