"""Finds the parts of a body in a skeleton: spine, neck, limbs, fingers and tail."""
