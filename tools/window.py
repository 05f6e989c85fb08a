"""A Blender window on a virtual screen, in which the window tests' driver plays scenarios."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from .machine import ROOT, install_system_packages

DRIVER = ROOT / "tests" / "window" / "driver.py"


def install_virtual_screen() -> None:
    """Xvfb for the window, and ImageMagick for screenshots of it."""
    if not all(map(shutil.which, ("xvfb-run", "xauth", "import"))):
        install_system_packages("xvfb", "xauth", "imagemagick")


def command(
    blender: Path, size: tuple[int, int], file: Path, scenarios: list[str], screenshots: Path
) -> list[str]:
    """Plays the named scenarios of a file in a window of some width and height, and quits."""
    width, height = map(str, size)
    plan = {"file": str(file), "names": scenarios, "screenshots": str(screenshots)}
    return [
        *("env", "WAYLAND_DISPLAY="),  # or Blender would open on the real screen
        *("xvfb-run", "--auto-servernum", f"--server-args=-screen 0 {width}x{height}x24"),
        *(str(blender), "--enable-event-simulate", "-noaudio", "-p", "0", "0", width, height),
        *("--python", str(DRIVER), "--", json.dumps(plan)),
    ]
