"""Plants feet in live play, with offsets that stay continuous through any cut."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from .. import lanes, spring
from ..arrays import Bools, Floats
from ..clips.database import Database
from ..ground import TICK, TICK_RATE, raised, turn
from ..lanes import Lane, Maths, Vector
from ..rigs.leg_ik import overreach
from ..routes.route import Terrain
from ..takes.foot_planting import DEEPEST_DROP, SWING_LIFT, bearing, unsteadiness
from ..takes.shuffle_steps import STEP_HEIGHT, STEP_TICKS, STRAIN
from ..takes.take import Playback

_RELEASE_HALFLIFE = 0.09  # seconds in which a lifted foot returns to its clip
_FARTHEST = 0.25  # leg lengths from its clip's place, beyond which a locked foot is dragged
_SETTLING = 0.35  # share of its gap to the floor that a planted foot closes on each tick
_GIVE, _TOE_DOWN = 0.003, 0.014  # leg lengths under the floor, and above it
_LEVEL_DRIFT = 3e-4  # leg lengths a tick by which a point's remembered lowest height creeps up
_TELEPORT = 0.3  # leg lengths in a tick: the root was moved by hand, so the feet go with it
_KEPT_ROLL = 0.5  # share of its clip's height above the floor that a planted foot keeps
_SINKING = (0.45, 0.06)  # shares of the gap that the pelvis closes each tick, going down and up
_ROOM = 1.4  # times its twin's inward offset: how wide a foot swings
# What a tick on the spring makes of an offset and of a velocity.
_RELEASE = np.array(spring.decay(np.eye(2)[0], np.eye(2)[1], _RELEASE_HALFLIFE, TICK)).tolist()


class _Foot:
    """One foot of every character, as lanes. Pairs are of ankle and toe."""

    def __init__(self, maths: Maths, size: float, sole: float, zero: Lane) -> None:
        self.maths, self.size, self.sole = maths, size, sole
        self.held = self.down = zero > 0
        self.contacts = self.held, self.held
        self.points: Vector = zero, zero
        self.levels: Vector = zero + np.inf, zero + np.inf
        self.offset = self.velocity = self.slip = zero * 1j
        self.rise = self.stepping = zero
        self.grounds = zero, zero  # above the root
        # What its last stance took back, in the body's frame. The next lands half of that ahead,
        # so that a stretched stride is shared between the front and the back of the step.
        self.stretch = zero * 1j

    def watch(self, joints: Sequence[Vector], position: Lane, heading: Lane) -> Lane:
        """Notes where the clip has moved the foot, and returns its unsteadiness."""
        maths, size, lift = self.maths, self.size, self.rise - self.maths.most(*self.grounds)
        ankle, toe = joints[2:]
        points = tuple(position + (own[0] + 1j * own[1]) * heading for own in (ankle, toe))
        heights, drift = (ankle[2] + lift, toe[2] + lift), _LEVEL_DRIFT * size
        self.levels = tuple(
            maths.least(old + drift, new) for old, new in zip(self.levels, heights, strict=True)
        )
        on_heel, on_toe = self.contacts
        slip = maths.where(on_toe, points[1] - self.points[1], points[0] - self.points[0])
        above = maths.where(on_toe, heights[1] - self.levels[1], heights[0] - self.levels[0])
        self.down = (on_heel | on_toe) & (abs(slip) < _TELEPORT * size)
        self.slip, self.points = maths.where(self.down, slip, 0j), points
        return unsteadiness(maths, self.slip, above, self.down, size)

    def hold(self, held: Lane, room: Lane, heading: Lane) -> None:
        """Cancels the slip of a held foot, and lets any other spring back, `room` to its left."""
        maths, where, farthest = self.maths, self.maths.where, _FARTHEST * self.size
        lead = (1j * lanes.limited(maths, 0.5 * self.stretch, 0.3 * farthest).imag + room) * heading
        gap, ((a, b), (c, d)) = self.offset - lead, _RELEASE
        locked = lanes.limited(maths, self.offset - self.slip, farthest)
        taken = self.stretch * self.held + self.slip * heading.conjugate()
        self.stretch = where(held, taken, self.stretch * (self.stepping == 0))
        self.offset, self.velocity, self.held = (
            where(held, locked, lead + a * gap + b * self.velocity),
            where(held, (locked - self.offset) * TICK_RATE, c * gap + d * self.velocity),
            held,
        )

    def target(
        self, joints: Sequence[Vector], heading: Lane, contacts: Vector, roll: Lane
    ) -> Vector:
        """The ankle's place in character space. `contacts` and `roll` are the playing row's."""
        maths, size, (ankle, toe) = self.maths, self.size, joints[2:]
        toe_height = toe[2] - self.grounds[1]
        gap = self.sole - maths.least(ankle[2] - self.grounds[0], toe_height)
        wanted = maths.where(
            self.held, gap + roll * _KEPT_ROLL, maths.most(*self.grounds) + SWING_LIFT * size
        )
        settled = self.rise + _SETTLING * (maths.most(wanted, gap) - self.rise)
        self.rise = maths.most(settled, gap - _GIVE * size)
        # The foot rolls on its heel until the toe is really down.
        toe_down = toe_height + self.rise - self.sole < _TOE_DOWN * size
        self.contacts = contacts[0] > 0.5, (contacts[1] > 0.5) & (toe_down | (contacts[0] <= 0.5))
        arc = STEP_HEIGHT * size * maths.sin(self.stepping * (np.pi / STEP_TICKS)) ** 2
        shift = self.offset * heading.conjugate()
        return ankle[0] + shift.real, ankle[1] + shift.imag, ankle[2] + self.rise + arc


class FootLock:
    def __init__(self, database: Database, count: int) -> None:
        self.database, self._count, self._maths = database, count, lanes.maths_for(count)
        zero = lanes.split(np.zeros(count))
        self._feet = [
            _Foot(self._maths, database.size, sole, zero) for sole in database.legs.soles.tolist()
        ]
        self._drop, self._deepest = zero, zero + DEEPEST_DROP[0] * database.size

    @property
    def contacts(self) -> Bools:
        """(n, legs, 2): which ankles and toes are planted until the next tick."""
        return lanes.join([foot.contacts for foot in self._feet], self._count)

    def step(
        self, poses: Floats, now: Playback, terrains: Sequence[tuple[int, Terrain]] = ()
    ) -> None:
        """Changes one tick's poses in place. `terrains` pairs characters with their ground."""
        database, legs, maths, feet = self.database, self.database.legs, self._maths, self._feet
        matrices = legs.pose(poses)
        nodes = lanes.split(matrices)
        joints = [[lanes.origin(nodes[node]) for node in link[0]] for link in legs.links]
        row = database.library.locate(now.clip, now.time).astype(int)
        position, heading = lanes.split(now.position), lanes.split(turn(now.yaw))

        unsteady = [
            foot.watch(own, position, heading) for foot, own in zip(feet, joints, strict=True)
        ]
        self._shuffle(lanes.split(database.frame_data.still[row]))
        sideways = [(foot.offset * heading.conjugate()).real for foot in feet]
        for foot, own, (twin, side) in zip(feet, unsteady, legs.twins, strict=True):
            held = foot.down & (bearing(maths, own, unsteady[twin]) > 0.5) & (foot.stepping == 0)
            foot.hold(held, _ROOM * side * maths.most(side * sideways[twin], 0.0), heading)
        if terrains:
            self._feel_ground(now, terrains)

        contacts, rolls = (
            lanes.split(table[row])
            for table in (database.frame_data.contacts, database.frame_data.soles)
        )
        targets = [
            foot.target(joints[at], heading, contacts[at], rolls[at])
            for at, foot in enumerate(feet)
        ]
        strains = (
            overreach(maths, joints[at], targets[at]) * foot.held for at, foot in enumerate(feet)
        )
        needed = maths.least(reduce(maths.most, strains, 0.0), self._deepest)
        self._drop = drop = self._drop + (needed - self._drop) * maths.where(
            needed > self._drop, *_SINKING
        )
        poses -= lanes.join([drop], self._count).astype(np.float32) * legs.lift
        legs.reach(poses, matrices, nodes, [(x, y, z + drop) for x, y, z in targets])

    def _shuffle(self, standing: Lane) -> None:
        """Lets a standing character's most strained foot step back under it."""
        maths, feet = self._maths, self._feet
        strains = [abs(foot.offset) for foot in feet]
        worst = reduce(maths.most, strains, STRAIN * self.database.size)
        may_step = standing & (sum(foot.stepping for foot in feet) == 0)
        for foot, strain in zip(feet, strains, strict=True):
            foot.stepping = maths.where(
                may_step & (strain >= worst), STEP_TICKS, maths.most(foot.stepping - 1, 0)
            )
            may_step = may_step & (strain < worst)

    def _feel_ground(self, now: Playback, terrains: Sequence[tuple[int, Terrain]]) -> None:
        places: Any = [[point + foot.offset for point in foot.points] for foot in self._feet]
        places = lanes.join(places, self._count)
        ground, deepest = np.zeros(places.shape), np.full(self._count, DEEPEST_DROP[0])
        for index, terrain in terrains:
            heights = terrain(raised(places[index].ravel(), now.height[index]))
            ground[index], deepest[index] = (
                heights.reshape(-1, 2) - now.height[index],
                DEEPEST_DROP[1],
            )
        self._deepest = lanes.split(deepest * self.database.size)
        for foot, own in zip(self._feet, lanes.split(ground), strict=True):
            foot.grounds = own[0], own[1]
