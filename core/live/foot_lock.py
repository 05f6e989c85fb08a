"""Plants feet in live play, with offsets that stay continuous through any cut."""

from collections.abc import Sequence

import numpy as np

from .. import spring
from ..arrays import Bools, Complexes, Floats, Ints, clamp
from ..clips.database import Database
from ..ground import TICK, TICK_RATE, flat, limited, raised, turn
from ..rigs.leg_ik import overreach
from ..routes.route import Terrain
from ..takes.foot_planting import DEEPEST_DROP
from ..takes.footholds import PAW_CLEARANCE, SWING_LIFT
from ..takes.shuffle_steps import STEP_ARC, STEP_TICKS, STRAIN
from ..takes.stance import weight_bearing
from ..takes.take import Playback

_RELEASE_HALFLIFE = 0.09  # seconds in which a lifted foot returns to its clip
# Leg lengths from its clip's place beyond which a locked foot is dragged: one of two, or of many.
_FARTHEST = (0.25, 0.35)
_SETTLING = 0.35  # share of its gap to the floor that a planted foot closes on each tick
_DEEPEST_SOLE = 0.003  # leg lengths under the floor
_TOE_DOWN = 0.014  # leg lengths above the floor
_LOWEST_DRIFT = 3e-4  # leg lengths a tick by which a point's remembered lowest height creeps up
_TELEPORT = 0.3  # leg lengths in a tick: the root was moved by hand, so the feet go with it
_KEPT_ROLL = 0.5  # share of its clip's height above the floor that a planted foot keeps
_PELVIS_DOWN, _PELVIS_UP = 0.45, 0.06  # shares of its gap that the pelvis closes on each tick
_SWING_WIDTH = 1.4  # times the opposite foot's inward offset


class FootLock:
    """The feet of n characters. Arrays are (n, legs), or (n, legs, 2) for ankles and toes."""

    def __init__(self, database: Database, count: int) -> None:
        self.database = database
        feet = count, len(database.legs.soles)
        self.contacts: Bools = np.zeros((*feet, 2), bool)  # planted until the next tick
        self._points: Complexes = np.zeros((*feet, 2), complex)  # the clip's, in the world
        self._lowest: Floats = np.full((*feet, 2), np.inf)  # each point's recent lowest height
        self._ground: Floats = np.zeros((*feet, 2))  # the height under each point, from the root
        self._down: Bools = np.zeros(feet, bool)
        self._locked: Bools = np.zeros(feet, bool)
        self._offset, self._velocity = np.zeros((2, *feet), complex)  # from the clip, in the world
        self._stance_slip: Complexes = np.zeros(feet, complex)  # cancelled in the last stance
        self._rise: Floats = np.zeros(feet)  # above the clip's foot
        self._step_left: Ints = np.zeros(feet, int)  # ticks of a shuffle step
        self._pelvis_drop: Floats = np.zeros(count)

    def step(
        self, poses: Floats, now: Playback, terrains: Sequence[tuple[int, Terrain]] = ()
    ) -> None:
        """Changes one tick's poses (n, width) in place. `terrains` are by character index."""
        legs, frame_data = self.database.legs, self.database.frame_data
        matrices = legs.pose(poses)
        joints, heading = legs.joints(matrices), turn(now.yaw)[:, None]
        heights = joints[:, :, 2:, 2]
        row = self.database.library.locate(now.clip, now.time).astype(int)

        points = now.position[:, None, None] + flat(joints[:, :, 2:]) * heading[..., None]
        slip, bears_weight = self._track_pivots(points, heights)
        self._start_shuffle(frame_data.still[row])
        self._update_offsets(bears_weight & (self._step_left == 0), slip, heading)
        deepest = np.full(len(poses), DEEPEST_DROP[0] * legs.size)
        for index, terrain in terrains:
            places = self._points[index] + self._offset[index, :, None]
            ground = terrain(raised(places.ravel(), now.height[index]))
            self._ground[index] = ground.reshape(-1, 2) - now.height[index]
            deepest[index] = DEEPEST_DROP[1] * legs.size
        self._update_heights(heights, frame_data.contacts[row] > 0.5, frame_data.soles[row])

        lift = self._rise + STEP_ARC[self._step_left] * legs.size
        targets = joints[:, :, 2] + raised(self._offset * heading.conj(), lift)
        gap = clamp((overreach(joints, targets) * self._locked).max(1), 0.0, deepest)
        gap -= self._pelvis_drop
        self._pelvis_drop += gap * np.where(gap > 0, _PELVIS_DOWN, _PELVIS_UP)
        legs.lower_pelvis(poses, matrices, self._pelvis_drop)
        legs.place_feet(poses, matrices, targets)

    def _track_pivots(self, points: Complexes, heights: Floats) -> tuple[Complexes, Bools]:
        """How far the clip has moved each planted foot's pivot, and which feet bear weight."""
        legs = self.database.legs
        heights = heights + (self._rise - self._ground.max(2))[..., None]
        self._lowest = np.minimum(self._lowest + _LOWEST_DRIFT * legs.size, heights)
        moves, above, on_toe = points - self._points, heights - self._lowest, self.contacts[..., 1]
        self._points = points
        slip = np.where(on_toe, moves[..., 1], moves[..., 0])
        down = (self.contacts[..., 0] | on_toe) & (np.abs(slip) < _TELEPORT * legs.size)
        # One of many feet only brushes the floor as it lands.
        slack = np.where(self._down & down & legs.many, np.inf, 0.0)
        self._down, pivot_height = down, np.where(on_toe, above[..., 1], above[..., 0])
        bearing = weight_bearing(legs, slip, pivot_height, down, slack)
        return slip * down, down & (bearing > 0.5)

    def _start_shuffle(self, standing: Bools) -> None:
        """Lets each standing character (n,) step its most displaced foot back under it."""
        strain = np.abs(self._offset)
        starts = standing & ~self._step_left.any(1) & (strain.max(1) >= STRAIN * self.database.size)
        self._step_left = np.maximum(self._step_left - 1, 0)
        self._step_left[starts, strain[starts].argmax(1)] = STEP_TICKS

    def _update_offsets(self, locked: Bools, slip: Complexes, heading: Complexes) -> None:
        """Cancels the slip of locked feet, and lets the others spring back towards their clip."""
        legs, to_character = self.database.legs, heading.conj()
        farthest = _FARTHEST[legs.many] * legs.size
        # A swinging foot goes round the opposite one. It also lands ahead by half of its last
        # stance's slip, so that a stretched stride is shared between the step's front and back.
        inward = legs.sides * (self._offset * to_character).real.take(legs.opposite, 1)
        aside = _SWING_WIDTH * legs.sides * np.maximum(inward, 0.0)
        goal = (aside + 1j * limited(0.5 * self._stance_slip, 0.3 * farthest).imag) * heading
        gap, velocity = spring.decay(self._offset - goal, self._velocity, _RELEASE_HALFLIFE, TICK)
        held = limited(self._offset - slip, farthest)
        self._stance_slip = np.where(
            locked,
            self._stance_slip * self._locked + slip * to_character,
            self._stance_slip * (self._step_left == 0),
        )
        self._velocity = np.where(locked, (held - self._offset) * TICK_RATE, velocity)
        self._offset, self._locked = np.where(locked, held, goal + gap), locked

    def _update_heights(self, heights: Floats, contacts: Bools, clip_soles: Floats) -> None:
        """Settles locked feet on the ground, keeps the rest above it, and updates `contacts`.

        The arguments are the clip's: heights of ankles and toes, its contacts, and its soles.
        """
        legs = self.database.legs
        depths = legs.soles[:, None] + self._ground - heights  # of each point, under the ground
        depth = depths.max(2)
        swing, roll = self._ground.max(2) + SWING_LIFT * legs.size, clip_soles
        if legs.many:  # A front paw's last joint stands higher than a hind one's, with no roll.
            roll = np.maximum(clip_soles - (legs.soles - legs.soles.min()), 0.0)
            clear = np.maximum(swing, depth + PAW_CLEARANCE * legs.size)
            swing = np.where(contacts.any(2), swing, clear)
        wanted = np.where(self._locked, depth + roll * _KEPT_ROLL, swing)
        settled = self._rise + _SETTLING * (np.maximum(wanted, depth) - self._rise)
        self._rise = np.maximum(settled, depth - _DEEPEST_SOLE * legs.size)
        # The foot rolls on its heel until the toe is really down.
        contacts[..., 1] &= (self._rise - depths[..., 1] < _TOE_DOWN * legs.size) | ~contacts[
            ..., 0
        ]
        self.contacts = contacts
