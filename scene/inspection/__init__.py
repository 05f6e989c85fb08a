"""What the panels and overlays read. It changes nothing in the file."""
