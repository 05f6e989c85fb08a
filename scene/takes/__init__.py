"""Shoots a take and writes it into actions."""
