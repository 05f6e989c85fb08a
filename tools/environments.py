"""Virtual environments in the cache, each made on first use."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .machine import (
    CACHE,
    ON_WINDOWS,
    ROOT,
    Unavailable,
    announce,
    install_system_packages,
    installed_python,
    output_of,
    python_folder,
    succeeds,
)

PYTHON_FOR_BPY = {"4.2": "3.11", "4.5": "3.11", "5.2": "3.13", "5.3": "3.13"}
MAIN_BPY = "4.5"
MAIN_PYTHON = PYTHON_FOR_BPY[MAIN_BPY]
TEST_PACKAGES = ("pytest>=8", "hypothesis")
# Pinned, since a new release of any of them finds new faults in unchanged code.
LINT_PACKAGES = ("ruff==0.17.*", "mypy==2.5.*", "fake-bpy-module-4-5==20260730", "numpy==1.26.*")
# The bpy wheels link to these even with no window.
BPY_LIBRARIES = (
    *("libegl1", "libgl1", "libgl1-mesa-dri", "libsm6", "libx11-6", "libxfixes3"),
    *("libxi6", "libxkbcommon0", "libxrender1", "libxxf86vm1"),
)


def program_in(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if ON_WINDOWS else environment / "bin" / name


def base_python(version: str) -> Path:
    """An interpreter of a version such as "3.11", downloaded if the machine has none."""
    if found := installed_python(version):
        return found
    announce(f"Getting Python {version}")
    folder = python_folder(version)
    try:
        if shutil.which("micromamba"):
            output_of(
                "micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", f"python={version}"
            )
        else:
            uv = shutil.which("uv") or _environment("uv", None, ["uv"]).with_name("uv")
            output_of(uv, "python", "install", "--no-bin", "--install-dir", folder, version)
    except Unavailable as error:
        raise Unavailable(f"Install Python {version}; it could not be fetched. {error}") from error
    if found := installed_python(version):
        return found
    raise Unavailable(f"Install Python {version}; the one in {folder} does not run.")


def _environment(name: str, version: str | None, packages: Sequence[str]) -> Path:
    """The interpreter of an environment that holds the packages. No version means this one."""
    folder = CACHE / name
    python, record = program_in(folder, "python"), folder / "installed.txt"
    if not succeeds(python, "-c", "import pip"):
        output_of(
            base_python(version) if version else sys.executable, "-m", "venv", "--clear", folder
        )
    installed = record.read_text().split() if record.exists() else []
    if not set(packages) <= set(installed):
        announce(f"Installing {', '.join(packages)} in {folder}")
        output_of(python, "-m", "pip", "install", "--no-compile", *packages)
        record.write_text("\n".join(packages))
    return python


def plain_python() -> Path:
    """Has pytest and numpy, and no bpy."""
    version = None if sys.version_info[:2] >= (3, 11) else MAIN_PYTHON
    return _environment("plain", version, [*TEST_PACKAGES, "pytest-blender==3.*", "numpy"])


def lint_python() -> Path:
    return _environment("lint", MAIN_PYTHON, LINT_PACKAGES)


def bpy_python(version: str = MAIN_BPY, extra_packages: Sequence[str] = ()) -> Path:
    packages = [f"bpy=={version}.*", *TEST_PACKAGES, *extra_packages]
    python = _environment(f"bpy-{version}", PYTHON_FOR_BPY[version], packages)
    if not succeeds(python, "-c", "import bpy"):
        install_system_packages(*BPY_LIBRARIES)
        output_of(python, "-c", "import bpy")
    return python


def gltf_validator() -> Path:
    """The folder of Khronos's validator, for node's `require`."""
    prefix = CACHE / "gltf-validator"
    module = prefix / "node_modules" / "gltf-validator"
    if not (module / "package.json").exists():
        if not shutil.which("npm"):
            install_system_packages("nodejs", "npm")
        announce(f"Installing gltf-validator in {prefix}")
        prefix.mkdir(parents=True, exist_ok=True)
        npm = shutil.which("npm") or "npm"
        output_of(npm, "install", "--prefix", prefix, "gltf-validator@2.0.0-dev.3.10")
    return module


@contextmanager
def checkout_as_package() -> Iterator[Path]:
    """A folder in which the checkout goes by the package's name, whatever its own is."""
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder) / "motion_matching"
        try:
            os.symlink(ROOT, package, target_is_directory=True)
        except OSError:  # Windows lets few users make links
            shutil.copytree(ROOT, package, ignore=shutil.ignore_patterns(".*"))
        yield Path(folder)
