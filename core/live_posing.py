"""Poses characters as they play, knowing only the past: inertialized cuts and locked feet."""

from collections.abc import Sequence

import numpy as np

from . import quat, spring
from .arrays import Bools, Complexes, Floats, Ints, clamp
from .database import Database
from .footing import DEEPEST_DROP, SWING_LIFT, bearing, overreach
from .ground import TICK, TICK_RATE, flat, limited, raised, turn
from .library import BLEND_HALFLIFE, Library
from .route import Terrain
from .shuffling import ARC, STEP_TICKS, STRAIN
from .take import Playback

_RELEASE_HALFLIFE = 0.09  # seconds in which a lifted foot returns to its clip
_FARTHEST = 0.25  # leg lengths from its clip's place, beyond which a locked foot is dragged
_SETTLING = 0.35  # share of its gap to the floor that a planted foot closes on each tick
_GIVE, _TOE_DOWN = 0.003, 0.014  # leg lengths under the floor, and above it
_LEVEL_DRIFT = 3e-4  # leg lengths a tick by which a point's remembered lowest height creeps up
_TELEPORT = 0.3  # leg lengths in a tick: the root was moved by hand, so the feet go with it
_KEPT_ROLL = 0.5  # share of its clip's height above the floor that a planted foot keeps
_SINKING = (0.45, 0.06)  # shares of the gap that the pelvis closes each tick, going down and up


class Inertializer:
    """Hides each cut behind an offset from the new clip that decays on a spring."""

    def __init__(self, library: Library, count: int) -> None:
        self.library = library
        self.offset, self.offset_velocity, self.pose, self.velocity = np.zeros(
            (4, count, library.poses.shape[1]), np.float32
        )
        self.started = np.zeros(count, bool)

    def step(self, now: Playback, seconds: float) -> Floats:
        """The poses at a moment that is `seconds` after the last."""
        library = self.library
        poses = library.sample(now.clip, now.time)
        cuts = np.flatnonzero(now.cut & self.started)
        if len(cuts):
            self._capture(
                cuts, now.clip[cuts], now.time[cuts] - now.rate[cuts] * seconds, now.rate[cuts]
            )
        offset, velocity = spring.decay(self.offset, self.offset_velocity, BLEND_HALFLIFE, seconds)
        self.offset, self.offset_velocity = (
            offset.astype(np.float32, copy=False),
            velocity.astype(np.float32, copy=False),
        )
        poses += self.offset
        if seconds > 0:
            self.velocity = (poses - self.pose) * (self.started[:, None] * np.float32(1 / seconds))
        self.pose, self.started = poses, np.ones(len(poses), bool)
        return library.layout.normalize(poses.copy())

    def _capture(self, cuts: Ints, clip: Ints, time: Floats, rate: Floats) -> None:
        landing = self.library.sample(clip, time)
        velocity = (self.library.sample(clip, time + rate * TICK) - landing) / TICK
        signs = self.library.layout.signs(self.pose[cuts], landing)
        self.pose[cuts] *= signs
        self.offset[cuts] = self.pose[cuts] - landing
        self.offset_velocity[cuts] = self.velocity[cuts] * signs - velocity


class FootLock:
    """Holds each planted point still with an offset that stays continuous through any cut."""

    def __init__(self, database: Database, count: int) -> None:
        self.database = database
        feet = len(database.legs.soles)
        self.points = np.zeros((count, feet, 2), complex)
        self.contacts = np.zeros((count, feet, 2), bool)
        self.offset, self.offset_velocity = np.zeros((2, count, feet), complex)
        # What each foot's last stance took back, in the body's frame. The next lands half of it
        # ahead, so that a stretched stride is shared between the front and the back of the step.
        self.stretch = np.zeros((count, feet), complex)
        self.held = np.zeros((count, feet), bool)
        self.rise, self.drop = np.zeros((count, feet)), np.zeros(count)
        self._deepest = np.full(count, DEEPEST_DROP[0] * database.size)
        self._levels = np.full((count, feet, 2), np.inf)
        self._ground: Floats | float = 0.0  # under each foot, above the root
        self._stepping, self._standing = np.zeros((count, feet), int), np.zeros(count, bool)
        self._unturned = np.broadcast_to(quat.IDENTITY, (count, feet, 4))

    def step(
        self, poses: Floats, now: Playback, terrains: Sequence[tuple[int, Terrain]] = ()
    ) -> None:
        """Changes one tick's poses in place. `terrains` pairs characters with their ground."""
        database, legs = self.database, self.database.legs
        matrices = legs.pose(poses)
        joints = legs.joints(matrices)
        feet, heading = joints[:, :, 2:], turn(now.yaw)[:, None]
        points = now.position[:, None, None] + flat(feet) * heading[..., None]
        heights = feet[..., 2] + (self.rise - self._ground)[..., None]
        self._levels = np.minimum(self._levels + _LEVEL_DRIFT * legs.size, heights)
        moves = points - self.points
        self.contacts &= np.abs(moves) < _TELEPORT * legs.size
        self._hold(moves, heights - self._levels, heading)

        lowest = feet[..., 2]
        if terrains:
            ground = np.zeros(lowest.shape)
            for index, terrain in terrains:
                places = (points[index] + self.offset[index, :, None]).ravel()
                ground[index] = terrain(raised(places, now.height[index])).reshape(-1, 2)
                ground[index] -= now.height[index]
                self._deepest[index] = DEEPEST_DROP[1] * legs.size
            lowest, self._ground = lowest - ground, ground.max(2)
        row = database.library.locate(now.clip, now.time).astype(int)
        gap = legs.soles - lowest.min(2)
        wanted = np.where(
            self.held,
            gap + database.gait.soles[row] * _KEPT_ROLL,
            self._ground + SWING_LIFT * legs.size,
        )
        self.rise += _SETTLING * (np.maximum(wanted, gap) - self.rise)
        self.rise = np.maximum(self.rise, gap - _GIVE * legs.size)
        self.points, self.contacts = points, database.gait.contacts[row] > 0.5
        self._standing = database.gait.still[row]
        # The foot rolls on its heel until the toe is really down.
        toe_down = lowest[..., 1] + self.rise - legs.soles < _TOE_DOWN * legs.size
        self.contacts[..., 1] &= toe_down | ~self.contacts[..., 0]

        ankles = feet[:, :, 0] + raised(
            self.offset * heading.conj(), self.rise + ARC[self._stepping] * legs.size
        )
        needed = clamp((overreach(joints, ankles) * self.held).max(1), 0, self._deepest)
        self.drop += (needed - self.drop) * np.where(needed > self.drop, *_SINKING)
        poses -= self.drop[:, None].astype(np.float32) * legs.lift
        matrices[..., 2, 3] -= self.drop[:, None]
        legs.place_feet(poses, matrices, ankles, self._unturned)

    def _shuffle(self, held: Bools) -> Bools:
        """Lets a standing character's most strained foot step back under it."""
        strain = np.abs(self.offset) / self.database.size
        begins = self._standing & ~self._stepping.any(1) & (strain.max(1) > STRAIN)
        self._stepping = np.maximum(self._stepping - 1, 0)
        self._stepping[begins, strain[begins].argmax(1)] = STEP_TICKS
        self.stretch[self._stepping > 0] = 0
        return held & (self._stepping == 0)

    def _hold(self, moves: Complexes, above: Floats, heading: Complexes) -> None:
        size = self.database.size
        on_toe = self.contacts[..., 1]
        slip = np.where(on_toe, moves[..., 1], moves[..., 0])
        above = np.where(on_toe, above[..., 1], above[..., 0])
        held = bearing(slip, above, on_toe | self.contacts[..., 0], size) > 0.5
        if self._stepping.any() or np.abs(self.offset).max() > STRAIN * size:
            held = self._shuffle(held)
        lead = limited(0.5 * self.stretch, 0.3 * _FARTHEST * size).imag * 1j
        lead = (lead + 1.4 * self.database.legs.make_room(self.offset * heading.conj())) * heading
        free, velocity = spring.decay(
            self.offset - lead, self.offset_velocity, _RELEASE_HALFLIFE, TICK
        )
        locked = limited(self.offset - slip, _FARTHEST * size)
        self.stretch = np.where(
            held, self.stretch * self.held + slip * heading.conj(), self.stretch
        )
        self.offset_velocity = np.where(held, (locked - self.offset) * TICK_RATE, velocity)
        self.offset, self.held = np.where(held, locked, free + lead), held
