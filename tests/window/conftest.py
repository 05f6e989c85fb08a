"""Runs each test file here inside a real Blender window, and reports its scenarios as tests.

pytest never imports those files: it reads their function names, and `driver.py` runs them.
"""

import ast
import functools
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from motion_matching.tools import blender, window
from motion_matching.tools.machine import IN_CI, ROOT, Unavailable

WINDOW_SIZE = 1280, 800
SECONDS_PER_LAUNCH = 420  # ends a Blender that hangs
SCREENSHOTS = ROOT / "build" / "screenshots"
FAULT_IN_LOG = re.compile(r"Traceback \(most recent call last\)|^Error: Python", re.MULTILINE)


@functools.cache
def installed_blender(config):
    """The executable, and the variables of a clean profile that holds the zip."""
    try:
        window.install_virtual_screen()
        executable = blender.executable()
    except Unavailable as error:
        (pytest.fail if IN_CI else pytest.skip)(str(error))
    scratch = tempfile.TemporaryDirectory()
    config.add_cleanup(scratch.cleanup)
    archive = blender.build_zip(blender.extension_tool(executable), Path(scratch.name))
    return executable, blender.install_zip(executable, archive, Path(scratch.name) / "profile")


def launch(config, path, names):
    """Run a file's scenarios in one Blender, and return all that it printed."""
    executable, variables = installed_blender(config)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            window.command(executable, WINDOW_SIZE, path, names, SCREENSHOTS),
            cwd=scratch,
            env={**variables, "TMPDIR": scratch},
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            process.wait(SECONDS_PER_LAUNCH)
        except subprocess.TimeoutExpired:
            log.write(f"\nBlender was stopped after {SECONDS_PER_LAUNCH} s.\n".encode())
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)  # Xvfb and Blender too
                process.wait()
        log.seek(0)
        return log.read().decode(errors="replace")


class ScenarioFile(pytest.File):
    def collect(self):
        for node in ast.parse(self.path.read_text("utf-8")).body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
                yield Scenario.from_parent(self, name=node.name)

    @functools.cached_property
    def logs(self):
        """Each selected scenario's part of the log. Start-up counts towards the first."""
        names = [item.name for item in self.session.items if item.parent is self]
        log = launch(self.config, self.path, names)
        start_up, *parts = re.split(r"^SCENARIO STARTS$", log, flags=re.MULTILINE)
        parts[:1] = [start_up + "".join(parts[:1])]
        return dict(zip(names, parts, strict=False))


class Scenario(pytest.Item):
    def runtest(self):
        log = self.parent.logs.get(self.name, "Blender ended before this scenario.")
        self.add_report_section("call", "stdout", log)
        if FAULT_IN_LOG.search(log):
            pytest.fail("Blender's log holds a traceback.", pytrace=False)
        if "SCENARIO PASSED" not in log:
            pytest.fail("The scenario did not reach its end.", pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_pycollect_makemodule(module_path, parent):
    return ScenarioFile.from_parent(parent, path=module_path)
