"""The command line. Its help and its checks on arguments need no Blender."""

import atexit
import importlib
import json
import os
import signal
import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from ..core.errors import MotionMatchingError
from ..core.jobs import Job
from .console import captured, finish_with_progress
from .parser import PROGRAM, build_parser
from .results import Outcome
from .signals import Signals, Stopped

DONE, FAULT, BAD_INPUT = 0, 1, 2
_SIGNALLED = 128  # plus the signal's number, as in a shell


def main(argv: Sequence[str] | None = None, *, program: str = PROGRAM) -> int:
    """Run one command, in place of any open file, and give its exit status.

    With no `argv` it reads `sys.argv`, and ends the process without shutting bpy down.
    """
    status = _run(sys.argv[1:] if argv is None else argv, program)
    if argv is None and "bpy" in sys.modules:
        atexit.register(_leave, status)
    return status


def _run(argv: Sequence[str], program: str) -> int:
    signals = Signals()
    try:
        options = build_parser(program).parse_args(argv)
        with signals.caught(), captured(verbose=options.verbose) as terminal:
            outcome = finish_with_progress(signals.watching(_job(options)), terminal)
    except SystemExit:  # the help or the version was printed
        return DONE
    except MotionMatchingError as error:
        print(f"{program}: {' '.join(str(error).split())}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt as stop:
        print(f"{program}: Interrupted.", file=sys.stderr)
        return _SIGNALLED + (stop.number if isinstance(stop, Stopped) else signal.SIGINT)
    except Exception:
        traceback.print_exc()
        return FAULT
    _show(outcome, as_json=options.json)
    return DONE


def _job(options: Namespace) -> Job[Outcome]:
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        raise MotionMatchingError(
            f"Blender's Python module cannot be loaded ({error}). Install it with "
            "`pip install bpy`, or run `blender --command motion_matching`."
        ) from None
    # As a program, it has to enable the add-on that it is a part of.
    importlib.import_module("..", __package__).register()
    from .commands import COMMANDS
    from .files import naming_missing_links

    return naming_missing_links(COMMANDS[options.command](options))


def _show(outcome: Outcome, *, as_json: bool) -> None:
    if as_json:
        text = json.dumps({**outcome.data, "warnings": outcome.warnings}, indent=2)
    else:
        text = "\n".join(outcome.lines)
        for warning in outcome.warnings:
            print(f"Warning: {warning}", file=sys.stderr)
    encoding = sys.stdout.encoding or "utf-8"
    with suppress(BrokenPipeError):
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _leave(status: int) -> None:
    """Skip the shutdown of the bpy module, in which 4.2 can crash and 4.5 can hang."""
    temporary = sys.modules["bpy"].app.tempdir
    for last_step in (sys.stdout.flush, sys.stderr.flush, lambda: os.rmdir(temporary)):
        with suppress(OSError, ValueError):
            last_step()
    os._exit(status)
