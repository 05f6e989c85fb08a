"""Turns a request to stop into an exception, so that unfinished files are removed."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from ..core.jobs import Job, Result

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


class Signals:
    """Remembers a signal, since Blender's operators turn an exception into an error or drop it."""

    def __init__(self) -> None:
        self._number = 0

    def _stop(self, number: int, _frame: Any) -> None:
        if not self._number:  # A second one must not cut the cleaning up short.
            self._number = number
            self._check()

    def _check(self) -> None:
        if self._number:
            raise Stopped(self._number) from None

    @contextmanager
    def caught(self) -> Iterator[None]:
        """After a signal, whatever fails in the block raises `Stopped`."""
        with ExitStack() as undo:
            for number in filter(None, (getattr(signal, name, None) for name in _STOPS)):
                before = signal.getsignal(number)
                if before != signal.SIG_IGN:
                    with suppress(ValueError):  # Only the main thread can handle signals.
                        signal.signal(number, self._stop)
                        undo.callback(signal.signal, number, before or signal.SIG_DFL)
            try:
                yield
            except Exception:
                self._check()
                raise

    def watching(self, job: Job[Result]) -> Job[Result]:
        """A job that stops at its next step if a signal's exception was dropped."""
        with closing(job):
            while True:
                self._check()
                try:
                    yield next(job)
                except StopIteration as stop:
                    return stop.value
