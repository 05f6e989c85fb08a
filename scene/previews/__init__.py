"""The scrubbable preview, which follows edits."""
