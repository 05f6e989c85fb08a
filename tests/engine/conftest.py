"""Exports a character, and plays the file in Godot."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import bpy
import motion_matching
import numpy as np
import pytest
from motion_matching import api
from motion_matching.tools import godot

sys.path.append(str(Path(__file__).parents[1] / "blender"))  # its rigs and staging

SECONDS_PER_LAUNCH = 120
IMPORT_FILE = '[remap]\nimporter="scene"\n[params]\nfbx/importer=0\n'  # Godot's own FBX reader
# As the manual has it.
OPTIMIZER_OFF = '_subresources={"nodes":{"PATH:AnimationPlayer":{"optimizer/enabled":false}}}'


@pytest.fixture(autouse=True)
def scene():
    """An empty file at 30 fps."""
    motion_matching.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    return bpy.context.scene


def _run(project, *arguments):
    command = [godot.executable(), "--headless", "--path", project, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_PER_LAUNCH)
    assert not done.returncode and "ERROR" not in done.stderr, done.stdout + done.stderr


@pytest.fixture
def in_godot(tmp_path):
    """What `play.gd` saw, in Godot's axes: Y is up, and a character faces +Z."""

    def play(anchor, suffix=".glb", *, laps=1, optimizer=False):
        project = Path(tempfile.mkdtemp(dir=tmp_path))
        (project / "project.godot").write_text("config_version=5\n")
        shutil.copy(Path(__file__).with_name("play.gd"), project)
        path = api.export_take(anchor, project / f"take{suffix}")
        if not optimizer:
            Path(f"{path}.import").write_text(IMPORT_FILE + OPTIMIZER_OFF)
        _run(project, "--import")
        _run(project, "-s", "play.gd", "--", f"res://{path.name}", str(laps), project / "seen.json")
        seen = json.loads((project / "seen.json").read_text())
        arrays = {name: np.array(seen[name]) for name in ("rest", "joints", "places", "yaws")}
        return SimpleNamespace(**seen | arrays)

    return play
