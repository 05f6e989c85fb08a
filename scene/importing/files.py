"""Which files to import, and the faults that show before an importer is run."""

import json
import os
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from ...core.errors import MotionMatchingError

SUFFIXES = (".bvh", ".fbx", ".glb", ".gltf")

_EXPORT_AGAIN = "Export or download it again."
_FBX_START = b"Kaydara FBX Binary"
_FBX_UNIT = re.compile(rb"S\x0f\0\0\0UnitScaleFactor.{0,40}?S\0\0\0\0D(.{8})", re.DOTALL)
_FBX_CENTIMETRE = 0.01  # metres; FBX states its unit in centimetres


def refusal(path: Path, cause: str, remedy: str = _EXPORT_AGAIN) -> MotionMatchingError:
    return MotionMatchingError(f'File "{path.name}" {cause}. {remedy}')


def clip_files(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """The files in the order given, each once, with a folder standing for its clip files."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    files: dict[Path, Path] = {}
    for path in (Path(given).expanduser().absolute() for given in paths):
        try:
            for file in _folder_files(path) if path.is_dir() else [path]:
                _check(file)
                files.setdefault(file.resolve(), file)
        except OSError as error:
            name = Path(error.filename or path)
            raise refusal(name, f"cannot be read: {error.strerror}", f"Check {name}.") from None
    if not files:
        raise MotionMatchingError("No files were given. Choose BVH, FBX or glTF files.")
    return list(files.values())


def _folder_files(folder: Path) -> list[Path]:
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()
    ]
    if not files:
        raise MotionMatchingError(
            f'Folder "{folder}" holds no BVH, FBX or glTF files. Choose another.'
        )
    return files


def _check(path: Path) -> None:
    if not path.exists():
        raise refusal(path, "does not exist", f"Check the path {path}.")
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or not path.is_file():
        raise refusal(path, "is not a clip file", f"Choose one of {', '.join(SUFFIXES)}.")
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise refusal(path, "is empty")
    if suffix == ".fbx" and not start.startswith(_FBX_START):
        if b"FBX" in start:
            raise refusal(path, "is a text FBX, which Blender cannot read", "Export it as binary.")
        raise refusal(path, "is not an FBX file")
    if suffix in (".glb", ".gltf"):
        _check_gltf(path, start)


def _check_gltf(path: Path, start: bytes) -> None:
    if start.startswith(b"glTF"):
        if len(start) < 12 or path.stat().st_size < int.from_bytes(start[8:12], "little"):
            raise refusal(path, "is cut short")
        return
    if not start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        raise refusal(path, "is not a glTF file")
    try:
        buffers = [
            (path.parent / unquote(buffer["uri"]), int(buffer["byteLength"]))
            for buffer in json.loads(path.read_bytes()).get("buffers", ())
            if not buffer["uri"].startswith("data:")
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise refusal(path, "is cut short or damaged") from None
    for buffer, size in buffers:
        if not buffer.is_file():
            raise refusal(path, f'needs "{buffer.name}", which is missing', "Put it beside it.")
        if buffer.stat().st_size < size:
            raise refusal(path, f'needs "{buffer.name}", which is cut short')


def stated_unit(path: Path) -> float | None:
    """Metres per file unit, where the format says."""
    suffix = path.suffix.lower()
    if suffix == ".fbx":
        found = _FBX_UNIT.search(path.read_bytes())
        return _FBX_CENTIMETRE * (struct.unpack("<d", found[1])[0] if found else 1.0)
    return None if suffix == ".bvh" else 1.0
