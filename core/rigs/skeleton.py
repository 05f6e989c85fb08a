"""The character whose clips are being analysed."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from .body import Body
from .proxy import Proxy
from .rig import Evaluate, Rig


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A rig, with what its clips showed about it. Root motion alone needs no body or proxy."""

    rig: Rig
    evaluate: Evaluate
    body: Body | None = None
    proxy: Proxy | None = None
    root_bone: int | None = None

    @property
    def size(self) -> float:
        return self.body.leg_length if self.body else self.rig.size / 2


def trunk_controls(skeleton: Skeleton) -> Ints:
    """The controls that could be the root, nearest the top first: all legs follow them."""
    rig, body = skeleton.rig, skeleton.body
    if body:
        carrying = rig.influences[[leg.knee for leg in body.legs]].all(0)
    else:
        carrying = rig.ancestry[:, rig.controls].sum(1) <= 3
    if skeleton.root_bone is not None:
        carrying = carrying | (np.arange(len(carrying)) == skeleton.root_bone)
    controls = np.flatnonzero(carrying[rig.controls])
    return controls[np.argsort(rig.influences[rig.controls[controls]].sum(1), kind="stable")]
