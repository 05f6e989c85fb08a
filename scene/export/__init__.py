"""Export Take: one character's motion as a glTF or FBX file for a game engine."""
