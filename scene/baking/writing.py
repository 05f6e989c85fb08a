"""Writes a solved take into new actions, for a bake and for a preview alike."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.ground import Place
from ...core.jobs import Job, Progress, part
from ...core.shots.solver import SolvedTake
from ...core.takes.expectation import Expectation
from ...core.takes.report import Report
from ...core.takes.take import Take
from .. import actions, stored_take
from ..channels import set_frame_range, write_track
from ..clips.builds import AnyBuild, MatchingBuild
from ..keys import checksum, copy_curve, key_of
from ..shots.animation_stack import AnimationStack
from ..shots.options import TakeOptions
from ..shots.surroundings import Surroundings
from . import finishing
from .checking import PlanSamples, plan_samples
from .fewer_keys import with_fewer_keys
from .joined_keys import keep_surroundings, match_rotation_winding
from .joined_tracks import joined_tracks
from .keying import Tracks, tracks_of


class WrittenTake(NamedTuple):
    """New actions that are not assigned yet. It is small, so a whole crowd's can be kept."""

    build: AnyBuild
    actions: dict[Object, Action]
    keyed_paths: set[str]  # of the armature
    anchor_place: Place  # where the anchor stands unless its action moves it
    take: Take
    report: Report
    expectation: Expectation | None
    samples: PlanSamples


def write_take(
    stack: AnimationStack, solved: SolvedTake, options: TakeOptions, around: Surroundings | None
) -> Job[WrittenTake]:
    """If it fails or is cancelled, it leaves no action behind."""
    character, build, (first, last, _) = stack.character, stack.build, solved.timing
    if around:
        place = around.anchor_place(first)
        tracks = joined_tracks(around, solved, place, options.travel)
        tracks = {
            owner: match_rotation_winding(around, owner, owned) for owner, owned in tracks.items()
        }
    else:
        place, tracks = solved.start, tracks_of(stack, solved, options.travel)
    if options.tolerance:
        tracks = yield from part(
            with_fewer_keys(character, build, solved, tracks, options.tolerance), 0, 0.6
        )

    written: dict[Object, Action] = {}
    try:
        yield from part(_write_actions(solved, tracks, written), 0.6, 0.8)
        if around:
            yield from part(keep_surroundings(around, written, solved.timing), 0.8, 1)
        for owner, action in written.items():
            if options.loop or (around and around.cycle):
                finishing.make_cyclic(action, owner)
            generated = {track.path for track in tracks[owner]}
            checksums = {
                key_of(curve): None if stack.moves(curve.data_path) else checksum(curve)
                for curve in actions.fcurves(action, owner)
                if curve.data_path in generated
            }
            stored_take.note_written(action, checksums)
        for owner in character.objects:
            for curve, source in stack.kept_curves(owner, first, last).values():
                if owner not in written:
                    written[owner] = new_take_action(owner)
                copy_curve(curve, written[owner], owner, *source.retiming)
        for owner in written.keys() & {character.anchor, character.armature}:
            stored_take.store(written[owner], solved.take, solved.report)
        if isinstance(build, MatchingBuild):
            finishing.add_footsteps(written[character.armature], build, solved)
        written[character.armature][stored_take.TRAVEL_KEY] = options.travel
        samples = plan_samples(stack, solved, place, options)
    except BaseException:
        bpy.data.batch_remove(list(written.values()))
        raise
    keyed = {track.path for track in tracks[character.armature]}
    return WrittenTake(
        build, written, keyed, place, solved.take, solved.report, solved.expected, samples
    )


def new_take_action(owner: Object) -> Action:
    action = actions.new_action(f"{owner.name} Take", owner)
    stored_take.mark_as_generated(action)
    stored_take.note_written(action, {})
    return action


def _write_actions(solved: SolvedTake, tracks: Tracks, written: dict[Object, Action]) -> Job[None]:
    """Adds an action to `written` for each object."""
    frames = np.arange(solved.timing.frame_start, solved.timing.frame_end + 1)
    for owner, owned in tracks.items():
        written[owner] = action = new_take_action(owner)
        for count, track in enumerate(owned):
            if count % 32 == 0:
                yield Progress(count / len(owned), "Writing keys")
            write_track(action, owner, track, frames)
        set_frame_range(action, frames[0], frames[-1])
