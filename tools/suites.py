"""The test suites: what each runs under, and running them side by side."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from . import blender, godot, window
from .environments import MAIN_BPY, bpy_python, gltf_validator, plain_python
from .machine import IN_CI, ROOT, Unavailable, announce

SUITES_AT_ONCE = 2
NO_TESTS_SELECTED = 5  # pytest's exit status
IN_EVERY_VERSION = ("-m", "not slow or every_version")
# pytest-blender hands sys.argv to a pytest inside Blender. Only that one can load the conftests.
OUTER_PYTEST = "import pytest, sys; sys.exit(pytest.main(['--noconftest', *sys.argv[1:]]))"


@dataclass(frozen=True)
class Launch:
    """How to start pytest. The tests and the user's arguments go between the two commands."""

    command: Sequence[str | Path]
    command_end: Sequence[str] = ()
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Suite:
    name: str
    folder: str  # under tests/
    prepare: Callable[[], Launch]
    by_default: bool = True  # or only when it is named


def _plain() -> Launch:
    return Launch([plain_python(), "-m", "pytest"])


def _validator_variables() -> dict[str, str]:
    try:
        return {"GLTF_VALIDATOR": str(gltf_validator())}
    except Unavailable as error:
        if IN_CI:
            raise
        announce(f"Going without the glTF validator. {error}")
        return {}


def _under_wheel(version: str) -> Launch:
    pytest = [bpy_python(version), ROOT / "tools" / "pytest_under_bpy.py"]
    selection = () if version == MAIN_BPY else IN_EVERY_VERSION
    return Launch([*pytest, *selection], variables=_validator_variables())


def _in_executable() -> Launch:
    executable = blender.executable()
    plugin: list[str | Path] = ["-p", "pytest-blender", "--blender-executable", executable]
    return Launch(
        [plain_python(), "-Wignore", "-c", OUTER_PYTEST, *plugin, *IN_EVERY_VERSION],
        # Without the exit code, a Blender that cannot import pytest passes having run nothing.
        ["--", "--factory-startup", "--python-use-system-env", "--python-exit-code", "1"],
        {"PYTHONPATH": str(blender.pytest_folder(executable)), **_validator_variables()},
    )


def _window() -> Launch:
    window.install_virtual_screen()
    blender.executable()
    return _plain()


def _window_of_sid() -> Launch:
    window.install_virtual_screen()
    return replace(_plain(), variables={"BLENDER": str(blender.from_debian("sid"))})


def _release() -> Launch:
    bpy_python()
    return _plain()


def _engine() -> Launch:
    godot.executable()
    return Launch([bpy_python(), ROOT / "tools" / "pytest_under_bpy.py"])


# Roughly the longest first, so that both cores stay busy to the end.
SUITES = (
    Suite(f"bpy-{MAIN_BPY}", "blender", partial(_under_wheel, MAIN_BPY)),
    Suite("window", "window", _window),
    Suite("executable", "blender", _in_executable),
    Suite("bpy-4.2", "blender", partial(_under_wheel, "4.2")),
    Suite("bpy-5.2", "blender", partial(_under_wheel, "5.2")),
    Suite("bpy-5.3", "blender", partial(_under_wheel, "5.3")),
    Suite("core", "core", _plain),
    Suite("release", "release", _release),
    # These come from Debian sid, which changes, so CI must not depend on them.
    Suite("window-sid", "window", _window_of_sid, by_default=False),
    Suite("engine", "engine", _engine, by_default=False),
)
NAMES = sorted({name for suite in SUITES for name in (suite.name, suite.folder)})


def _tests_folder(argument: str) -> str | None:
    """The folder under tests/ that an argument such as tests/core/test_quat.py points into."""
    parts = Path(argument).parts
    return parts[1] if len(parts) > 1 and parts[0] == "tests" else None


def _run(suite: Suite, launch: Launch, arguments: list[str], *, live: bool) -> tuple[int, float]:
    """A suite's exit status and seconds. Unless it is live, its output comes in one piece."""
    tests = [word for word in arguments if _tests_folder(word) == suite.folder]
    options = [word for word in arguments if not _tests_folder(word)]
    command = [*launch.command, "-q", *(tests or [f"tests/{suite.folder}"]), *options]
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        variables = {
            **os.environ,
            "BLENDER_USER_RESOURCES": scratch,
            "OPENBLAS_NUM_THREADS": "1",
            **launch.variables,
        }
        done = subprocess.run(
            [*map(str, command), *launch.command_end],
            cwd=ROOT,
            env=variables,
            stdout=None if live else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    if not live:
        sys.stdout.write(f"== {suite.name}\n{done.stdout}")
        sys.stdout.flush()
    return done.returncode, time.monotonic() - started


def _chosen(names: list[str], arguments: list[str]) -> list[Suite]:
    """By name, else by the tests among the arguments. A folder stands for its usual suites."""
    wanted = set(names) or set(filter(None, map(_tests_folder, arguments)))
    return [
        suite
        for suite in SUITES
        if suite.name in wanted or (suite.by_default and (not wanted or suite.folder in wanted))
    ]


def run(words: list[str]) -> int:
    """Run the suites that the leading words name, or the usual ones. The rest goes to pytest."""
    count = next((index for index, word in enumerate(words) if word not in NAMES), len(words))
    arguments = words[count:]
    chosen = _chosen(words[:count], arguments)
    announce(f"Running {', '.join(suite.name for suite in chosen) or 'nothing'}")

    runs, skipped = {}, []
    with ThreadPoolExecutor(SUITES_AT_ONCE) as pool:
        for suite in chosen:  # Each is set up while those before it run.
            try:
                launch = suite.prepare()
            except Unavailable as error:
                if IN_CI:
                    pool.shutdown(cancel_futures=True)
                    raise
                announce(f"Skipping {suite.name}. {error}")
                skipped.append(suite.name)
            else:
                runs[suite.name] = pool.submit(
                    _run, suite, launch, arguments, live=len(chosen) == 1
                )
    # A filter may leave some suites empty. With none, an empty suite is a fault.
    verdicts = {0: "passed", NO_TESTS_SELECTED: "empty" if arguments else "FAILED"}
    outcomes = []
    for name, finished in runs.items():
        status, seconds = finished.result()
        outcomes.append(verdicts.get(status, "FAILED"))
        announce(f"{name:<11}{outcomes[-1]:<7}{seconds:4.0f} s")
    for name in skipped:
        announce(f"{name:<11}skipped")
    return 0 if "passed" in outcomes and "FAILED" not in outcomes else 1
