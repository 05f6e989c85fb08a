"""Reads a character's settings, goal and existing animation into a `Shot`."""
