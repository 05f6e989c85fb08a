"""Makes a capture fit to analyse: cuts faults off its ends, bridges others, smooths it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Ints, runs
from ..ground import GroundTransform, wrapped
from ..rigs.body import Landmarks
from ..rigs.rig import Channels, SampledClip
from . import glitches, held_frames, noise
from .spikes import without_spikes

_AT_REST = 0.05  # radians between a bone and its rest pose


class Repairs(NamedTuple):
    """What was done to a clip."""

    cut: tuple[float, float] = (0.0, 0.0)  # seconds taken off its start and its end
    jitter: float = 0.0  # filtered out, in scene units
    spikes: tuple[float, ...] = ()  # interpolated over, at these seconds into what is kept
    stepped: bool = False  # its repeated frames are interpolated


def repaired(
    sampled: SampledClip, body: Landmarks, locate: Callable[[SampledClip], Landmarks], size: float
) -> tuple[SampledClip, Bools, Repairs]:
    """The clip mended, its frames that only bridge a fault, and what was done.

    `body` is what `locate` gives for the clip. A sound clip is returned as it is.
    """
    rate = sampled.rate
    sampled, spikes = without_spikes(sampled, size)
    if spikes:
        body = locate(sampled)
    at_rest = (np.abs(sampled.channels.rotation[..., 0]) > np.cos(_AT_REST / 2)).mean(1) > 0.9
    spoilt, breaks = glitches.find_faults(body, at_rest, rate, size)
    sound = np.flatnonzero(~spoilt)
    if len(sound) < 2:
        return sampled, spoilt, Repairs()
    kept = np.arange(sound[0], sound[-1] + 1)
    cut = sound[0] / rate, (sampled.frames - 1 - sound[-1]) / rate
    spoilt, breaks, points = spoilt[kept], breaks[kept[:-1]], glitches.extremities(body)[kept]
    if any(cut):
        sampled = sampled.pick(kept)
    spoilt[:-1] |= breaks & ~spoilt[1:] & ~spoilt[:-1]
    pieces = [np.arange(*piece) for piece in runs(~spoilt)]
    repeats = glitches.repeated_frames(points, rate, size)
    if stepped := bool(repeats.any()):
        sampled = _by_piece(
            sampled, pieces, lambda part, frames: held_frames.interpolated(part, repeats[frames])
        )
        points = glitches.extremities(locate(sampled))
    jitter = noise.heavy_jitter([points[piece] for piece in pieces], rate, size)
    if jitter:
        sampled = _by_piece(
            sampled, pieces, lambda part, frames: noise.filtered(part, points[frames], jitter)
        )
    if spoilt.any():
        sampled = _bridged(sampled, spoilt, locate)
    times = tuple((frame - kept[0]) / rate for frame in spikes if kept[0] <= frame <= kept[-1])
    return sampled, spoilt, Repairs(cut, jitter, times, stepped)


def _by_piece(
    sampled: SampledClip, pieces: list[Ints], mend: Callable[[SampledClip, Ints], SampledClip]
) -> SampledClip:
    """Each piece is mended by itself, so that no fault is smeared into its neighbours."""
    arrays = [np.array(values) for values in (*sampled.channels, sampled.placement)]
    for piece in pieces:
        smooth = mend(sampled.pick(piece), piece)
        for values, part in zip(arrays, (*smooth.channels, smooth.placement), strict=True):
            values[piece] = part
    return replace(sampled, channels=Channels(*arrays[:-1]), placement=arrays[-1])


def _bridged(
    sampled: SampledClip, spoilt: Bools, locate: Callable[[SampledClip], Landmarks]
) -> SampledClip:
    """Spoilt frames hold the nearest sound pose and coast, and the rest goes on from there."""
    sound = np.flatnonzero(~spoilt)
    nearest = np.rint(np.interp(np.arange(sampled.frames), sound, np.arange(len(sound))))
    sampled = sampled.pick(sound[nearest.astype(int)])
    place, reach = locate(sampled).place, round(sampled.rate / 4)
    steps, turns = np.diff(place.position), np.diff(place.yaw)
    broken = spoilt[1:] | spoilt[:-1]
    wanted, spin = steps.copy(), np.zeros(len(steps))
    for start, stop in runs(broken):
        before = slice(max(0, start - reach), start)
        near = steps[before][~broken[before]]
        wanted[start:stop] = near.mean() if len(near) else 0
        # The hips sway by themselves, so only a twist beyond that is undone.
        if abs(wrapped(turns[start:stop].sum())) > glitches.TWIST:
            spin[start:stop] = -turns[start:stop]
    spin = np.append(0, np.cumsum(spin))
    for start, stop in runs(broken):
        wanted[start:stop] *= np.exp(1j * (spin[start] - spin[start:stop]))
    position = place.position[0] + np.append(0, np.cumsum(wanted * np.exp(1j * spin[:-1])))
    moves = GroundTransform(position, place.yaw + spin).then(place.inverse()).matrix()
    channels = sampled.channels._replace(rotation=quat.continuous(sampled.channels.rotation))
    return replace(sampled, channels=channels, placement=moves @ sampled.placement)
