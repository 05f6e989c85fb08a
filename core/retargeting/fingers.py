"""Transfers fingers by their directions, or relaxes those that the source does not move."""

import numpy as np

from ..arrays import Floats, dot, unit
from ..chains.chains import Limb
from ..chains.digits import Digit
from . import turns
from .motion import BodyMotion
from .stance import Stance

_PHALANGES = 3
_RELAXED_CURL = np.radians((12, 38, 55))  # of an index finger's phalanges, from the hand's line
_MORE_CURL = 0.5  # the little finger curls this share more
_RELAXED_THUMB = np.array([0.4, 0.85, 0.35])  # out of the palm, along the hand, and aside
_MODELLED = np.radians(15)  # a bone that points this nearly at its child has a real tail


def transfer_fingers(
    source: BodyMotion,
    theirs: Limb,
    their_hand: Floats,
    target: BodyMotion,
    ours: Limb,
    our_hand: Floats,
) -> None:
    """`their_hand` and `our_hand` are the hands' axes in the stance."""
    pairs = [(theirs.thumb, ours.thumb)]
    for at, finger in enumerate(ours.digits if theirs.digits else ()):
        place = at / max(len(ours.digits) - 1, 1)
        pairs.append((theirs.digits[round(place * (len(theirs.digits) - 1))], finger))
    for their_digit, our_digit in pairs:
        if their_digit and our_digit:
            axes = _axes(source.stance, their_digit, their_hand)
            shown = source.turns[:, list(their_digit[:_PHALANGES])] @ axes
            wanted = _axes(target.stance, our_digit, our_hand)
            shown = shown.take(np.arange(len(wanted)), axis=1, mode="clip")
            target.turns[:, list(our_digit[:_PHALANGES])] = shown @ turns.inverse(wanted)


def relaxed_fingers(stance: Stance, arm: Limb, hand: Floats, side: int) -> dict[int, Floats]:
    """Each phalanx's turn (3, 3) from the hand that curls it a little. The left `side` is 1."""
    palm = hand * (side, 1, 1)  # X points out of the palm
    relaxed: dict[int, Floats] = {}
    for at, finger in enumerate(arm.digits):
        directions = _directions(stance, finger)
        curl = _RELAXED_CURL[: len(directions)] * (1 + _MORE_CURL * at / len(arm.digits))
        spread = np.full(len(curl), 0.4 * dot(directions[0], palm[:, 2]))
        wanted = np.column_stack([np.sin(curl), np.cos(curl), spread]) @ palm.T
        relaxed.update(zip(finger[:_PHALANGES], turns.swing(directions, wanted), strict=True))
    if arm.thumb:
        closing = turns.swing(_directions(stance, arm.thumb).mean(0), palm @ _RELAXED_THUMB, 0.5)
        relaxed.update(dict.fromkeys(arm.thumb[:_PHALANGES], closing))
    return relaxed


def posed_bones(arm: Limb) -> list[int]:
    return [bone for digit in (arm.thumb, *arm.digits) for bone in digit[:_PHALANGES]]


def _directions(stance: Stance, digit: Digit) -> Floats:
    """Of each phalanx, (n, 3). The last has no child to point at unless a bone marks the tip."""
    heads, tails = stance.heads[list(digit)], stance.tails[list(digit)]
    if len(digit) == 1:
        return unit(heads - stance.heads[stance.chains.parents[digit[0]]])
    links = np.diff(heads, axis=0)
    modelled = turns.angle_between(tails[-2] - heads[-2], links[-1]) < _MODELLED
    return unit(np.vstack([links, tails[-1] - heads[-1] if modelled else links[-1]]))[:_PHALANGES]


def _axes(stance: Stance, digit: Digit, hand: Floats) -> Floats:
    """Each phalanx's (n, 3, 3): the hand's, carried down the digit with no twist."""
    axes = [hand]
    for direction in _directions(stance, digit):
        axes.append(turns.swing(axes[-1][:, 1], direction) @ axes[-1])
    return np.array(axes[1:])
