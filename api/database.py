"""Building a character's database, and what was found on the way."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..core.jobs import Job, at_once
from ..scene.character import character_of
from ..scene.clips import building
from ..scene.clips.builds import ClipInfo, MatchingBuild
from ..scene.live import session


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
