"""Runs pytest and leaves with its status before the interpreter shuts down.

On shutdown the bpy 4.2 wheel crashes after a glTF export, and 4.5 can hang. A crash during a test
still fails.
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
