"""The preview, and the tools that direct a character by pointing at the ground."""
