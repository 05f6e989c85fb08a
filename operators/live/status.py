"""The keys of live play, in the status bar."""

from typing import Any

from bpy.types import Context

from ...api.internal.live import Play
from ..base import draw_hint

_DRIVING = (
    (("EVENT_W", "EVENT_A", "EVENT_S", "EVENT_D"), "Move"),
    (("EVENT_SHIFT",), "Run"),
    (("MOUSE_LMB",), "Walk There"),
    (("EVENT_F",), "Hold Facing"),
)
_CHANGING = ((("EVENT_A", "EVENT_D"), "Change Clip"),)
_FOLLOWING = ((("EVENT_C",), "Follow View"),)
_RECORDING = ((("EVENT_RETURN",), "Keep"), (("EVENT_ESC",), "Discard"))
_AUDITIONING = ((("EVENT_ESC",), "Stop"),)


def draw_keys(header: Any, _context: Context) -> None:
    playing = Play.current
    if not playing:
        return
    for icons, text in (
        *(_CHANGING if playing.plays_root_motion else _DRIVING),
        *_FOLLOWING,
        *(_AUDITIONING if playing.auditions else _RECORDING),
    ):
        draw_hint(header.layout, icons, text)
