"""What the overlays and the coverage picture show."""
