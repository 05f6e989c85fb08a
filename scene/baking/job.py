"""Bakes characters: builds, reads, solves and writes each, and then assigns all the takes."""

from collections.abc import Sequence

import bpy

from ...core.crowds.traffic import Obstacle
from ...core.jobs import Job, Progress, part
from ...core.shots.crowds import match_live
from ...core.shots.shot import Shot
from ...core.takes.take import Take
from .. import stored_take
from ..character import Character
from ..clips.building import Readings
from ..clips.builds import AnyBuild, MatchingBuild
from ..runtime import state
from ..runtime.state import runtime_of
from ..shots.animation_stack import AnimationStack
from ..shots.goals import gives_way
from ..shots.options import TakeOptions
from ..shots.reading import ShotReader, build_for, solve_shot, start_place
from ..shots.surroundings import Surroundings, at_take_start, read_surroundings
from .assigning import assign_take
from .checking import checked_reports
from .measuring import report_on_keys
from .writing import WrittenTake, write_take

_BUILDING = 0.3  # of the progress


def bake(
    characters: Sequence[Character], options: TakeOptions, *, as_crowd: bool = False
) -> Job[list[WrittenTake]]:
    """`as_crowd`, those that give way steer round the others. Nothing is assigned until the end."""
    options.check()
    characters = [at_take_start(character, options) for character in characters]
    state.keep_new_keys()
    written: dict[Character, WrittenTake] = {}
    try:
        builds = yield from part(_builds(characters, options), 0, _BUILDING)
        members = {
            character: build
            for character, build in builds.items()
            if as_crowd and gives_way(character) and isinstance(build, MatchingBuild)
        }
        yield from part(_write_all(builds, members, options, written), _BUILDING, 1)
    except BaseException:
        bpy.data.batch_remove(
            [action for take in written.values() for action in take.actions.values()]
        )
        raise

    state.stop([runtime_of(character.anchor) for character in characters])
    stacks = [AnimationStack(character, builds[character]) for character in characters]
    takes = [written[character] for character in characters]
    for stack, take in zip(stacks, takes, strict=True):
        runtime, replanned = runtime_of(stack.character.anchor), options.replan and stack.take()
        runtime.baked = runtime.recording
        assign_take(stack, take, to_nla=options.push_to_nla or bool(replanned and replanned.strip))
    if options.tolerance or options.replan:
        in_place = options.travel == "IN_PLACE"
        takes = [
            take._replace(report=report_on_keys(character, take, in_place=in_place))
            for character, take in zip(characters, takes, strict=True)
        ]
    reports = checked_reports(
        [(stack, take.samples, take.report) for stack, take in zip(stacks, takes, strict=True)]
    )
    for stack, take, report in zip(stacks, takes, reports, strict=True):
        for owner in take.actions.keys() & {stack.character.anchor, stack.character.armature}:
            stored_take.store_report(take.actions[owner], report)
    scene = characters[0].scene
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return [take._replace(report=report) for take, report in zip(takes, reports, strict=True)]


def _builds(
    characters: Sequence[Character], options: TakeOptions
) -> Job[dict[Character, AnyBuild]]:
    builds, readings = {}, Readings()
    for index, character in enumerate(characters):
        # The first build is the slow one, as copies share it.
        begin, end = ((done / len(characters)) ** 0.25 for done in (index, index + 1))
        yield Progress(begin, f"Reading {character.anchor.name}")
        builds[character] = yield from part(build_for(character, options, readings), begin, end)
    return builds


def _write_all(
    builds: dict[Character, AnyBuild],
    members: dict[Character, MatchingBuild],
    options: TakeOptions,
    written: dict[Character, WrittenTake],
) -> Job[None]:
    """Each take is written as soon as it is solved: a crowd's poses are too large to hold."""
    reader, obstacles, share = ShotReader(), [], 1 / (len(builds) + len(members) / 4)

    stacks = {character: AnimationStack(character, build) for character, build in builds.items()}

    def write(character: Character, shot: Shot, around: Surroundings | None) -> Job[Take]:
        solved = yield from part(solve_shot(character, builds[character], shot), 0, 0.6)
        written[character] = yield from part(
            write_take(stacks[character], solved, options, around), 0.6, 1
        )
        return solved.take

    for character, build in builds.items():
        if character not in members:
            around = read_surroundings(stacks[character], options)
            job = write(character, reader.shot(stacks[character], options, around), around)
            take = yield from part(job, share * len(written), share * (len(written) + 1))
            obstacles.append(Obstacle(take.frames.position, build.size))
    if not members:
        return

    placed = [
        (stacks[member], start_place(stacks[member], options.frame_start)) for member in members
    ]
    begin, end = share * len(written), 1 - share * len(members)
    crowd = yield from part(reader.crowd(placed, options, obstacles), begin, (begin + end) / 2)
    shots = yield from part(match_live(crowd), (begin + end) / 2, end)
    for index, (character, shot) in enumerate(zip(members, shots, strict=True)):
        yield from part(
            write(character, shot, None), end + share * index, end + share * (index + 1)
        )
