"""Predicts where a rig's mechanism holds a control, from the controls above it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Floats, dot, length
from .control_rig import ControlRig
from .probing import ALIKE, Responses

ARMATURE = -1  # stands for the armature itself, which never turns or moves
_LEAST_SHARE = 0.02


class Mount(NamedTuple):
    """What a bone follows while its channels are at rest.

    Its turn is a blend, as that of a neck which half follows the chest. On top may come a share of
    one control's own rotation, as in a spine that spreads a bend. One bone carries its head.
    """

    shares: dict[int, float]  # by bone; they add up to 1
    carrier: int
    exact: bool = True  # it explains every trial
    copied: tuple[int, float] | None = None  # that control, and the share

    def turn(self, turns: Mapping[int, Floats], mount_turns: Mapping[int, Floats]) -> Floats:
        """Quaternions (frames, 4) from those of other bones and their mounts, away from neutral."""
        turn = blend([turns[bone] for bone in self.shares], list(self.shares.values()))
        if not self.copied:
            return turn
        control, share = self.copied
        local = quat.multiply(quat.inverse(mount_turns[control]), turns[control])
        return quat.multiply(
            turn, quat.from_rotation_vector(share * quat.to_rotation_vector(local))
        )


def blend(turns: Sequence[Floats], shares: Sequence[float]) -> Floats:
    """The weighted mean of some quaternions (frames, 4) that lie close together."""
    if len(turns) == 1:
        return turns[0]
    heaviest = turns[int(np.argmax(shares))]
    return quat.normalize(np.tensordot(shares, quat.nearest(np.array(turns), heaviest), 1))


def find_mount(rig: ControlRig, responses: Responses, bone: int, known: Sequence[int]) -> Mount:
    """A bone's mount on the `known` bones, each of which comes after those it follows."""
    above = [other for other in known if other != bone and rig.bones.influences[bone, other]]
    above = [other for other in above if rig.depth[other] < rig.depth[bone]]
    carrier = next((other for other in above[::-1] if responses.carries[other, bone]), ARMATURE)
    seen = responses.spin[above, bone].ravel()
    if not above or length(seen) < _LEAST_SHARE:
        return Mount({ARMATURE: 1.0}, carrier)
    sources = responses.spin[np.ix_(above, above)].swapaxes(0, 1).reshape(len(above), -1)
    if (same := np.flatnonzero(length(sources - seen) < _LEAST_SHARE)).size:
        return Mount({above[same[-1]]: 1.0}, carrier)
    turned = responses.spin[above, above]
    for at in range(len(above))[::-1]:
        left = (seen - sources[at]).reshape(-1, 3)
        copied = int(length(left).argmax())
        share = float(dot(left[copied], turned[copied]))
        left[copied] -= share * turned[copied]
        if share > 0 and length(left.ravel()) < _LEAST_SHARE:
            return Mount({above[at]: 1.0}, carrier, copied=(above[copied], share))
    weights = np.linalg.lstsq(sources.T, seen, rcond=1e-3)[0]
    shares = dict(zip([*above, ARMATURE], [*weights.tolist(), 1 - weights.sum()], strict=True))
    return Mount(
        {other: share for other, share in shares.items() if abs(share) > _LEAST_SHARE},
        carrier,
        bool(length(weights @ sources - seen) < ALIKE),
    )
