"""Long work as a generator, so that its caller can show progress and cancel it.

A job yields `Progress` and returns its result. Closing the generator cancels it: the job
must then leave the file as it was, just as when it raises.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Progress(NamedTuple):
    share: float  # 0 to 1
    text: str


Job = Generator[Progress, None, Result]


def finish(job: Job[Result]) -> Result:
    """Run a job to its end."""
    while True:
        try:
            next(job)
        except StopIteration as stop:
            return stop.value


def part(job: Job[Result], start: float, end: float) -> Job[Result]:
    """A job as the stretch from `start` to `end` of a larger job's progress."""
    try:
        while True:
            try:
                progress = next(job)
            except StopIteration as stop:
                return stop.value
            yield Progress(start + (end - start) * progress.share, progress.text)
    finally:
        job.close()
