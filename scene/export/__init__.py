"""Export: a character with its take or its clips, as a glTF or FBX file for a game engine."""
