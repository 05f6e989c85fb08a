"""Programs written against a release must keep working. Add to the list; never change a line.

To see the lines that are not listed yet, run this file's tests with `-s`.
"""

import argparse
import dataclasses
import inspect
from pathlib import Path

import bpy
from motion_matching import api
from motion_matching.cli.parser import build_parser

RELEASED = Path(__file__).with_name("public_interface.txt")


def api_lines():
    for name in api.__all__:
        thing = getattr(api, name)
        yield f"api.{name}"
        if dataclasses.is_dataclass(thing):
            members = [*(field.name for field in dataclasses.fields(thing)), *vars(thing)]
            yield from (f"api.{name}.{own}" for own in members if not own.startswith("_"))
        if inspect.isfunction(thing):
            required = 0
            for at, own in enumerate(inspect.signature(thing).parameters.values()):
                place = "keyword" if own.kind == own.KEYWORD_ONLY else at
                default = "" if own.default is own.empty else f" = {own.default!r}"
                required += own.default is own.empty
                yield f"api.{name}({place}: {own.name}{default})"
            yield f"api.{name} requires {required}"


def property_lines(prefix, rna):
    inherited = {"rna_type", "name"}
    for own in (own for own in rna.properties if own.identifier not in inherited):
        path = f"{prefix}.{own.identifier}"
        yield f"{path}: {own.type}"
        if own.type == "ENUM":
            yield from (f"{path} {item.value} = {item.identifier}" for item in own.enum_items)
        if own.type in ("POINTER", "COLLECTION") and own.fixed_type.identifier.startswith("Motion"):
            yield from property_lines(path, own.fixed_type)


def blender_lines():
    for name in dir(bpy.ops.motion_matching):
        yield f"bpy.ops.motion_matching.{name}"
        rna = getattr(bpy.ops.motion_matching, name).get_rna_type()
        yield from property_lines(f"bpy.ops.motion_matching.{name}", rna)
    for owner in (bpy.types.Object, bpy.types.Action):
        rna = owner.bl_rna.properties["motion_matching"].fixed_type
        yield from property_lines(f"{owner.__name__}.motion_matching", rna)


def flag_lines(parser, prefix="motion-matching"):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from flag_lines(command, f"{prefix} {name}")
            continue
        for flag in action.option_strings or [action.dest.upper()]:
            yield f"{prefix} {flag}"
            yield from (f"{prefix} {flag} {choice}" for choice in action.choices or ())


def current():
    return {*api_lines(), *blender_lines(), *flag_lines(build_parser())}


def test_everything_released_is_still_there():
    released, now = set(RELEASED.read_text().splitlines()), current()
    print("\n".join(sorted(now - released)))
    assert len(released) > 100
    assert sorted(released - now) == []
