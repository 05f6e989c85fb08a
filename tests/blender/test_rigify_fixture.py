import numpy as np
import pytest
import rigify_human
from motion_matching.scene import actions

pytestmark = pytest.mark.slow

LEG = ("DEF-thigh", "DEF-shin", "DEF-foot", "DEF-toe")


def play(scene, rig, action):
    """Hip, knee, ankle and toe as x + iy and as z, each (frames, sides, joints)."""
    actions.assign(rig, action)
    heads = []
    for frame in range(1, int(action.frame_range[1]) + 1):
        scene.frame_set(frame)
        heads.append([[rig.pose.bones[f"{b}.{side}"].head[:] for b in LEG] for side in "LR"])
    heads = np.array(heads)
    return heads[..., 0] + 1j * heads[..., 1], heads[..., 2]


def distance(ground, height, first, second):
    return np.hypot(
        np.abs(ground[..., first] - ground[..., second]), height[..., first] - height[..., second]
    )


@pytest.mark.parametrize("name", rigify_human.GAITS)
def test_clip_loops_with_planted_feet_and_legs_within_reach(scene, name):
    rig, clips = rigify_human.build(scene, root_walk=True)
    gait = rigify_human.GAITS[name]
    ground, height = play(scene, rig, next(clip for clip in clips if clip.name == name))
    seconds = np.arange(len(ground)) / 30
    if gait.travel == "IN_PLACE":
        ground = ground - 1j * gait.speed * seconds[:, None, None]

    slip = np.abs(np.diff(ground[..., 2:], axis=0)).min(-1)
    assert slip[: gait.stance, 0].max() < 0.001
    assert np.roll(slip[:, 1], gait.frames // 2)[: gait.stance].max() < 0.001
    assert height[..., 3].min() > 0.01

    legs = distance(ground, height, 0, 1) + distance(ground, height, 1, 2)
    # Rigify's stretchy IK shortens a bent leg a little, and lengthens one that cannot reach.
    assert legs.max() < sum(rig.data.bones[f"ORG-{b}.L"].length for b in ("thigh", "shin"))
    assert (distance(ground, height, 0, 2) / legs).max() < 0.995

    turn = np.exp(1j * gait.turn_rate * seconds[-1])
    travel = -1j * gait.speed * seconds[-1]
    if gait.turn_rate:
        travel = gait.speed / gait.turn_rate * (1 - turn)
    assert np.allclose(ground[-1], ground[0] * turn + travel, atol=0.001)
    assert np.allclose(height[-1], height[0], atol=0.001)


@pytest.mark.parametrize(("full", "bones"), [(False, 200), (True, 600)])
def test_clips_key_controls_sparsely_and_leave_the_root_alone(scene, full, bones):
    rig, clips = rigify_human.build(scene, full=full)
    assert len(rig.pose.bones) > bones
    assert [clip.name for clip in clips] == ["Idle", "Walk", "Run", "Walk Turn"]
    for curve in (curve for clip in clips for curve in actions.fcurves(clip, rig)):
        rig.path_resolve(curve.data_path)
        assert not curve.group.name.startswith(("root", "DEF", "ORG", "MCH"))
        assert len(curve.keyframe_points) < 10
    # The arms hang, so the keyed switch has handed them to the FK controls.
    assert rig.pose.bones["DEF-hand.L"].head.z < 1.1
