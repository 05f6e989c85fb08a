"""What a running operator shows in the status bar: its keys, or its progress."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Context, UILayout

from ..core.errors import readable
from ..core.jobs import Progress


def show_status(context: Context, draw: Any) -> None:
    """Fill the status bar by a draw function, or with None give it back."""
    workspace = context.workspace or bpy.data.workspaces[0]
    workspace.status_text_set(draw)


def draw_hint(layout: UILayout, icons: Sequence[Any], text: str) -> None:
    row = layout.row(align=True)
    for icon in icons:
        row.label(icon=icon)
        if icon == "EVENT_ESC" and bpy.app.version >= (4, 3):
            row.separator(factor=1.5)  # its key is drawn wider than an icon
    row.label(text=text)


def show_progress(context: Context, progress: Progress) -> None:
    def draw(header: Any, _context: Context) -> None:
        bar = header.layout.row()
        bar.ui_units_x = 16
        bar.progress(factor=progress.share, text=f"{readable(progress.text)}  {progress.share:.0%}")
        draw_hint(header.layout, ("EVENT_ESC",), "Cancel")

    show_status(context, draw)
