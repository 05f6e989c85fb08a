"""Keeps Blender's own printing out of the output, and shows progress on a terminal."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import (
    ExitStack,
    closing,
    contextmanager,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from dataclasses import dataclass

from ..core.jobs import Job, Result

_STDOUT, _STDERR = 1, 2
_USUAL_WIDTH = 80  # of a terminal that does not say


@dataclass
class Console:
    terminal: int | None  # a file descriptor
    shown: str = ""

    def follow(self, job: Job[Result]) -> Result:
        """Run a job to its end."""
        try:
            with closing(job):
                while True:
                    progress = next(job)
                    self._show(f"{progress.share:4.0%} {progress.text}")
        except StopIteration as stop:
            return stop.value
        finally:
            self._show("")

    def _show(self, line: str) -> None:
        if self.terminal is not None and line != self.shown:
            with suppress(OSError):
                width = (os.get_terminal_size(self.terminal).columns or _USUAL_WIDTH) - 1
                os.write(self.terminal, f"\r{line[:width]:{width}}\r".encode(errors="replace"))
            self.shown = line


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)


@contextmanager
def _pointed_at(descriptor: int, target: int) -> Iterator[int]:
    """Redirect below Python, where Blender's C code prints. Gives a copy of the original."""
    _flush()
    original = os.dup(descriptor)
    try:
        os.dup2(target, descriptor)
        yield original
    finally:
        _flush()
        os.dup2(original, descriptor)
        os.close(original)


@contextmanager
def captured(*, verbose: bool) -> Iterator[Console]:
    """Drop whatever is printed meanwhile or, with `verbose`, send it to standard error."""
    with ExitStack() as stack:
        if verbose:
            stack.enter_context(_pointed_at(_STDOUT, _STDERR))
            stack.enter_context(redirect_stdout(sys.stderr))
            yield Console(None)
            return
        nowhere = stack.enter_context(open(os.devnull, "wb")).fileno()
        stack.enter_context(_pointed_at(_STDOUT, nowhere))
        errors = stack.enter_context(_pointed_at(_STDERR, nowhere))
        stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(redirect_stderr(io.StringIO()))
        yield Console(errors if os.isatty(errors) else None)
