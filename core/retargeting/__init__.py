"""Moves clips from one skeleton to another."""
