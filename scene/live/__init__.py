"""Plays enabled characters, and records them."""
