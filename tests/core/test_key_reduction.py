import numpy as np
from motion_matching.core.jobs import finish
from motion_matching.core.takes.key_reduction import Channel, reduce_keys

FRAMES = np.arange(200)
ONE_JOINT = np.ones(1, bool)


def reduce(curves, tolerance, gain=1.0):
    """Channels that add up to the place of one joint. Gives the keys and that joint's error."""

    def measure(values, frames, share):
        yield from ()
        return gain * np.abs(sum(values) - sum(curves)[frames, None])

    channels = [Channel(curve[:, None], 1.0, ONE_JOINT) for curve in curves]
    kept = finish(reduce_keys(channels, np.ones((200, 1)) * tolerance, measure))
    lines = [np.interp(FRAMES, FRAMES[k], c[k]) for k, c in zip(kept, curves, strict=True)]
    return kept, gain * np.abs(sum(lines) - sum(curves))


def test_straight_stretches_keep_only_their_corners():
    kept, _ = reduce([np.interp(FRAMES, [0, 50, 120, 199], [0, 1, -1, 0])], 1e-3)
    assert FRAMES[kept[0]].tolist() == [0, 50, 120, 199]


def test_errors_that_add_up_along_a_limb_stay_within_the_tolerance():
    kept, error = reduce([np.sin(FRAMES / 20)] * 6, 0.05)
    assert error.max() <= 0.05
    assert kept.mean() < 0.3


def test_a_lever_that_is_far_too_short_still_keeps_the_tolerance():
    assert reduce([np.sin(FRAMES / 20)], 0.05, gain=1e7)[1].max() <= 0.05


def test_a_tighter_tolerance_on_some_frames_adds_keys_only_there():
    kept, error = reduce([np.sin(FRAMES / 20)], np.where(FRAMES < 50, 1e-3, 0.1)[:, None])
    assert error[:50].max() <= 1e-3
    assert kept[0, :50].sum() > kept[0, 50:].sum()
