"""Writes a solved take into new actions."""
