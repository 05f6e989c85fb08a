"""The commands of `run.py`."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import blender, suites
from .environments import bpy_python, checkout_as_package, lint_python
from .machine import CACHE, ROOT, Unavailable

BENCHMARKS = ROOT / "tests" / "benchmarks"


def _run_with_package(*command: str | Path) -> int:
    with checkout_as_package() as folder:
        variables = {**os.environ, "PYTHONPATH": str(folder)}
        return subprocess.run([str(word) for word in command], env=variables).returncode


def demo(arguments: list[str]) -> int:
    """Bake the demo scene to demo.blend, or to `-o FILE`."""
    entry_point = "import sys; from motion_matching.cli import main; sys.exit(main())"
    return _run_with_package(bpy_python(), "-c", entry_point, "demo", "--staged", *arguments)


def test(arguments: list[str]) -> int:
    """Run the named suites, or those of CI. Further arguments go to pytest."""
    return suites.run(arguments)


def lint(arguments: list[str]) -> int:
    """Check everything with ruff, and the source with mypy."""
    python = str(lint_python())
    mypy = ["mypy", f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={CACHE / 'mypy'}"]
    with checkout_as_package() as folder:
        checks = [
            (["ruff", "check", *arguments], ROOT),
            (["ruff", "format", "--check", *arguments], ROOT),
            ([*mypy, "-p", "motion_matching"], folder),
        ]
        runs = [subprocess.run([python, "-m", *check], cwd=place) for check, place in checks]
    return int(any(run.returncode for run in runs))


def build_zip(arguments: list[str]) -> int:
    """Build and validate the extension zip, in dist/ or the given folder."""
    if os.environ.get("BLENDER"):
        tool = blender.extension_tool(blender.executable())
    else:
        tool = blender.wheel_extension_tool()
    print(blender.build_zip(tool, Path(arguments[0]).absolute() if arguments else ROOT / "dist"))
    return 0


def quality(arguments: list[str]) -> int:
    """Measure the quality of takes baked from real clips."""
    return _run_with_package(bpy_python(), BENCHMARKS / "quality.py", *arguments)


def benchmark(arguments: list[str]) -> int:
    """Measure speed, beside FAISS and SciPy."""
    python = bpy_python(extra_packages=("faiss-cpu", "scipy"))
    return _run_with_package(python, BENCHMARKS / "speed.py", *arguments)


COMMANDS: dict[str, Callable[[list[str]], int]] = {
    "demo": demo,
    "test": test,
    "lint": lint,
    "zip": build_zip,
    "quality": quality,
    "benchmark": benchmark,
}


def _usage() -> str:
    return "\n".join(
        [
            "usage: python run.py COMMAND [ARGUMENT...]\n",
            *(f"  {name:<11}{command.__doc__}" for name, command in COMMANDS.items()),
            f"\nSuites: {', '.join(suites.NAMES)}.",
            f"Each command installs what it needs in {CACHE}.",
        ]
    )


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(_usage())
        return 0
    if not arguments or arguments[0] not in COMMANDS:
        print(_usage(), file=sys.stderr)
        return 2
    try:
        return COMMANDS[arguments[0]](arguments[1:])
    except (Unavailable, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 1
