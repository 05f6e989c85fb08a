"""Export Take: one character's motion as a glTF or FBX file for a game engine."""

from .take import ENGINES, SUFFIXES, export_take, export_take_job

__all__ = ["ENGINES", "SUFFIXES", "export_take", "export_take_job"]
