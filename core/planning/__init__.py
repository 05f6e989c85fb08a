"""Choosing a whole take at once, and fitting it to other animation."""
