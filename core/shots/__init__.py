"""A shot as plain data, and the one function that solves it."""
