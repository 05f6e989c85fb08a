"""Runs pytest and leaves with its status before the interpreter shuts down.

The bpy 4.2 wheel crashes on shutdown after a glTF export. A crash during a test still fails.
"""

import os
import sys

import pytest

if __name__ == "__main__":
    del sys.path[0]  # this folder, whose modules would hide others of the same name
    status = pytest.main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
