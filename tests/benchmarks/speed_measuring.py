"""Times pieces of work side by side, and words the results."""

import cProfile
import gc
import io
import pstats
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from speed_subjects import Subjects


class Side(NamedTuple):
    """One side of a comparison. Only `work` is measured; `prepare` runs before it each time."""

    work: Callable[[], object]
    prepare: Callable[[], object] = lambda: None

    def seconds(self):
        self.prepare()
        gc.collect()
        start = time.perf_counter()
        self.work()
        return time.perf_counter() - start

    def peak_bytes(self):
        """The most that Python and numpy hold at once. Blender's own memory is not counted."""
        self.prepare()
        gc.collect()
        tracemalloc.start()
        try:
            self.work()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


@dataclass
class Bench:
    subjects: Subjects
    quick: bool
    profiling: bool
    profiles: list[str] = field(default_factory=list)

    def size(self, full, quick):
        return quick if self.quick else full

    def medians(self, name, *sides, rounds):
        """Each side's median seconds. The first side is the one that is profiled."""
        rounds = self.size(rounds, max(rounds // 3, 1))
        times = [[side.seconds() for side in sides] for _ in range(rounds)]
        if self.profiling:
            self._profile(name, sides[0])
        return [median(column) for column in zip(*times, strict=True)]

    def _profile(self, name, side):
        side.prepare()
        profile, text = cProfile.Profile(), io.StringIO()
        profile.runcall(side.work)
        pstats.Stats(profile, stream=text).strip_dirs().sort_stats("cumulative").print_stats(30)
        self.profiles.append("\n".join([name, *filter(None, text.getvalue().splitlines())]))


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def megabytes(count):
    return f"{count / 1e6:.0f} MB"


def verdict(met):
    return "yes" if met else "**no**"


def faster_row(work, own, beside, other, least):
    """`least` is the speed-up wanted, or None for one that is only reported."""
    target = (f"≥ {least:g}", verdict(other / own >= least)) if least else ("reported", "")
    return work, duration(own), beside, duration(other), f"{other / own:.1f} times as fast", *target


def cost_row(work, own, beside, other, most, text=duration):
    result = f"{own / other:.2f} times as much"
    return work, text(own), beside, text(other), result, f"≤ {most:g}", verdict(own / other <= most)
