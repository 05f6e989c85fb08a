"""One foot along a root track: its footprints, and its roll over each from heel to ball."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp, smoothstep
from ..ground import FORWARD, raised
from .root_track import FRAME_RATE, RootTrack
from .skeleton import ANKLE_HEIGHT, LEG_LENGTH, SKELETON
from .style import Style

_TOE_OUT = np.radians(6)
# Points of a flat foot, seen from the side: metres behind the ankle, and above it as imaginary.
_BALL = complex(*(SKELETON.head("toe.L") - SKELETON.head("foot.L"))[1:])
_HEEL = complex(0.04, _BALL.imag)  # the middle of its curve, level with the ball
# A foot's pitch, heel up, as it lands or lifts so many metres ahead of the body.
_AHEAD = (-0.5, -0.25, 0.0, 0.3)
_LANDING_PITCH = np.radians((35, 25, 0, -19))
_LIFTING_PITCH = np.radians((66, 30, 8, -12))
_SETTLING = 0.15  # share of a stance in which the sole comes down
_PEELING = 0.6  # share of a stance in which the heel comes up
_FOREVER = 1e3  # seconds


@dataclass(frozen=True)
class FootTrack:
    """A foot on every frame of a root track, in world space."""

    ankle: Floats  # (frames, 3)
    yaw: Floats  # (frames,)
    pitch: Floats  # (frames,) radians, heel up
    toe_bend: Floats  # (frames,) radians, toes up
    down: Bools  # (frames,) from heel strike to toe-off
    side: float  # 1 for the left foot, -1 for the right

    @property
    def planted(self) -> Bools:
        """Where the ankle or the ball is exactly still. Both move while only the heel is down."""
        return self.down & (self.pitch > -1e-9)


@dataclass(frozen=True)
class _Footprints:
    """Arrays (prints,). The foot has always stood on the first and never leaves the last."""

    position: Complexes  # under the ankle
    yaw: Floats
    land: Floats  # seconds, on whole frames
    lift: Floats
    stance: Floats  # seconds that the roll takes
    land_pitch: Floats
    lift_pitch: Floats
    peel_power: Floats


def ankle_shift(pitch: Floats) -> Complexes:
    """How far back, and up as imaginary, a foot's roll on its heel or its ball moves its ankle."""
    return np.where(pitch > 0, _BALL, _HEEL) * (1 - np.exp(1j * pitch))


def _whole_frames(seconds: Floats) -> Floats:
    return np.floor(seconds * FRAME_RATE + 0.501) / FRAME_RATE


def lane(track: RootTrack, side: float) -> Complexes:
    """Where a foot passes under the body on every frame, in the root's space."""
    # Sidesteps widen the track by as much as the feet close in, so that they never cross.
    widening = np.abs(track.velocity.real) * track.period / 4
    return side * (Style(np.abs(track.velocity)).half_width + widening) - track.tilt * LEG_LENGTH


def _footprints(track: RootTrack, side: float) -> _Footprints:
    landings = _whole_frames(track.landings[int(side != track.first_side) :: 2])
    land = np.concatenate([[-_FOREVER], landings])
    speed = np.abs(track.velocity)
    swing = track.period * (1 - Style(track.at(speed, landings - track.period / 2)).stance)
    lift = np.concatenate([landings - _whole_frames(swing), [_FOREVER]])
    style = Style(track.at(speed, land))
    stance = np.minimum(lift - land, track.period * style.stance)

    # The foot's length adds reach behind the body, so only forward steps land short.
    passing = land + stance * (0.5 + (style.lead - 0.5) * track.at(track.forwards, land))
    passing[-1] = _FOREVER
    yaw, offset = track.at(track.yaw, passing), track.at(lane(track, side), passing)
    position = track.at(track.position, passing) + offset * np.exp(1j * yaw)

    def pitch(times: Floats, table: Floats) -> Floats:
        ahead = (position - track.at(track.position, times)) / (FORWARD * np.exp(1j * yaw))
        return np.interp(ahead.real, _AHEAD, table)

    land_pitch = np.maximum(pitch(land, _LANDING_PITCH), -np.radians(style.heel_strike))
    lift_pitch = np.minimum(pitch(lift, _LIFTING_PITCH), np.radians(style.push_off))
    toed_out = yaw + side * _TOE_OUT
    return _Footprints(position, toed_out, land, lift, stance, land_pitch, lift_pitch, style.peel)


def _roll(prints: _Footprints, index: Ints, times: Floats) -> Floats:
    """The pitch of a foot on the given prints."""
    stance = prints.stance[index]
    settling = np.maximum(_whole_frames(_SETTLING * stance), 1 / FRAME_RATE)
    unsettled = clamp(1 - (times - prints.land[index]) / settling, 0, 1)
    peeled = clamp(1 - (prints.lift[index] - times) / (_PEELING * stance), 0, 1)
    pitch = prints.land_pitch[index] * (unsettled**2 + smoothstep(unsettled)) / 2
    return pitch + prints.lift_pitch[index] * peeled ** prints.peel_power[index]


def footsteps(track: RootTrack, side: float) -> FootTrack:
    """The left foot for a `side` of 1, the right for -1. Between prints it waits on the last."""
    prints = _footprints(track, side)
    last = np.searchsorted(prints.land, track.times + 1e-9) - 1
    pitch, yaw = _roll(prints, last, track.times), prints.yaw[last]
    shift = ankle_shift(pitch)
    ground = prints.position[last] - shift.real * FORWARD * np.exp(1j * yaw)
    ankle, down = raised(ground, ANKLE_HEIGHT + shift.imag), track.times < prints.lift[last] + 1e-9
    return FootTrack(ankle, yaw, pitch, np.maximum(pitch, 0), down, side)
