"""A generated humanoid and its clips, for a first try and as ground truth for tests."""
