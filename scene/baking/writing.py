"""Writes a solved take into new actions, for a bake and for a preview alike."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.ground import Place
from ...core.jobs import Job, Progress, part
from ...core.shots.solver import SolvedTake
from ...core.takes.report import Report
from .. import actions, stored_take
from ..channels import set_frame_range, write_track
from ..character import Character, assigned_action, stamp
from ..clips.builds import AnyBuild, MatchingBuild
from ..rigs.binding import remember_home
from ..rigs.placement import put, send_armature_home
from ..shots import goal_sources
from ..shots.options import TakeOptions
from ..shots.surroundings import Surroundings
from . import finishing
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
    report: Report


def write_take(
    character: Character,
    build: AnyBuild,
    solved: SolvedTake,
    options: TakeOptions,
    around: Surroundings | None,
) -> Job[WrittenTake]:
    """If it fails or is cancelled, it leaves no action behind."""
    if around:
        place = around.anchor_place(options.frame_start)
        tracks = joined_tracks(around, solved, place, options.travel)
        tracks = {
            owner: match_rotation_winding(around, owner, owned) for owner, owned in tracks.items()
        }
    else:
        place, tracks = solved.start, tracks_of(character, build, solved, options.travel)
    if options.tolerance:
        tracks = yield from part(
            with_fewer_keys(character, build, solved, tracks, options.tolerance), 0, 0.6
        )

    written: dict[Object, Action] = {}
    try:
        yield from part(_write_actions(character, solved, tracks, written), 0.6, 0.8)
        if around:
            yield from part(keep_surroundings(around, written, solved.timing), 0.8, 1)
        if isinstance(build, MatchingBuild):
            finishing.add_footsteps(written[character.armature], build, solved)
        written[character.armature][stored_take.TRAVEL_KEY] = options.travel
        if options.loop or (around and around.cycle):
            for owner, action in written.items():
                finishing.make_cyclic(action, owner)
    except BaseException:
        bpy.data.batch_remove(list(written.values()))
        raise
    keyed = {track.path for track in tracks[character.armature]}
    return WrittenTake(build, written, keyed, place, solved.report)


def new_take_action(owner: Object) -> Action:
    action = actions.new_action(f"{owner.name} Take", owner)
    stored_take.mark_as_take(action)
    return action


def _write_actions(
    character: Character, solved: SolvedTake, tracks: Tracks, written: dict[Object, Action]
) -> Job[None]:
    """Adds an action to `written` for each object, with the take stored in it."""
    anchor, frames = (
        character.anchor,
        np.arange(solved.timing.frame_start, solved.timing.frame_end + 1),
    )
    for owner, owned in tracks.items():
        written[owner] = action = new_take_action(owner)
        for count, track in enumerate(owned):
            if count % 32 == 0:
                yield Progress(count / len(owned), "Writing keys")
            write_track(action, owner, track, frames)
        if owner in (anchor, character.armature):
            stored_take.store(action, solved.take, solved.report)
        set_frame_range(action, frames[0], frames[-1])
    for curve in goal_sources.setting_curves(anchor):
        if anchor not in written:
            written[anchor] = new_take_action(anchor)
        actions.copy_curve(curve, written[anchor], anchor)


def stand_for_take(character: Character, take: WrittenTake) -> None:
    """Set the channels that a take's actions leave unkeyed."""
    rig, binding = take.build.rig, take.build.binding
    remember_home(character.armature, binding, take.keyed_paths)
    send_armature_home(character, binding)
    put(character, rig, binding, take.anchor_place)


def assign_take(character: Character, take: WrittenTake) -> None:
    """Make a take's actions the character's, playing at full strength over any NLA tracks."""
    stamp(character)
    stand_for_take(character, take)
    if character.anchor not in take.actions and stored_take.is_take(
        assigned_action(character.anchor)
    ):
        actions.assign(character.anchor, None)
    for owner, action in take.actions.items():
        actions.assign(owner, action)
        animation = owner.animation_data
        animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
        animation.action_extrapolation = "HOLD"
        for track in animation.nla_tracks:
            if track.is_solo:
                track.is_solo = False
