"""Convert Root Motion."""

from collections.abc import Iterable

from bpy.types import Action, Object

from ..core.conversion.travel import Extraction
from ..core.errors import MotionMatchingError
from ..core.jobs import Job, at_once
from ..scene.character import character_of, listed_clips
from ..scene.converting.job import DESTINATIONS, ConversionResult, convert_actions
from ..scene.previews import preview
from . import arguments


def convert_root_motion_job(
    armature: Object,
    actions: Iterable[Action | str] | None = None,
    *,
    to: str,
    x: bool = True,
    y: bool = True,
    yaw: bool = True,
    height: bool = False,
    smooth: bool = True,
    add_travel: bool = True,
    root_bone: str | None = None,
) -> Job[ConversionResult]:
    """Copy actions, or with None the character's clips, with their travel moved.

    `to` is "HIPS", "ROOT_BONE", "OBJECT" or "IN_PLACE". `x`, `y` (the world's axes), `yaw` and
    `height` say what counts as travel, and `smooth` leaves the sway in the body. `add_travel` gives
    an in-place clip the travel that its feet imply. `root_bone` is detected if None, and added if
    it is needed and missing. The new actions are not assigned, and never become clips unasked.
    """
    character = character_of(armature)
    arguments.choice(to, "destination", DESTINATIONS)
    if actions is None:
        actions = [action for action, _ in listed_clips(character)]
    batch = list(dict.fromkeys(arguments.actions_for(character, actions)))
    if not batch:
        raise MotionMatchingError(
            f'"{armature.name}" has no actions to convert. Import clips, or choose some.'
        )
    if root_bone and (to != "ROOT_BONE" or not isinstance(root_bone, str)):
        arguments.bone(character, root_bone, "root")
    taken = Extraction(
        x=bool(x),
        y=bool(y),
        yaw=bool(yaw),
        height=bool(height),
        smooth=bool(smooth),
        add_travel=bool(add_travel) and to != "IN_PLACE",
    )
    preview.end(character.anchor)
    return (yield from convert_actions(character, batch, to, taken, root_bone or ""))


convert_root_motion = at_once(convert_root_motion_job)
