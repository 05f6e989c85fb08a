"""An armature as arrays: reading it, evaluating it, posing it and placing it."""
