"""A Godot 4 executable, for the tests that import exports into a real engine."""

from __future__ import annotations

import shutil
from pathlib import Path

from .machine import (
    CACHE,
    ROOT,
    Unavailable,
    announce,
    install_system_packages,
    output_of,
    program_named_by,
)


def executable() -> Path:
    """The Godot that GODOT names, else Debian's."""
    if chosen := program_named_by("GODOT"):
        return chosen
    folder = CACHE / "godot-sid"
    unpacked = folder / "bin" / "godot"
    if not unpacked.exists():
        if not shutil.which("apt-get"):
            raise Unavailable("Install Godot 4.4 or later, and set GODOT to its executable.")
        install_system_packages("patchelf", "debian-archive-keyring")
        announce(f"Unpacking Debian's Godot in {folder}")
        output_of("bash", ROOT / "tools" / "get-godot.sh", folder)
    return unpacked
