"""Finds the skeleton in a glTF that has no skin, which Blender would import as empties."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...core.rigs.names import pair_names
from .gltf_file import Gltf
from .gltf_keys import rest_value, targets

FEWEST_JOINTS = 3  # fewer moving nodes are a prop or a camera


def add_skin(gltf: Gltf, bones: Sequence[str]) -> None:
    """Make joints of the animated nodes, and drop the meshes. `bones` are the character's, if any.

    A model of rigid parts is left as it is, unless it brings clips for those bones.
    """
    nodes = gltf.all("nodes")
    animated = {node for animation in gltf.all("animations") for node, _ in targets(animation)}
    if not animated:
        return
    joints = _named_joints(gltf, animated, bones)
    if not joints:
        joints = _largest_tree(gltf, animated)
        if len(joints) < FEWEST_JOINTS or any("mesh" in nodes[joint] for joint in joints):
            return
    gltf.document["skins"] = [{"joints": sorted(joints)}]
    for node in nodes:
        for part in ("mesh", "skin", "weights"):
            node.pop(part, None)
    for animation in gltf.all("animations"):
        animation["channels"] = list(targets(animation).values())


def _named_joints(gltf: Gltf, animated: set[int], bones: Sequence[str]) -> set[int]:
    """The nodes named as bones, and all that moves below them, so that another skeleton shows."""
    pairs = pair_names([node.get("name") or "" for node in gltf.all("nodes")], bones)
    named = set(pairs[pairs >= 0].tolist())
    if len(named) < 2:
        return set()
    return named | {node for node in animated if not named.isdisjoint(gltf.lineage(node))}


def _largest_tree(gltf: Gltf, animated: set[int]) -> set[int]:
    """The tree with the most animated nodes, less those on top that only place or scale it."""
    nodes = gltf.all("nodes")
    top = Counter(gltf.lineage(node)[-1] for node in sorted(animated)).most_common(1)[0][0]
    while True:
        limbs = [child for child in nodes[top].get("children", ()) if nodes[child].get("children")]
        scaled = not np.allclose(rest_value(nodes[top], "scale"), 1, atol=1e-3)
        if len(limbs) != 1 or (top in animated and not scaled):
            break
        top = limbs[0]
    tree = {node for node in range(len(nodes)) if top in gltf.lineage(node)}
    return tree - {top} if scaled else tree
