"""Convert Root Motion: new actions with the travel on the hips, a root bone, the object or none."""
