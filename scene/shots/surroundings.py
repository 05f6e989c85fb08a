"""The animation around a take: whether to join it, and its poses at the seams."""

from contextlib import suppress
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
from ..character import Character, frame_rate
from ..clips.builds import MatchingBuild
from ..rigs.placement import armature_matrices, place_of
from ..settings import is_driven
from .animation_stack import AnimationStack, Source, playing_takes
from .existing_animation import ObjectAnimation, read_animation
from .options import TakeOptions, punch_in_of


def _asked_seams(stack: AnimationStack, frame_start: int, frame_end: int | None) -> Ends[int]:
    """The start, and the end if there is animation after it or a pose keyed by hand on it."""
    ends = frame_end is not None and any(
        last > frame_end
        or (last == frame_end and not source.is_take and not source.is_clip_on_show)
        for source, _, last in stack.body_animation()
    )
    return Ends(frame_start, frame_end if ends else None)


def _expected_seams(stack: AnimationStack, frame_start: int, frame_end: int | None) -> Ends[int]:
    """The ends at which there is animation that a bake is not meant to replace."""
    found = stack.body_animation()
    # An assigned clip is only on show, unless the range picks up just where it ends.
    if any(source.is_clip_on_show and last != frame_start for source, _, last in found):
        return Ends()
    kept = [
        part
        for source, start, end in found
        for part in _kept(start, end, source.baked_range, frame_start, frame_end)
    ]
    first = any(max(start, stack.character.scene.frame_start) < frame_start for start, _ in kept)
    last = frame_end is not None and any(
        end >= frame_end and (first or start > frame_start) for start, end in kept
    )
    return Ends(frame_start if first else None, frame_end if last else None)


def _kept(
    first: float,
    last: float,
    take: tuple[float, float] | None,
    frame_start: int,
    frame_end: int | None,
) -> list[tuple[float, float]]:
    """The parts of some animation to keep. A take in the way is baked over, but not its joins."""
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
        world = self.character.parent_frame @ transforms.object_basis(anchor, values)[0]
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


def read_surroundings(stack: AnimationStack, options: TakeOptions) -> Surroundings | None:
    """None for a take that stands alone."""
    character, build = stack.character, stack.build
    start, end = options.frame_start, options.frame_end
    earlier, loops, body = None, False, stack.body_animation()
    punch_in = punch_in_of(character)
    if not isinstance(build, MatchingBuild):
        return None
    if options.replan and end is not None:
        take, earlier = earlier_take(character, start, end)
        _check_unmoved(stack.take(take))
        loops = take.use_cyclic
        seams = Ends(
            start if loops or any(first < start for _, first, _ in body) else None,
            end if loops or any(last > end for _, _, last in body) else None,
        )
    elif options.join:
        seams = _asked_seams(stack, start, end)
    elif (
        options.join is None
        and punch_in
        and punch_in.frame == start
        and options.travel != "IN_PLACE"
    ):
        seams = Ends(start)
    elif options.join is None and not (options.cannot_join or is_driven(character.settings)):
        seams = _expected_seams(stack, start, end)
    else:
        return None
    if not (earlier or seams.sides()):
        return None

    frames = [frame for _, *span in body for frame in span]
    if not loops:  # Of a loop, only its one cycle is read.
        frames += [character.scene.frame_start, character.scene.frame_end]
        frames += [frame + side * CONTEXT for _, frame in seams.sides() for side in (-1, 1)]
    first, last = int(np.floor(min(frames))), int(np.ceil(max(frames)))
    animations = {owner: read_animation(stack, owner, first, last) for owner in character.objects}
    if punch_in:  # Live play has since left the anchor somewhere else.
        reader = animations[character.anchor].reader
        reader = replace(reader, defaults={**reader.defaults, **punch_in.anchor_channels})
        animations[character.anchor] = replace(animations[character.anchor], reader=reader)
    return Surroundings(
        character, build, animations, seams, earlier, (first, last) if loops else None
    )


def earlier_take(character: Character, start: int, end: int) -> tuple[Action, EarlierTake]:
    """The take that plays, which must hold the frames that are to be planned again."""
    takes = {each: stored_take.load_report(each) for each in playing_takes(character.armature)}
    holding = [each for each, r in takes.items() if r and r.frame_start <= start < r.frame_end]
    action = next(iter([*holding, *takes]), None)
    take = stored_take.load_take(action) if action else None
    report = takes[action] if action else None
    if not (action and take and report):
        raise MotionMatchingError(
            f'"{character.anchor.name}" has no take assigned. Bake one, or assign one.'
        )
    if start < report.frame_start or end > report.frame_end:
        raise MotionMatchingError(
            f'Frames {start}-{end} are not within the take "{action.name}". '
            f"Choose some of frames {report.frame_start}-{report.frame_end}."
        )
    return action, EarlierTake(take, report, frame_rate(character.scene))


def take_before(character: Character, frame: int) -> EarlierTake | None:
    """Any take that plays on the frame before another."""
    with suppress(MotionMatchingError):
        return earlier_take(character, frame - 1, frame - 1)[1]
    return None


def _check_unmoved(source: Source | None) -> None:
    if source and source.shift != 0:
        raise MotionMatchingError(
            f'The take "{source.action.name}" is moved, retimed or blended in the NLA. '
            "Put it back as it was baked, or bake again."
        )


def at_take_start(character: Character, options: TakeOptions) -> Character:
    """The character, to be read on the first frame of the whole take that some options ask for."""
    frame = options.frame_start
    if options.replan and options.frame_end is not None:
        frame = earlier_take(character, frame, options.frame_end)[1].report.frame_start
    return replace(character, frame=frame)
