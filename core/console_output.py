"""Redirects what Python and Blender's C code print."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress

STDOUT, STDERR = 1, 2


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)


@contextmanager
def redirected(descriptor: int, target: int) -> Iterator[int | None]:
    """Point one file descriptor at another. Gives a copy of the original, if it was open."""
    _flush()
    with ExitStack() as undo:
        original = None
        with suppress(OSError):  # A windowed program may have no console.
            original = os.dup(descriptor)
            undo.callback(os.close, original)
            undo.callback(os.dup2, original, descriptor)
            undo.callback(_flush)
            os.dup2(target, descriptor)
        yield original


@contextmanager
def silenced() -> Iterator[int | None]:
    """Drop all output. Gives a file descriptor for the real standard error, if there is one."""
    with (
        open(os.devnull, "wb") as nowhere,
        redirected(STDOUT, nowhere.fileno()),
        redirected(STDERR, nowhere.fileno()) as errors,
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        yield errors
