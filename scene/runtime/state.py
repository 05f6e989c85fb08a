"""One runtime object for each character, which owns whatever plays in place of its animation.

Everything is keyed by `session_uid`, which survives an undo and which a copy does not inherit.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from bpy.types import Action, Object

from ..character import Character, find_objects
from ..rigs.binding import Binding
from ..rigs.placement import home_rescales
from . import suspension
from .recording import PunchIn, Recording


class Player(Protocol):
    """A preview or live play: it poses characters whose own animation is suspended."""

    def keep_new_keys(self, runtime: CharacterRuntime) -> None:
        """Hand keys that the user has set meanwhile to the character's own animation."""

    def release(self, runtimes: Sequence[CharacterRuntime], *, keep_pose: bool) -> None:
        """Stop posing some characters. Their animation comes back right afterwards."""


@dataclass
class Drive:
    """A live goal, given by a script or the keyboard."""

    velocity: complex = 0j
    yaw: float = np.nan  # NaN faces the way of travel
    place: complex | None = None  # somewhere to go, at the velocity's speed
    height: float = 0.0  # of that place, which tells its floor


class ClipTime(NamedTuple):
    action: Action
    time: float  # seconds into it


@dataclass(eq=False)
class CharacterRuntime:
    uid: int  # the anchor's
    player: Player | None = None
    objects: set[int] = field(default_factory=set)  # those that the player has suspended
    drive: Drive | None = None
    next_clip: ClipTime | None = None  # what live play changes to on its next step
    # While a character plays, this reads the growing history only when it is called.
    recording: Callable[[], Recording] | None = None
    punch_in: PunchIn | None = None  # where that recording starts, if not with the scene
    baked: object = None  # the recording that was last baked

    def recorded(self) -> Recording | None:
        return self.recording() if self.recording else None

    def keep_new_keys(self) -> None:
        if self.player:
            self.player.keep_new_keys(self)

    def hand_to(self, player: Player, character: Character) -> None:
        """Make a player the one that poses the character, and stop any other."""
        if self.player is not player:
            stop([self])
        self.player, self.objects = player, {owner.session_uid for owner in character.objects}

    def suspend(self, character: Character, binding: Binding) -> None:
        """Set the character's animation aside, so that its player can pose it."""
        assert self.player, "only a player can give the animation back"
        for owner in character.objects:
            rescales = owner == character.armature and home_rescales(owner, binding)
            suspension.suspend(owner, binding.properties, rescales=rescales)


_runtimes: dict[int, CharacterRuntime] = {}


def runtime_of(anchor: Object) -> CharacterRuntime:
    if anchor.session_uid not in _runtimes:
        _runtimes[anchor.session_uid] = CharacterRuntime(anchor.session_uid)
    return _runtimes[anchor.session_uid]


def all_runtimes() -> list[CharacterRuntime]:
    return list(_runtimes.values())


def stop(runtimes: Iterable[CharacterRuntime], *, keep_pose: bool = False) -> None:
    """End any preview or live play of some characters, and give them their animation back.

    With `keep_pose` they stay where they got to. Without it they are as they were before.
    """
    playing: dict[Player, list[CharacterRuntime]] = defaultdict(list)
    for runtime in runtimes:
        if runtime.player:
            playing[runtime.player].append(runtime)
    suspended: set[int] = set()
    for player, leaving in playing.items():
        for runtime in leaving:
            suspended |= runtime.objects
            runtime.player = None
        player.release(leaving, keep_pose=keep_pose)
    if suspended:
        suspension.restore(find_objects(suspended), keep_pose=keep_pose)


def keep_new_keys() -> None:
    """Hand over the keys that were set during any preview or live play."""
    for runtime in all_runtimes():
        runtime.keep_new_keys()


def forget() -> None:
    _runtimes.clear()
