"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import MotionMatchingError


def _unwritable(path: str | os.PathLike[str], reason: str | None) -> MotionMatchingError:
    return MotionMatchingError(f'Cannot write "{path}": {reason}. Choose another path.')


def _new_file_beside(path: Path) -> Path:
    # In the same folder, a rename is atomic and a .blend's relative paths stay right.
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    partial.touch(exist_ok=False)
    return partial


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The absolute path, if a file can be written there. Cheap, for use before long work."""
    try:
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise _unwritable(path, f'there is no folder "{target.parent}"')
        if target.exists() and not target.is_file():
            raise _unwritable(path, "it is a folder" if target.is_dir() else "it is not a file")
        if target.exists() and not os.access(target, os.W_OK):
            raise _unwritable(path, "it is read-only")
        _new_file_beside(target).unlink()
    except (OSError, ValueError) as error:
        raise _unwritable(path, getattr(error, "strerror", str(error))) from error
    return target


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write instead, with the same suffix. It replaces `path` if the block succeeds."""
    target = check_writable(path)
    try:
        partial = _new_file_beside(target)
        partial.unlink()  # Blender would keep a backup of a .blend that it found there
        try:
            yield partial
            if not partial.exists():
                raise _unwritable(path, "nothing was written")
            if target.exists():
                with suppress(OSError):  # not every file system has permissions
                    shutil.copymode(target, partial)
            os.replace(partial, target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error.strerror or str(error)) from error
