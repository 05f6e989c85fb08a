"""The options of a bake or a preview."""

from dataclasses import dataclass, replace

from ...core.errors import MotionMatchingError
from ..character import Character
from ..runtime.recording import PunchIn
from ..runtime.state import runtime_of
from ..settings import decided, is_driven


@dataclass(frozen=True, kw_only=True)
class TakeOptions:
    """See `api.bake`."""

    frame_start: int
    frame_end: int | None = None
    travel: str = "OBJECT"
    method: str = "AUTO"
    foot_lock: bool = True
    join: bool | None = None
    loop: bool = False
    push_to_nla: bool = False
    tolerance: float | None = None
    replan: bool = False  # replace these frames of the assigned take, and keep its others

    def check(self) -> None:
        start, end = self.frame_start, self.frame_end
        if end is not None and end <= start:
            raise MotionMatchingError(
                f"The range ends on frame {end} but starts on {start}. End it later."
            )
        if self.loop and self.method == "LIVE":
            raise MotionMatchingError("A loop must be planned. Choose another method than LIVE.")
        if self.join and self.cannot_join:
            raise MotionMatchingError(
                f"A take that {self.cannot_join} cannot join other animation. "
                "Switch one of the two off."
            )

    @property
    def cannot_join(self) -> str:
        """Why the take cannot join other animation, or nothing."""
        reasons = {
            "is a loop": self.loop,
            "stays in place": self.travel == "IN_PLACE",
            "uses the LIVE method": self.method == "LIVE",
        }
        return next((text for text, applies in reasons.items() if applies), "")


def punch_in_of(character: Character) -> PunchIn | None:
    """Where the recording that a bake would write takes over from other animation."""
    runtime = runtime_of(character.anchor)
    return runtime.punch_in if runtime.recording and is_driven(character.settings) else None


def default_start(character: Character) -> int:
    punch_in = punch_in_of(character)
    return punch_in.frame if punch_in else character.scene.frame_start


def stored_options(character: Character, *, as_crowd: bool = False) -> TakeOptions:
    """Those in the Bake panel. A crowd does not join, loop or push to the NLA."""
    settings = character.settings
    options = TakeOptions(
        frame_start=settings.frame_start if settings.use_range else default_start(character),
        frame_end=settings.frame_end if settings.use_range else None,
        travel=settings.travel,
        method=settings.method,
        foot_lock=settings.foot_lock,
        join=decided(settings.join),
        loop=settings.loop,
        push_to_nla=settings.push_to_nla,
        tolerance=settings.tolerance,
    )
    return replace(options, join=False, loop=False, push_to_nla=False) if as_crowd else options
