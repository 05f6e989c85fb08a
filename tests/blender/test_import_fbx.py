"""Text FBX and version 6100 are read where Blender can, and named where it cannot."""

import bpy
import numpy as np
import pytest
from import_checks import MILLIMETRE, error, joints, run, truth
from io_scene_fbx import encode_bin, parse_fbx
from motion_matching.core.errors import MotionMatchingError

NEWER_IMPORTER = bpy.app.version >= (4, 5)
needs_newer_importer = pytest.mark.skipif(not NEWER_IMPORTER, reason="needs Blender 4.5")
SECOND = 46186158000  # in FBX's ticks
Y_UP = [(b"UpAxis", 1), (b"FrontAxis", 2), (b"CoordAxis", 0)]
Y_UP += [(name + b"Sign", 1) for name, _ in Y_UP]

# A record is (name, values, children).


def spelled(value):
    if isinstance(value, bytes):
        return '"' + "::".join(value.decode("latin-1").split("\0\1")[::-1]) + '"'
    if isinstance(value, str | int | float):
        return str(value + 0 if isinstance(value, bool) else value)
    return f"*{len(value)} {{\na: {','.join(map(str, value))}\n}}"


def as_text(records):
    return "".join(
        f"{name.decode()}: {', '.join(map(spelled, values))}"
        + (f" {{\n{as_text(children)}}}\n" if children or not values else "\n")
        for name, values, children, *_ in records
        if name not in (b"FileId", b"Thumbnail", b"BinaryData")
    )


def text_copy(source, folder):
    def records(parent):
        return [(each.id, each.props, records(each)) for each in parent.elems]

    path = folder / source.name
    path.write_text("; FBX 7.4.0 project file\n" + as_text(records(parse_fbx.parse(source)[0])))
    return path


def as_binary(name, values, children):
    element = encode_bin.FBXElem(name)
    for value in values:
        if isinstance(value, str):
            element.add_char(value.encode())
        else:
            adders = {bytes: element.add_string, int: element.add_int64, float: element.add_float64}
            adders[type(value)](value)
    element.elems.extend(as_binary(*child) for child in children)
    return element


def record(name, *values, of=()):
    return name.encode(), values, of


def old_file(folder, binary, axes=()):
    """Version 6100, in inches at 25 fps: in 2 s the hips go 40 along Z and the arm rises."""

    def properties(*rows):
        return record("Properties60", of=[record("Property", *row) for row in rows])

    def model(name):
        return name.encode() + b"\0\1Model"

    def along_z(joint, kind, end):
        def curve(axis, end):
            keys = record("Key", 0, 0.0, "L", 2 * SECOND, end, "L")
            return record("Channel", axis, of=[record("KeyVer", 4005), record("KeyCount", 2), keys])

        curves = record("Channel", kind, of=[curve(b"X", 0.0), curve(b"Y", 0.0), curve(b"Z", end)])
        return record("Model", model(joint), of=[record("Channel", b"Transform", of=[curves])])

    limbs = {"Pelvis": ("Scene", 0, 0), "Arm": ("Pelvis", 10, 50), "Hand": ("Arm", 20, 0)}
    limbs["Foot"] = ("Pelvis", 5, 0)
    place = (b"Lcl Translation", b"Lcl Translation", b"A+")
    objects = [
        record("Model", model(name), b"Limb", of=[properties((*place, 1.0 * x, 1.0 * y, 0.0))])
        for name, (_, x, y) in limbs.items()
    ]
    settings = properties(
        (b"UnitScaleFactor", b"double", b"", 2.54),
        (b"TimeMode", b"enum", b"", 10),
        *((name, b"int", b"", value) for name, value in axes),
    )
    objects.append(record("GlobalSettings", of=[settings]))
    links = [record("Connect", b"OO", model(name), model(up)) for name, (up, *_) in limbs.items()]
    take = [record("LocalTime", 0, 2 * SECOND), along_z("Pelvis", b"T", 40.0)]
    take.append(along_z("Arm", b"R", 90.0))
    records = [
        record("FBXHeaderExtension", of=[record("FBXVersion", 6100)]),
        record("Objects", of=objects),
        record("Connections", of=links),
        record("Takes", of=[record("Take", b"Wave", of=take)]),
    ]
    path = folder / "old.fbx"
    if binary:
        encode_bin.write(str(path), as_binary(b"", (), records), 6100)
    else:
        path.write_text("; FBX 6.1.0 project file\n" + as_text(records))
    return path


@needs_newer_importer
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("axes", [(), Y_UP])
def test_version_6100_is_read_in_its_own_unit_and_time(tmp_path, binary, axes):
    bpy.data.actions.new("Wave")
    result = run([old_file(tmp_path, binary, axes)])
    assert result.unit == pytest.approx(0.0254)
    assert [action.name for action in result.actions] == ["Wave.001"]
    hand = joints(result.armature, result.actions[0], [0, 1, 2])["Hand"] / 0.0254
    expected = [(30, 0, 50), (10 + 200**0.5, -20, 50 + 200**0.5), (10, -40, 70)]
    np.testing.assert_allclose(hand, expected, atol=0.01)


@needs_newer_importer
@pytest.mark.parametrize("text", ["locomotions", "arnaud"])
def test_text_files_move_as_binary_ones_and_mix_with_them(shared, tmp_path, text):
    folder = shared / "data/ozz"
    expected = [truth(folder / f"{name}.fbx") for name in ("jog", "run", "walk")]
    paths = [folder / f"{name}.fbx" for name in ("arnaud", "locomotions")]
    result = run([text_copy(path, tmp_path) if path.stem == text else path for path in paths])
    assert [action.name for action in result.actions] == ["jog", "run", "walk"]
    assert sorted(item.type for item in bpy.data.objects) == ["ARMATURE", "MESH"]
    for action, wanted in zip(result.actions, expected, strict=True):
        assert error(result.armature, action, wanted) < MILLIMETRE


@pytest.mark.skipif(NEWER_IMPORTER, reason="this Blender reads them")
@pytest.mark.parametrize(("binary", "kind"), [(False, "a text FBX"), (True, "FBX version 6100")])
def test_an_older_blender_names_the_kind_and_the_remedy(tmp_path, binary, kind):
    with pytest.raises(MotionMatchingError, match=f"is {kind}.*Blender 4.5"):
        run([old_file(tmp_path, binary)])
