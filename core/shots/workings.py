"""What a solve works out on its way, kept so that an edited shot is solved from the edit on."""

from ..planning.beam_search import Searches
from ..takes.replanting import Planting


class Workings:
    """A solve fills these in. An `earlier` one's save it time, and do not change its take."""

    def __init__(self, earlier: "Workings | None" = None) -> None:
        self.searches: Searches = Searches(earlier.searches if earlier else None)
        self.planting: Planting | None = earlier.planting if earlier else None
