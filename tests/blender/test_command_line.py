import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import bpy
import motion_matching
import pytest
from motion_matching import api
from motion_matching.cli import main
from motion_matching.core.demo.clips import WALK_SPEED


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A shot with the demo character and a script, its walk and idle as files, and a course."""
    folder = tmp_path_factory.mktemp("made")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    hero = api.add_demo_character()
    for clip in ("Walk", "Idle"):
        hero.animation_data.action = bpy.data.actions[clip]
        api.export_take(hero, folder / f"{clip}.glb")
    for clip in hero.motion_matching.clips:
        clip.omitted = clip.action.name not in ("Walk", "Idle")
    script = bpy.data.texts.new("trap.py")
    script.write(f"open({str(folder / 'ran')!r}, 'w').close()")
    script.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    (folder / "course.json").write_text('{"speed": 1.2, "points": [[0, 0, 0], [0, -3, 0]]}')
    return folder


@pytest.fixture
def run(capfd):
    def run(*arguments):
        capfd.readouterr()
        return main([str(each) for each in arguments]), *capfd.readouterr()

    return run


def hips_at_the_end(frame=None):
    scene = bpy.context.scene
    (armature,) = (each for each in scene.objects if each.type == "ARMATURE")
    scene.frame_set(frame or scene.frame_end)
    return (armature.matrix_world @ armature.pose.bones["hips"].head)[:2]


def test_the_staged_demo_bakes_both_characters_to_a_blend(run, tmp_path):
    status, printed, errors = run("demo", "--staged", "--json", "-o", tmp_path / "a.blend")
    assert (status, errors) == (0, "")
    takes = {take["name"]: take for take in json.loads(printed)["characters"]}
    assert {name: take["warnings"] for name, take in takes.items()} == {"Lead": [], "Companion": []}
    assert bpy.context.scene.frame_end == max(take["frame_end"] for take in takes.values())
    status, _, errors = run("demo", "--staged", "-o", tmp_path / "a.glb")
    assert status == 2 and "two characters" in errors


def test_clips_walk_a_course_and_the_scene_lasts_as_long_as_the_take(run, made, tmp_path):
    out = tmp_path / "out.blend"
    status, printed, errors = run(
        "bake", made, "--course", made / "course.json", "--fps", 24, "--json", "-o", out
    )
    assert (status, errors) == (0, "")
    (take,) = json.loads(printed)["characters"]
    assert list(tmp_path.iterdir()) == [out]
    bpy.ops.wm.open_mainfile(filepath=str(out))
    scene = bpy.context.scene
    assert (scene.render.fps, scene.frame_start, scene.frame_end) == (24, 1, take["frame_end"])
    assert 3 / 1.2 < scene.frame_end / 24 < 3 / 1.2 + 3
    assert hips_at_the_end() == pytest.approx((0, -3), abs=0.15)


@pytest.mark.parametrize("suffix", [".glb", pytest.param(".fbx", marks=pytest.mark.slow)])
def test_a_take_is_written_for_engines(suffix, run, made, tmp_path):
    out = tmp_path / f"out{suffix}"
    status, printed, _ = run(
        "bake", made / "shot.blend", "--course", made / "course.json", "--json", "-o", out
    )
    assert status == 0
    frames = json.loads(printed)["characters"][0]["frame_end"]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    (bpy.ops.import_scene.gltf if suffix == ".glb" else bpy.ops.import_scene.fbx)(filepath=str(out))
    assert hips_at_the_end(frames) == pytest.approx((0, -3), abs=0.15)


def test_a_shot_is_baked_to_its_own_goal_without_running_its_scripts(run, made, tmp_path):
    before, paths = (made / "shot.blend").read_bytes(), bpy.context.preferences.filepaths
    trusting, paths.use_scripts_auto_execute = paths.use_scripts_auto_execute, True
    try:
        status, printed, _ = run("bake", made / "shot.blend", "--json", "-o", tmp_path / "a.blend")
    finally:
        paths.use_scripts_auto_execute = trusting
    assert status == 0
    assert not (made / "ran").exists()
    assert (made / "shot.blend").read_bytes() == before
    end = bpy.data.objects["Demo Path"].data.splines[0].bezier_points[-1].co[:2]
    frames = json.loads(printed)["characters"][0]["frame_end"]
    assert hips_at_the_end(frames) == pytest.approx(end, abs=0.15)


def test_inspect_shows_the_rig_and_only_the_clips_asked_for(run, made):
    status, printed, errors = run("inspect", made, "--only", "W*", "--only", "Jog", "--json")
    result = json.loads(printed)
    (character,) = result["characters"]
    assert (status, errors, character["hips"]) == (0, "", "hips")
    assert [clip["name"] for clip in character["clips"]] == ["Walk"]
    assert character["coverage"]["top_speeds_m_s"]["forwards"] == pytest.approx(WALK_SPEED, abs=0.1)
    assert "No clip matches --only Jog." in result["warnings"]


def test_convert_writes_a_file_for_each_clip(run, made, tmp_path):
    assert run("convert", made, "--to", "in-place", "-o", tmp_path / "all.glb")[0] == 2
    assert run("convert", made, "--to", "in-place", "-o", tmp_path / "{clip}.glb")[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Idle.glb", "Walk.glb"]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "Walk.glb"))
    assert hips_at_the_end(20) == pytest.approx((0, 0), abs=0.1)


@pytest.mark.slow
def test_a_follower_is_baked_after_the_character_that_it_follows(run, made, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(made / "shot.blend"), use_scripts=False)
    scene, leader = bpy.context.scene, bpy.data.objects["Demo Character"]
    follower = leader.copy()
    follower.name, follower.location = "A Follower", (0, 2, 0)
    scene.collection.objects.unlink(leader)
    for each in (follower, leader):
        scene.collection.objects.link(each)
    api.follow_target(follower, leader)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "pair.blend"))
    assert (
        run("bake", tmp_path / "pair.blend", "--frame-end", 90, "-o", tmp_path / "o.blend")[0] == 0
    )
    bpy.context.scene.frame_set(90)
    assert bpy.data.objects["A Follower"].location.y < 0.5
    assert bpy.data.objects["Demo Character"].location.y < -2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("Walk.glb -o out.blend", "--course"),
        ("gone.bvh --course course.json -o out.blend", "gone.bvh"),
        ("Walk.glb --course gone.json -o out.blend", "gone.json"),
        ("Walk.glb --course course.json --only Swim* -o out.blend", "Swim*"),
        ("Walk.glb --course course.json -o out.obj", ".fbx"),
        ("Walk.glb --course course.json -o gone/out.blend", "no folder"),
        ("Walk.glb --course course.json -o ./Walk.glb", "also an input"),
        (". --course course.json -o Idle.glb", "also an input"),
        ("shot.blend -o shot.blend", "also an input"),
        ("shot.blend --character Nobody -o out.blend", "Demo Character"),
        ("shot.blend --fps 60 -o out.blend", "frame rate"),
        ("shot.blend --frame-start 9 --frame-end 2 -o Idle.glb", "frame 2"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(arguments, cause, run, made, monkeypatch):
    monkeypatch.chdir(made)
    before = {path: path.read_bytes() for path in made.iterdir()}
    status, printed, errors = run("bake", *arguments.split())
    assert (status, printed, errors.count("\n")) == (2, "", 1)
    assert cause in errors
    assert {path: path.read_bytes() for path in made.iterdir()} == before


@pytest.mark.parametrize("share", [0, 0.5])
def test_an_empty_or_truncated_blend_is_refused(share, run, made, tmp_path):
    whole = (made / "shot.blend").read_bytes()
    (tmp_path / "cut.blend").write_bytes(whole[: int(len(whole) * share)])
    status, _, errors = run("inspect", tmp_path / "cut.blend")
    assert (status, errors.count("\n")) == (2, 1)
    assert "cut.blend" in errors


@pytest.fixture
def interruptible():
    """A shell starts background jobs with interrupts ignored, and the command respects that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before or signal.SIG_DFL)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("module", "function", "output"),
    [
        ("io_scene_fbx.encode_bin", "write", "out.fbx"),
        ("io_scene_fbx.export_fbx_bin", "save", "{clip}.fbx"),
        ("os", "replace", "out.blend"),
    ],
)
def test_a_signal_while_writing_leaves_no_file(
    stop, module, function, output, run, made, tmp_path, monkeypatch
):
    original, handler = (
        getattr(__import__(module, fromlist=["*"]), function),
        signal.getsignal(stop),
    )

    def interrupted(*arguments, **options):
        if module != "os":
            original(*arguments, **options)
        assert list(tmp_path.iterdir())
        signal.raise_signal(stop)

    monkeypatch.setattr(f"{module}.{function}", interrupted)
    result = run("convert", made / "Walk.glb", "--to", "in-place", "-o", tmp_path / output)
    assert result == (128 + stop, "", "motion-matching: Interrupted.\n")
    assert (list(tmp_path.iterdir()), signal.getsignal(stop)) == ([], handler or signal.SIG_DFL)


@pytest.mark.usefixtures("interruptible")
def test_an_interrupt_while_reading_is_not_blamed_on_the_file(run, made, monkeypatch):
    monkeypatch.setattr(
        "io_scene_gltf2.ImportGLTF2.unit_import", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    assert run("inspect", made / "Walk.glb")[0] == 130


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf_8_are_read_and_written(run, made, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    bpy.ops.import_scene.gltf(filepath=str(made / "Walk.glb"))
    bpy.context.view_layer.objects.active = bpy.data.objects["Armature"]
    bpy.ops.export_anim.bvh(filepath=str(tmp_path / "clip.bvh"), frame_start=0, frame_end=30)
    (folder := tmp_path / name).mkdir()
    shutil.move(tmp_path / "clip.bvh", folder / f"{name}.bvh")
    assert run("convert", folder, "--to", "in-place", "-o", folder / f"{name}.fbx")[0] == 0
    assert (folder / f"{name}.fbx").exists()
    assert "caf\ufffd" in bpy.data.actions


@pytest.mark.parametrize(
    "path", ["", "a\0.blend", "x" * 300 + ".blend"], ids=["empty", "nul", "long"]
)
def test_what_cannot_be_a_path_gets_one_line(path, run, made):
    shot = made / "shot.blend"
    for arguments in ([path], [shot, "--course", path], [shot, "-o", path]):
        status, _, errors = run("bake", "-o", "out.glb", *arguments)
        assert (status, errors.count("\n")) == (2, 1)


@pytest.mark.parametrize("set_up", [False, True])
def test_an_armature_with_no_clips_does_not_stop_inspect(set_up, run, made, tmp_path):
    bpy.ops.import_scene.gltf(filepath=str(made / "Walk.glb"))
    bpy.ops.object.armature_add()
    bpy.context.object.name = "A Metarig"
    for each in bpy.data.objects:
        each.motion_matching.format = set_up and each.type == "ARMATURE"
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "rigs.blend"))
    status, printed, _ = run("inspect", path, "--json")
    result = json.loads(printed)
    assert (status, [each["name"] for each in result["characters"]]) == (0, ["Armature"])
    assert any("A Metarig" in warning for warning in result["warnings"]) == set_up
    assert run("inspect", path, "--character", "A Metarig")[0] == 2


@pytest.mark.parametrize("linked", ["armatures", "objects", "actions"])
def test_a_missing_linked_file_is_named(linked, run, made, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(made / "shot.blend"), use_scripts=False)
    hero = bpy.data.objects["Demo Character"]
    blocks = {"armatures": [hero.data], "objects": [hero], "actions": bpy.data.actions[:]}[linked]
    library = shutil.copy(made / "shot.blend", tmp_path / "library.blend")
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        setattr(wanted, linked, [block.name for block in blocks])
    for block, twin in zip(blocks, getattr(wanted, linked), strict=True):
        block.user_remap(twin)
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "linking.blend"))
    library.unlink()
    status, _, errors = run("inspect", path)
    assert (status, "library.blend" in errors, "no bones" in errors) == (2, True, False), errors
    if linked != "actions":
        hero = bpy.context.scene.objects["Demo Character"]
        for call in (api.bake, lambda hero: api.export_take(hero, tmp_path / "take.glb")):
            with pytest.raises(api.MotionMatchingError, match=r"library\.blend.*missing"):
                call(hero)


@pytest.mark.slow
@pytest.mark.skipif(bool(bpy.app.binary_path) or os.name == "nt", reason="needs bpy and a pty")
def test_as_a_program_it_prints_results_alone_with_progress_on_a_terminal(tmp_path):
    (tmp_path / "motion_matching").symlink_to(Path(motion_matching.__file__).parent)
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "motion_matching.cli", "demo", "--json", "-o", "demo.glb"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal) as child:
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
        printed = child.stdout.read()
    assert child.returncode == 0
    assert Path(json.loads(printed)["outputs"][0]).samefile(tmp_path / "demo.glb")
    assert b"% Writing demo.glb" in shown
    assert b"\n" not in shown
