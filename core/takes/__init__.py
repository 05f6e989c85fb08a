"""From a take to poses with planted feet, and how good they are."""
