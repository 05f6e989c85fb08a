"""The sidebar, its lists and the overlays. They draw, and change nothing."""
