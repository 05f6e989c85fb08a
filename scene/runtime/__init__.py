"""What is kept about each character while the file is open, and its suspended animation."""
