"""Takes, the passes that turn one into poses with planted feet, and reports on them."""
