"""What `run.py` does. None of it ships, and it needs only the standard library."""
