"""Makes the README's screenshot and animation in a real window: `python -m tools.pictures`."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from . import blender, window
from .machine import ROOT, Unavailable

WINDOW_SIZE = 1440, 900
ANIMATION_CROP = "700x380+110+250"  # the part of the viewport that holds the shot
ANIMATION_DELAY = 12  # hundredths of a second: every third frame at 24 fps
FRAMES_AT_ONCE = 26
IMAGES = ROOT / "docs" / "images"


def _capture(scratch: Path) -> None:
    window.install_virtual_screen()
    executable = blender.executable()
    archive = blender.build_zip(blender.extension_tool(executable), scratch)
    variables = blender.install_zip(executable, archive, scratch / "profile")
    file = Path(__file__).with_name("picture_scenario.py")
    command = window.command(executable, WINDOW_SIZE, file, ["play_the_demo_scene"], scratch)
    subprocess.run(command, env={**variables, "TMPDIR": str(scratch)}, check=True)


def _convert(*arguments: object) -> None:
    subprocess.run(["convert", *map(str, arguments)], check=True)


def _assemble(scratch: Path) -> None:
    IMAGES.mkdir(exist_ok=True)
    still = IMAGES / "sidebar.png"
    _convert(scratch / "sidebar.png", "-strip", "+dither", "-colors", 255, still)
    shots, palette = sorted(scratch.glob("walk_*.png")), scratch / "palette.png"
    crop = ["-crop", ANIMATION_CROP, "+repage", "+dither"]
    # One palette for all frames, so that each stores only what moved.
    _convert(shots[len(shots) // 2], *crop, "-colors", 127, "-unique-colors", palette)
    frames = []
    for shot in shots:
        frames.append(shot.with_suffix(".gif"))
        _convert(shot, *crop, "-remap", palette, frames[-1])
    # All frames at once would exceed ImageMagick's default memory limit.
    parts = []
    for first in range(0, len(frames), FRAMES_AT_ONCE):
        parts.append(scratch / f"part_{first}.gif")
        some = frames[first : first + FRAMES_AT_ONCE]
        _convert("-delay", ANIMATION_DELAY, *some, "-layers", "Optimize", parts[-1])
    _convert(*parts, "-loop", 0, IMAGES / "demo.gif")


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        try:
            _capture(scratch)
        except Unavailable as error:
            print(error, file=sys.stderr)
            return 1
        if not (scratch / "sidebar.png").exists():
            print("The scenario failed. Blender's log is above.", file=sys.stderr)
            return 1
        _assemble(scratch)
    return 0


if __name__ == "__main__":
    sys.exit(main())
