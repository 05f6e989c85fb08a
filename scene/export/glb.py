"""Edits a binary glTF file, and writes it as .glb or .gltf."""

import base64
import json
import struct

import numpy as np

_HEADER = struct.Struct("<4sII")  # magic, version, length
_CHUNK = struct.Struct("<I4s")  # length, kind


class Glb:
    def __init__(self, content: bytes) -> None:
        text_start = _HEADER.size + _CHUNK.size
        text_end = text_start + _CHUNK.unpack_from(content, _HEADER.size)[0]
        self._document = json.loads(content[text_start:text_end])
        self._buffer = bytearray(content[text_end + _CHUNK.size :])

    def stretch_time(self, factor: float) -> None:
        animations = self._document.get("animations", ())
        for index in {each["input"] for animation in animations for each in animation["samplers"]}:
            accessor = self._document["accessors"][index]
            view = self._document["bufferViews"][accessor["bufferView"]]
            offset = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
            seconds = np.frombuffer(self._buffer, "<f4", accessor["count"], offset)
            seconds *= factor
            accessor["min"], accessor["max"] = [float(seconds[0])], [float(seconds[-1])]

    def rename_animations(self, names: dict[str, str]) -> None:
        """Give each animation its new name, and put them in the order of `names`."""
        animations = {each["name"]: each for each in self._document["animations"]}
        self._document["animations"] = [animations[old] | {"name": names[old]} for old in names]

    def add_extras(self, node: str, extras: dict[str, object]) -> None:
        """Give them to the animation and, since Godot drops that one's, to the named node too."""
        nodes = [each for each in self._document["nodes"] if each.get("name") == node]
        for holder in (*self._document.get("animations", ()), *nodes[-1:]):
            holder.setdefault("extras", {}).update(extras)

    def as_binary(self) -> bytes:
        text = json.dumps(self._document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = _CHUNK.pack(len(text), b"JSON") + text
        chunks += _CHUNK.pack(len(self._buffer), b"BIN\0") + self._buffer
        return _HEADER.pack(b"glTF", 2, _HEADER.size + len(chunks)) + chunks

    def as_text(self) -> bytes:
        """A .gltf with its data inside, since only one file can be written whole or not at all."""
        uri = f"data:application/gltf-buffer;base64,{base64.b64encode(self._buffer).decode()}"
        buffer = {"byteLength": len(self._buffer), "uri": uri}
        return json.dumps({**self._document, "buffers": [buffer]}, indent=1).encode()
