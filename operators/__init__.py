"""Thin verbs over the public interface."""
