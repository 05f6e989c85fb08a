"""A pose as one flat row of numbers, so that sampling and blending are plain arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, dot, length
from .rig import Channels

_STILL = 2e-6  # a channel that varies less than this is stored once


@dataclass(frozen=True, eq=False)
class Layout:
    """A row holds rotations, locations, scales and properties, of the tracks that move.

    Tracks are the rig's controls, then the proxy's sampled nodes. The proxy's nodes lead both the
    rotations and the locations, in their own order.
    """

    rotated: Ints
    moved: Ints
    scaled: Ints
    constants: Channels  # one frame, for everything else

    @cached_property
    def edges(self) -> tuple[int, int, int]:
        """Where locations, scales and properties begin."""
        locations = 4 * len(self.rotated)
        scales = locations + 3 * len(self.moved)
        return locations, scales, scales + 3 * len(self.scaled)

    def rotations(self, poses: Floats) -> Floats:
        """A writable view (frames, rotated, 4)."""
        return poses[:, : self.edges[0]].reshape(len(poses), len(self.rotated), 4)

    def locations(self, poses: Floats) -> Floats:
        return poses[:, self.edges[0] : self.edges[1]].reshape(len(poses), len(self.moved), 3)

    def scales(self, poses: Floats) -> Floats:
        return poses[:, self.edges[1] : self.edges[2]].reshape(len(poses), len(self.scaled), 3)

    def properties(self, poses: Floats) -> Floats:
        return poses[:, self.edges[2] :]

    def pack(self, tracks: Channels) -> Floats:
        parts = (
            tracks.rotation.take(self.rotated, 1),
            tracks.location.take(self.moved, 1),
            tracks.scale[:, self.scaled],
            tracks.properties,
        )
        rows = [part.reshape(len(part), part[0].size) for part in parts]
        return np.concatenate(rows, axis=1, dtype=np.float32)

    def unpack(self, poses: Floats, controls: int) -> Channels:
        """The channels of the first `controls` tracks."""
        location, rotation, scale = (
            np.repeat(values, len(poses), axis=0) for values in self.constants[:3]
        )
        location[:, self.moved] = self.locations(poses)
        rotation[:, self.rotated] = self.rotations(poses)
        scale[:, self.scaled] = self.scales(poses)
        tracks = location[:, :controls], rotation[:, :controls], scale[:, :controls]
        return Channels(*tracks, self.properties(poses))

    def normalize(self, poses: Floats) -> Floats:
        """Make the rotations unit again, in place."""
        rotations = self.rotations(poses)
        rotations /= length(rotations)[..., None]
        return poses

    def signs(self, poses: Floats, reference: Floats) -> Floats:
        """Factors that bring the poses' quaternions to the reference's side."""
        factors = np.ones_like(poses)
        agreement = dot(self.rotations(poses), self.rotations(reference))
        self.rotations(factors)[agreement < 0] = -1
        return factors


def extremes(tracks: Channels) -> Channels:
    """Two frames: each channel's lowest value and its highest."""
    rotation = np.where(tracks.rotation[..., :1] < 0, -tracks.rotation, tracks.rotation)
    spans = (tracks.location, rotation, tracks.scale, tracks.properties)
    return Channels(*(np.array([values.min(0), values.max(0)]) for values in spans))


def find_layout(
    ranges: Sequence[Channels], leading: Ints, lifted: Ints, turned: Ints, partners: Ints | None
) -> Layout:
    """The layout for clips with these `extremes`.

    `leading` tracks, the locations of `lifted` ones and the rotations of `turned` ones are kept
    even if still, and so are the mirror partners of all that is kept.
    """
    joined = Channels(*(np.concatenate(values) for values in zip(*ranges, strict=True)))

    def kept(values: Floats, first: Ints, also: Ints) -> Ints:
        size = np.maximum(1, np.abs(values).max(0))
        moves: Bools = (np.ptp(values, axis=0) > _STILL * size).any(-1)
        moves[also] = True
        if partners is not None:
            moves |= moves[partners]
        moves[first] = False
        return np.concatenate([first, np.flatnonzero(moves)])

    none = leading[:0]
    constants = joined.pick(slice(1))
    return Layout(
        kept(joined.rotation, leading, turned),
        kept(joined.location, leading, lifted),
        kept(joined.scale, none, none),
        constants._replace(rotation=quat.normalize(constants.rotation)),
    )
