"""Where a body can walk in a set, and the ways through it. `Environment` is the interface."""
