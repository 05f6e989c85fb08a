"""The animation around a take: whether to join it, and its poses at the seams."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Floats
from ...core.ends import Ends
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, Place
from ...core.planning.seams import CONTEXT
from ...core.rigs.rig import Channels
from ...core.shots.earlier_take import EarlierTake
from ...core.shots.frame_range import FrameRange
from ...core.shots.shot import ExistingAnimation
from .. import stored_take, transforms
from ..character import Character, assigned_action, frame_rate
from ..clips.builds import AnyBuild, MatchingBuild
from ..rigs.placement import armature_matrices, place_of
from ..settings import is_driven
from .existing_animation import AnimatedRange, ObjectAnimation, animated_ranges, read_animation
from .options import TakeOptions


def _asked_seams(character: Character, frame_start: int, frame_end: int | None) -> Ends[int]:
    """The start, and the end if there is animation after it or a pose keyed by hand on it."""
    last = frame_end is not None and any(
        span.last > frame_end or (span.last == frame_end and not span.take and not span.is_clip)
        for span in animated_ranges(character)
    )
    return Ends(frame_start, frame_end if last else None)


def _expected_seams(character: Character, frame_start: int, frame_end: int | None) -> Ends[int]:
    """The ends at which there is animation that a bake is not meant to replace."""
    found = animated_ranges(character)
    # An assigned clip is only on show, unless the range picks up just where it ends.
    if any(span.is_clip and span.last != frame_start for span in found):
        return Ends()
    kept = [part for span in found for part in _kept(span, frame_start, frame_end)]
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
    """The animation that a take joins or partly replaces. It refers to F-curves: use it at once."""

    character: Character
    build: MatchingBuild
    animations: dict[Object, ObjectAnimation]
    seams: Ends[int]  # their frames
    earlier: EarlierTake | None  # of which the take replaces some frames
    cycle: tuple[float, float] | None  # the frames that a loop repeats

    def anchor_place(self, frame: int) -> Place:
        anchor = self.character.anchor
        values = self.object_values(anchor, np.array([float(frame)]))
        world = transforms.parent_frame(anchor) @ transforms.object_basis(anchor, values)[0]
        return place_of(self.character, self.build.rig, self.build.binding, world)

    def segments(
        self, frames: FrameRange, *, in_place: bool
    ) -> tuple[ExistingAnimation | None, ...]:
        """The animation before a range and after it, for a shot.

        A take `in_place` has no travel in its keys, so its stored root says where it is.
        """
        outwards = self.outwards(CONTEXT, frames.fps / TICK_RATE)
        if outwards.last is not None and frames.end is not None:
            # The last tick can fall a little after the last frame.
            late = frames.frames_until(frames.end)[-1] - frames.end
            outwards = replace(outwards, last=outwards.last + late)

        def segment(at: Floats) -> ExistingAnimation:
            placement = self.placement(at)
            if self.earlier and in_place:
                root, height = self.earlier.root(at)
                placement = root.matrix(height) @ self.build.rig.home
            return ExistingAnimation(at, self.channels(at), placement)

        ends = outwards.map(segment)
        return ends.first, ends.last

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
            self.character,
            {owner: self.object_values(owner, frames) for owner in (anchor, armature)},
        )

    def channels(self, frames: Floats) -> Channels:
        animation, binding = self.animations[self.character.armature], self.build.binding
        frames = self._wrapped(frames)
        properties = np.array([animation.value(key, frames) for key in binding.properties])
        bones = animation.reader.bones(binding.paths, binding.modes, frames)
        return Channels(*bones, properties.reshape(-1, len(frames)).T)


def read_surroundings(
    character: Character, build: AnyBuild, options: TakeOptions
) -> Surroundings | None:
    """None for a take that stands alone."""
    start, end, earlier, loops = options.frame_start, options.frame_end, None, False
    if not isinstance(build, MatchingBuild):
        return None
    if options.replan and end is not None:
        action, earlier = earlier_take(character, start, end)
        keyed, loops = animated_ranges(character), action.use_cyclic
        seams = Ends(
            start if loops or any(span.first < start for span in keyed) else None,
            end if loops or any(span.last > end for span in keyed) else None,
        )
    elif options.join:
        seams = _asked_seams(character, start, end)
    elif options.join is None and not (options.cannot_join or is_driven(character.settings)):
        seams = _expected_seams(character, start, end)
    else:
        return None
    if not (earlier or seams.sides()):
        return None

    frames = [frame for span in animated_ranges(character) for frame in (span.first, span.last)]
    if not loops:  # Of a loop, only its one cycle is read.
        frames += [character.scene.frame_start, character.scene.frame_end]
        frames += [frame + side * CONTEXT for _, frame in seams.sides() for side in (-1, 1)]
    first, last = int(np.floor(min(frames))), int(np.ceil(max(frames)))
    animations = {owner: read_animation(owner, first, last) for owner in character.objects}
    return Surroundings(
        character, build, animations, seams, earlier, (first, last) if loops else None
    )


def earlier_take(character: Character, start: int, end: int) -> tuple[Action, EarlierTake]:
    """The assigned take, which must hold the frames that are to be planned again."""
    action = assigned_action(character.armature)
    take = stored_take.load_take(action) if action else None
    report = stored_take.load_report(action) if action else None
    if not (action and take and report):
        raise MotionMatchingError(
            f'"{character.anchor.name}" has no take assigned. '
            "Bake one, or make one its active action."
        )
    if start < report.frame_start or end > report.frame_end:
        raise MotionMatchingError(
            f'Frames {start}-{end} are not within the take "{action.name}". '
            f"Choose some of frames {report.frame_start}-{report.frame_end}."
        )
    return action, EarlierTake(take, report, frame_rate(character.scene))
