"""The demo character's clips. Each starts at the origin facing -Y; angles are radians, leftward."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, smoothstep
from ..errors import MotionMatchingError, checked_number
from ..ground import FORWARD, raised
from .body import pose
from .posture import IDLE_SECONDS, Posture, added, gait, idling
from .root_track import FRAME_RATE, RootTrack, travelled
from .style import SPEEDS, Style

WALK_SPEED = 1.3  # m/s
RUN_SPEED = 3.5  # m/s
_MARGIN = 3.0  # seconds generated either side of a clip, so that its ends are like its middle
_PAUSE = 0.3  # seconds of standing before a first step and after a last
_MAX_STEP_TURN = math.pi / 3  # radians in one step


@dataclass(frozen=True)
class DemoClip:
    """Channels for `SKELETON`, with the exact root and contacts. A loop ends on its first pose."""

    name: str
    frame_rate: int
    loop: bool
    locations: Floats  # (frames, bones, 3) pose-bone locations
    rotations: Floats  # (frames, bones, 4) pose-bone quaternions
    root_position: Floats  # (frames, 3) on the ground
    root_yaw: Floats  # (frames,) radians about Z from facing -Y, never wrapped
    contacts: Bools  # (frames, 2) left, right: the ankle or the toe is exactly still

    @property
    def frames(self) -> int:
        return len(self.root_yaw)

    @property
    def duration(self) -> float:
        return (self.frames - 1) / self.frame_rate


def _times(duration: float) -> Floats:
    return np.arange(-round(_MARGIN * FRAME_RATE), (duration + _MARGIN) * FRAME_RATE) / FRAME_RATE


def _period(speed: float, direction: float = 0.0, turn_rate: float = 0.0) -> float:
    """Seconds for two steps, each a whole number of frames so that left and right are alike."""
    period = float(Style(speed).period)
    period *= 1 - 0.3 * abs(math.sin(direction)) - 0.12 * max(-math.cos(direction), 0)
    if turn_rate:
        period = min(period, 2 * _MAX_STEP_TURN / abs(turn_rate))
    return 2 * max(round(period * FRAME_RATE / 2), 6) / FRAME_RATE


def _checked_speed(speed: float) -> float:
    if checked_number(speed, "speed") > SPEEDS[-1]:
        raise MotionMatchingError(f"The speed is {speed!r}. Give at most {SPEEDS[-1]} m/s.")
    return float(speed)


def _checked_angle(angle: float, name: str) -> float:
    if not math.isfinite(angle):
        raise MotionMatchingError(f"The {name} is {angle!r}. Give a finite number.")
    return angle


def _root_track(
    times: Floats, velocity: Floats, yaw: Floats, period: float, landings: Floats, side: float = 1
) -> RootTrack:
    return RootTrack(times, travelled(times, velocity, yaw), yaw, velocity, period, landings, side)


def _clip(name: str, track: RootTrack, duration: float, *layers: Posture, loop: bool) -> DemoClip:
    locations, rotations, contacts = pose(track, added(gait(track), *layers))
    first = round(_MARGIN * FRAME_RATE)
    kept = slice(first, first + round(duration * FRAME_RATE) + 1)
    rotations = rotations[kept]
    rotations[0] = quat.nearest(rotations[0], quat.IDENTITY)
    return DemoClip(
        name,
        FRAME_RATE,
        loop,
        locations[kept],
        quat.continuous(rotations),
        raised(track.position[kept]),
        track.yaw[kept],
        contacts[kept],
    )


def in_place(
    name: str, duration: float, posture: Callable[[Floats], Posture], *, loop: bool = False
) -> DemoClip:
    """With the root and the feet still. `posture` takes seconds, and is added to standing."""
    times = _times(duration)
    track = _root_track(times, 0j * times, 0 * times, duration, np.empty(0))
    return _clip(name, track, duration, posture(times), loop=loop)


def idle(*, name: str = "Idle") -> DemoClip:
    """A loop of standing, breathing and shifting weight."""
    return in_place(name, IDLE_SECONDS, idling, loop=True)


def cycle(
    speed: float, turn_rate: float = 0.0, direction: float = 0.0, *, name: str = "Cycle"
) -> DemoClip:
    """A loop of two steps, from the left foot's landing, at exactly `speed` and `turn_rate`.

    `direction` is that of travel from the facing: π/2 steps to the left and π backs up.
    """
    speed = _checked_speed(speed)
    period = _period(
        speed, _checked_angle(direction, "direction"), _checked_angle(turn_rate, "turn rate")
    )
    times = _times(period)
    velocity = np.full(len(times), speed * FORWARD * np.exp(1j * direction))
    track = _root_track(times, velocity, turn_rate * times, period, np.arange(-4, 7) * period / 2)
    return _clip(name, track, period, loop=True)


def _ramp_steps(speed: float) -> int:
    """How many steps it takes to reach a speed, or to lose it."""
    return 2 + round(speed / 2)


def start(speed: float, *, name: str = "Start") -> DemoClip:
    """From the first pose of `idle()` to the first pose of `cycle(speed)`."""
    period, steps = _period(_checked_speed(speed)), _ramp_steps(speed)
    first = round((_PAUSE + period / 2) * FRAME_RATE) / FRAME_RATE
    landings = first + np.arange(steps + 8) * period / 2
    duration = landings[2 * (steps // 2 + 1)]
    times = _times(duration)
    share = smoothstep((times - _PAUSE / 2) / (steps * period / 2))
    track = _root_track(times, speed * FORWARD * share, 0 * times, period, landings)
    return _clip(name, track, duration, loop=False)


def stop(speed: float, *, name: str = "Stop") -> DemoClip:
    """From the first pose of `cycle(speed)` to the first pose of `idle()`."""
    period, steps = _period(_checked_speed(speed)), _ramp_steps(speed)
    landings = np.arange(-4, steps + 3) * period / 2
    duration = landings[-1] + 2 * _PAUSE
    times = _times(duration)
    share = smoothstep((landings[-1] - times) / ((steps + 0.5) * period / 2))
    track = _root_track(times, speed * FORWARD * share, 0 * times, period, landings)
    return _clip(name, track, duration, loop=False)


def turn_on_spot(angle: float, *, name: str = "Turn") -> DemoClip:
    """From standing to standing, turned by `angle`. The foot on the inside goes first."""
    period = 0.9
    steps = 1 + math.ceil(abs(_checked_angle(angle, "angle")) / _MAX_STEP_TURN)
    landings = _PAUSE + (1 + np.arange(steps)) * period / 2
    duration = landings[-1] + _PAUSE
    times = _times(duration)
    yaw = angle * smoothstep((times - _PAUSE) / (steps * period / 2))
    track = _root_track(times, 0j * times, yaw, period, landings, math.copysign(1, angle))
    return _clip(name, track, duration, loop=False)


def demo_clips() -> list[DemoClip]:
    """The whole library, Idle first."""
    clips = [
        idle(),
        cycle(WALK_SPEED, name="Walk"),
        cycle(0.7, name="Walk Slow"),
        cycle(0.8, direction=math.pi, name="Walk Back"),
        cycle(RUN_SPEED, name="Run"),
    ]
    for pace, speed in (("Walk", WALK_SPEED), ("Run", RUN_SPEED)):
        clips += [start(speed, name=f"{pace} Start"), stop(speed, name=f"{pace} Stop")]
    for way, sign in (("Left", 1), ("Right", -1)):
        clips += [
            cycle(WALK_SPEED, sign * 0.6, name=f"Walk {way} Wide"),
            cycle(1.0, sign * 1.4, name=f"Walk {way} Tight"),
            cycle(RUN_SPEED, sign * 0.6, name=f"Run {way} Wide"),
            cycle(3.0, sign * 1.4, name=f"Run {way} Tight"),
            cycle(0.5, direction=sign * math.pi / 2, name=f"Sidestep {way}"),
            turn_on_spot(sign * math.pi / 2, name=f"Turn {way} 90"),
            turn_on_spot(sign * math.pi, name=f"Turn {way} 180"),
        ]
    return clips
