"""The steps that live characters take while their clips stand: closing steps, and those of a turn.

Arrays are (n, legs) for n characters, and places are in the world.
"""

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..ground import GroundTransform, limited, turn
from ..rigs.leg_ik import Legs
from ..takes.steps import STEP_TICKS, TURN_STRAIN
from ..takes.swings import room_to_pass, step_height

# Strains are in leg lengths, between a foot and the foothold that it would step to.
_STRAIN = 0.11  # at which a planted foot steps
_AIR_STRAIN = 0.05  # at which a foot in the air goes on to the foothold, rather than landing
_AIR_TICKS = 7  # that it has for that
_CUT_SHORT = 3  # ticks left to a step once its clip sets off
_LEAD = 3  # ticks after landing for which a foothold is right, so that it is ahead of the body
_FARTHEST_LEAD, _WIDEST_LEAD = 0.45, 0.7  # leg lengths and radians by which it may be ahead


class Stepper:
    """Chooses which feet step and to which footholds, and moves them there."""

    def __init__(self, legs: Legs, count: int) -> None:
        self.legs, feet = legs, (count, len(legs.soles))
        self.ticks_left: Ints = np.zeros(feet, int)
        self._length: Floats = np.zeros(feet)  # in leg lengths
        self._velocity: Complexes = np.zeros(feet, complex)  # a tick

    def footholds(
        self, stance: Complexes, root: GroundTransform, move: GroundTransform, last: GroundTransform
    ) -> tuple[Complexes, Floats]:
        """Where each ankle should land, and how far the body will have turned by then.

        `stance` are the clip's ankles in character space. `move` (n,) is the root's on this tick,
        and `last` on the one before: if it is slowing down, it is taken to go on doing so.
        """
        ticks = np.where(self.ticks_left, self.ticks_left, STEP_TICKS) + _LEAD

        def ahead(now: Complexes, before: Complexes) -> Complexes:
            kept = np.minimum(np.abs(now) / (np.abs(before) + 1e-12), 0.999)[:, None]
            return now[:, None] * kept * (1 - kept**ticks) / (1 - kept)

        travel = limited(ahead(move.position, last.position), _FARTHEST_LEAD * self.legs.size)
        turned = limited(ahead(move.yaw, last.yaw), _WIDEST_LEAD)
        return root.position[:, None] + travel + stance * turn(root.yaw[:, None] + turned), turned

    def start(
        self,
        stands: Bools,
        planted: Bools,
        dragged: Bools,
        gap: Complexes,
        twist: Floats,
        velocity: Complexes,
    ) -> None:
        """Starts at most one step for each character whose clip `stands` (n,).

        `gap` and `twist` are from each foot to its foothold, and `velocity` is its last move.
        """
        legs, free = self.legs, self.ticks_left == 0
        distance = np.abs(gap) / legs.size
        strain = distance + TURN_STRAIN * np.abs(twist)
        supported = planted.take(legs.opposite, 1)
        supported &= 2 * (planted.sum(1, keepdims=True) - 1) >= planted.shape[1]
        ready = np.where(planted, (supported | dragged) & (strain > _STRAIN), strain > _AIR_STRAIN)
        # A foot in the air goes first, but one of each pair must land where it is.
        ready &= free & stands[:, None] & (free.take(legs.opposite, 1) | dragged)
        who = ready.any(1).nonzero()[0]
        if len(who):
            foot = who, ((strain + ~planted) * ready)[who].argmax(1)
            self.ticks_left[foot] = np.where(planted[foot], STEP_TICKS, _AIR_TICKS)
            self._length[foot], self._velocity[foot] = distance[foot], velocity[foot]

    def advance(
        self, stands: Bools, gap: Complexes, apart: Complexes, heading: Complexes
    ) -> tuple[Complexes, Floats, Floats]:
        """Each stepping foot's move on this tick, its height after it, and the share of the step's
        remaining time that the tick is. `apart` is from the opposite foot to it."""
        legs, velocity, sets_off = self.legs, self._velocity, ~stands[:, None]
        left = np.where(sets_off, np.minimum(self.ticks_left, _CUT_SHORT), self.ticks_left)
        share = 1 / np.maximum(left, 1)
        # Until it is half-way, it also aims to pass the opposite foot.
        aside = room_to_pass(legs, (apart + gap / 2) * heading.conj(), legs.sides)
        gap = gap + 2 * aside * heading * (2 * left > STEP_TICKS)
        gap = np.where(sets_off, velocity * left / 2, gap)
        # The cubic from its place and velocity to rest on the foothold.
        move = gap * share**2 * (3 - 2 * share) + velocity * (1 - share) ** 2
        self._velocity = (1 - share) * (6 * gap * share**2 + velocity * (1 - 3 * share))
        self.ticks_left = np.maximum(left - 1, 0)
        height = step_height(self.ticks_left / STEP_TICKS, self._length) * legs.size
        return move, height, share
