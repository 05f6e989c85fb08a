"""A glTF file in memory: its document and numbers, and a changed copy for Blender's importer."""

import base64
import json
import struct
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...core.arrays import Floats

# What reading a document raises if it is not laid out as the format says.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, struct.error)

_JSON_START = 20  # in a binary file: after its header, and the first chunk's length and kind
_FLOAT = 5126
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", _FLOAT: "<f4"}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_WIDTHS = {name: width for width, name in _TYPES.items()}


class Gltf:
    def __init__(self, path: Path) -> None:
        self._folder = path.parent
        text, self._binary_chunk = path.read_bytes(), b""
        if text.startswith(b"glTF"):
            size, text_size = struct.unpack_from("<II", text, 8)
            end = _JSON_START + text_size
            text, self._binary_chunk = text[_JSON_START:end].rstrip(b"\0"), text[end:size]
        try:
            self.document: dict[str, Any] = json.loads(text)
        except UnicodeDecodeError:
            self.document = json.loads(text.decode("cp1252", "replace"))
        self._buffers: dict[int, bytes] = {}
        self._added = bytearray()

    def all(self, kind: str) -> list[Any]:
        """One of the document's lists, such as "nodes"."""
        return self.document.get(kind) or []

    def file_of(self, item: dict[str, Any]) -> Path | None:
        """Where a buffer or an image is, if it is in a file of its own."""
        uri = item.get("uri")
        if not uri or uri.startswith("data:"):
            return None
        return self._folder / unquote(uri.replace("\\", "/"))

    @cached_property
    def _parents(self) -> dict[int, int]:
        nodes = enumerate(self.all("nodes"))
        return {child: index for index, node in nodes for child in node.get("children") or ()}

    def lineage(self, node: int) -> list[int]:
        """A node, then those above it."""
        nodes = [node]
        while nodes[-1] in self._parents:
            if self._parents[nodes[-1]] in nodes:
                raise ValueError("a node is its own parent")
            nodes.append(self._parents[nodes[-1]])
        return nodes

    def read(self, index: int) -> Floats | None:
        """An accessor's values (count, width), or None if they are compressed or sparse."""
        accessor = self.all("accessors")[index]
        if "bufferView" not in accessor or "sparse" in accessor:
            return None
        view = self.all("bufferViews")[accessor["bufferView"]]
        if any("compression" in name for name in view.get("extensions", ())):
            return None
        kind, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        values: Floats = np.ndarray(
            (accessor["count"], width),
            kind,
            self._buffer(view["buffer"]),
            view.get("byteOffset", 0) + accessor.get("byteOffset", 0),
            (view.get("byteStride") or width * kind.itemsize, kind.itemsize),
        ).astype(float)
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values

    def _buffer(self, index: int) -> bytes | bytearray:
        if index == len(self.all("buffers")):
            return self._added
        if index not in self._buffers:
            buffer = self.all("buffers")[index]
            if file := self.file_of(buffer):
                self._buffers[index] = file.read_bytes()
            elif buffer.get("uri"):
                self._buffers[index] = base64.b64decode(buffer["uri"].partition(",")[2])
            else:
                self._buffers[index] = self._binary_chunk[8:]
        return self._buffers[index]

    def add(self, values: Floats) -> int:
        """Store values (count, width), and give their accessor."""
        content = values.astype("<f4").tobytes()
        views = self.document.setdefault("bufferViews", [])
        accessors = self.document.setdefault("accessors", [])
        view = {"byteOffset": len(self._added), "byteLength": len(content)}
        views.append({"buffer": len(self.all("buffers")), **view})
        self._added += content
        shape = {"count": len(values), "type": _TYPES[values.shape[1]]}
        accessors.append({"bufferView": len(views) - 1, "componentType": _FLOAT, **shape})
        return len(accessors) - 1

    def write(self, path: Path) -> None:
        """Write a .glb that finds the original's buffers and images from any folder."""
        document = dict(self.document)
        for kind in document.keys() & {"buffers", "images"}:
            document[kind] = [
                {**item, "uri": _uri(file)} if (file := self.file_of(item)) else item
                for item in self.all(kind)
            ]
        if self._added:
            uri = f"data:application/gltf-buffer;base64,{base64.b64encode(self._added).decode()}"
            added = {"byteLength": len(self._added), "uri": uri}
            document["buffers"] = [*document.get("buffers", ()), added]
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        size = _JSON_START + len(text) + len(self._binary_chunk)
        header = struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON")
        path.write_bytes(header + text + self._binary_chunk)


def _uri(file: Path) -> str:
    return file.as_posix().replace("%", "%25")
