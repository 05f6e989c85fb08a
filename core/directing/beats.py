"""A beat: clips that play once, as they are, at a given place and time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, dot
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..clips.library import ClipId, Library
from ..errors import MotionMatchingError
from ..ground import TICK, TICK_RATE, GroundTransform, Place, flat, turn, yaw_towards
from ..notices import Notice
from ..routes.route import Route, check_length
from ..smoothing import resample
from ..takes.crossfade import crossfade
from ..takes.take import Playback, Take
from .moments import bone_matrices, find_moments, is_seated

SHOWS_THE_WAY = 0.25  # leg lengths: a shorter distance gives no direction
_LEAST_REACH = 0.6  # of a clip's own


@dataclass(frozen=True)
class Beat:
    """`tick`, `point` and `yaw` describe one moment of the first clip, `sync` seconds into it."""

    clips: Sequence[ClipId]
    after_marks: int = 0  # how many of the goal's marks come before it
    tick: float | None = None  # a frame may lie between two. None: whenever it gets there
    point: Floats | None = None  # (3,) under the hips, or on the bone. None: where it is
    yaw: float | None = None  # of the hips. None: as suits the way that it comes
    sync: float | None = None  # None: detect it
    bone: int | None = None
    hold: int = 0  # ticks for which each loop among the clips repeats
    start: int | None = None  # with no `tick`: the one on which its first pose is due


@dataclass(frozen=True, eq=False)
class Performance:
    """A beat's clips on every tick, and the root's track."""

    beat: Beat
    name: str  # of its first clip
    frames: Playback
    centre: Complexes  # (ticks,) of the hips, in character space
    sync: int  # the tick that the beat describes
    spot: Floats  # (3,) in character space on that tick: the hips, or the bone
    shoulder: Floats  # (3,) likewise: the joint that swings the spot, or else the spot itself
    heading: float  # of the hips on that tick, from the root's
    seated: bool  # on that tick
    first: int = 0  # the take's tick on which it starts
    missed: str = ""  # why it is not played on its place, to continue a notice

    def __len__(self) -> int:
        return len(self.frames.clip)

    @property
    def due(self) -> int | None:
        """The tick on which it should start."""
        return self.beat.start if self.beat.tick is None else round(self.beat.tick) - self.sync

    @property
    def fraction(self) -> float:
        """Of a tick, by which the beat's frame comes after the sync."""
        return 0.0 if self.beat.tick is None else self.beat.tick - round(self.beat.tick)

    @property
    def place(self) -> complex:
        """Where its spot is on the ground, on the beat's frame."""
        root = self.frames.root.pick(self.sync)
        on_tick, on_frame = resample(self.hips, self.sync + np.array([0, self.fraction]))
        return complex(root.position + flat(self.spot) * turn(root.yaw) + on_frame - on_tick)

    @property
    def hips(self) -> Complexes:
        """Their place on every tick. A clip's root may be some way from them."""
        return self.frames.position + self.centre * turn(self.frames.yaw)

    def at_height(self, height: float) -> "Performance":
        """With its spot drawn in as far as an arm must be, to reach higher or lower."""
        arm = self.spot - self.shoulder
        level = np.sqrt(max(dot(arm, arm) - (height - self.shoulder[2]) ** 2, 0))
        share = np.clip(level / (abs(flat(arm)) + 1e-12), _LEAST_REACH, 1)
        return replace(self, spot=self.shoulder + arm * (share, share, 1))

    def starting_at(self, start: Place) -> "Performance":
        """Moved so that its hips start on a place, with its root facing that way."""
        root = self.frames.root
        root = start.root.then(GroundTransform(self.hips[0], root.yaw[0]).towards(root))
        height = np.full(len(self), start.height)
        frames = self.frames._replace(position=root.position, yaw=root.yaw, height=height)
        return replace(self, frames=frames)

    def on_place(self, place: complex, floor: float, way: complex, size: float) -> "Performance":
        """Moved so that its spot is on a place, and turned as asked or to be met going a `way`."""
        root = self.frames.root
        ahead = self.place - self.hips[0]
        if self.beat.yaw is not None:
            yaw = self.beat.yaw - self.heading - root.yaw[self.sync]
        elif abs(ahead) > SHOWS_THE_WAY * size:  # So a character backs onto a seat.
            yaw = np.angle(way / ahead)
        else:
            yaw = yaw_towards(way) - root.yaw[0]
        start = GroundTransform(np.array(place - ahead * turn(yaw)), root.yaw[0] + yaw)
        return self.starting_at(Place(start, floor))

    def take(self, library: Library) -> tuple[Take, Route]:
        played, held = self.frames, np.ones(len(self), bool)
        route = Route(self.hips, played.height, played.yaw, held, np.zeros(len(self), int))
        seconds, notices = np.arange(len(self)) * TICK, []
        if self.beat.hold and not library.loops[played.clip].any():
            text = f'play "{self.name}" without its hold; add a loop to that beat, to repeat'
            notices.append(Notice(0, seconds[-1], text))
        return Take(library.ids, seconds, played, planned=True, notices=tuple(notices)), route


def perform(database: Database, skeleton: Skeleton, beat: Beat) -> Performance:
    """A beat's performance from the origin."""
    library = database.library
    clips = [library.ids.index(clip) for clip in beat.clips]
    first = library.clips[clips[0]]
    if beat.sync is not None and beat.sync > first.duration + TICK / 2:
        raise MotionMatchingError(
            f'The beat\'s sync is {beat.sync:g} s into "{first.name}", which lasts only '
            f"{first.duration:.2f} s. Give an earlier one."
        )
    start, sync, end = find_moments(database, skeleton, clips[0], beat.bone, beat.sync)
    if len(clips) > 1:
        end = find_moments(database, skeleton, clips[-1], None, None).end
    times = []
    for at, clip in enumerate(clips):
        last = end if at == len(clips) - 1 else library.clips[clip].duration
        # The ticks are laid so that one falls on the sync.
        begin = 0.0 if at else sync - TICK * np.floor((sync - start) * TICK_RATE + 1e-6)
        count = int((last - begin) * TICK_RATE + 1e-3) + 1
        if library.loops[clip] and beat.hold and _repeats(database, clips, clip):
            count = max(beat.hold, 0 if at else round(sync * TICK_RATE) + 1)
        check_length(count)
        times.append(begin + TICK * np.arange(max(count, 2)))
    playing = np.repeat(clips, list(map(len, times)))
    time, cut = np.concatenate(times), np.concatenate([np.arange(len(each)) == 0 for each in times])
    cut[0] = False
    frames = _with_root(database, playing, time, cut)

    tick = round((sync - time[0]) * TICK_RATE)
    fade = crossfade(database, *frames[:4])
    centre = fade.blend(database.frame_data.centre)
    spot = shoulder = centre[tick]
    if beat.bone is not None:
        arm = skeleton.chains.arm_with(beat.bone) if skeleton.chains else None
        bones = np.array([beat.bone, arm.upper[0] if arm else beat.bone])
        matrices = bone_matrices(database, skeleton, fade.poses()[tick, None], bones)
        spot, shoulder = matrices[0, :, :3, 3]
    row = library.row(playing, time)[tick]
    heading, seated = float(database.frame_data.heading[row]), bool(is_seated(database, row))
    return Performance(
        beat, first.name, frames, flat(centre), tick, spot, shoulder, heading, seated
    )


def _repeats(database: Database, clips: Sequence[int], clip: int) -> bool:
    """A gesture that ends as it starts is a loop too, so of several only the calmest repeats."""
    library, fidget = database.library, database.frame_data.fidget
    loops = [each for each in clips if library.loops[each]]
    return clip == min(loops, key=lambda each: fidget[database.clip == each].mean())


def _with_root(database: Database, clip: Ints, time: Floats, cut: Bools) -> Playback:
    """The clips' own travel, from the origin. Across a cut it is the hips that stay in place."""
    rate = np.ones(len(clip))
    fade, data = crossfade(database, clip, time, rate, cut), database.frame_data
    yaw = np.append(0, np.cumsum(fade.blend(data.turn_rate)[:-1] * TICK))
    position = np.append(0, np.cumsum((fade.blend(data.velocity) * turn(yaw))[:-1] * TICK))
    centre = flat(data.centre[database.library.row(clip, time)])
    for tick in np.flatnonzero(cut):
        position += (centre[tick - 1] - centre[tick]) * turn(yaw[tick]) * fade.progress(tick)
    return Playback(clip, time, rate, cut, position, yaw, np.zeros(len(clip)))
