"""One rule finds the root bones and the hips of any kind of rig, with or without known legs."""

import numpy as np
import pytest
from motion_matching.core.rigs.body import Body
from motion_matching.core.rigs.bones import Bones
from motion_matching.core.rigs.leg_detection import Leg
from motion_matching.core.rigs.root_bones import find_hips, find_root_bones

ROOT = {"root": ("", (0, 0, 0))}


def chain(parent, start, step, *names):
    """Each bone's parent and head."""
    return {
        name: (above, np.add(start, np.multiply(step, at)))
        for at, (name, above) in enumerate(zip(names, (parent, *names), strict=False))
    }


def legs(parent, height, length, y=0.0, kind=""):
    return {
        name: bone
        for side, x in ((f"{kind}L", 0.1), (f"{kind}R", -0.1))
        for name, bone in chain(
            parent,
            (x, y, height),
            (0, 0, -length / 2),
            f"thigh{side}",
            f"shin{side}",
            f"foot{side}",
        ).items()
    }


def biped(parent="", height=1.0, leg=0.95, up=(0, 0, 0.2)):
    spine = chain(parent, (0, 0, height), up, "hips", "spine", "chest", "neck", "head")
    return spine | legs("hips", height, leg)


def bones_of(tree, helpers=(), follows=None):
    names, follows = tuple(tree), follows or {}
    rest = np.tile(np.eye(4), (len(names), 1, 1))
    rest[:, :3, 3] = [head for _, head in tree.values()]
    return Bones(
        names=names,
        parents=np.array([names.index(parent) if parent else -1 for parent, _ in tree.values()]),
        rest=rest,
        lengths=np.full(len(names), 0.1),
        deforms=~np.isin(names, helpers),
        targets=tuple((names.index(follows[name]),) if name in follows else () for name in names),
        home=np.eye(4),
    )


def body_of(bones):
    index = bones.names.index
    sides = [name.removeprefix("thigh") for name in bones.names if name.startswith("thigh")]
    found = [Leg(*(index(part + s) for part in ("thigh", "shin", "foot", "foot"))) for s in sides]
    return Body(tuple(found), (1, -1) * (len(found) // 2), index("hips"), (), 0.9, None)


def found(bones, body=None):
    roots = [bones.names[bone] for bone in find_root_bones(bones, body)]
    return roots, bones.names[find_hips(bones, body)]


CONTROLS = ROOT | {
    "space": ("", (0, 0, 0)),
    "torso": ("space", (0, 0, 1)),
    "ik": ("root", (0.1, 0, 0)),
}
QUADRUPED = (
    ROOT
    | chain("root", (0, 0.4, 0.5), (0, -0.3, 0), "hips", "spine", "chest", "head")
    | legs("hips", 0.5, 0.48, 0.4)
    | legs("chest", 0.5, 0.48, -0.2, "Front")
)
LEGGED = {
    "a root": (bones_of(ROOT | biped("root")), ["root"]),
    "no root": (bones_of(biped()), []),
    "two roots": (bones_of(ROOT | {"base": ("root", (0, 0, 0))} | biped("base")), ["root", "base"]),
    "short legs": (bones_of(ROOT | biped("root", 0.25, 0.22, (0, 0, 0.3))), ["root"]),
    "hips at height zero": (bones_of(biped(height=0)), []),
    "a root and hips at height zero": (bones_of(ROOT | biped("root", 0)), ["root"]),
    "a root under the origin": (bones_of({"root": ("", (0, 0, -1))} | biped("root", 0)), ["root"]),
    "a rest pose that lies": (bones_of(ROOT | biped("root", up=(0.2, 0, 0))), ["root"]),
    "four legs": (bones_of(QUADRUPED), ["root"]),
    "controls": (
        bones_of(CONTROLS | biped("torso"), tuple(CONTROLS), {"space": "root", "shinL": "ik"}),
        ["root"],
    ),
}


@pytest.mark.parametrize("kind", LEGGED)
def test_the_answer_is_the_same_whether_or_not_the_legs_are_known(kind):
    bones, roots = LEGGED[kind]
    assert found(bones) == found(bones, body_of(bones)) == (roots, "hips")


def test_a_pelvis_at_the_origin_that_carries_the_legs_by_its_spine_is_no_root():
    bones = bones_of({"pelvis": ("", (0, 0, 0))} | biped("pelvis", 0.08))
    assert found(bones) == ([], "pelvis")


def test_hips_that_pivot_on_the_floor_are_told_by_the_legs():
    bones = bones_of(biped() | {"hips": ("", (0, 0, 0))})
    assert found(bones, body_of(bones)) == ([], "hips")


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (ROOT, ([], "root")),
        (ROOT | {"ball": ("root", (0, 0, 0.5))}, (["root"], "ball")),
        (ROOT | {"a": ("root", (0.1, 0, 0.05)), "b": ("root", (-0.1, 0, 0.05))}, ([], "root")),
        (ROOT | chain("root", (0, 0, 1), (0, 0, 0.2), "a", "b", "c"), (["root"], "a")),
        (ROOT | chain("root", (0, 0.3, 0), (0, 0.3, 0), *"abcdef"), (["root"], "a")),
    ],
    ids=["one bone", "ball", "two feet", "ghost", "snake"],
)
def test_a_rig_without_legs_keeps_its_body(tree, expected):
    assert found(bones_of(tree)) == expected
