"""The largest inputs accepted. Each is far above real use, and refused before any work starts."""

LONGEST_LIBRARY = 4 * 3600  # seconds of clips
LONGEST_TAKE = 3600  # seconds
LARGEST_CROWD = 2000  # characters
LONGEST_CROWD_TAKES = 48 * 3600  # seconds, of all its members together
LARGEST_SET_TRIANGLES = 12_000_000
LARGEST_SET_CELLS = 12_000_000  # in its bounds, seen from above: 210 by 210 m for a person
LARGEST_SET_FRAGMENTS = 60_000_000  # cells that its faces cover, counting each face
