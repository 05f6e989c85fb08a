"""All of the mathematics. Numpy only: nothing here imports Blender."""
