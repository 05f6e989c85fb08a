"""Measures the soles of a body's feet on its skin."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, length
from ..ground import FORWARD, flat
from .rig import Rig, transform
from .skin import Skin

_USUAL = 0.075, 0.24, 0.05  # leg lengths, for a rig without a skin
_LARGEST = 0.7  # leg lengths from an ankle, beyond which skin is not its foot's
_LOW = 0.1  # leg lengths above a foot's lowest skin


class FootSize(NamedTuple):
    heel: float = 0.0  # behind the ankle
    tip: float = 0.0  # ahead of it
    half_width: float = 0.0


def foot_size(rig: Rig, feet: Floats, skin: Skin | None, size: float) -> FootSize:
    """`feet` (legs, 2, 3) are the ankles and toes of the rest pose, in the rig's home."""
    usual = FootSize(*(share * size for share in _USUAL))
    if skin is None:
        return usual
    bones = (rig.home @ rig.rest)[skin.covered, None]
    points = transform(bones, skin.points[skin.covered]).reshape(-1, 3)
    gaps = length(points[:, None] - feet[:, 0])
    points = points[(gaps.argmin(1) == 0) & (gaps[:, 0] < _LARGEST * size)]
    points = points[points[:, 2] < points[:, 2].min(initial=np.inf) + _LOW * size]
    way = complex(flat(feet[0, 1] - feet[0, 0]))
    way = way / abs(way) if abs(way) > 0.05 * size else FORWARD
    sole = flat(points - feet[0, 0]) / way
    if not len(sole) or not sole.real.min() < 0 < sole.real.max():
        return usual
    return FootSize(-float(sole.real.min()), float(sole.real.max()), float(np.ptp(sole.imag)) / 2)
