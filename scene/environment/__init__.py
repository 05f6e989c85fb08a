"""Reads a collection as an environment, and keeps it until it is edited."""
