"""Keeps a rig's sampled and analysed clips, so that a build redoes only what has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.chains.skeleton import Skeleton, chains_of, with_body
from ...core.clips.analysis import AnalysedClip, analyse
from ...core.environment.body_size import BodySize, measure_body
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress
from ...core.limits import LONGEST_LIBRARY
from ...core.rigs import names
from ...core.rigs.body import survey
from ...core.rigs.proxy import Proxy, build_proxy
from ...core.rigs.rig import Evaluate, Rig, SampledClip
from ..body_parts import stored_parts
from ..character import Character, chosen_feet
from ..curves import Curves
from ..rigs.binding import Binding
from ..rigs.skin import read_skin
from .builds import AnyBuild
from .rig_faults import check_leg_ik, check_rotation_modes, check_scale
from .sampling import sample_clip

_KEPT_RIGS = 6
_SURVEYED_CLIPS = 60  # enough to find a body


class ClipKey(NamedTuple):
    """Everything that one clip's analysis depends on, besides the rig."""

    uid: int  # the action's
    fingerprint: int
    name: str
    trim: tuple[float, float] | None
    rate: float
    loop: bool | None
    speed: float | None

    @property
    def sampling(self) -> object:
        """The part that its sampling depends on."""
        return self.uid, self.fingerprint, self.trim, self.rate


@dataclass(eq=False)
class RigCache:
    rig: Rig
    binding: Binding
    matching: bool  # or else for root motion alone
    builds: dict[object, AnyBuild] = field(default_factory=dict)  # the last two, by their inputs
    body_size: BodySize | None = None  # as the latest analysis found it
    _sampled: dict[object, tuple[SampledClip, Floats]] = field(default_factory=dict)  # and survey
    _analysed: dict[ClipKey, AnalysedClip] = field(default_factory=dict)
    _proxy: Proxy | None = None
    _analysed_for: object = None  # the body, root and home that those two were made for

    def keep(self, inputs: object, build: AnyBuild) -> None:
        self.builds = {**dict(list(self.builds.items())[-1:]), inputs: build}

    def analyse(
        self, character: Character, evaluate: Evaluate, curves: dict[ClipKey, Curves]
    ) -> Job[tuple[Skeleton, list[AnalysedClip], list[Floats]]]:
        """The skeleton that some clips show, and each clip's analysis and survey."""
        sampled = yield from self._sample(character, evaluate, curves)
        if self.matching:
            check_rotation_modes(character.armature, curves.values())
            check_leg_ik(character.armature, self.rig, self.binding, [clip for clip, _ in sampled])
            check_scale(character.armature, self.rig, sampled)
        skeleton = self._find_skeleton(character, evaluate, sampled)
        shift = skeleton.rig.home @ np.linalg.inv(self.rig.home)
        self._analysed = {key: self._analysed[key] for key in curves if key in self._analysed}
        for index, (key, (clip, _)) in enumerate(zip(curves, sampled, strict=True)):
            if key not in self._analysed:
                yield Progress(0.35 + 0.6 * index / len(curves), f"Analysing {key.name}")
                placed = replace(clip, placement=shift @ clip.placement)
                self._analysed[key] = analyse(skeleton, placed, loop=key.loop, speed=key.speed)
        return skeleton, [self._analysed[key] for key in curves], [seen for _, seen in sampled]

    def _sample(
        self, character: Character, evaluate: Evaluate, curves: dict[ClipKey, Curves]
    ) -> Job[list[tuple[SampledClip, Floats]]]:
        armature, known = character.armature, self._sampled
        self._sampled = {
            key.sampling: known[key.sampling] for key in curves if key.sampling in known
        }
        ranges = {
            key: curves[key].frame_range(key.trim) for key in curves if key.sampling not in known
        }
        seconds = sum(clip.duration for clip, _ in self._sampled.values())
        seconds += sum((end - start) / key.rate for key, (start, end) in ranges.items())
        if not seconds <= LONGEST_LIBRARY:
            raise MotionMatchingError(
                f'The clips of "{armature.name}" last {seconds / 3600:.1f} hours; the limit '
                f"is {LONGEST_LIBRARY // 3600}. Trim some, or switch some off."
            )
        for index, (key, (start, end)) in enumerate(ranges.items()):
            yield Progress(0.35 * index / len(ranges), f"Reading {key.name}")
            frames, stride = curves[key].grid(start, end, key.rate, fine=not self.matching)
            clip = sample_clip(
                armature, self.rig, self.binding, curves[key], frames, key.rate, stride
            )
            self._sampled[key.sampling] = clip, survey(self.rig, evaluate, clip)
        kept = ((key.name, *self._sampled[key.sampling]) for key in curves)
        return [(replace(clip, name=name), seen) for name, clip, seen in kept]  # It may be renamed.

    def _find_skeleton(
        self, character: Character, evaluate: Evaluate, sampled: list[tuple[SampledClip, Floats]]
    ) -> Skeleton:
        # Clips named as something else, and T-poses, would mislead the search for legs.
        locomotion = [
            (clip, seen)
            for clip, seen in sampled
            if clip.duration > 0.2 and not names.other_activity(names.words(clip.name))
        ]
        locomotion = (locomotion or sampled)[:_SURVEYED_CLIPS]
        rig, surveys = self.rig, [seen for _, seen in locomotion]
        skin = read_skin(character, rig)
        rig, body = with_body(rig, surveys, chosen_feet(character), skin, guess=self.matching)
        if self.matching and not body:
            raise MotionMatchingError(
                f'No feet were found on "{character.armature.name}". Choose its foot bones.'
            )

        root = character.settings.root_bone
        if (body, root, rig.home.tobytes()) != self._analysed_for:
            self._analysed, self._proxy = {}, None
        chains = None
        if body and self.matching:
            poses = np.concatenate(surveys)
            chains = chains_of(rig, body, poses, skin, stored_parts(character, rig))
            self.body_size = measure_body(body, chains, skin, poses)
            pose = locomotion[0][0].channels.pick(slice(1))
            proxy = build_proxy(rig, body, evaluate, pose, poses)
            if not (self._proxy and np.array_equal(proxy.controls, self._proxy.controls)):
                self._analysed, self._proxy = {}, proxy
        self._analysed_for = body, root, rig.home.tobytes()
        chosen_root = rig.names.index(root) if root else None
        return Skeleton(rig, evaluate, body, self._proxy, chosen_root, chains)


@contextmanager
def blaming_assumed_feet(skeleton: Skeleton) -> Iterator[None]:
    """Add to a refusal that the feet were only assumed, since wrong ones make any clip look odd."""
    try:
        yield
    except MotionMatchingError as error:
        if skeleton.body and (note := skeleton.body.assumption(skeleton.rig)):
            error.args = (f"{error} {note} If they are wrong, choose the foot bones.",)
        raise


caches: list[RigCache] = []  # the most recently used last


def rig_cache_for(rig: Rig, binding: Binding, matching: bool) -> RigCache:
    """The cache of an equal rig, or a new one."""
    tolerance = 1e-5 * np.abs(rig.home[:3, :3]).max()
    for cache in caches:
        same = cache.matching == matching and cache.binding.signature == binding.signature
        gap = np.abs(cache.rig.home - rig.home)
        if same and gap[:3, :3].max() < tolerance and gap.max() < 1e-4 * rig.size:
            caches.remove(cache)
            break
    else:
        cache = RigCache(rig, binding, matching)
    caches[:] = [*caches[1 - _KEPT_RIGS :], cache]
    return cache
