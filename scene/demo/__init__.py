"""Add Demo Character: a generated, skinned humanoid with its clips and a curve to follow."""

from .character import add_armature, add_clip, add_demo_character

__all__ = ["add_armature", "add_clip", "add_demo_character"]
