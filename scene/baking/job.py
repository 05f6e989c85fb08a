"""Bakes characters: builds, reads, solves and writes each, and then assigns all the takes."""

from collections.abc import Sequence

import bpy

from ...core.jobs import Job, Progress, part
from ...core.shots.crowd_member import Member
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
from ..shots.goals import gives_way, takes_turns
from ..shots.options import TakeOptions
from ..shots.reading import ShotReader, build_for, solve_shot, start_place
from ..shots.surroundings import Surroundings, at_take_start, read_surroundings
from .assigning import assign_take
from .bystanders import baked_ways, bystanders_of, way_of
from .checking import checked_reports
from .measuring import report_on_keys
from .writing import WrittenTake, write_take

_BUILDING = 0.3  # of the progress


def bake(
    characters: Sequence[Character],
    options: TakeOptions,
    *,
    as_crowd: bool = False,
    yields_to: Sequence[Character] = (),
) -> Job[list[WrittenTake]]:
    """`as_crowd`, those that give way steer round the rest, and round the takes of `yields_to`.

    Nothing is assigned until the end.
    """
    options.check()
    characters = [at_take_start(character, options) for character in characters]
    state.keep_new_keys()
    written: dict[Character, WrittenTake] = {}
    try:
        builds = yield from part(_builds(characters, options), 0, _BUILDING)
        job = _write_all(builds, options, written, yields_to, as_crowd=as_crowd)
        yield from part(job, _BUILDING, 1)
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
    options: TakeOptions,
    written: dict[Character, WrittenTake],
    yields_to: Sequence[Character],
    *,
    as_crowd: bool,
) -> Job[None]:
    """Each take is written as soon as it is solved: a crowd's poses are too large to hold."""
    reader, obstacles, share = ShotReader(), [], 1 / (len(builds) * (1 + as_crowd / 4))
    stacks = {character: AnimationStack(character, build) for character, build in builds.items()}
    members: list[tuple[AnimationStack, Member]] = []
    surroundings: dict[Character, Surroundings | None] = {}

    def write(character: Character, shot: Shot) -> Job[Take]:
        solved = yield from part(solve_shot(character, builds[character], shot), 0, 0.6)
        job = write_take(stacks[character], solved, options, surroundings.get(character))
        written[character] = yield from part(job, 0.6, 1)
        return solved.take

    for character, stack in stacks.items():
        build = stack.build
        matching = build if as_crowd and isinstance(build, MatchingBuild) else None
        if matching and gives_way(character):
            start = start_place(stack, options.frame_start)
            members.append((stack, reader.member(stack, start, options)))
            continue
        surroundings[character] = read_surroundings(stack, options)
        shot = reader.shot(stack, options, surroundings[character])
        if matching and takes_turns(character) and len(shot.segments) == 1 and not options.loop:
            members.append((stack, Member(shot, matching.database, matching.body_size)))
            continue
        take = yield from part(
            write(character, shot), share * len(written), share * (len(written) + 1)
        )
        obstacles.append(way_of(take, build, build.size))
    if not members:
        return

    size = members[0][1].database.size
    obstacles += baked_ways(yields_to, options.frame_start, size)
    begin, end = share * len(written), 1 - share * len(members)
    job = reader.crowd(
        members, obstacles, baked_ways(bystanders_of([*builds]), options.frame_start, size)
    )
    crowd = yield from part(job, begin, (begin + 3 * end) / 4)
    shots = yield from part(match_live(crowd), (begin + 3 * end) / 4, end)
    for index, ((stack, _), shot) in enumerate(zip(members, shots, strict=True)):
        yield from part(
            write(stack.character, shot), end + share * index, end + share * (index + 1)
        )
