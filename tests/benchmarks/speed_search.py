"""The exact search, beside FAISS and SciPy."""

from unittest.mock import patch

import numpy as np
from motion_matching import api
from motion_matching.core.clips.database import NO_TAGS
from motion_matching.core.clips.search import Index, Query
from motion_matching.scene.clips import building
from speed_measuring import Side, faster_row, verdict
from speed_subjects import SPEED, winding_path

TARGETS = {7_400: 2, 50_000: 1.5, 200_000: None}
AGREEMENT = 1e-4
_PERTURBATION = 0.1  # of a feature's deviation


def _real_queries(hero, seconds):
    """What a live character asks along a path. Neither library can weigh the pose by query."""
    queries, best = [], Index.best

    def listen(index, query):
        queries.append(Query(query.features.copy(), np.ones(1), query.penalty_weights.copy()))
        return best(index, query)

    api.follow_curve(hero, winding_path(seconds), speed=SPEED)
    api.set_motion_matching_enabled(hero, True)
    with patch.object(Index, "best", listen):
        api.step(seconds)
    return queries


def _grown(database, frames):
    """The rows to search, features, bias and penalties of a library with perturbed copies."""
    count = len(database.features)
    source = np.arange(frames) % count
    features = database.features[source]
    noise = np.random.default_rng(0).normal(0, _PERTURBATION, features[count:].shape)
    features[count:] += noise * database.features.std(0)
    rows = np.flatnonzero(np.isin(source, database.entries(NO_TAGS)))
    return rows, features, database.bias[source], database.penalties[source]


def _as_points(rows, features, bias, penalties, queries):
    """Points whose squared distances differ from the costs by a constant for each query."""
    rest = bias[rows] - np.square(penalties[rows]).sum(1)
    points = np.column_stack([features[rows], penalties[rows], np.sqrt(rest - rest.min())])
    asked = [np.column_stack([own.features, -own.penalty_weights / 2, [0]]) for own in queries]
    return points.astype(np.float32), [own.astype(np.float32) for own in asked]


def _compare(bench, database, queries, frames, least):
    import faiss
    from scipy.spatial import cKDTree

    faiss.omp_set_num_threads(1)
    schema = database.schema
    rows, *tables = _grown(database, frames)
    points, asked = _as_points(rows, *tables, queries)
    index, flat, tree = (
        Index(schema, rows, *tables),
        faiss.IndexFlatL2(points.shape[1]),
        cKDTree(points),
    )
    flat.add(points)
    work = f"Exact search, {frames:,} frames"
    own, *others = bench.medians(
        work,
        Side(lambda: [index.best(query) for query in queries]),
        Side(lambda: [flat.search(point, 1) for point in asked]),
        Side(lambda: [tree.query(point[0]) for point in asked]),
        rounds=7 if least else 3,
    )
    other, name = min(zip(others, ("FAISS `IndexFlatL2`", "SciPy `cKDTree`"), strict=True))
    gaps = []
    for query, point in zip(queries, asked, strict=True):
        winners = index.best(query), rows[tree.query(point)[1]]
        ours, exact = (query.costs(schema, *(table[row] for table in tables))[0] for row in winners)
        gaps.append(abs(ours - exact))
    return faster_row(work, own / len(queries), name, other / len(queries), least), max(gaps)


def search(bench):
    hero = bench.subjects.accad()
    hero.motion_matching.mirror = "OFF"
    queries, gaps = _real_queries(hero, bench.size(30, 8)), []
    for frames, least in TARGETS.items():
        row, gap = _compare(bench, building.latest(hero).database, queries, frames, least)
        gaps.append(gap)
        yield row
    result, met = f"differ by {max(gaps):.1g}", verdict(max(gaps) <= AGREEMENT)
    yield "The winners' costs", "", "SciPy `cKDTree`", "", result, f"≤ {AGREEMENT:g}", met
