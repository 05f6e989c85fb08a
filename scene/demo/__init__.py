"""Add Demo Character: a generated, skinned humanoid with its clips and a curve to follow."""
