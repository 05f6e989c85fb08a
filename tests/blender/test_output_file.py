import errno

import bpy
import pytest
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.output_file import check_writable, whole_file


def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path):
    (path := tmp_path / "take.glb").write_text("old")
    with whole_file(path) as partial:
        partial.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


def test_a_full_disk_is_reported_and_leaves_the_old_file(tmp_path):
    (path := tmp_path / "take.glb").write_text("old")
    with pytest.raises(MotionMatchingError, match=r"take\.glb.*No space"), whole_file(path) as new:
        new.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_saving_a_blend_leaves_one_file(tmp_path):
    with whole_file(tmp_path / "take.blend") as partial:
        bpy.ops.wm.save_as_mainfile(filepath=str(partial), copy=True)
    assert [path.name for path in tmp_path.iterdir()] == ["take.blend"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [("missing/take.glb", "no folder"), (".", "it is a folder"), ("x" * 300, "Cannot write")],
    ids=["missing folder", "folder", "long name"],
)
def test_an_unwritable_path_is_refused_up_front(tmp_path, name, reason):
    with pytest.raises(MotionMatchingError, match=reason):
        check_writable(tmp_path / name)
    assert list(tmp_path.iterdir()) == []
