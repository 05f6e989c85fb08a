"""This machine: the cache folder, running programs, system packages and Python versions."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "motion-matching"
IN_CI = os.environ.get("CI", "").lower() == "true"
ON_WINDOWS = os.name == "nt"


class Unavailable(Exception):
    """Something cannot be had on this machine. The message says what, and the remedy."""


def announce(text: str) -> None:
    print(f"== {text}", flush=True)


def output_of(*command: str | Path) -> str:
    """What a set-up command prints. Its failure makes what it sets up unavailable."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Unavailable(f"Cannot run {words[0]}: {error.strerror}.") from error
    if done.returncode:
        last_lines = (done.stdout + done.stderr).strip().splitlines()[-12:]
        raise Unavailable("\n".join([f"This failed: {' '.join(words)}", *last_lines]))
    return done.stdout.strip()


def succeeds(*command: str | Path) -> bool:
    try:
        output_of(*command)
    except Unavailable:
        return False
    return True


def program_named_by(variable: str) -> Path | None:
    """The executable that an environment variable names, if that is set."""
    if not (chosen := os.environ.get(variable)):
        return None
    if not (found := shutil.which(chosen)):
        raise Unavailable(f'{variable} is "{chosen}", which is not an executable.')
    return Path(found).absolute()


def install_system_packages(*names: str) -> None:
    """Install the missing ones of these Debian packages, or else say how."""
    if not shutil.which("apt-get"):
        raise Unavailable(f"Install this system's counterparts of: {' '.join(names)}.")
    missing = [name for name in names if not _is_installed(name)]
    if not missing:
        return
    if os.geteuid() != 0:
        raise Unavailable(f"Run: sudo apt-get install {' '.join(missing)}")
    announce(f"Installing with apt-get: {' '.join(missing)}")
    output_of("apt-get", "update")
    install = ["apt-get", "install", "--yes", "--no-install-recommends", *missing]
    output_of("env", "DEBIAN_FRONTEND=noninteractive", *install)


def _is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", package]
    return "installed" in subprocess.run(query, capture_output=True, text=True).stdout.split()


def installed_python(version: str) -> Path | None:
    """An interpreter of a version such as "3.11" that is already on this machine."""
    check = f"import sys, ensurepip; assert sys.version.startswith('{version}.')"
    # A pyenv shim on PATH can exist and still refuse to run, so each candidate is tried.
    return next((path for path in _candidates(version) if succeeds(path, "-c", check)), None)


def _candidates(version: str) -> Iterator[Path]:
    yield Path(sys.executable)
    if on_path := shutil.which(f"python{version}"):
        yield Path(on_path)
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/python"), reverse=True)
    for pattern in ("bin/python", "python.exe", "*/bin/python", "*/python.exe"):
        yield from sorted(python_folder(version).glob(pattern))


def python_folder(version: str) -> Path:
    """Where a downloaded interpreter goes."""
    return CACHE / f"python-{version}"
