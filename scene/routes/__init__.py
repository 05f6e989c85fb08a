"""Reads a character's goal from the scene."""
