"""Measures each row of one clip for matching: feet, root velocity, future path and contacts."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp, length
from ..ground import GroundTransform, to_character, to_world, turn
from ..rigs.body import Landmarks
from ..smoothing import blur
from . import contacts, glitches
from .stance_phases import whole_stances

HORIZONS = np.array([1, 2, 3]) / 3  # seconds ahead that steering looks at, and by default matching


@dataclass(frozen=True, eq=False)
class FrameData:
    """Arrays with one entry a row, in character space, with heights above the clip's floor."""

    feet: Floats  # (rows, legs, 3) ankles
    foot_velocity: Floats  # (rows, legs, 3) with the root's travel
    centre: Floats  # (rows, 3) between the hips
    centre_velocity: Floats
    heading: Floats  # of the hips
    velocity: Complexes  # of the root, from each row to the next
    turn_rate: Floats
    future: Complexes  # (rows, horizons) the root's position
    future_yaw: Floats
    contacts: Floats  # (rows, legs, 2) ankle and toe: 1 if planted until the next row
    soles: Floats  # (rows, legs) each foot's lowest point
    floor: Floats  # its height in the clip's world
    fidget: Floats  # how fast hands and hips move about, in scene units a second
    arms_out: Floats  # leg lengths between the hands while both are raised
    still: Bools  # no foot goes anywhere
    spoilt: Bools  # by a teleport or a dropout

    def mirrored(self, legs: Ints) -> "FrameData":
        """The data reflected left to right. `legs` (legs,) gives the mirror image of each leg."""
        flip = np.array([-1, 1, 1], np.float32)
        return replace(
            self,
            feet=self.feet[:, legs] * flip,
            foot_velocity=self.foot_velocity[:, legs] * flip,
            centre=self.centre * flip,
            centre_velocity=self.centre_velocity * flip,
            heading=-self.heading,
            velocity=-self.velocity.conj(),
            turn_rate=-self.turn_rate,
            future=-self.future.conj(),
            future_yaw=-self.future_yaw,
            contacts=self.contacts[:, legs],
            soles=self.soles[:, legs],
        )


def continued(root: GroundTransform, rows: Floats, loops: bool) -> GroundTransform:
    """The root at fractional rows, past its ends too: a loop repeats its whole rigid transform,
    and a one-shot goes straight on."""
    last = len(root.yaw) - 1
    laps = np.floor(rows / last) * loops
    inside = rows - laps * last
    before = clamp(np.floor(inside).astype(int), 0, last - 1)
    share, first, second = inside - before, root.pick(before), root.pick(before + 1)
    between = GroundTransform(
        first.position + (second.position - first.position) * share,
        first.yaw + (second.yaw - first.yaw) * clamp(share, 0, 1),
    )
    if not loops:
        return between
    start = root.pick(0)
    lap = start.then(start.towards(root.pick(-1)).repeated(laps))
    return lap.then(start.towards(between))


def measure_frames(
    body: Landmarks,
    root: GroundTransform,
    spoilt: Bools,
    duration: float,
    size: float,
    loops: bool,
    foot_heights: tuple[float, ...] = (),
    jitter: float = 0.0,
    planted: Bools | None = None,
) -> FrameData:
    """A clip's frame data, from its body in character space and its root in its world (rows,).

    `foot_heights` is `Body.raised`: how far each planted foot stands above the lowest.
    `jitter` is what the clip had before it was filtered. `planted` gives contacts already known.
    """
    count = len(root.yaw)
    rate = (count - 1) / duration
    # A loop is studied in the middle of its repeats, so that its ends are like any other rows.
    margin = round(rate) if loops else 0
    rows = np.arange(-margin, count + margin)
    source = rows % (count - 1) if loops else rows
    middle = slice(margin, margin + count)
    track = continued(root, rows.astype(float), loops)
    level = body.feet - np.multiply.outer(foot_heights or (0.0,), (0, 0, 1))[:, None]
    feet = np.asfortranarray(to_world(level[source], track))  # quicker to reduce over legs
    centre = to_world(body.centre[source], track)

    def rates(values: Floats) -> Floats:
        steps = (values[1:] - values[:-1]) * rate
        return np.concatenate([steps, steps[-1:]])

    velocity, facing = rates(track.position), GroundTransform(0 * root.position, root.yaw)
    if planted is None:
        planted = contacts.find_contacts(feet, np.abs(velocity), rate, size, jitter)
        planted = whole_stances(planted, feet, velocity, rate, size)[middle]
    floor = contacts.find_floor(level, planted & ~spoilt[:, None, None], rate, size, loops)
    lowered = np.array([0, 0, 1]) * floor[:, None]
    here = root.pick((slice(None), None))
    future = here.towards(continued(root, np.arange(count)[:, None] + HORIZONS * rate, loops))
    limbs = np.concatenate([body.hands, body.centre[:, None]], axis=1)[source]
    return FrameData(
        feet=body.feet[:, :, 0] - lowered[:, None],
        foot_velocity=to_character(rates(feet[:, :, 0])[middle], facing),
        centre=body.centre - lowered,
        centre_velocity=to_character(rates(centre)[middle], facing),
        heading=body.heading,
        velocity=velocity[middle] * turn(-root.yaw),
        turn_rate=rates(track.yaw)[middle],
        future=future.position,
        future_yaw=future.yaw,
        contacts=planted.astype(np.float32),
        soles=body.feet[..., 2].min(2) - floor[:, None],
        floor=floor,
        fidget=blur(length(rates(limbs)).max(1), rate / 2)[middle],
        arms_out=glitches.arms_out(body, size),
        still=contacts.standing(feet, rate, size, jitter)[middle],
        spoilt=spoilt,
    )
