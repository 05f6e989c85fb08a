"""Keeps a rig's sampled clips, its body and its motions, so a build redoes only what changed."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.clips.analysis import AnalysedClip
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress
from ...core.limits import LONGEST_LIBRARY
from ...core.rigs import names
from ...core.rigs.body import survey
from ...core.rigs.proxy import Proxy, build_proxy
from ...core.rigs.rig import Evaluate, Rig, SampledClip
from ...core.rigs.skeleton import Skeleton, with_body
from ..character import Character
from ..curves import Curves
from ..rigs.binding import Binding
from .builds import Built
from .sampling import sample_clip

_KEPT_RIGS = 6
_SURVEYED_CLIPS = 60  # enough to find a body


class ClipKey(NamedTuple):
    """Everything that one clip's motion depends on, besides the rig."""

    key: int
    fingerprint: int
    name: str
    trim: tuple[float, float] | None
    rate: float
    loop: bool | None
    speed: float | None


@dataclass(eq=False)
class RigCache:
    """The cache for one rig."""

    rig: Rig
    binding: Binding
    matching: bool
    footage: dict[Any, tuple[SampledClip, Floats]] = field(default_factory=dict)
    stage: Any = None  # what `proxy` and `motions` were made for
    proxy: Proxy | None = None
    motions: dict[ClipKey, AnalysedClip] = field(default_factory=dict)
    results: dict[Any, Built] = field(default_factory=dict)


_workshops: list[RigCache] = []


def close_workshops() -> None:
    _workshops.clear()


def rig_cache_for(rig: Rig, binding: Binding, matching: bool) -> RigCache:
    tolerance = 1e-5 * np.abs(rig.home[:3, :3]).max()
    for shop in _workshops:
        same = shop.matching == matching and shop.binding.signature == binding.signature
        gap = np.abs(shop.rig.home - rig.home)
        if same and gap[:3, :3].max() < tolerance and gap.max() < 1e-4 * rig.size:
            _workshops.remove(shop)
            break
    else:
        shop = RigCache(rig, binding, matching)
    _workshops[:] = [*_workshops[1 - _KEPT_RIGS :], shop]
    return shop


def sample_clips(
    character: Character,
    shop: RigCache,
    evaluate: Evaluate,
    wanted: list[ClipKey],
    curves: list[Curves],
) -> Job[list[tuple[SampledClip, Floats]]]:
    keys = [(own.key, own.fingerprint, own.trim, own.rate) for own in wanted]
    shop.footage = {key: shop.footage[key] for key in keys if key in shop.footage}
    fresh = [index for index, key in enumerate(keys) if key not in shop.footage]
    ranges = {index: curves[index].frame_range(wanted[index].trim) for index in fresh}
    seconds = sum(footage.duration for footage, _ in shop.footage.values())
    seconds += sum((end - start) / wanted[index].rate for index, (start, end) in ranges.items())
    if not seconds <= LONGEST_LIBRARY:
        raise MotionMatchingError(
            f'The clips of "{character.armature.name}" last {seconds / 3600:.1f} hours; the limit '
            f"is {LONGEST_LIBRARY // 3600}. Trim some, or switch some off."
        )
    for index in fresh:
        own = wanted[index]
        yield Progress(0.35 * index / len(keys), f"Reading {own.name}")
        frames, stride = curves[index].grid(*ranges[index], own.rate, fine=not shop.matching)
        footage = sample_clip(
            character.armature, shop.rig, shop.binding, curves[index], frames, own.rate, stride
        )
        shop.footage[keys[index]] = footage, survey(shop.rig, evaluate, footage)
    return [shop.footage[key] for key in keys]


def find_skeleton(
    character: Character,
    shop: RigCache,
    evaluate: Evaluate,
    sampled: list[tuple[SampledClip, Floats]],
    feet: tuple[str, ...],
) -> Skeleton:
    # Clips named as something else, and T-poses, would mislead the search for legs.
    telling = [
        pair
        for pair in sampled
        if pair[0].duration > 0.2 and not names.other_activity(names.words(pair[0].name))
    ]
    telling = (telling or sampled)[:_SURVEYED_CLIPS]
    rig, surveys = shop.rig, [seen for _, seen in telling]
    rig, body = with_body(rig, surveys, feet)
    if shop.matching and not body:
        raise MotionMatchingError(
            f'No feet were found on "{character.armature.name}". Choose its foot bones.'
        )
    root_name = character.settings.root_bone
    stage = body, root_name, rig.home.tobytes()
    if stage != shop.stage:
        shop.motions, shop.proxy = {}, None
    if body and shop.matching:
        proxy = build_proxy(
            rig, body, evaluate, telling[0][0].channels.pick(slice(1)), np.concatenate(surveys)
        )
        if not (shop.proxy and np.array_equal(proxy.controls, shop.proxy.controls)):
            shop.motions, shop.proxy = {}, proxy
    shop.stage = stage
    return Skeleton(
        rig, evaluate, body, shop.proxy, rig.names.index(root_name) if root_name else None
    )
