"""Tests on real clips may be skipped on a developer's machine, but never in CI."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("ci", "outcome"), [("true", "1 error"), ("", "1 skipped")])
def test_missing_shared_data_fails_only_in_ci(tmp_path, ci, outcome):
    (tmp_path / "test_real.py").write_text("def test_real(shared): pass")
    variables = {
        "CI": ci,
        "MOTION_MATCHING_SHARED": str(tmp_path / "absent"),
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    command = [sys.executable, "-m", "pytest", "-p", "no:pytest-blender", "-p", "conftest", "-ra"]
    run = subprocess.run(
        command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
    )
    assert outcome in run.stdout and "the real clips are not at" in run.stdout
