"""Convert Root Motion: new actions with the travel on the hips, a root bone, the object or none."""

from .job import DESTINATIONS, ConversionResult, convert_actions

__all__ = ["DESTINATIONS", "ConversionResult", "convert_actions"]
