"""Long work as a generator, so that its caller can show progress and cancel it.

A job yields `Progress` and returns its result. Closing the generator cancels it: the job
must then leave the file as it was, just as when it raises.
"""

from collections.abc import Callable, Generator, Sequence
from functools import wraps
from inspect import signature
from typing import NamedTuple, ParamSpec, TypeVar, get_args

Arguments = ParamSpec("Arguments")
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


def in_turn(jobs: Sequence[Job[Result]]) -> Job[list[Result]]:
    """Jobs one after another, each with an equal share of the progress."""
    results = []
    for index, job in enumerate(jobs):
        results.append((yield from part(job, index / len(jobs), (index + 1) / len(jobs))))
    return results


def at_once(job: Callable[Arguments, Job[Result]]) -> Callable[Arguments, Result]:
    """The twin of a function named `x_job` that runs the job to its end, named `x`."""

    @wraps(job)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return finish(job(*args, **kwargs))

    run.__name__ = run.__qualname__ = job.__name__.removesuffix("_job")
    declared = signature(job)
    vars(run)["__signature__"] = declared.replace(
        return_annotation=get_args(declared.return_annotation)[-1]
    )
    return run
