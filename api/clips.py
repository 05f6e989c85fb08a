"""A character's clips, its matching settings and its database."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
from bpy.types import Action, Object, Scene

from ..core.clips.features import GROUPS, MotionMatchingWeights, checked_times
from ..core.clips.leaning import MOST_AMOUNT
from ..core.errors import MotionMatchingError, checked_number
from ..core.jobs import Job, at_once, finish
from ..core.live.steering import PREDICTION_HALFLIFE, SEARCH_INTERVAL
from ..scene.character import character_of, clip_settings, listed_clips, stamp
from ..scene.clips import building
from ..scene.clips.builds import ClipInfo, MatchingBuild
from ..scene.demo import character as demo
from ..scene.importing import job as importing
from ..scene.live import session
from . import arguments

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True, kw_only=True)
class MotionMatchingDescriptor:
    actions: Sequence[Action] | None = None  # None: the clip list, else the actions that fit
    feet: Sequence[str] | None = None  # bone names; None: detect
    search_interval: float = SEARCH_INTERVAL
    prediction_halflife: float = PREDICTION_HALFLIFE
    weights: MotionMatchingWeights = field(default_factory=MotionMatchingWeights)
    mirror: bool | None = None  # None: where the rig and its style of moving are symmetric
    feature_bones: Sequence[str] = ()  # matched besides the feet and the hips, such as hands
    # Seconds from now at which the trajectory is matched; the past is negative. None: 1/3, 2/3, 1
    horizons: Sequence[float] | None = None
    lean: float = 1.0  # scales the lean into turns and changes of speed, and the head's lead


def _three_ways(choice: bool | None) -> str:
    return "AUTO" if choice is None else "ON" if choice else "OFF"


def list_clips(anchor: Object) -> None:
    """Fill an empty clip list with the actions that fit, which the character already plays."""
    character = character_of(anchor)
    for action, _ in listed_clips(character):
        clip_settings(character, action)


def import_clips_job(
    paths: Paths, armature: Object | None = None, *, unit: float | None = None
) -> Job[importing.ImportResult]:
    """As `import_clips`, but its result also holds the new actions, the unit and any notes."""
    character = None if armature is None else character_of(armature)
    known = [action for action, _ in listed_clips(character)] if character else []
    files = [arguments.path(each) for each in arguments.several(paths, "paths")]
    rig = character.armature if character else None
    result = yield from importing.import_clips(files, rig, unit=unit)
    character = character or character_of(result.armature)
    for action in (*known, *result.actions):
        clip_settings(character, action)
    return result


def import_clips(
    paths: Paths, armature: Object | None = None, *, unit: float | None = None
) -> Object:
    """BVH, FBX or glTF files, or folders of them, as the clips of one armature, new or given.

    `unit` is the metres in a file's unit; None guesses it from the size of the body.
    """
    return finish(import_clips_job(paths, armature, unit=unit)).armature


def add_demo_character(scene: Scene | None = None) -> Object:
    """A mannequin with generated clips, set to follow a new curve."""
    made = demo.add_demo_character(arguments.a_scene(scene))
    character = character_of(made.armature)
    for action in made.actions:
        clip_settings(character, action)
    character.settings.curve, character.settings.goal = made.curve, "CURVE"
    return made.armature


def set_motion_matching(anchor: Object, descriptor: MotionMatchingDescriptor | None = None) -> None:
    """Configure matching. This switches nothing on."""
    character, descriptor = character_of(anchor), descriptor or MotionMatchingDescriptor()
    for value, kind in (
        (descriptor, MotionMatchingDescriptor),
        (getattr(descriptor, "weights", None), MotionMatchingWeights),
    ):
        if not isinstance(value, kind):
            raise MotionMatchingError(f"{value!r} is not a {kind.__name__}. Give one.")
    interval = checked_number(descriptor.search_interval, "search interval")
    halflife = checked_number(descriptor.prediction_halflife, "prediction halflife", positive=True)
    if (lean := checked_number(descriptor.lean, "lean")) > MOST_AMOUNT:
        raise MotionMatchingError(f"The lean is {lean:g}. Give a number from 0 to {MOST_AMOUNT:g}.")
    weights = descriptor.weights.checked()
    feet = arguments.bones(character, descriptor.feet, "foot", "feet")
    bones = arguments.bones(character, descriptor.feature_bones, "feature bone", "feature bones")
    horizons: Sequence[float] = ()
    if descriptor.horizons is not None:
        horizons = checked_times(arguments.several(descriptor.horizons, "horizons"))
    chosen = None
    if descriptor.actions is not None:
        chosen = arguments.actions_for(character, descriptor.actions)
    if chosen == []:
        raise MotionMatchingError(
            f'No clips were given for "{anchor.name}". Give some actions, or None.'
        )

    settings = character.settings
    stamp(character)
    if chosen:
        for action in (*chosen, *(action for action, _ in listed_clips(character))):
            clip_settings(character, action)
    for clip in settings.clips:
        if clip.use == "OFF" and clip.action in (chosen or ()):
            clip.use = "AUTO"
        clip.omitted = chosen is not None and clip.action not in chosen
    for entries, key, values in (
        (settings.feet, "bone", feet),
        (settings.feature_bones, "bone", bones),
        (settings.horizons, "seconds", horizons),
    ):
        entries.clear()
        for value in values:
            setattr(entries.add(), key, value)
    settings.search_interval, settings.prediction_halflife = interval, halflife
    settings.mirror, settings.lean = _three_ways(descriptor.mirror), lean
    for name, weight in zip(GROUPS, weights, strict=True):
        setattr(settings, name, weight)


def set_clip(
    anchor: Object,
    action: Action | str,
    *,
    use: bool | None = None,
    trim: tuple[float, float] | None = None,
    loop: bool | None = None,
    frame_rate: float | None = None,
    speed: float | None = None,
    tags: str | Iterable[str] = (),
    bias: float = 0.0,
) -> None:
    """Add a clip if it is not listed, and set all of its options. None means detect.

    `trim` is in the action's frames, `speed` is for an in-place clip, and `bias` runs from -1
    (avoid) to 1 (prefer).
    """
    character, action = character_of(anchor), arguments.an_action(action)
    arguments.check_fit(character, action)
    rate = 0.0 if frame_rate is None else checked_number(frame_rate, "frame rate", positive=True)
    given_speed = 0.0 if speed is None else checked_number(speed, "speed")
    start, end, _ = arguments.vector(trim or (0, 0), "trim")
    if trim and start >= end:
        raise MotionMatchingError(f'The trim of "{action.name}" is {trim}. End it after it starts.')
    if not (isinstance(bias, Real) and abs(bias) <= 1):
        raise MotionMatchingError(
            f'The bias of "{action.name}" is {bias!r}. Give a number from -1 to 1.'
        )
    text = arguments.tag_text(tags)
    list_clips(anchor)
    clip = clip_settings(character, action)
    clip.use, clip.loop, clip.frame_rate = _three_ways(use), _three_ways(loop), rate
    clip.use_trim, clip.trim_start, clip.trim_end = bool(trim), start, end
    clip.use_speed, clip.speed = speed is not None, given_speed
    clip.tags, clip.bias = text, bias


@dataclass(frozen=True, kw_only=True)
class DatabaseInfo:
    """What was found in a character's rig and clips. Lengths are in scene units."""

    frames: int
    features: int
    feet: tuple[str, ...]  # left before right, front before back
    toes: tuple[str, ...]  # empty for a foot without one
    knees: tuple[str, ...]
    thighs: tuple[str, ...]
    hips: str
    leg_length: float
    walk_speed: float
    run_speed: float
    fastest_speed: float
    mirrored: bool
    clips: tuple[ClipInfo, ...]
    warnings: tuple[str, ...]
    feet_doubt: str = ""  # the one of the warnings that says that the feet were only assumed
    next_best_feet: tuple[str, ...] = ()  # the likeliest other choice, if they were detected


def describe(build: MatchingBuild) -> DatabaseInfo:
    database, body, names = build.database, build.body, build.rig.names
    proxy, speeds = database.legs.proxy, database.speeds()
    doubt = body.assumption(build.rig)
    warnings = [doubt] if doubt else []
    warnings += [
        f'No keyed control moves the foot "{names[leg.ankle]}" alone, so it cannot be planted.'
        for leg, turners in zip(body.legs, proxy.turners, strict=True)
        if turners.max() < 0
    ]
    scales = np.linalg.svd(build.rig.home[:3, :3], compute_uv=False)
    if scales[0] > 1.01 * scales[-1]:
        warnings.append("The rig is scaled unevenly, so its feet may slide. Apply its scale.")
    if not speeds.fastest:
        warnings.append("No clip travels. Add a walk, or type a speed for an in-place clip.")
    elif not database.goes_forwards:
        warnings.append("No clip travels forwards, only backwards or sideways. Add a walk.")
    if any(clip.id.variant == clip.id.variant.STANDING for clip in database.library.clips):
        warnings.append("No clip stands, so the character stops in a still pose. Add an idle.")
    if build.not_mirrored not in ("", "switched off"):
        warnings.append(f"The clips are not mirrored: {build.not_mirrored}.")
    return DatabaseInfo(
        frames=int((~database.blended).sum()),
        features=database.features.shape[1],
        feet=tuple(names[leg.ankle] for leg in body.legs),
        toes=tuple(names[leg.toe] if leg.toe != leg.ankle else "" for leg in body.legs),
        knees=tuple(names[leg.knee] if leg.bends else "" for leg in body.legs),
        thighs=tuple(names[leg.hip] if leg.bends else "" for leg in body.legs),
        hips=names[body.pelvis] if body.pelvis >= 0 else "",
        leg_length=body.leg_length,
        walk_speed=speeds.walk,
        run_speed=speeds.run,
        fastest_speed=speeds.fastest,
        mirrored=not build.not_mirrored,
        clips=tuple(build.infos.values()),
        warnings=tuple(warnings),
        feet_doubt=doubt,
        next_best_feet=tuple(names[bone] for bone in body.next_best),
    )


def build_database_job(anchor: Object) -> Job[DatabaseInfo]:
    """Bring the database up to date. Playing and baking do this by themselves."""
    build = yield from building.build_database(character_of(anchor))
    session.check_libraries()
    return describe(build)


build_database = at_once(build_database_job)
