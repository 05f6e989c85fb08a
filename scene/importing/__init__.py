"""Import Clips: BVH, FBX and glTF files become one armature and its clips."""

from .files import SUFFIXES
from .job import ImportResult, import_clips

__all__ = ["SUFFIXES", "ImportResult", "import_clips"]
