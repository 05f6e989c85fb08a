"""The scrubbable preview, and whatever take a character shows now."""
