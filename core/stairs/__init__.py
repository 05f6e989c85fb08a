"""Stairs, kerbs and slopes: the pace on them, one tread a step, and feet that fit the treads."""
