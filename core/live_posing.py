"""Poses characters as they play, knowing only the past: inertialized cuts and locked feet."""

from collections.abc import Sequence

import numpy as np

from . import quat, spring
from .arrays import Floats, Ints, clamp
from .database import Database
from .ground import TICK, flat, limited, raised, turn
from .library import BLEND_HALFLIFE, Library
from .route import Terrain
from .take import Playback

_RELEASE_HALFLIFE = 0.09  # seconds in which a lifted foot returns to its clip
_FARTHEST = 0.25  # leg lengths from its clip's place, beyond which a locked foot is dragged
_SETTLING = 0.35  # share of its gap to the floor that a planted foot closes on each tick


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
        self.rise = np.zeros((count, feet))

    def step(
        self, poses: Floats, now: Playback, terrains: Sequence[tuple[int, Terrain]] = ()
    ) -> None:
        """Changes one tick's poses in place. `terrains` pairs characters with their ground."""
        database, legs = self.database, self.database.legs
        matrices = legs.pose(poses)
        feet = legs.joints(matrices)[:, :, 2:]
        heading = turn(now.yaw)[:, None]
        points = now.position[:, None, None] + flat(feet) * heading[..., None]
        slip = points - self.points
        slip = np.where(self.contacts[..., 1], slip[..., 1], slip[..., 0])
        down = self.contacts.any(2)
        offset, velocity = spring.decay(self.offset, self.offset_velocity, _RELEASE_HALFLIFE, TICK)
        held = limited(self.offset - slip, _FARTHEST * legs.size)
        self.offset_velocity = np.where(down, (held - self.offset) / TICK, velocity)
        self.offset = np.where(down, held, offset)

        ground = np.zeros(feet.shape[:-1])
        for index, terrain in terrains:
            probes = raised(
                (points[index] + self.offset[index, :, None]).ravel(), now.height[index]
            )
            ground[index] = terrain(probes).reshape(-1, 2) - now.height[index]
        row = database.library.locate(now.clip, now.time).astype(int)
        gap = legs.soles - (feet[..., 2] - ground).min(2)
        wanted = np.where(down, gap + np.maximum(database.gait.soles[row], 0), ground.max(2))
        self.rise += _SETTLING * (np.maximum(wanted, gap) - self.rise)
        self.points, self.contacts = points, database.gait.contacts[row] > 0.5

        ankles = feet[:, :, 0] + raised(self.offset * heading.conj(), self.rise)
        if terrains:
            drop = clamp(-self.rise.min(1), 0, 0.25 * legs.size)
            poses -= drop[:, None].astype(np.float32) * legs.lift
            matrices[..., 2, 3] -= drop[:, None]
        legs.place_feet(poses, matrices, ankles, np.broadcast_to(quat.IDENTITY, (*down.shape, 4)))
