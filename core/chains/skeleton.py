"""A rig together with its body: legs, size, root bones, hips and chains."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..errors import MotionMatchingError
from ..rigs.body import Body, find_body, landmarks
from ..rigs.character_space import to_character_space
from ..rigs.names import is_eye
from ..rigs.proxy import Proxy
from ..rigs.rig import Evaluate, Rig
from ..rigs.root_bones import find_hips, find_root_bones
from ..rigs.skin import Skin
from .chains import Chains, find_chains


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Root motion alone needs no body or proxy."""

    rig: Rig
    evaluate: Evaluate
    body: Body | None = None
    proxy: Proxy | None = None
    root_bone: int | None = None  # the user's choice
    chains: Chains | None = None  # for matching, where the skeleton has a body's parts

    @property
    def size(self) -> float:
        """The leg length in scene units, or an estimate for a rig without legs."""
        return self.body.leg_length if self.body else self.rig.size / 2

    @cached_property
    def roots(self) -> Ints:
        return find_root_bones(self.rig, self.body)

    @cached_property
    def eyes(self) -> Ints:
        """Those of the controls that are the head's eyes."""
        rig, chains = self.rig, self.chains
        in_head = chains.below(chains.head) if chains else np.zeros(len(rig.names), bool)
        return np.flatnonzero([in_head[bone] and is_eye(rig.names[bone]) for bone in rig.controls])

    @cached_property
    def hips(self) -> int:
        return find_hips(self.rig, self.body)


def with_body(
    rig: Rig,
    surveys: list[Floats],
    feet: tuple[str, ...],
    skin: Skin | None = None,
    guess: bool = False,
) -> tuple[Rig, Body | None]:
    """The rig with a `home` in which its body faces -Y on the floor, and that body if found."""
    body = find_body(rig, surveys, feet, skin, guess)
    move = to_character_space(rig, body, surveys) if body else np.eye(4)
    return replace(rig, home=move @ rig.home), body


def chains_of(rig: Rig, body: Body, survey: Floats, skin: Skin | None = None) -> Chains | None:
    """The chains in the most upright of some poses (frames, bones, 4, 4), or None for no body."""
    marks = landmarks(body, survey[:, body.bones])
    frame = (marks.centre[:, 2] - marks.feet[..., 2].max((1, 2))).argmax()
    place = marks.place.pick(frame).inverse().matrix(-marks.feet[frame, ..., 2].min())
    try:
        return find_chains(rig, skin, pose=place @ survey[frame])
    except MotionMatchingError:
        return None
