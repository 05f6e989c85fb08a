"""Prints how fast the add-on is beside Blender's own tools, as Markdown.

python run.py benchmark [ROW...] [--quick] [--profile]

Each figure is a ratio of medians. Its two sides take turns in one process, so that both meet the
same load.
"""

import argparse
import os
import platform
import sys
import tempfile
import traceback
from contextlib import contextmanager
from pathlib import Path

# Numpy and FAISS read these when they are first imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import bpy
import motion_matching
import numpy as np
import speed_growth
import speed_search
import speed_sets
import speed_work
from speed_measuring import Bench
from speed_subjects import SHARED, Subjects

ROWS = {
    "search": speed_search.search,
    "live-one": speed_work.one_live_character,
    "live-hundred": speed_work.hundred_live_characters,
    "import": speed_work.import_files,
    "bake": speed_work.bake,
    "retarget": speed_work.retarget,
    "replan": speed_work.replan,
    "replan-late": speed_work.replan_late,
    "build": speed_work.build,
    "rebuild": speed_work.rebuild,
    "set": speed_sets.reading,
    "set-replan": speed_sets.replan,
    "tenfold-set": speed_sets.growth,
    "tenfold-library": speed_growth.library,
    "tenfold-take": speed_growth.take,
    "tenfold-crowd": speed_growth.crowd,
    "hour": speed_growth.hour_of_clips,
}


def hardware():
    processor, listing = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    for line in listing.read_text().splitlines() if listing.exists() else ():
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    return (
        f"{processor}, {os.cpu_count()} cores, {platform.system()}; Blender "
        f"{bpy.app.version_string}, Python {platform.python_version()}, numpy {np.__version__}."
    )


@contextmanager
def own_output():
    """A stream to the terminal, while Blender's chatter goes nowhere."""
    with os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8") as out:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield out


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--quick", action="store_true", help="smaller sizes, to check that it runs")
    parser.add_argument("--profile", action="store_true", help="show where each row's time goes")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is called {', '.join(unknown)}. Choose from {', '.join(ROWS)}")
    if not (SHARED / "data" / "accad").is_dir():
        parser.error(f"the real clips are not at {SHARED}; set MOTION_MATCHING_SHARED")

    motion_matching.register()
    with own_output() as out, tempfile.TemporaryDirectory() as folder:
        bench = Bench(Subjects(Path(folder)), options.quick, options.profile)
        print(hardware(), *["Reduced sizes: not for comparison."] * options.quick, file=out)
        print("\n| Work | Its cost | Beside | That one's | Result | Target | Met |", file=out)
        print("|---" * 7 + "|", file=out)
        for name in options.rows or ROWS:
            for row in ROWS[name](bench):
                print(f"| {' | '.join(row)} |", file=out)
        for profile in bench.profiles:
            print(f"\n```\n{profile}\n```", file=out)


if __name__ == "__main__":
    try:
        main()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    sys.stderr.flush()
    os._exit(0)  # The bpy module can hang or crash while it shuts down.
