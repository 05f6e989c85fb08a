"""Reads bodies and their clips, and keys retargeted clips on a character."""
