"""A real Blender executable, and the extension zip built and installed by Blender's own tools."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from .environments import TEST_PACKAGES, bpy_python, plain_python
from .machine import (
    CACHE,
    ROOT,
    Unavailable,
    announce,
    install_system_packages,
    output_of,
    program_named_by,
)

DEBIAN_SUITE = "trixie"
OLDEST_BLENDER = (4, 2)


def executable() -> Path:
    """The Blender that BLENDER names, else the cached one, one on PATH, or Debian's."""
    if chosen := program_named_by("BLENDER"):
        return chosen
    if not _in_cache(DEBIAN_SUITE).exists():
        if (found := shutil.which("blender")) and _version(found) >= OLDEST_BLENDER:
            return Path(found)
        if not shutil.which("apt-get"):
            raise Unavailable("Install Blender 4.2 or later, and set BLENDER to its executable.")
    return from_debian(DEBIAN_SUITE)


def _in_cache(suite: str) -> Path:
    return CACHE / f"blender-{suite}" / "bin" / "blender"


def from_debian(suite: str) -> Path:
    """The Blender of a Debian suite such as "sid", unpacked in the cache on first use."""
    unpacked = _in_cache(suite)
    if not unpacked.exists():
        install_system_packages("patchelf", "debian-archive-keyring")
        announce(f"Unpacking Debian's Blender in {unpacked.parents[1]}")
        output_of("bash", ROOT / "tools" / "get-blender.sh", suite, unpacked.parents[1])
    return unpacked


def _version(blender: str) -> tuple[int, ...]:
    found = re.search(r"Blender (\d+)\.(\d+)", output_of(blender, "--version"))
    return tuple(map(int, found.groups())) if found else ()


def pytest_folder(blender: Path) -> Path:
    """A folder with pytest for the Python inside a Blender, which itself stays untouched."""
    show = "import sys; print('python=%d.%d' % sys.version_info[:2])"
    printed = output_of(blender, "--background", "--factory-startup", "--python-expr", show)
    version = re.findall(r"python=(\d+\.\d+)", printed)[-1]
    folder = CACHE / f"pytest-for-{version}"
    if not (folder / "pytest").is_dir():
        announce(f"Installing pytest in {folder}")
        options = ["--only-binary=:all:", f"--python-version={version}", f"--target={folder}"]
        output_of(plain_python(), "-m", "pip", "install", *options, *TEST_PACKAGES)
    return folder


def wheel_extension_tool() -> list[str]:
    """The bpy wheel's copy of `blender --command extension`."""
    python = bpy_python()
    script = next(python.parent.parent.rglob("bl_pkg/cli/blender_ext.py"))
    return [str(python), str(script)]


def extension_tool(blender: Path) -> list[str]:
    return [str(blender), "--factory-startup", "--command", "extension"]


def build_zip(tool: list[str], folder: Path) -> Path:
    """Build the extension in a folder, and pass it through Blender's validator."""
    manifest = (ROOT / "blender_manifest.toml").read_text()
    version = re.findall(r'^version = "(.+)"', manifest, re.MULTILINE)[0]
    archive = folder / f"motion_matching-{version}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    build = ["build", f"--source-dir={ROOT}", f"--output-filepath={archive}"]
    for arguments in (build, ["validate", str(archive)]):
        subprocess.run([*tool, *arguments], check=True)
    return archive


def clean_profile(folder: Path) -> dict[str, str]:
    """Environment variables under which Blender keeps its settings and add-ons in a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("BLENDER_USER_") and name != "PYTHONPATH"
    }
    return {**kept, "BLENDER_USER_RESOURCES": str(folder)}


def install_zip(blender: Path, archive: Path, profile: Path) -> dict[str, str]:
    """Install and enable the extension in a clean profile, and return that profile's variables."""
    variables = clean_profile(profile)
    install = ["extension", "install-file", "--repo=user_default", "--enable", str(archive)]
    subprocess.run([str(blender), "--command", *install], check=True, env=variables)
    return variables
