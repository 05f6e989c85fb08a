"""Many characters that keep clear of each other."""
