"""Loads the checkout as the package `motion_matching`, whatever its folder is called."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("MOTION_MATCHING_SHARED", ROOT.parent / "shared"))

if "motion_matching" not in sys.modules:
    spec = importlib.util.spec_from_file_location(
        "motion_matching", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
    )
    sys.modules["motion_matching"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["motion_matching"])


@pytest.fixture(scope="session")
def shared():
    """The folder of real clips, courses and the yardstick, which is not part of the project."""
    if not (SHARED / "data").is_dir():
        from motion_matching.tools.machine import IN_CI

        stop = pytest.fail if IN_CI else pytest.skip
        stop(f"the real clips are not at {SHARED}; set MOTION_MATCHING_SHARED")
    return SHARED
