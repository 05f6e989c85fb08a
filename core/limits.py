"""The largest inputs accepted. Each is far above real use, and refused before any work starts."""

LONGEST_LIBRARY = 4 * 3600  # seconds of clips
LONGEST_TAKE = 3600  # seconds
LARGEST_CROWD = 2000  # characters
LONGEST_CROWD_TAKES = 48 * 3600  # seconds, of all its members together
