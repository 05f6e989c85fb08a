"""The commands, their flags and their help."""

import math
import tomllib
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any, NoReturn

from ..core.errors import MotionMatchingError

PROGRAM = "motion-matching"
FRAME_RATE = 30  # of a new scene
_FRAME_RATES = (1, 1000)
_TRAVELS = ("object", "root-bone", "in-place")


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


def _word(text: str) -> str:
    return text.lower().replace("_", "-")


def _version() -> str:
    manifest = Path(__file__).parent.with_name("blender_manifest.toml")
    return tomllib.loads(manifest.read_text("utf-8"))["version"]


def build_parser(program: str = PROGRAM) -> ArgumentParser:
    parser = _Parser(
        prog=program,
        description="Make a character walk a path with its own clips, and convert root motion.",
        epilog="Exit status: 0, or 2 with a one-line reason and no output file.",
    )
    parser.add_argument("--version", action="version", version=_version())
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, example, add_flags in (
        ("demo", "bake a generated character along a curve", "-o demo.blend", _demo),
        (
            "bake",
            "bake clips along a course, or the characters of a .blend to their goals",
            "clips/ --course path.json -o walk.glb",
            _bake,
        ),
        ("inspect", "show the detected rig, the clips and what they cover", "clips/", _inspect),
        (
            "convert",
            "move the travel of clips between the hips, a root bone and the object",
            "clips/ --to root-bone -o 'game/{clip}.glb'",
            _convert,
        ),
    ):
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  {program} {name} {example}",
        )
        add_flags(command)
        add = command.add_argument_group("reporting").add_argument
        add("--json", action="store_true", help="print the result as JSON")
        add("--verbose", action="store_true", help="show Blender's messages, on standard error")
    return parser


def _inputs(command: ArgumentParser) -> None:
    add = command.add_argument_group("input").add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="BVH, FBX or glTF files or folders of them, or a .blend (its scripts are not run)",
    )
    add(
        "--only",
        action="append",
        default=[],
        metavar="PATTERN",
        help="keep the clips whose name matches, as in 'Walk*'; may be repeated",
    )
    add(
        "--character",
        action="append",
        default=[],
        metavar="NAME",
        help="an object in the .blend; may be repeated (default: all that are set up)",
    )
    add("--fps", type=_frame_rate, help=f"the new scene's frame rate (default: {FRAME_RATE})")
    add(
        "--unit",
        type=_positive,
        metavar="METRES",
        help="the length of the files' unit, such as 0.01 (default: detect)",
    )


def _output(command: ArgumentParser, default: str | None = None) -> None:
    add = command.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=Path,
        required=not default,
        default=default,
        metavar="OUT",
        help="a .blend, .glb, .gltf or .fbx file" + (f" (default: {default})" if default else ""),
    )
    add(
        "--engine",
        type=_word,
        choices=("godot", "unity", "unreal"),
        default="godot",
        help="whose axes and unit an FBX gets (default: godot)",
    )


def _demo(command: ArgumentParser) -> None:
    _output(command, "demo.blend")


def _inspect(command: ArgumentParser) -> None:
    _inputs(command)
    command.add_argument(
        "--course", type=Path, metavar="COURSE.json", help="a path to check the clips against"
    )


def _bake(command: ArgumentParser) -> None:
    _inputs(command)
    add = command.add_argument_group(
        "take", "A character in a .blend takes its defaults from its own settings."
    ).add_argument
    add(
        "--course",
        type=Path,
        metavar="COURSE.json",
        help='the path, in metres: {"speed": 1.2, "points": [[0, 0, 0], [0, -5, 0]]}',
    )
    add(
        "--method",
        type=_word,
        choices=("auto", "planned", "live"),
        help="plan the whole path, or choose frame by frame as a game does (default: auto)",
    )
    add("--travel", type=_word, choices=_TRAVELS, help="what carries it (default: object)")
    add("--no-foot-lock", action="store_true", help="leave the feet as the clips have them")
    add("--frame-start", type=int, metavar="FRAME", help="default: the scene's start")
    add("--frame-end", type=int, metavar="FRAME", help="default: once the character is at rest")
    add("--loop", action="store_true", help="make one seamless lap of a closed curve")
    add("--push-to-nla", action="store_true", help="put the take on an NLA track")
    add(
        "--tolerance",
        type=_positive,
        metavar="METRES",
        help="drop keys while every joint stays this near, such as 0.002",
    )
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
    add("--root-bone", metavar="NAME", help="the root bone, added if missing (default: detect)")
    _output(command)
