"""Which files to import, and the faults that show before an importer is run."""

import os
import re
import struct
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import MotionMatchingError
from .gltf_file import MALFORMED, Gltf

GLTF_SUFFIXES = (".glb", ".gltf", ".vrm")
SUFFIXES = (".bvh", ".fbx", *GLTF_SUFFIXES)

_EXPORT_AGAIN = "Export or download it again."
_GLTF_1 = "is glTF 1, which Blender cannot read", "Export it as glTF 2."
_FBX_START = b"Kaydara FBX Binary"
_FBX_VERSION_AT = 23  # bytes
_FBX_MODERN = 7100  # the oldest version that Blender's FBX add-on reads
_FBX_UNIT = re.compile(rb"S\x0f\0\0\0UnitScaleFactor.{0,40}?S\0\0\0\0D(.{8})", re.DOTALL)
_FBX_TEXT_UNIT = re.compile(rb'"UnitScaleFactor"[^\r\n]*,\s*(\d[\d.]*(?:[eE][-+]?\d+)?)')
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
    if start.startswith(b"version https://git-lfs"):
        raise refusal(path, "is only a Git LFS pointer", 'Fetch it with "git lfs pull".')
    if suffix == ".fbx" and not start.startswith(_FBX_START):
        if b"FBX" not in start:
            raise refusal(path, "is not an FBX file")
        # Blender reads as much of a text file as there is, and says nothing.
        text = re.sub(rb'"[^"]*"|;[^\r\n]*', b"", path.read_bytes())
        if text.count(b"{") > text.count(b"}"):
            raise refusal(path, "is cut short")
    if suffix in GLTF_SUFFIXES:
        _check_gltf(path, start)


def _check_gltf(path: Path, start: bytes) -> None:
    if start.startswith(b"glTF"):
        if start[4:8] == b"\1\0\0\0":
            raise refusal(path, *_GLTF_1)
        if len(start) < 12 or path.stat().st_size < int.from_bytes(start[8:12], "little"):
            raise refusal(path, "is cut short")
    elif not start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
        raise refusal(path, "is not a glTF file")
    try:
        gltf = Gltf(path)
        if isinstance(gltf.document.get("buffers"), dict):
            raise refusal(path, *_GLTF_1)
        buffers = [
            (file, int(buffer["byteLength"]))
            for buffer in gltf.all("buffers")
            if (file := gltf.file_of(buffer))
        ]
    except MALFORMED:
        raise refusal(path, "is cut short or damaged") from None
    for buffer, size in buffers:
        if not buffer.is_file():
            raise refusal(path, f'needs "{buffer.name}", which is missing', "Put it beside it.")
        if buffer.stat().st_size < size:
            raise refusal(path, f'needs "{buffer.name}", which is cut short')


def unusual_fbx(path: Path) -> str:
    """What kind of FBX this is, if Blender's FBX add-on does not read that kind."""
    with path.open("rb") as file:
        start = file.read(_FBX_VERSION_AT + 4)
    if not start.startswith(_FBX_START):
        return "a text FBX"
    version = int.from_bytes(start[_FBX_VERSION_AT:], "little")
    return f"FBX version {version}" if 0 < version < _FBX_MODERN else ""


def stated_unit(path: Path) -> float | None:
    """Metres per file unit, where the format says."""
    suffix = path.suffix.lower()
    if suffix != ".fbx":
        return None if suffix == ".bvh" else 1.0
    content = path.read_bytes()
    if content.startswith(_FBX_START):
        found = _FBX_UNIT.search(content)
        return _FBX_CENTIMETRE * (struct.unpack("<d", found[1])[0] if found else 1.0)
    found = _FBX_TEXT_UNIT.search(content)
    return _FBX_CENTIMETRE * (float(found[1]) if found else 1.0)
