"""Rigs as arrays: bones, legs, root bones, symmetry, IK and retargeting."""
