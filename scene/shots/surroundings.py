"""The animation around a take: whether to join it, and its poses at the seams."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.ends import Ends
from ...core.planning.seams import CONTEXT
from ...core.rigs.rig import Channels
from ..character import Character
from ..clips.builds import Built
from ..rigs.placement import armature_matrices
from .existing_animation import AnimatedRange, ExistingAnimation, animated_ranges, read_animation


def asked_seams(character: Character, frame_start: int, frame_end: int | None) -> Ends[int]:
    """The start, and the end if there is animation after it or a pose keyed by hand on it."""
    last = frame_end is not None and any(
        own.last > frame_end or (own.last == frame_end and not own.take and not own.is_clip)
        for own in animated_ranges(character)
    )
    return Ends(frame_start, frame_end if last else None)


def expected_seams(character: Character, frame_start: int, frame_end: int | None) -> Ends[int]:
    """The ends at which there is animation that a bake is not meant to replace."""
    found = animated_ranges(character)
    # An assigned clip is only on show, unless the range picks up just where it ends.
    if any(own.is_clip and own.last != frame_start for own in found):
        return Ends()
    kept = [part for own in found for part in _kept(own, frame_start, frame_end)]
    first = any(max(start, character.scene.frame_start) < frame_start for start, _ in kept)
    last = frame_end is not None and any(
        end >= frame_end and (first or start > frame_start) for start, end in kept
    )
    return Ends(frame_start if first else None, frame_end if last else None)


def _kept(
    stretch: AnimatedRange, frame_start: int, frame_end: int | None
) -> list[tuple[float, float]]:
    """A take in the way is baked over; what it had joined is kept."""
    first, last, take, _ = stretch
    if not take or take[1] <= frame_start or (frame_end is not None and take[0] >= frame_end):
        return [(first, last)]
    return [(start, end) for start, end in ((first, take[0]), (take[1], last)) if start < end]


@dataclass(frozen=True, eq=False)
class Surroundings:
    """It holds Blender data."""

    character: Character
    built: Built
    animations: dict[Object, ExistingAnimation]
    seams: Ends[int]  # their frames
    cycle: tuple[float, float] | None = None  # the frames that a loop repeats

    def outwards(self, count: int, spacing: float = 1.0) -> Ends[Floats]:
        """Frames from each seam away from the take."""
        steps, (first, last) = np.arange(count) * spacing, (self.seams.first, self.seams.last)
        return Ends(
            None if first is None else first - steps, None if last is None else last + steps
        )

    def _wrapped(self, frames: Floats) -> Floats:
        if not self.cycle:
            return frames
        first, last = self.cycle
        inside = (first <= frames) & (frames <= last)
        return np.where(inside, frames, first + (frames - first) % (last - first))

    def object_values(self, owner: Object, frames: Floats) -> list[Floats]:
        return self.animations[owner].reader.object_values(
            owner.rotation_mode, self._wrapped(frames)
        )

    def placement(self, frames: Floats) -> Floats:
        """The armature's world matrices."""
        anchor, armature = self.character.anchor, self.character.armature
        return armature_matrices(
            self.character, {own: self.object_values(own, frames) for own in (anchor, armature)}
        )

    def channels(self, frames: Floats) -> Channels:
        animation, binding = self.animations[self.character.armature], self.built.binding
        frames = self._wrapped(frames)
        properties = np.array([animation.value(key, frames) for key in binding.properties])
        bones = animation.reader.bones(binding.paths, binding.modes, frames)
        return Channels(*bones, properties.reshape(-1, len(frames)).T)


def read_surroundings(
    character: Character, built: Built, seams: Ends[int], *, repeat: bool = False
) -> Surroundings:
    """With `repeat` the animation is a loop, and only its one cycle is read."""
    frames = [frame for own in animated_ranges(character) for frame in own[:2]]
    if not repeat:
        frames += [character.scene.frame_start, character.scene.frame_end]
        frames += [frame + side * CONTEXT for _, frame in seams.sides() for side in (-1, 1)]
    first, last = int(np.floor(min(frames))), int(np.ceil(max(frames)))
    animations = {own: read_animation(own, first, last) for own in character.objects}
    return Surroundings(character, built, animations, seams, (first, last) if repeat else None)
