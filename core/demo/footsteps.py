"""One foot along a root track: its footprints, the roll over each and the swing between them.

A planted foot turns about its ankle while the toes are up and about its ball while the heel is,
so one of the two is always exactly still.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Complexes, Floats, clamp, smoothstep
from ..ground import FORWARD, raised
from .root_track import RootTrack
from .skeleton import LEG_LENGTH, SKELETON
from .style import Style

_TOE_OUT = np.radians(5)
_BALL = SKELETON.head("toe.L")
_BALL_TO_ANKLE = SKELETON.head("foot.L") - _BALL
# A foot's pitch, heel up, as it lands or lifts so many metres ahead of the body.
_AHEAD = (-0.5, -0.25, 0.0, 0.28)
_LANDING_PITCH = np.radians((35, 25, 0, -17))
_LIFTING_PITCH = np.radians((54, 30, 8, -12))
_SETTLING = 0.22  # share of a stance in which the sole comes down
_PEELING = 0.55  # share of a stance in which the heel comes up
_PEEL_POWER = 2.2  # the heel starts slowly and leaves fast
_TOE_RELAXING = 0.75  # share of a swing in which the toes straighten
_KICK_PITCH = np.radians(42)
_FOREVER = 1e3  # seconds


@dataclass(frozen=True)
class FootTrack:
    """A foot on every frame of a root track, in world space."""

    ankle: Floats  # (frames, 3)
    yaw: Floats  # (frames,)
    pitch: Floats  # (frames,) radians, heel up
    toe_bend: Floats  # (frames,) radians, toes up
    planted: Bools  # (frames,)


@dataclass(frozen=True)
class _Footprints:
    """Arrays (prints,). The foot has always stood on the first and never leaves the last."""

    position: Complexes  # under the ankle
    yaw: Floats
    land: Floats  # seconds
    lift: Floats
    stance: Floats  # seconds that the roll takes
    land_pitch: Floats
    lift_pitch: Floats

    def ankle(self, index: Floats, pitch: Floats) -> Floats:
        back_and_up = complex(*_BALL_TO_ANKLE[1:]) * np.exp(1j * np.maximum(pitch, 0))
        ahead = -_BALL[1] - back_and_up.real
        ground = self.position[index] + ahead * FORWARD * np.exp(1j * self.yaw[index])
        return raised(ground, _BALL[2] + back_and_up.imag)


def _footprints(track: RootTrack, side: float) -> _Footprints:
    landings = track.landings[int(side != track.first_side) :: 2]
    land = np.concatenate([[-_FOREVER], landings])
    speed = np.abs(track.velocity)
    swing = track.period * (1 - Style(track.at(speed, landings - track.period / 2)).stance)
    lift = np.concatenate([landings - swing, [_FOREVER]])
    style = Style(track.at(speed, land))
    stance = np.minimum(lift - land, track.period * style.stance)

    velocity = track.at(track.velocity, land)
    # The foot's length adds reach behind the body, so only forward steps land short.
    forwards = (velocity / FORWARD).real / np.maximum(np.abs(velocity), 1e-6)
    passing = land + stance * (0.5 + (style.lead - 0.5) * forwards)
    passing[-1] = _FOREVER
    # Sidesteps widen the track by as much as the feet close in, so that they never cross.
    half_width = style.half_width + np.abs(velocity.real) * track.period / 4
    half_width[-1] = Style(speed[-1]).half_width
    yaw = track.at(track.yaw, passing)
    offset = side * half_width - track.at(track.tilt, passing) * LEG_LENGTH
    position = track.at(track.position, passing) + offset * np.exp(1j * yaw)

    def pitch(times: Floats, table: Floats) -> Floats:
        ahead = (position - track.at(track.position, times)) / (FORWARD * np.exp(1j * yaw))
        return np.interp(ahead.real, _AHEAD, table)

    pitches = pitch(land, _LANDING_PITCH), pitch(lift, _LIFTING_PITCH)
    return _Footprints(position, yaw + side * _TOE_OUT, land, lift, stance, *pitches)


def _standing(prints: _Footprints, index: Floats, times: Floats) -> tuple[Floats, Floats]:
    """The ankle and pitch of a foot on the given prints."""
    stance = prints.stance[index]
    settling = clamp(1 - (times - prints.land[index]) / (_SETTLING * stance), 0, 1)
    peeling = clamp(1 - (prints.lift[index] - times) / (_PEELING * stance), 0, 1)
    pitch = prints.land_pitch[index] * smoothstep(settling)
    pitch += prints.lift_pitch[index] * peeling**_PEEL_POWER
    return prints.ankle(index, pitch), pitch


def foot_track(track: RootTrack, side: float) -> FootTrack:
    """The left foot for a `side` of 1, the right for -1."""
    prints = _footprints(track, side)
    last = np.searchsorted(prints.land, track.times + 1e-9) - 1
    coming = np.minimum(last + 1, len(prints.land) - 1)
    lift, land = prints.lift[last], prints.land[coming]
    planted = track.times <= lift + 1e-9
    duration = np.where(planted, 1, land - lift)
    share = np.where(planted, 0, (track.times - lift) / duration)
    left = 1 - share
    eased = smoothstep(share)

    # The swing leaves at the velocity that the roll gave it, and lands at rest.
    instant = 1e-4
    ankle, pitch = _standing(prints, last, np.minimum(track.times, lift))
    earlier_ankle, earlier_pitch = _standing(prints, last, lift - instant)
    goal, goal_pitch = _standing(prints, coming, land)
    coasting = duration * share * left**2 / instant
    chord = goal - ankle
    ankle = ankle + chord * eased[:, None] + (ankle - earlier_ankle) * coasting[:, None]

    # On a bend the foot keeps to the arc, as the chord would run through the other leg.
    turn = prints.yaw[coming] - prints.yaw[last]
    bow = -2j * (chord[:, 0] + 1j * chord[:, 1]) * np.tan(turn / 4) * eased * (1 - eased)
    style = Style(track.at(np.abs(track.velocity), (lift + land) / 2))
    early, middle, late = 29 * share**2 * left**3, 16 * (share * left) ** 2, 6.75 * share**2 * left
    rise = style.foot_lift * (style.kick * 0.8 * early + (1 - style.kick) * 0.5 * middle)
    ankle += raised(bow, rise + style.foot_lift * (0.5 - 0.3 * style.kick) * late)

    toe_bend = np.maximum(pitch, 0) * (1 - smoothstep(share / _TOE_RELAXING))
    toe_bend += np.maximum(goal_pitch, 0) * smoothstep(2 * share - 1)
    spin = (pitch - earlier_pitch) * coasting * left**4
    pitch = pitch + (goal_pitch - pitch) * eased + spin + _KICK_PITCH * style.kick * early * left
    return FootTrack(ankle, prints.yaw[last] + turn * eased, pitch, toe_bend, planted)
