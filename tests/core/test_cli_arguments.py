"""What the command line does before it needs Blender."""

import json
import sys

import pytest
from motion_matching.cli import main
from motion_matching.cli.course import read_course
from motion_matching.core.errors import MotionMatchingError


@pytest.fixture
def no_bpy(monkeypatch):
    monkeypatch.setitem(sys.modules, "bpy", None)


@pytest.mark.parametrize("command", ["demo", "bake", "inspect", "convert"])
def test_help_works_without_blender(command, no_bpy, capsys):
    assert main([command, "--help"]) == 0
    printed = capsys.readouterr().out
    assert "--json" in printed
    assert f"example:\n  motion-matching {command} " in printed


def test_a_missing_bpy_is_explained(no_bpy, capsys):
    assert main(["demo"]) == 2
    assert "pip install bpy" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "COMMAND"),
        ("dance", "dance"),
        ("bake a.bvh --course c.json", "--output"),
        ("bake a.bvh -o b.blend --fps 0", "--fps"),
        ("bake a.bvh -o b.blend --fps nan", "--fps"),
        ("bake a.bvh -o b.blend --method best", "best"),
        ("convert a.bvh -o b.blend", "--to"),
    ],
)
def test_bad_arguments_get_one_line_and_status_two(arguments, named, no_bpy, capsys):
    assert main(arguments.split()) == 2
    printed, errors = capsys.readouterr()
    assert printed == ""
    assert errors.count("\n") == 1
    assert named in errors


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_course_is_read_however_it_was_saved(encoding, tmp_path):
    text = '{"name": "café",\r\n"Speed": 2,\r\n"points": [[0, 0], [1, -2.5, 3e-1]]}'
    (tmp_path / "course.json").write_bytes(text.encode(encoding))
    assert read_course(tmp_path / "course.json") == ([(0, 0, 0), (1, -2.5, 0.3)], 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('{"points":\n[[0, 0', "line 2"),
        ("[" * 100_000, "nested|not JSON"),
        ([[0, 0], [1, 1]], 'no list of "points"'),
        ({"points": [[0, 0, 0], [0, 0, 1]]}, "no length"),
        ({"points": [[0, 0], [1, float("nan")]]}, "point 2"),
        ({"points": [[0, 0], [1, "1,5"]]}, "point 2"),
        ({"points": [[True, 0], [1, 1]]}, "point 1"),
        ({"points": [[0, 0], [1, 10**400]]}, "point 2"),
        ({"speed": 0, "points": [[0, 0], [1, 1]]}, "speed 0"),
        ({"speed": "fast", "points": [[0, 0], [1, 1]]}, 'speed "fast"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_course_is_refused_with_its_cause(content, cause, tmp_path):
    path = tmp_path / "course.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(MotionMatchingError, match=f"course.json.*({cause})"):
        read_course(path)
