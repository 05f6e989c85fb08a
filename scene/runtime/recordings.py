"""What each character last played live, kept in memory until it is baked or the file is closed."""

from collections.abc import Callable
from typing import NamedTuple

from bpy.types import Object

from ...core.takes.take import Take
from ..clips.builds import Built


class Recording(NamedTuple):
    built: Built
    take: Take
    seconds: float  # played; the take may run a part of a tick longer


# By anchor. While a character plays, its entry reads the growing history only when asked.
sources: dict[int, Callable[[], Recording]] = {}


def exists(anchor: Object) -> bool:
    return anchor.session_uid in sources


def latest(anchor: Object) -> Recording | None:
    source = sources.get(anchor.session_uid)
    return source() if source else None
