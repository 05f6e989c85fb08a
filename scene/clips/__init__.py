"""Reads a rig and its actions, and builds their database."""
