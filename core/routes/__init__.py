"""From a goal to where the root is wanted on every tick."""
