"""The overlays in the 3D view, their switches, and the coverage picture."""
