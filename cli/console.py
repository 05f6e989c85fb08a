"""Keeps Blender's own printing out of the output, and shows progress on a terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout, suppress

from ..core.console_output import STDERR, STDOUT, redirected, silenced
from ..core.jobs import Job, Result

_USUAL_WIDTH = 80  # of a terminal that does not say


@contextmanager
def captured(*, verbose: bool) -> Iterator[int | None]:
    """Drop whatever is printed meanwhile or, with `verbose`, send it to standard error.

    Gives the file descriptor of a terminal to show progress on, if there is one.
    """
    if verbose:
        with redirected(STDOUT, STDERR), redirect_stdout(sys.stderr):
            yield None
    else:
        with silenced() as errors:
            yield errors if errors is not None and os.isatty(errors) else None


def finish_with_progress(job: Job[Result], terminal: int | None) -> Result:
    shown = ""
    try:
        with closing(job):
            while True:
                share, text = next(job)
                if shown != (line := f"{share:4.0%} {text}"):
                    _overwrite_line(terminal, shown := line)
    except StopIteration as stop:
        return stop.value
    finally:
        if shown:
            _overwrite_line(terminal, "")


def _overwrite_line(terminal: int | None, line: str) -> None:
    if terminal is not None:
        with suppress(OSError):
            width = (os.get_terminal_size(terminal).columns or _USUAL_WIDTH) - 1
            os.write(terminal, f"\r{line[:width]:{width}}\r".encode(errors="replace"))
