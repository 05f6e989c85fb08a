"""Guesses which bone starts each body part, from hierarchy, symmetry and proportions."""

import numpy as np

from ..arrays import Floats, cross, dot, length, unit
from ..rigs import names
from . import limb_joints
from .limb_pairs import LimbPair, are_arms, find_limb_pairs, lone_limb
from .parts import ARM, CHEST, HEAD, HIPS, LEG, NO_BONE, SIDES, Parts, limb_parts
from .tree import BodyTree

NEAR_HIPS = 0.3  # leg lengths from the middle of the hip joints: the pelvis is within this
_MARKER_WORDS = "end nub leaf top tip"


def detect_parts(tree: BodyTree) -> Parts:
    """The parts that were found. With no pair of legs, that is at most one leg."""
    legs, arms = find_limb_pairs(tree)
    if legs is None:
        return {}
    if arms is None and are_arms(tree, legs):
        across = legs.across(tree)
        left = across * (names.side_of(tree.names[legs.paths[0][0]]) or np.sign(across[0]))
        return _limb_parts(tree, lone_limb(tree, legs, left), LEG, limb_joints.LEG, left, legs)
    four_legged = arms is not None and stands_on_all_four(
        *(pair.middle(tree, joint) for pair in (legs, arms) for joint in (0, -1))
    )
    left = _left_direction(tree, legs, arms if four_legged else None)
    arms = arms or lone_limb(tree, legs, left)
    parts: Parts = {}
    for pair, limb, usual in ((legs, LEG, limb_joints.LEG), (arms, ARM, limb_joints.ARM)):
        usual = limb_joints.ANIMAL_LEG if four_legged else usual
        parts |= _limb_parts(tree, pair, limb, usual, left, legs)
    for side in SIDES:
        for limb in (LEG, ARM):
            _adopt_loose_end(tree, parts, limb_parts(side, limb))
    limbs = tree.below(*(path[0] for pair in (legs, arms) if pair for path in pair.paths))
    limbs |= tree.below(*parts.values())
    return parts | _trunk(tree, parts, legs, arms, np.flatnonzero(tree.kept & ~limbs).tolist())


def _limb_parts(
    tree: BodyTree,
    pair: LimbPair | None,
    limb: tuple[str, ...],
    usual: limb_joints.Proportions,
    left: Floats,
    central: LimbPair,
) -> Parts:
    """Of a pair or a lone limb. The `central` pair shows where the middle line is."""
    if pair is None:
        return {}
    paths = pair.paths
    first = pair.across(tree) if paths[1:] else pair.middle(tree, 1) - central.middle(tree, 0)
    sides = SIDES if dot(first, left) > 0 else SIDES[::-1]
    parts: Parts = {}
    for side, path, twin in zip(sides, paths, paths[::-1], strict=False):
        joints = limb_joints.find_joints(tree, path, twin, usual)
        parts.update(zip(limb_parts(side, limb), joints, strict=True))
    return parts


def stands_on_all_four(hips: Floats, feet: Floats, shoulders: Floats, hands: Floats) -> bool:
    """Whether the arms come down as far as the legs do, and well in front of them."""
    down = unit(unit(feet - hips) + unit(hands - shoulders))
    hang_alike = dot(unit(feet - hips), unit(hands - shoulders)) > 0.7
    level = abs(dot(hands - feet, down)) < 0.3 * length(hands - feet)
    return bool(hang_alike and level and abs(dot(unit(shoulders - hips), down)) < 0.7)


def _left_direction(tree: BodyTree, legs: LimbPair, front_legs: LimbPair | None) -> Floats:
    """Towards the body's left, judged by which way its feet and knees point."""
    one, other = legs.paths
    across = legs.across(tree)
    forward = unit(cross(across, legs.middle(tree, 0) - legs.middle(tree, -1)))  # if `one` is left
    if front_legs:
        return across * np.sign(dot(front_legs.middle(tree, 0) - legs.middle(tree, 0), forward))
    votes = -0.5 * forward[1]
    for sign, path, twin in ((1, one, other), (-1, other, one)):
        hip, knee, ankle = limb_joints.find_joints(tree, path, twin, limb_joints.LEG)
        votes += 0.5 * sign * names.side_of(tree.names[hip])
        if ankle == NO_BONE:
            continue
        has_toe = ankle != path[-1]
        toe = tree.heads[path[-1]] if has_toe else tree.tip(ankle)
        bend = tree.heads[knee] - tree.heads[[hip, ankle]].mean(0)
        ahead = np.array([toe - tree.heads[ankle], bend]) @ forward / (0.1 * legs.span)
        votes += np.clip(ahead, -1, 1) @ [2 if has_toe or tree.covered[ankle] else 0.7, 1]
    return across if votes >= 0 else -across


def _adopt_loose_end(tree: BodyTree, parts: Parts, limb: tuple[str, ...]) -> None:
    """Gives a limb the foot or hand that lies at its end but is parented to an IK control."""
    if parts.get(limb[2]) != NO_BONE:
        return
    upper, lower = parts[limb[0]], parts[limb[1]]
    free = tree.kept & ~tree.below(*parts.values()) & ~tree.ancestry[upper]
    free &= tree.covered | ~tree.covered.any()
    # An importer makes up the tail of a bone with no child.
    ends = tree.tip(lower), tree.tails[lower], 2 * tree.heads[lower] - tree.heads[upper]
    gaps = length(tree.heads[:, None] - np.array(ends)).min(1)
    gaps = np.where(free, gaps, np.inf) / tree.distance(upper, lower)
    if gaps.min() < 0.4:
        parts[limb[2]] = int(gaps.argmin())


def _trunk(
    tree: BodyTree, parts: Parts, legs: LimbPair, arms: LimbPair | None, central: list[int]
) -> Parts:
    if not central:
        return {}
    hips = tree.heads[[parts[f"{side}_thigh"] for side in SIDES]].mean(0)
    pelvis = _pelvis(tree, legs, hips, central)
    others = [bone for bone in central if not tree.ancestry[pelvis, bone]]
    foot = parts["left_foot"]
    markers = foot != NO_BONE and tree.below(foot).sum() == len(tree.path(foot)) > 2
    across = unit(tree.heads[parts["left_thigh"]] - hips)
    if arms is None:
        up = hips - legs.middle(tree, -1)
        return {HIPS: pelvis, HEAD: _head(tree, others, tree.heads[pelvis], up, across, markers)}
    shoulders = tree.heads[[parts[part] for part in parts if part.endswith(ARM[0])]].mean(0)
    shoulders -= across * dot(shoulders - hips, across) * (len(arms.paths) == 1)
    chest = _chest(tree, arms, hips, shoulders, [pelvis, *others])
    beyond = [bone for bone in others if not tree.ancestry[chest, bone]]
    return {
        HIPS: pelvis,
        CHEST: chest,
        HEAD: _head(tree, beyond, shoulders, shoulders - hips, across, markers),
    }


def _pelvis(tree: BodyTree, legs: LimbPair, hips: Floats, central: list[int]) -> int:
    """The legs' fork, or a bone above it that is nearer their joints, as a Biped's pelvis is."""
    gaps = length(tree.heads - hips) / legs.span
    lineage = tree.lineage(legs.fork)[::-1]
    if lineage and (gaps[legs.fork] < 2 * NEAR_HIPS or tree.covered[legs.fork]):
        return min(lineage, key=lambda bone: gaps[bone] + 0.04 * lineage.index(bone))
    return min(central, key=lambda bone: gaps[bone] - 0.05 * tree.reach[bone] / legs.span)


def _chest(
    tree: BodyTree, arms: LimbPair, hips: Floats, shoulders: Floats, central: list[int]
) -> int:
    trunk = shoulders - hips
    along = dot(tree.heads - hips, trunk) / dot(trunk, trunk)
    if arms.fork not in central:  # An exporter has flattened the hierarchy.
        off_line = length(tree.heads - hips - along[:, None] * trunk) / length(trunk)
        return min(central, key=lambda bone: abs(along[bone] - 0.75) + off_line[bone])
    above = int(tree.parents[arms.fork])
    # A Biped's clavicles hang from its neck.
    return above if along[arms.fork] > 1.05 and above in central[1:] else arms.fork


def _head(
    tree: BodyTree, bones: list[int], start: Floats, way: Floats, across: Floats, markers: bool
) -> int:
    """The head among the bones that may lie along a `way` from the shoulders at `start`.

    `across` is the direction to one side. With `markers`, the rig ends its chains with a bone
    that only marks the tip.
    """
    ahead = dot(tree.heads - start, way) / dot(way, way)
    # A wing or a sword on the back may reach higher than the head, but farther to one side.
    lead = ahead - np.abs(dot(tree.heads - start, across)) / length(way)

    def promise(first: int) -> float:
        named = any(tree.is_named(bone, "head neck") for bone in tree.path(first, bones))
        bare = tree.covered.any() and not tree.covered[tree.below(first)].any()
        far = length(tree.heads[first] - start) / length(way)
        return float(
            lead[tree.below(first)].max() + 0.3 * named - bare - tree.accessories[first] - far
        )

    firsts = [bone for bone in bones if tree.parents[bone] not in bones]
    firsts = [bone for bone in firsts if ahead[tree.below(bone)].max() > 0]
    if not firsts:
        return NO_BONE
    path = tree.path(max(firsts, key=promise), bones)
    branches = np.array([len(set(tree.children(bone)).intersection(bones)) for bone in path])
    links, scores = tree.links[path], 0.7 * (branches > 1)
    if tree.skin is not None and tree.covered[path].any():
        bulk = np.ptp(tree.skin[path], axis=1).sum(-1) * tree.covered[path]
        scores += bulk / (bulk.max() or 1)
    scores += np.linspace(0, 0.2, len(path)) + 0.6 * np.array(
        [tree.is_named(bone, "head") for bone in path]
    )
    scores[0] -= 0.3  # Most bodies have a neck.
    long_last = len(path) > 2 and links[-1] > 1.3 * links[1:-1].mean()
    scores[-1] -= 1.5 * (tree.is_named(path[-1], _MARKER_WORDS) or markers or long_last)
    best = int(scores[: np.append(branches > 2, True).argmax() + 1].argmax())
    if best and links[best] < 1e-3 * tree.size and tree.is_named(path[best - 1], "head"):
        return path[best - 1]  # The other only holds the bones of the face.
    return path[best]
