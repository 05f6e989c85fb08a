"""A rig together with its body: legs, size, root bones and hips."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from .body import Body, find_body
from .character_space import to_character_space
from .proxy import Proxy
from .rig import Evaluate, Rig
from .root_bones import find_hips, find_root_bones
from .skin import Skin


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Root motion alone needs no body or proxy."""

    rig: Rig
    evaluate: Evaluate
    body: Body | None = None
    proxy: Proxy | None = None
    root_bone: int | None = None  # the user's choice

    @property
    def size(self) -> float:
        """The leg length in scene units, or an estimate for a rig without legs."""
        return self.body.leg_length if self.body else self.rig.size / 2

    @cached_property
    def roots(self) -> Ints:
        return find_root_bones(self.rig, self.body)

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
