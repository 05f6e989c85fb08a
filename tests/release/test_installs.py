"""Each way to install the product, away from the checkout, ends in a baked demo."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from motion_matching.tools import blender, environments
from motion_matching.tools.machine import IN_CI, ROOT, Unavailable

HUNG = 600  # seconds


def run(*command, cwd=None, env=None):
    env = env or {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=HUNG)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def executable():
    try:
        return blender.executable()
    except Unavailable as error:
        (pytest.fail if IN_CI else pytest.skip)(str(error))


@pytest.fixture(scope="module")
def project_files():
    """What a commit of the working tree would hold."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return {name for name in listed.split("\0") if (ROOT / name).is_file()}


@pytest.fixture(scope="module")
def modules(project_files):
    return {
        name
        for name in project_files
        if name.endswith(".py") and not name.startswith(("docs/", "tests/", "tools/", "run.py"))
    }


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    run(sys.executable, ROOT / "run.py", "zip", folder)
    (built,) = folder.glob("*.zip")
    return built


@pytest.fixture
def repository(project_files, tmp_path):
    folder = tmp_path / "any name"
    for name in project_files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message", "Release"]):
        run("git", *arguments, cwd=folder)
    return folder


def assert_holds_a_walk(blend, *python):
    printed = run(*python, Path(__file__).with_name("measure_travel.py"), "--", blend)
    (metres,) = json.loads(re.search(r"^TRAVEL (.*)", printed, re.MULTILINE)[1])
    assert metres > 3


def assert_pip_install_bakes_the_demo(requirement, folder):
    environment = folder / "environment"
    run(environments.base_python(environments.MAIN_PYTHON), "-m", "venv", environment)
    python = environments.program_in(environment, "python")
    try:
        run(python, "-m", "pip", "install", "--no-compile", requirement)
        run(environments.program_in(environment, "motion-matching"), "demo", cwd=folder)
        assert_holds_a_walk(folder / "demo.blend", python)
    finally:
        shutil.rmtree(environment)  # a gigabyte, which pytest would keep


def test_the_wheel_holds_every_module_and_no_tests_or_tools(wheel, modules):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == {f"motion_matching/{name}" for name in {*modules, "blender_manifest.toml"}}


def test_the_zip_holds_every_module_and_no_tests_or_tools(archive, modules):
    names = {name for name in zipfile.ZipFile(archive).namelist() if not name.endswith("/")}
    assert names - {"README.md"} == {*modules, "blender_manifest.toml", "LICENSE"}


def test_installed_from_the_wheel_it_bakes_the_demo(wheel, tmp_path):
    assert_pip_install_bakes_the_demo(f"{wheel}[blender]", tmp_path)


def test_installed_from_a_git_url_it_bakes_the_demo(repository, tmp_path):
    url = repository.as_uri().replace("file://", "file://localhost")  # pip 23 wants a host
    assert_pip_install_bakes_the_demo(f"motion-matching[blender] @ git+{url}", tmp_path)


def test_installed_as_a_zip_in_a_clean_profile_it_bakes_the_demo(executable, archive, tmp_path):
    profile = blender.install_zip(executable, archive, tmp_path / "profile")
    command = ["--command", "motion_matching", "demo", "-o", "take.blend"]
    run(executable, *command, cwd=tmp_path, env=profile)
    assert_holds_a_walk(tmp_path / "take.blend", executable, "-b", "--factory-startup", "--python")
