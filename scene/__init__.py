"""Blender data in and out: stored settings, sampling rigs, posing them, writing actions."""
