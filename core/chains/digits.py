"""Finds a hand's fingers and a foot's toes."""

import numpy as np

from ..arrays import Floats, dot, length, unit
from .tree import BodyTree

Digit = tuple[int, ...]  # from the knuckle out. A bone after the third only marks the tip.
_MOST_DIGITS = 6


def find_fingers(tree: BodyTree, hand: int, forearm: float) -> tuple[Digit, tuple[Digit, ...]]:
    """The thumb, which may be empty, and the other fingers from the index outwards."""
    paths = [path for path in _branches(tree, hand) if tree.reach[path[0]] < 2 * forearm]
    paths = [path for path in paths if not tree.accessories[path[0]]]
    paths = [path for path in paths if len(path) > 1] or (paths if len(paths) > 2 else [])
    paths = sorted(paths, key=len, reverse=True)[:_MOST_DIGITS]
    if not paths:
        return (), ()
    # A thumb is the digit that starts nearest the wrist, and points most away from the others.
    starts = tree.heads[[_from_knuckle(tree, hand, path)[0] for path in paths]]
    ways = unit(tree.heads[[path[-1] for path in paths]] - starts)
    out = length(starts - tree.heads[hand])
    odd = -dot(ways, unit(ways.sum(0))) - out / (out.max() or 1)
    odd += [0.3 * tree.is_named(path[0], "thumb") for path in paths]
    is_thumb = len(paths) > 1 or tree.is_named(paths[0][0], "thumb")
    thumb = paths.pop(int(odd.argmax())) if is_thumb else []
    fingers = [_from_knuckle(tree, hand, path) for path in paths]
    if len(fingers) > 1:
        knuckles = tree.heads[[finger[0] for finger in fingers]]
        row = np.linalg.svd(knuckles - knuckles.mean(0))[2][0]
        row *= -np.sign(dot(tree.heads[thumb].mean(0) - knuckles.mean(0), row))
        fingers.sort(key=lambda finger: float(dot(tree.heads[finger[0]], row)))
    return tuple(thumb[:4]), tuple(fingers)


def _branches(tree: BodyTree, hand: int) -> list[list[int]]:
    """The unbranched chains that end below a hand. A palm bone that several share is in none."""
    branches = []
    for leaf in np.flatnonzero(tree.below(hand) & tree.kept).tolist():
        if leaf != hand and not tree.children(leaf):
            path = [leaf]
            while (above := int(tree.parents[path[0]])) != hand and len(tree.children(above)) == 1:
                path.insert(0, above)
            branches.append(path)
    return branches


def _from_knuckle(tree: BodyTree, hand: int, path: list[int]) -> Digit:
    """Without the metacarpal, which is long and starts near the wrist."""
    links = tree.links[path[1:3]]
    if len(path) > 3 and links[0] > max(tree.distance(path[0], hand), 1.4 * links[1]):
        path = path[1:]
    return tuple(path[:4])


def find_toes(tree: BodyTree, foot: int, shin: Floats) -> tuple[Digit, ...]:
    """The chains that carry a foot on, not a heel marker or a twist bone. `shin` points down it."""
    longest = tree.path(foot)
    way = unit(tree.heads[longest[-1]] - tree.heads[foot])
    return tuple(
        tuple(tree.path(bone))
        for bone in tree.children(foot)
        if dot(tree.heads[bone] - tree.heads[foot], way) > 0.05 * length(shin)
        and dot(unit(tree.heads[bone] - tree.heads[foot]), way) > 0.7
    )
