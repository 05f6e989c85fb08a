"""Rigs as arrays: bones, legs, root bones, symmetry and IK."""
