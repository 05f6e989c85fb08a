"""How fast a set is read, and what it adds to planning."""

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from motion_matching import api
from motion_matching.scene.character import character_of
from motion_matching.scene.clips import building
from motion_matching.scene.environment import reading as environments
from motion_matching.scene.previews import preview
from speed_growth import growth_rows
from speed_measuring import Side, cost_row


def _park(side, triangles):
    """A collection with one mesh: rolling ground, with a mound 1.2 m high every five metres."""
    count = round(np.sqrt(triangles / 2))
    x, y = np.meshgrid(*[np.linspace(-side / 2, side / 2, count + 1)] * 2)
    on_mound = np.hypot(x % 5 - 2.5, (y + 1.7 * (x // 5)) % 5 - 2.5) < 1
    points = np.stack([x, y, 0.03 * np.sin(x) * np.sin(y) + 1.2 * on_mound], -1)
    first = (np.arange(count)[:, None] * (count + 1) + np.arange(count)).reshape(-1, 1)
    corners = first + np.array([0, 1, count + 2, 0, count + 2, count + 1])
    mesh = bpy.data.meshes.new("Park")
    mesh.vertices.add(x.size)
    mesh.vertices.foreach_set("co", points.astype(np.float32).ravel())
    mesh.loops.add(corners.size)
    mesh.loops.foreach_set("vertex_index", corners.astype(np.int32).ravel())
    mesh.polygons.add(corners.size // 3)
    mesh.polygons.foreach_set("loop_start", np.arange(0, corners.size, 3, dtype=np.int32))
    mesh.update()
    collection = bpy.data.collections.new("Set")
    collection.objects.link(bpy.data.objects.new("Park", mesh))
    bpy.context.scene.collection.children.link(collection)
    return collection


def _reading(hero, collection):
    """All that is done before the first way can be searched."""
    api.build_database(hero)
    body = building.latest(hero).body_size

    def prepare():
        api.set_environment(hero, collection)
        environments.forget()
        bpy.context.view_layer.update()

    def work():
        return environments.EnvironmentReader().environment(character_of(hero), 1, body).patches

    return Side(work, prepare)


def reading(bench):
    hero, triangles = bench.subjects.accad(), bench.size(1_000_000, 100_000)
    collection = _park(50, triangles)
    tree = Side(
        lambda: BVHTree.FromObject(collection.objects[0], bpy.context.evaluated_depsgraph_get())
    )
    work = f"Read a 50 by 50 m set of {triangles:,} triangles"
    ours, other = bench.medians(work, _reading(hero, collection), tree, rounds=5)
    yield cost_row(work, ours, "`BVHTree.FromObject`", other, 3)


def replan(bench):
    hero, collection = bench.subjects.accad(), _park(50, bench.size(1_000_000, 100_000))
    hero.location.xy = -15, -10
    api.add_mark(hero, None, (15, 15, 0))

    def following(environment):
        def follow():
            for _ in range(2):  # An edit rests for one check before it is planned.
                while preview.update() == 0:
                    pass

        def edit():
            api.set_environment(hero, environment)
            api.start_preview(hero)
            hero.motion_matching.marks[0].location[1] += 0.3

        return Side(follow, edit)

    work = "Plan 40 m across that set again, after its mark has moved"
    ours, other = bench.medians(work, following(collection), following(None), rounds=7)
    yield cost_row(work, ours, "an empty floor", other, 1.5)


def growth(bench):
    hero, triangles = bench.subjects.accad(), bench.size(1_000_000, 50_000)
    side = bench.size(50, 20)
    usual = _reading(hero, _park(side, triangles))
    for name, larger in (
        ("area", (side * 10**0.5, triangles)),
        ("triangles", (side, 10 * triangles)),
    ):
        work, beside = f"Read a set with ten times the {name}", f"{side} m, {triangles:,} triangles"
        yield from growth_rows(bench, work, beside, _reading(hero, _park(*larger)), usual, rounds=3)
