"""Turns wanted transforms of a rig's body bones into the channels that it is animated by."""
