"""Makes a crowd's members: copies of a character, each with its place and pace."""
