"""`blender --command motion_matching ...`."""

from typing import Any

import bpy

from . import main

_NAME = "motion_matching"
_handles: list[Any] = []


def _execute(argv: list[str]) -> int:
    return main(argv, program=f"blender --command {_NAME}")


def register() -> None:
    if not _handles:
        add_command: Any = bpy.utils.register_cli_command  # its stub leaves out the handle
        _handles.append(add_command(_NAME, _execute))


def unregister() -> None:
    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())
