"""Plants feet in live play, with offsets that stay continuous through any cut."""

from collections.abc import Sequence

import numpy as np

from .. import quat, spring
from ..arrays import Bools, Complexes, Floats, Ints, clamp, smoothstep
from ..clips.database import Database
from ..ground import FORWARD, TICK, TICK_RATE, GroundTransform, flat, limited, raised, turn
from ..rigs.leg_ik import overreach
from ..routes.route import Terrain
from ..stairs.live import foot_levels
from ..takes.foot_planting import DEEPEST_DROP, MOST_TWIST
from ..takes.footholds import PAW_CLEARANCE, SWING_LIFT
from ..takes.knees import LiveKnees
from ..takes.stance import weight_bearing
from ..takes.steps import STEP_TICKS, STEPPING, TURN_STRAIN, slowness
from ..takes.swings import EARLY_SHIFT, weight_shift
from ..takes.take import Playback
from .stepping import Feet, Stepper, Steps

_RELEASE_HALFLIFE = 0.11  # seconds in which a lifted foot returns to its clip
_UNTWISTING = 0.25  # share of its twist that it loses on each tick
# Leg lengths from its clip's place beyond which a locked foot is dragged: one of two, or of many.
_FARTHEST = (0.25, 0.35)
_UNDER_HIP = 0.5  # leg lengths from its hip within which it is not, even so
_SETTLING = 0.35  # share of its gap to the floor that a planted foot closes on each tick
_DEEPEST_SOLE = 0.003  # leg lengths under the floor
_TOE_DOWN = 0.014  # leg lengths above the floor
_LOWEST_DRIFT = 3e-4  # leg lengths a tick by which a point's remembered lowest height creeps up
_TELEPORT = 0.3  # leg lengths in a tick: the root was moved by hand, so the feet go with it
_KEPT_ROLL = 0.5  # share of its clip's height above the floor that a planted foot keeps
_KEPT_CLEARANCE = 0.05  # leg lengths of that height that a swinging foot keeps, if it has them
_PELVIS_DOWN, _PELVIS_UP = 0.45, 0.06  # shares of its gap that the pelvis closes on each tick
_SWAY_HALFLIFE = 0.13  # seconds
_BRAKING_TICKS = 5  # a body that slows down counts as being as slow as it will be by then
_SETTLED = 0.06  # leg lengths of strain below which no step need be looked for
_SWING_WIDTH = 1.4  # times the opposite foot's inward offset
# Under a slow body, a foot that moves at this many leg lengths a second clears the floor by this.
_CLEARING_SPEED, _CLEARANCE = 0.5, 0.045
_STICKING = 0.03  # leg lengths above the floor, below which that foot is held back


class FootLock:
    """The feet of n characters. Arrays are (n, legs), or (n, legs, 2) for ankles and toes.

    A foot is locked, or swings as its clip has it, or takes a step that the `Stepper` adds.
    """

    def __init__(self, database: Database, count: int) -> None:
        self.database = database
        feet = count, len(database.legs.soles)
        self.contacts: Bools = np.zeros((*feet, 2), bool)  # planted until the next tick
        self._points: Complexes = np.zeros((*feet, 2), complex)  # the clip's, in the world
        self._way: Complexes = np.zeros(feet, complex)  # from the clip's ankle to its toe
        self._lowest: Floats = np.full((*feet, 2), np.inf)  # each point's recent lowest height
        self._ground: Floats = np.zeros((*feet, 2))  # the height under each point, from the root
        self._down: Bools = np.zeros(feet, bool)
        self._locked: Bools = np.zeros(feet, bool)
        self._offset, self._velocity = np.zeros((2, *feet), complex)  # from the clip, in the world
        self._ankles, self._ankle_move = np.zeros((2, *feet), complex)  # as last shown
        self._stance_slip: Complexes = np.zeros(feet, complex)  # cancelled in the last stance
        self._twist: Floats = np.zeros(feet)  # about the vertical, from the clip's foot
        self._rise: Floats = np.zeros(feet)  # above the clip's foot
        self._clear: Floats = np.zeros(feet)  # above the floor
        self._pelvis_drop: Floats = np.zeros(count)
        self._sway, self._sway_rate = np.zeros((2, count))  # of the pelvis, to the left
        self._root: GroundTransform | None = None
        self._move = GroundTransform(np.zeros(count, complex), np.zeros(count))
        self._stepper, self._knees = Stepper(database, count), LiveKnees()

    def step(
        self,
        poses: Floats,
        now: Playback,
        terrains: Sequence[tuple[int, Terrain]] = (),
        lifted: Bools | None = None,
    ) -> None:
        """Changes one tick's poses (n, width) in place. `terrains` are by character index.

        Feet that are `lifted` (legs,) are in the air, whatever their clip says.
        """
        database, legs, frame_data = self.database, self.database.legs, self.database.frame_data
        row = database.library.row(now.clip, now.time)
        self._shift_weight(poses, row)
        matrices = legs.pose(poses)
        joints, heading = legs.joints(matrices), turn(now.yaw)[:, None]
        heights = joints[:, :, 2:, 2]
        points = now.position[:, None, None] + flat(joints[:, :, 2:]) * heading[..., None]
        contacts = frame_data.contacts[row] > 0.5
        if lifted is not None:
            contacts[:, lifted] = False
        if self._root is None:
            self.contacts = contacts.copy()
        last_move = self._follow_root(now.root, points)
        move = np.abs(self._move.position)
        move -= _BRAKING_TICKS * np.maximum(np.abs(last_move.position) - move, 0.0)
        slow = slowness(np.minimum(move * TICK_RATE, database.speed[row]) / legs.size)[:, None]
        if lifted is not None and lifted.any():  # A step would cut its swing short.
            slow = 0 * slow

        self._untwist(points)
        slip, locked = self._track_pivots(points, heights, slow > STEPPING)
        deepest = self._feel_ground(points, locked, now, terrains)
        depths = legs.soles[:, None] + self._ground - heights  # of each point, under the ground
        depth = depths.max(2)

        shown = Feet(self._ankles, self._ankle_move, self._twist, self._clear, self._locked)
        offset = self._offset
        dragged = self._update_offsets(locked, slip, heading, joints)
        self._update_rises(depth, contacts, frame_data.soles[row])
        # A heel touches the floor while its ankle is still well above it.
        depth = np.maximum(
            depth, self._stepper.flat_ankles + self._ground[..., 0] - heights[..., 0]
        )
        # A swing that is blended across a cut can dip far below that of either clip.
        least = np.minimum(self._stepper.clip_clearances[row], _KEPT_CLEARANCE * legs.size)
        swings = ~locked & (database.planted[row] < 0.5)
        self._rise = np.where(swings, np.maximum(self._rise, depth + least), self._rise)
        if self._stepper.ticks_left.any() or (slow.any() and self._unsettled(slow > 0, now.cut)):
            self._clear_floor(slow * ~locked, self._offset - offset + slip, depth)
            moves = last_move, self._move
            if steps := self._stepper.step(now, moves, shown, slow > STEPPING, dragged):
                self._take(steps, offset, depth)
                contacts &= (self._stepper.ticks_left == 0)[..., None]
        offset, rise, locked = self._offset, self._rise, self._locked
        ankles = points[..., 0] + offset
        self._ankles, self._ankle_move, self._clear = ankles, ankles - self._ankles, rise - depth
        # The foot rolls on its heel until the toe is really down.
        contacts[..., 1] &= (rise - depths[..., 1] < _TOE_DOWN * legs.size) | ~contacts[..., 0]
        self.contacts = contacts

        targets = joints[:, :, 2] + raised(offset * heading.conj(), rise)
        gap = clamp((overreach(joints, targets) * locked).max(1), 0.0, deepest) - self._pelvis_drop
        rising: Floats | float = _PELVIS_UP
        if terrains:
            on_step = self._pelvis_drop > DEEPEST_DROP[0] * legs.size
            on_step &= np.abs(self._ground).max((1, 2)) > 0.01 * legs.size  # None on the level.
            rising = _PELVIS_UP * (1 + 2 * on_step)
        self._pelvis_drop += gap * np.where(gap > 0, _PELVIS_DOWN, rising)
        legs.lower_pelvis(poses, matrices, self._pelvis_drop)
        calm = None if legs.many else self._knees.calm
        legs.place_feet(poses, matrices, targets, quat.about_z(self._twist), calm)

    def _feel_ground(
        self,
        points: Complexes,
        locked: Bools,
        now: Playback,
        terrains: Sequence[tuple[int, Terrain]],
    ) -> Floats | float:
        """Finds the ground's height under the feet. Returns how far each pelvis may sink."""
        size = self.database.size
        self._ground.fill(0)
        if not terrains:
            return DEEPEST_DROP[0] * size
        deepest, ways = np.full(len(points), DEEPEST_DROP[0] * size), FORWARD * turn(now.yaw)
        for index, terrain in terrains:
            places = points[index] + self._offset[index, :, None]
            self._ground[index] = foot_levels(
                places, ~locked[index], ways[index], now.height[index], terrain, size
            )
            deepest[index] = DEEPEST_DROP[1] * size
        return deepest

    def _unsettled(self, slow: Bools, cut: Bools) -> bool:
        """Whether any slow character cuts, moves, or has a foot that is lifted or strained."""
        size, (move, turned) = self.database.size, self._move
        strain = np.abs(self._offset) / size + TURN_STRAIN * np.abs(self._twist)
        strain += (STEP_TICKS * (np.abs(move) / size + np.abs(turned)))[:, None]
        return bool((slow & ((strain > _SETTLED) | ~self._locked | cut[:, None])).any())

    def _shift_weight(self, poses: Floats, row: Ints) -> None:
        """Eases each body away from a foot that steps while its clip has it planted."""
        legs, ticks_left = self.database.legs, self._stepper.ticks_left
        if ticks_left.any() or np.abs(self._sway).max() > 1e-5 * legs.size:
            goal = weight_shift(legs, self.database.planted[row] * (ticks_left > EARLY_SHIFT))
            gap, self._sway_rate = spring.decay(
                self._sway - goal, self._sway_rate, _SWAY_HALFLIFE, TICK
            )
            self._sway = goal + gap
            legs.sway_pelvis(poses, self._sway)

    def _follow_root(self, root: GroundTransform, points: Complexes) -> GroundTransform:
        """Measures the root's move on this tick, and returns its move on the tick before."""
        before, last_move = self._root or root, self._move
        self._move = GroundTransform(root.position - before.position, root.yaw - before.yaw)
        jumped = np.abs(self._move.position - last_move.position) > _TELEPORT * self.database.size
        jumped |= (np.abs(self._move.yaw) > MOST_TWIST) | (self._root is None)
        self._root = root
        if jumped.any():
            self._move = GroundTransform(*map(np.where, (jumped, jumped), last_move, self._move))
            self._points[jumped], self._way[jumped] = points[jumped], 0
            self._ankles[jumped] = (points[..., 0] + self._offset)[jumped]
        return last_move

    def _untwist(self, points: Complexes) -> None:
        """Stops flat feet from turning with the root, and turns the toes in `points` to match."""
        way = points[..., 1] - points[..., 0]
        spin, self._way = np.angle(way * self._way.conj()), way
        held = clamp(self._twist - spin * self.contacts.all(2), -MOST_TWIST, MOST_TWIST)
        free = ~self._locked & (self._stepper.ticks_left == 0)
        self._twist = np.where(free, self._twist * (1 - _UNTWISTING), held)
        points[..., 1] = points[..., 0] + way * turn(self._twist)

    def _track_pivots(
        self, points: Complexes, heights: Floats, slow: Bools
    ) -> tuple[Complexes, Bools]:
        """How far the clip has moved each foot's pivot, and which feet bear weight."""
        legs = self.database.legs
        heights = heights + (self._rise - self._ground.max(2))[..., None]
        self._lowest = np.minimum(self._lowest + _LOWEST_DRIFT * legs.size, heights)
        moves, above = points - self._points, heights - self._lowest
        touches = self.contacts[..., 0] | self.contacts[..., 1]
        on_toe = np.where(touches, self.contacts[..., 1], above[..., 1] < above[..., 0])
        self._points = points
        slip = np.where(on_toe, moves[..., 1], moves[..., 0])
        down = touches & (np.abs(slip) < _TELEPORT * legs.size)
        # One of many feet only brushes the floor as it lands. A slow body's never does: it steps.
        slack = np.where(down & (slow | (self._down & legs.many)), np.inf, 0.0)
        self._down, pivot_height = down, np.where(on_toe, above[..., 1], above[..., 0])
        bearing = weight_bearing(legs, slip, pivot_height, down, slack)
        return slip, down & (bearing > 0.5)

    def _update_offsets(
        self, locked: Bools, slip: Complexes, heading: Complexes, joints: Floats
    ) -> Bools:
        """Cancels the slip of locked feet, and lets the others spring back towards their clip.

        `joints` are those of the clip's legs. Returns the feet that are dragged.
        """
        legs, to_character = self.database.legs, heading.conj()
        farthest = _FARTHEST[legs.many] * legs.size
        # A swinging foot goes round the opposite one. It also lands ahead by half of its last
        # stance's slip, so that a stretched stride is shared between the step's front and back.
        inward = legs.sides * (self._offset * to_character).real.take(legs.opposite, 1)
        aside = _SWING_WIDTH * legs.sides * np.maximum(inward, 0.0)
        ahead = limited(0.5 * self._stance_slip, 0.3 * farthest).imag
        goal = (aside + 1j * ahead) * heading
        gap, velocity = spring.decay(self._offset - goal, self._velocity, _RELEASE_HALFLIFE, TICK)
        held, limit = self._offset - slip, np.maximum(farthest, np.abs(self._offset))
        dragged = locked & (np.abs(held) > limit)
        if dragged.any():
            under_hip = flat(joints[:, :, 0] - joints[:, :, 2]) * heading
            dragged &= np.abs(held - under_hip) >= _UNDER_HIP * legs.size
            held = np.where(dragged, limited(held, limit), held)
        self._stance_slip = np.where(
            locked, self._stance_slip * self._locked + slip * to_character, self._stance_slip
        )
        self._velocity = np.where(locked, (held - self._offset) * TICK_RATE, velocity)
        self._offset, self._locked = np.where(locked, held, goal + gap), locked
        return dragged

    def _update_rises(self, depth: Floats, contacts: Bools, clip_soles: Floats) -> None:
        """Settles locked feet on the ground, and keeps the rest above it.

        The arguments are the clip's: how deep each foot is in the ground, its contacts and soles.
        """
        legs = self.database.legs
        swing, roll = self._ground.max(2) + SWING_LIFT * legs.size, clip_soles
        if legs.many:  # A front paw's last joint stands higher than a hind one's, with no roll.
            roll = np.maximum(clip_soles - (legs.soles - legs.soles.min()), 0.0)
            clear = np.maximum(swing, depth + PAW_CLEARANCE * legs.size)
            swing = np.where(contacts.any(2), swing, clear)
        wanted = np.where(self._locked, depth + roll * _KEPT_ROLL, swing)
        settled = self._rise + _SETTLING * (np.maximum(wanted, depth) - self._rise)
        self._rise = np.maximum(settled, depth - _DEEPEST_SOLE * legs.size)

    def _clear_floor(self, share: Floats, move: Complexes, depth: Floats) -> None:
        """Lifts feet that their clips would scuff along, and holds them back until they are up."""
        size = self.database.size
        wanted = _CLEARANCE * size * smoothstep(np.abs(move) * TICK_RATE / (_CLEARING_SPEED * size))
        lifted = depth + self._clear + _SETTLING * (wanted - self._clear)
        self._rise += share * np.maximum(lifted - self._rise, 0.0)
        held = move * share * (1 - smoothstep((self._rise - depth) / (_STICKING * size)))
        self._offset -= held
        self._velocity -= held * (TICK_RATE / 2)

    def _take(self, steps: Steps, last_offset: Complexes, depth: Floats) -> None:
        """Puts the feet that step where the stepper has them."""
        stepping, offset = steps.stepping, steps.ankles - self._points[..., 0]
        self._velocity = np.where(stepping, (offset - last_offset) * TICK_RATE, self._velocity)
        self._offset = np.where(stepping, offset, self._offset)
        self._rise = np.where(stepping, depth + steps.clearance, self._rise)
        self._twist = np.where(stepping, steps.twist, self._twist)
        self._locked = np.where(stepping, steps.lands, self._locked)
        self._stance_slip *= ~stepping
        self._points[..., 1] = self._points[..., 0] + self._way * turn(self._twist)
