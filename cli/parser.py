"""The commands, their flags and their help."""

import math
import os
import tomllib
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ..core.errors import MotionMatchingError, readable

PROGRAM = "motion-matching"
FRAME_RATE = 30  # of a new scene
_FRAME_RATES = (1, 1000)
_TRAVELS = ("object", "root-bone", "in-place")
_ARM_SPACES = (-30, 55)  # degrees
_INPUTS = "BVH, FBX or glTF files or folders of them, or a .blend (its scripts are not run)"


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise MotionMatchingError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a number above zero")
    return number


def _frame_rate(text: str) -> float:
    slowest, fastest = _FRAME_RATES
    if not slowest <= _positive(text) <= fastest:
        raise ArgumentTypeError(f"{text} is not between {slowest} and {fastest}")
    return float(text)


def _degrees(text: str) -> float:
    least, most = _ARM_SPACES
    with suppress(ValueError):
        if least <= float(text) <= most:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number from {least} to {most}")


def _path(text: str) -> Path:
    try:
        os.stat(text)
    except (FileNotFoundError, NotADirectoryError):  # Its reader or writer names the remedy.
        if not text:
            raise ArgumentTypeError("the path is empty") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise ArgumentTypeError(f"{text!r} cannot be used: {reason}") from None
    return Path(text)


def _word(text: str) -> str:
    return text.lower().replace("_", "-")


def _version() -> str:
    manifest = Path(__file__).parent.with_name("blender_manifest.toml")
    return tomllib.loads(manifest.read_text("utf-8"))["version"]


def build_parser(program: str = PROGRAM) -> ArgumentParser:
    parser = _Parser(
        prog=program,
        description="Make a character walk a path, retarget clips, and convert root motion.",
        epilog="Exit status: 0, or 2 with a one-line reason and no output file.",
    )
    parser.add_argument("--version", action="version", version=_version())
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str, example: str, add_flags: Callable[..., None]) -> None:
        description = f"{summary[0].upper()}{summary[1:]}."
        epilog = f"example:\n  {program} {name} {example}"
        command = commands.add_parser(name, help=summary, description=description, epilog=epilog)
        add_flags(command)
        add = command.add_argument_group("reporting").add_argument
        add("--json", action="store_true", help="print the result as JSON")
        add("--verbose", action="store_true", help="show Blender's messages, on standard error")

    text = "bake a generated character along a curve, or a staged shot"
    add_command("demo", text, "--staged -o demo.blend", _demo)
    text = "bake clips along a course, or the characters of a .blend to their goals"
    add_command("bake", text, "clips/ --course path.json -o walk.glb", _bake)
    text = "show the detected rig, the clips and what they cover"
    add_command("inspect", text, "clips/", _inspect)
    text = "put clips of any skeleton on a character"
    add_command("retarget", text, "mocap/ --to hero.glb -o hero-clips.glb", _retarget)
    text = "move the travel of clips between the hips, a root bone and the object"
    add_command("convert", text, "clips/ --to root-bone -o 'game/{clip}.glb'", _convert)
    return parser


def _inputs(command: ArgumentParser, kinds: str = _INPUTS) -> None:
    add = command.add_argument_group("input").add_argument
    add("files", nargs="+", type=_path, metavar="FILE", help=kinds)
    repeated = partial(add, action="append", default=[])
    text = "keep the clips whose name matches, as in 'Walk*'; may be repeated"
    repeated("--only", type=readable, metavar="PATTERN", help=text)
    text = "an object in the .blend; may be repeated (default: all that are set up)"
    repeated("--character", type=readable, metavar="NAME", help=text)
    add("--fps", type=_frame_rate, help=f"the new scene's frame rate (default: {FRAME_RATE})")
    text = "the length of the files' unit, such as 0.01 (default: detect)"
    add("--unit", type=_positive, metavar="METRES", help=text)


def _output(command: ArgumentParser, default: str | None = None) -> None:
    add = command.add_argument_group("output").add_argument
    text = "a .blend, .glb, .gltf or .fbx file" + (f" (default: {default})" if default else "")
    add(
        "-o",
        "--output",
        type=_path,
        required=not default,
        default=default,
        metavar="OUT",
        help=text,
    )
    text = "whose axes and unit an FBX gets (default: godot)"
    add("--engine", type=_word, choices=("godot", "unity", "unreal"), default="godot", help=text)


def _inspect(command: ArgumentParser) -> None:
    _inputs(command)
    text = "a path to check the clips against"
    command.add_argument("--course", type=_path, metavar="COURSE.json", help=text)


def _demo(command: ArgumentParser) -> None:
    text = "bake the demo scene, in which two characters act in a café"
    command.add_argument("--staged", action="store_true", help=text)
    _output(command, default="demo.blend")


def _bake(command: ArgumentParser) -> None:
    _inputs(command)
    text = "give a humanoid the generated clips"
    command.add_argument("--starter-clips", action="store_true", help=text)
    text = "A character in a .blend has its own method, travel and foot lock for defaults."
    add = command.add_argument_group("take", text).add_argument
    text = 'the path, in metres: {"speed": 1.2, "points": [[0, 0, 0], [0, -5, 0]]}'
    add("--course", type=_path, metavar="COURSE.json", help=text)
    text = "plan the whole path, or choose frame by frame as a game does (default: auto)"
    add("--method", type=_word, choices=("auto", "planned", "live"), help=text)
    add("--travel", type=_word, choices=_TRAVELS, help="what carries it (default: object)")
    add("--no-foot-lock", action="store_true", help="leave the feet as the clips have them")
    add("--frame-start", type=int, metavar="FRAME", help="default: the scene's start")
    add("--frame-end", type=int, metavar="FRAME", help="default: once the character is at rest")
    add("--loop", action="store_true", help="make one seamless lap of a closed curve")
    add("--push-to-nla", action="store_true", help="put the take on an NLA track")
    text = "drop keys while every joint stays this near, such as 0.002"
    add("--tolerance", type=_positive, metavar="METRES", help=text)
    _output(command)


def _retarget(command: ArgumentParser) -> None:
    _inputs(command, "BVH, FBX or glTF files or folders of them")
    add = command.add_argument_group("retargeting").add_argument
    text = "the FBX, glTF, VRM, BVH or .blend file with the character"
    add("--to", type=_path, required=True, metavar="CHARACTER", help=text)
    text = "how much wider the arms hang than the body needs"
    add("--arm-space", type=_degrees, metavar="DEGREES", help=text)
    _output(command)


def _convert(command: ArgumentParser) -> None:
    _inputs(command)
    add = command.add_argument_group("conversion").add_argument
    add("--to", type=_word, choices=("hips", *_TRAVELS), required=True, help="where travel goes")
    add("--no-x", action="store_true", help="leave travel along X in the body")
    add("--no-y", action="store_true", help="leave travel along Y in the body")
    add("--no-yaw", action="store_true", help="leave turning in the body")
    add("--height", action="store_true", help="take the rise of jumps and stairs too")
    add("--no-smooth", action="store_true", help="take the sway of the hips too")
    add("--no-add-travel", action="store_true", help="leave in-place clips in place")
    text = "the root bone, added if missing (default: detect)"
    add("--root-bone", type=readable, metavar="NAME", help=text)
    _output(command)
