"""Finds which way is up in a BVH, which does not say, from how the body stands and travels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np

from ...core import quat
from ...core.arrays import Bools, Floats, Ints, length, unit
from ...core.rigs.retarget import RestPose, body_size
from .reading import ImportedFile

# The file's axes, as they point once it has been read with Y up.
AXES = {
    "Y": (0, 0, 1),
    "Z": (0, -1, 0),
    "X": (1, 0, 0),
    "-Y": (0, 0, -1),
    "-Z": (0, 1, 0),
    "-X": (-1, 0, 0),
}
USUAL = "Y"

UPRIGHT = np.radians(30)  # legs this near to an axis stand along it
STANDS_AT_TIMES = 0.1  # of the frames: more than a calibration pose
LEAST_STANDING = 0.25  # of the frames, for posture alone to overrule the usual axis
SHORTEST_LEG = 0.15  # of the body's size
SAME_LENGTH = 0.15  # the share by which a left and a right leg may differ
SAME_BONES = 0.7  # the least ratio of their numbers of bones
FLOOR = (-0.04, 0.12)  # of the body's size: the lowest joint's height on a floor at zero
LOWEST_HIPS = 0.02  # of the body's size: hips lower than this are pinned, not lying on a floor


@dataclass(frozen=True)
class _Evidence:
    """For each of the axes, (6,)."""

    standing: Floats  # the share of frames on which the legs stand along it
    floor: Bools  # whether the body rests on the plane through the origin

    def stands_on_floor(self) -> Bools:
        return self.floor & (self.standing > LEAST_STANDING)

    def best(self, usual: str) -> str:
        """A body that lies or sits keeps the usual axis; one that stands takes its own."""
        is_usual, stands = np.array(list(AXES)) == usual, self.standing > STANDS_AT_TIMES
        score = self.standing + self.floor * (stands | is_usual)
        score += is_usual * np.where(stands, 1, LEAST_STANDING)
        return list(AXES)[score.argmax()]


def up_axes(files: Sequence[ImportedFile]) -> list[str]:
    """Each file's up axis. One that leaves doubt follows the clear ones of the same skeleton."""
    evidence = [_evidence(file) for file in files]
    votes: dict[tuple[str, ...], Counter[str]] = defaultdict(lambda: Counter({USUAL: 0}))
    for file, found in zip(files, evidence, strict=True):
        votes[file.skeleton.names].update(compress(AXES, found.stands_on_floor()))
    return [
        found.best(votes[file.skeleton.names].most_common(1)[0][0])
        for file, found in zip(files, evidence, strict=True)
    ]


def upright_turn(axis: str) -> Floats:
    """The rotation (4, 4) that makes one of the file's axes point up."""
    turn = np.diag([1.0, -1, -1, 1])  # a half turn, which has no shortest way
    if axis != "-Y":
        turn[:3, :3] = quat.to_matrix(quat.between(*np.array([AXES[axis], AXES["Y"]], float)))
    return turn.round()


def rest_turn(skeleton: RestPose, axis: str) -> Floats:
    """The same for the rest pose, which may stand already though the motion does not."""
    legs = _legs(skeleton, skeleton.heads[None])
    stands = legs is not None and _standing(skeleton.heads[None], *legs)[0] > 0
    return upright_turn(USUAL if stands else axis)


def _evidence(file: ImportedFile) -> _Evidence:
    skeleton = file.skeleton
    joints = file.clips[0].poses[..., :3, 3] if file.clips else skeleton.heads[None]
    legs = _legs(skeleton, joints)
    if legs is None:
        return _Evidence(np.zeros(len(AXES)), np.zeros(len(AXES), bool))
    size = body_size(skeleton, file.clips[0].poses if file.clips else skeleton.rest[None])
    heights = joints @ np.array(list(AXES.values())).T / size
    lowest, hips = heights[:, ~skeleton.trunk()].min(1), heights[:, legs[0]].mean(1)
    low, middle, high = np.percentile(lowest, (10, 50, 90), axis=0)
    floor = (low > FLOOR[0]) & (middle < FLOOR[1]) & (np.median(hips, axis=0) > LOWEST_HIPS)
    # A swimmer or a crawler travels along its legs. So does a climber, but from a floor.
    level = (high - low < 1) | (np.abs(lowest.min(0)) < FLOOR[1]) & (np.abs(hips).min(0) > 0.3)
    return _Evidence(_standing(joints, *legs) * level, floor)


def _standing(joints: Floats, hips: Ints, feet: Ints) -> Floats:
    up = unit(joints[:, hips].mean(1) - joints[:, feet].mean(1))
    return (up @ np.array(list(AXES.values())).T > np.cos(UPRIGHT)).mean(0)


def _legs(skeleton: RestPose, joints: Floats) -> tuple[Ints, Ints] | None:
    """Tops and tips of the matching limbs nearest the root, from joints (frames, bones, 3)."""
    parents, below = skeleton.parents, skeleton.descendants()
    lengths = np.median(length(joints - joints[:, parents]), axis=0) * ~skeleton.trunk()
    depth = lengths @ below  # along the bones, from the trunk
    tips = np.where(below, depth, -1).argmax(1)
    reach, counts = depth[tips] - depth, below.sum(1)
    limbs = reach > SHORTEST_LEG * body_size(skeleton, skeleton.rest[None])
    for fork in np.argsort(depth, kind="stable"):
        pairs = {
            (a, b): abs(reach[a] - reach[b]) / max(reach[a], reach[b])
            for a, b in combinations(np.flatnonzero(limbs & (parents == fork)), 2)
            if SAME_BONES <= counts[a] / counts[b] <= 1 / SAME_BONES
        }
        if pairs and (least := min(pairs.values())) < SAME_LENGTH:
            tops = np.unique([pair for pair, gap in pairs.items() if gap < least + 0.01])
            return tops, tips[tops]
    return None
