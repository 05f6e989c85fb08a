"""Measures the jitter in a capture, and filters it out of the clip's channels."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Floats, dot, length, median, percentile
from ..ground import TICK_RATE
from ..rigs.rig import Channels, SampledClip, compose
from ..smoothing import blur

_HEAVY = 0.0015  # leg lengths of jitter that are worth filtering in a body that stands
_HEAVY_SHARE = 0.055  # of a tick's move, on top of that: quick motion is rough by itself
# A tracker's jitter also wanders, which shows only over several ticks, and only in slow motion.
_LAGS = ((1, np.inf), (2, 0.07), (3, 0.025))  # ticks, and the most leg lengths moved in one
_QUARTILE = 0.65  # of the jitter: the distance that a quarter of the points stay within
_SPREADS = 1.5 ** np.arange(6) / TICK_RATE  # seconds: the filters to choose from
_CAUTION = 2.0  # how much worse jitter that is left looks than motion that is lost


def heavy_jitter(pieces: list[Floats], rate: float, size: float) -> float:
    """How far points stray from a smooth track, or zero if that is too little to matter.

    Each piece (frames, points, 3) is an unbroken stretch of the same clip's `extremities`.
    """
    tick = max(1, round(rate / TICK_RATE))
    jitter = 0.0
    for ticks, fastest in _LAGS:
        lag = ticks * tick
        long = [piece for piece in pieces if len(piece) > 8 * (lag + tick)]
        if not long:
            break
        # A fourth difference leaves little of any motion, and 70 times white noise's variance.
        rough = np.concatenate([_fourth_difference(piece[:, :-1], lag) for piece in long])
        # Sharp footfalls are rough too, but only on some frames and in some limbs.
        floor = percentile(length(rough).ravel(), 25) / np.sqrt(70)
        if floor <= _HEAVY * size:
            continue
        span = 4 * tick
        pace = median(np.concatenate([length(p[span:] - p[:-span]).mean(1) for p in long])) / 4
        if pace < fastest * size and floor > _HEAVY * size + _HEAVY_SHARE * ticks**1.5 * pace:
            jitter = max(jitter, float(floor / _QUARTILE))
    # Jitter would not let a clip end exactly as it began: such a cycle was made that way.
    seam = pieces[-1][-1] - pieces[0][0]
    return 0.0 if median(length(seam[:-1] - seam[-1])) < 0.2 * jitter else jitter


def _fourth_difference(values: Floats, lag: int) -> Floats:
    for _ in range(4):
        values = values[lag:] - values[:-lag]
    return values


def filtered(sampled: SampledClip, points: Floats, jitter: float) -> SampledClip:
    """An unbroken clip less its jitter, smoothed most where `points` (frames, n, 3) move least."""
    if sampled.frames < 5:
        return sampled
    spreads = _SPREADS * sampled.rate
    risks = []
    for spread in spreads:
        # Stein's estimate of a filter's error: what it removes, plus the noise that it keeps.
        removed = points - _low_pass(points, spread)
        kept = (2 - 0.5**0.5) / (np.sqrt(2 * np.pi) * spread)
        error = blur(dot(removed, removed).mean(1), sampled.rate / 5)
        risks.append(error + 2 * _CAUTION * kept * jitter**2)
    shares = blur(np.eye(len(spreads))[np.argmin(risks, axis=0)], sampled.rate / 8)

    def smooth(values: Floats) -> Floats:
        flat = values.reshape(len(values), -1).copy()
        moving = np.ptp(flat, axis=0) > 0
        flat[:, moving] = sum(
            share[:, None] * _low_pass(flat[:, moving], spread)
            for share, spread in zip(shares.T, spreads, strict=True)
            if share.any()
        )
        return flat.reshape(values.shape)

    def smooth_rotations(rotations: Floats) -> Floats:
        return quat.normalize(smooth(quat.continuous(rotations)))

    location, rotation, scale, properties = sampled.channels
    channels = Channels(smooth(location), smooth_rotations(rotation), smooth(scale), properties)
    placement = sampled.placement
    if (placement != placement[0]).any():
        turns = quat.from_matrix((placement @ np.linalg.inv(placement[0]))[:, :3, :3])
        turned = compose(smooth(placement[:, :3, 3]), smooth_rotations(turns))
        turned[:, :3, :3] = turned[:, :3, :3] @ placement[0, :3, :3]
        placement = turned
    return replace(sampled, channels=channels, placement=placement)


def _low_pass(values: Floats, spread: float) -> Floats:
    """A blur with the blur of what it lost added back, so that a stride keeps its length."""
    values = values.astype(float)
    # The blur pivots on the end frames, so those are first put on a parabola through their side.
    count = min(len(values), round(3 * spread) + 2)
    weights = np.linalg.pinv(np.vander(np.arange(count), 3))[-1]
    values[[0, -1]] = [np.tensordot(weights, side[:count], 1) for side in (values, values[::-1])]
    once = blur(values, spread, extend=True)
    return once + blur(values - once, spread, extend=True)
