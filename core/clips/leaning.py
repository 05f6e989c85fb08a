"""How far a body leans for balance, how much of that its clips hold, and posing the rest.

A lean is a ground vector in character space: the way that the body tips, times the tangent of the
angle. Balance needs a lean of the acceleration over gravity.
"""

import numpy as np

from ..arrays import Complexes, Floats, smoothstep
from ..ground import flat, limited, raised, turn
from ..rigs.leg_ik import Legs
from .frame_data import FrameData
from .library import Library
from .trunk import Trunk

MOST_AMOUNT = 2.0  # of the setting that scales leans and leads
LEAD_HORIZON = 0  # the one of `FrameData`'s, a third of a second ahead, that the head faces
STEEPEST = 0.6  # a lean that no acceleration goes beyond
_GRAVITY = 9.81  # metres a second squared
_LIFE_SIZE = (0.25, 2.5)  # scene units: a leg that is not this long is not modelled in metres...
_HUMAN_LEG = 0.85  # ...and is taken for one of this many metres
# Leg lengths a second, between which the legs begin to lean too. A walker turns by stepping round.
_TIPPING = (1.6, 2.4)
_SLIGHT = 0.01  # a lean, or a lead in radians, that is only the wobble of a root
_TELLING = 0.02  # the lean that a clip must need, to show how far it leans
_PITCH = 0.6  # of any other lean, as for a change of speed, that the chest makes
_HEAD_UPRIGHT = 0.5  # of a lean that the head undoes
_CHEST_LEAD = 0.35  # of the head's lead
_MOST_LEAD = 0.8  # radians


def gravity(size: float) -> float:
    """In scene units a second squared, for a body whose leg is `size` long."""
    return _GRAVITY if _LIFE_SIZE[0] < size < _LIFE_SIZE[1] else _GRAVITY * size / _HUMAN_LEG


def sideways(lean: Complexes, velocity: Complexes, size: float) -> Complexes:
    """The part of a lean that tips the whole body: that across the way of a run."""
    speed = np.abs(velocity)
    way = velocity / (speed + 1e-9 * size)
    share = smoothstep((speed / size - _TIPPING[0]) / (_TIPPING[1] - _TIPPING[0]))
    return 1j * way * (lean * way.conj()).imag * share


def clip_leans(library: Library, frame_data: FrameData, size: float) -> Complexes:
    """The lean (rows,) that each row has of itself.

    That is what its own acceleration needs. Into turns it is as much of that as the clip's legs
    show, since a clip that was keyed or bent round a curve may not lean at all.
    """
    rates, velocity = np.repeat(library.rates, library.spans + 1), frame_data.velocity
    following = velocity[library.taps[:, 2]] * turn(frame_data.turn_rate / rates)
    needed = limited((following - velocity) * rates / gravity(size), STEEPEST)
    across = sideways(needed, velocity, size)
    legs = frame_data.centre - frame_data.feet.mean(1)
    shown = flat(legs) / np.maximum(legs[:, 2], 0.3 * size)
    both, alone = (
        np.add.reduceat((lean * across.conj()).real, library.starts) / (library.spans + 1)
        + _TELLING**2
        for lean in (shown, across)
    )
    return needed + across * (np.repeat(both / alone, library.spans + 1).clip(0, 2) - 1)


def lean_poses(
    trunk: Trunk,
    legs: Legs,
    poses: Floats,
    across: Complexes,
    along: Complexes,
    lead: Floats,
    amount: Floats,
) -> None:
    """Leans poses (n, width) in place, into a turn and with a change of speed, and turns the head
    and the chest ahead of the hips by a `lead` (n,) in radians.

    `across` (n, 1 + legs) is the body's lean and then each leg's. `amount` (n,) scales everything.
    """
    if legs.many:  # Four feet keep their balance without, and the front ones hold the chest.
        across, along = 0 * across, 0 * along
    leans = np.concatenate([_PITCH * along[:, None], trunk.tipping * across], axis=1)
    angles = amount[:, None] * _angle(_beyond_wobble(leans))
    lead = amount * _MOST_LEAD * np.tanh(_beyond_wobble(lead) / _MOST_LEAD)
    rows = (angles.any(1) | (lead != 0)).nonzero()[0]
    if not len(rows):
        return
    pitch, tilts, lead, changed = angles[rows, 0], angles[rows, 1:], lead[rows], poses[rows]
    chest = raised(1j * pitch, _CHEST_LEAD * lead)
    head = raised(1j * (pitch - _HEAD_UPRIGHT * (pitch + tilts[:, 0])), lead)
    trunk.bend(legs, changed, tilts, chest, head)
    poses[rows] = changed


def _beyond_wobble(values: Floats) -> Floats:
    return values * smoothstep((np.abs(values) / _SLIGHT - 1) / 3)


def _angle(lean: Complexes) -> Complexes:
    """The way of a lean times its angle, which eases into that of `STEEPEST`."""
    size, most = np.abs(lean) + 1e-12, np.arctan(STEEPEST)
    angle = np.arctan(size)
    return lean / size * angle / (1 + (angle / most) ** 4) ** 0.25
