"""Finds which way is up in a BVH, which does not say, from how the body stands and travels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...core import quat
from ...core.arrays import Bools, Floats, Ints, length, unit
from ...core.rigs.same_skeleton import RestPose
from .imported_file import ImportedFile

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
_DIRECTIONS = np.array(list(AXES.values()), float)

UPRIGHT = np.radians(30)  # legs this near to an axis stand along it
STANDS_AT_TIMES = 0.1  # of the time: more than a calibration pose
LEAST_STANDING = 0.25  # of the time, for posture alone to overrule the usual axis
HEAD_START = 0.8  # of the time: what the usual axis gains if the body stands along it at times
SHORTEST_LEG = 0.15  # of the body's size
SAME_LENGTH = 0.15  # the share by which a left and a right leg may differ
SAME_BONES = 0.7  # the least ratio of their numbers of bones
FLOOR = (-0.04, 0.12)  # of the body's size: the lowest joint's height on a floor at zero
LYING_HIPS = (0.035, 0.15)  # the same for the hips of a lying body; lower ones are pinned


@dataclass(frozen=True)
class _Evidence:
    """For each of the axes, (6,). Its floor is the plane through the origin."""

    standing: Floats  # the share of the time for which the legs stand along it
    above_floor: Bools
    on_floor: Bools  # standing at times, or lying

    def best(self, usual: str, proven: bool) -> str:
        """A body that stands takes its own axis. One that sits or lies keeps the usual one."""
        is_usual, stands = np.array(list(AXES)) == usual, self.standing > STANDS_AT_TIMES
        supported = self.on_floor & (stands | is_usual) | self.above_floor & is_usual & proven
        score = self.standing + supported + is_usual * np.where(stands, HEAD_START, LEAST_STANDING)
        return list(AXES)[int(score.argmax())]


def up_axes(files: Sequence[ImportedFile]) -> list[str]:
    """Each file's up axis. One that leaves doubt follows the others of the same skeleton."""
    evidence = [_evidence(file) for file in files]
    # By skeleton and axis: the files that stand along it, and those that do so on the floor.
    stands = [(each.standing > LEAST_STANDING) * 1 for each in evidence]
    counts = [np.stack([up, up * each.on_floor]) for up, each in zip(stands, evidence, strict=True)]
    totals: dict[tuple[str, ...], Ints] = {}
    for file, own in zip(files, counts, strict=True):
        totals[file.skeleton.names] = totals.get(file.skeleton.names, 0) + own
    axes = []
    for file, scores, own in zip(files, evidence, counts, strict=True):
        standing, on_floor = totals[file.skeleton.names] - own
        votes = standing + on_floor
        votes[0] += 1  # Y needs no proof, and wins a tie
        usual = int(votes.argmax())
        axes.append(scores.best(list(AXES)[usual], on_floor[usual] > 0))
    return axes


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
        return _Evidence(np.zeros(len(AXES)), *np.zeros((2, len(AXES)), bool))
    heights = joints @ _DIRECTIONS.T / file.size
    lowest, hips = heights[:, ~skeleton.trunk].min(1), heights[:, legs[0]].mean(1)
    low, middle, high = np.percentile(lowest, (10, 50, 90), axis=0)
    # A swimmer or a crawler travels along its legs. So does a climber, but from a floor.
    level = (high - low < 1) | (np.abs(lowest.min(0)) < FLOOR[1])
    # Legs swing far in a run, so they are also judged a second at a time.
    seconds = round(file.clips[0].times[-1]) if file.clips else 1
    spans = np.array_split(joints, min(max(seconds, 1), len(joints)))
    steady = np.array([span.mean(0) for span in spans])
    standing = np.maximum(_standing(joints, *legs), _standing(steady, *legs)) * level
    hips = np.median(hips, axis=0)
    above = (low > FLOOR[0]) & (hips > LYING_HIPS[0])
    rests = (standing > STANDS_AT_TIMES) | (hips < LYING_HIPS[1])
    return _Evidence(standing, above, above & rests & (middle < FLOOR[1]))


def _standing(joints: Floats, hips: Ints, feet: Ints) -> Floats:
    up = unit(joints[:, hips].mean(1) - joints[:, feet].mean(1))
    return (up @ _DIRECTIONS.T > np.cos(UPRIGHT)).mean(0)


def _legs(skeleton: RestPose, joints: Floats) -> tuple[Ints, Ints] | None:
    """Tops and tips of the matching limbs nearest the root, from joints (frames, bones, 3)."""
    parents, below = skeleton.parents, skeleton.descendants
    lengths = np.median(length(joints - joints[:, parents]), axis=0) * ~skeleton.trunk
    depth = lengths @ below  # along the bones, from the trunk
    tips = np.where(below, depth, -1).argmax(1)
    reach, counts = depth[tips] - depth, below.sum(1)
    limbs = reach > SHORTEST_LEG * skeleton.size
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
