"""The architecture's rules, read from the source without importing it."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import motion_matching
import pytest

ROOT = Path(motion_matching.__file__).parent
NOT_SHIPPED = {"build", "dist", "docs", "run.py", "tests", "tools", "venv"}
# A layer may import itself and those of a lower rank.
RANKS = {
    "core": 0,
    "scene": 1,
    "api": 2,
    "cli": 3,
    "operators": 3,
    "panels": 4,
    "registration": 5,
    "__init__": 6,
}
SHIPPED_WITH_BLENDER = {
    *("addon_utils", "bl_ui", "blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras"),
    *("idprop", "io_anim_bvh", "io_scene_fbx", "io_scene_gltf2", "mathutils", "numpy"),
}
THREADS = {"_thread", "concurrent", "threading"}


def source_files():
    for entry in sorted(ROOT.iterdir()):
        if entry.name not in NOT_SHIPPED and not entry.name.startswith("."):
            paths = entry.rglob("*.py") if entry.is_dir() else [entry]
            yield from (path.relative_to(ROOT) for path in paths if path.suffix == ".py")


def layer_of(path):
    return path.parts[0].removesuffix(".py")


def imports(path, source):
    """The layers and the outside packages that a file imports, inside functions too."""
    layers, packages = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            packages |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            packages.add(node.module.split(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = [*path.parts[: -node.level], *(node.module.split(".") if node.module else [])]
            layers |= {base[0]} if base else {alias.name for alias in node.names}
    return layers, packages


@pytest.fixture(scope="module")
def imported():
    return {path: imports(path, (ROOT / path).read_text("utf-8")) for path in source_files()}


def test_every_form_of_import_is_seen():
    source = "import bpy.types\nfrom . import a\nfrom ... import api\ndef f(): from ...cli import b"
    assert imports(Path("core/demo/gait.py"), source) == ({"core", "api", "cli"}, {"bpy"})


def test_every_file_belongs_to_a_layer(imported):
    assert Path("core/quat.py") in imported
    assert [path for path in imported if layer_of(path) not in RANKS] == []


def test_imports_run_one_way(imported):
    upward = [
        f"{path} imports {layer}"
        for path, (layers, _) in imported.items()
        for layer in layers - {layer_of(path)}
        if RANKS[layer] >= RANKS[layer_of(path)]
    ]
    assert upward == []


def units_imported(path, source):
    """The folders and loose files of its own layer that a file imports, other than its own."""
    units = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*path.parts[: -node.level], *(node.module.split(".") if node.module else [])]
            names = [[*base, alias.name] for alias in node.names]
            units |= {name[1] for name in names if name[0] == path.parts[0] and len(name) > 1}
    return units - {path.parts[1].removesuffix(".py")}


def test_every_form_of_import_within_a_layer_is_seen():
    source = "from . import a\n"
    source += "from .. import quat, rigs\nfrom ..live.b import c\nfrom ... import api"
    assert units_imported(Path("core/takes/take.py"), source) == {"quat", "rigs", "live"}


@pytest.mark.parametrize("layer", ["core", "scene"])
def test_no_folders_of_a_layer_import_each_other_in_a_circle(layer):
    graph = defaultdict(set)
    for path in source_files():
        if layer_of(path) == layer:
            source = (ROOT / path).read_text("utf-8")
            graph[path.parts[1].removesuffix(".py")] |= units_imported(path, source)
    assert "clips" in graph["shots"]
    TopologicalSorter(graph).prepare()  # raises CycleError, which names the circle


def test_operators_and_the_command_line_reach_the_scene_only_through_the_api(imported):
    direct = [
        path
        for path, (layers, _) in imported.items()
        if layer_of(path) in ("operators", "cli") and "scene" in layers
    ]
    assert direct == []


def test_one_file_owns_blenders_handlers():
    owners = [
        path
        for path in source_files()
        if re.search(r"app\.handlers|app import handlers", (ROOT / path).read_text("utf-8"))
    ]
    assert owners == [Path("scene/events.py")]


def test_core_imports_only_numpy_and_the_standard_library(imported):
    foreign = [
        f"{path} imports {package}"
        for path, (_, packages) in imported.items()
        for package in packages - sys.stdlib_module_names - {"numpy"}
        if layer_of(path) == "core"
    ]
    assert foreign == []


def test_the_add_on_imports_only_what_blender_ships_and_no_threads(imported):
    allowed = (sys.stdlib_module_names | SHIPPED_WITH_BLENDER) - THREADS
    foreign = [
        f"{path} imports {package}"
        for path, (_, packages) in imported.items()
        for package in packages - allowed
    ]
    assert foreign == []


def test_importing_the_package_does_not_import_blender():
    script = "import runpy, sys; runpy.run_path(sys.argv[1]); print('bpy' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, ROOT / "__init__.py"])
    assert printed.strip() == b"False"
