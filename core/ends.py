"""A value for each end of a take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Side = TypeVar("Side")
Other = TypeVar("Other")


@dataclass(frozen=True, eq=False)
class Ends(Generic[Side]):
    """A value for a take's first moment and one for its last; None where that end is free."""

    first: Side | None = None
    last: Side | None = None

    def sides(self) -> list[tuple[slice, Side]]:
        """Each end that is not free, with the slice that makes time run inwards from it."""
        pairs = ((slice(None), self.first), (slice(None, None, -1), self.last))
        return [(inwards, side) for inwards, side in pairs if side is not None]

    def map(self, change: Callable[[Side], Other]) -> "Ends[Other]":
        return Ends(*(None if side is None else change(side) for side in (self.first, self.last)))


NO_ENDS: Ends[Any] = Ends()
