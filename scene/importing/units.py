"""Decides how many metres a file's unit is."""

import math
from dataclasses import dataclass

from .files import refusal, stated_unit
from .imported_file import ImportedFile

# Sizes are in metres, between the two joints that are furthest apart.
PERSON = 1.6
PERSON_RANGE = (0.9, 2.3)
CREDIBLE_RANGE = (0.05, 20.0)

# Metres per unit, the likeliest first. The CMU library counts in 1/0.45 of an inch.
_UNITS = {
    1.0: "metres",
    0.01: "centimetres",
    0.001: "millimetres",
    0.0254: "inches",
    0.1: "decimetres",
    0.0254 / 0.45: "CMU units",
    0.3048: "feet",
}
_USUAL_UNIT_ERRORS = (0.001, 0.01, 1.0, 100.0, 1000.0)


@dataclass(frozen=True)
class Unit:
    metres: float  # per file unit
    factor: float  # what the importer's result must still be scaled by
    reason: str

    def describe(self) -> str:
        name = next((n for size, n in _UNITS.items() if math.isclose(size, self.metres)), None)
        return f"{name or 'units'} ({self.metres:.4g} m each), {self.reason}"


def choose_unit(source: ImportedFile, given: float | None) -> Unit:
    stated = stated_unit(source.path)
    if given:
        return Unit(given, given / (stated or 1), "as asked")
    size = source.size
    too_few_to_measure = size == 0 and len(source.skeleton.names) < 4
    if stated and (too_few_to_measure or CREDIBLE_RANGE[0] <= size <= CREDIBLE_RANGE[1]):
        return Unit(stated, 1.0, "as the file states")
    if size == 0:
        raise refusal(
            source.path, "has a skeleton of no size", "Give its unit, or export it again."
        )
    error = min(_USUAL_UNIT_ERRORS, key=lambda factor: abs(math.log(size * factor / PERSON)))
    if stated:
        return Unit(stated * error, error, "since the stated unit gives an absurd size")
    metres = next((u for u in _UNITS if PERSON_RANGE[0] <= size * u <= PERSON_RANGE[1]), error)
    return Unit(metres, metres, "judging by the body's size")
