"""Smooth curves over frames: a blur, and a least-squares fit that is linear in their length."""

import numpy as np

from .arrays import Floats

_BLOCK = 32  # frames eliminated by each dense solve
_FIRM = 100.0  # times its stiffness, with which a floor holds a curve up
_TOUCH_ROUNDS = 20


def blur(values: Floats, spread: float, *, extend: bool = False) -> Floats:
    """A Gaussian blur along the first axis; `spread` is its deviation in frames.

    Past the ends the values hold or, with `extend`, carry on in the direction they have.
    """
    reach = int(np.ceil(3 * spread))
    if reach < 1 or len(values) < 2:
        return values
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2)
    kernel /= kernel.sum()
    if not extend:
        return around(values, reach) @ kernel
    widths = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, "reflect", reflect_type="odd")
    return around(padded, reach)[reach:-reach] @ kernel


def around(values: Floats, reach: int) -> Floats:
    """Each frame's neighbours within `reach`, on a new last axis. Past the ends the values hold."""
    padded = values.take(np.arange(-reach, len(values) + reach), axis=0, mode="clip")
    shape, strides = (*values.shape, 2 * reach + 1), (*padded.strides, padded.strides[0])
    return np.ndarray(shape, padded.dtype, padded, 0, strides)


def fit(
    values: Floats,
    value_weights: Floats | float,
    *,
    steps: Floats | float = 0.0,
    step_weights: Floats | float = 0.0,
    stiffness: Floats | float = 0.0,
) -> Floats:
    """The curve (frames, ...) that comes closest to wanted values and frame-to-frame steps.

    It minimises the weighted squares of its distance from `values`, of its steps' distance from
    `steps` (frames - 1, ...), and of its second differences (`stiffness`, frames - 2).
    Values and steps may be complex.
    """
    frames, shape = len(values), values.shape
    padded = frames + -frames % _BLOCK
    weights = np.broadcast_to(value_weights, shape).reshape(frames, -1)
    pull = np.broadcast_to(step_weights, (frames - 1, *shape[1:])).reshape(-1, weights.shape[1])
    bend = np.broadcast_to(stiffness, (max(frames - 2, 0), *shape[1:]))
    bend = bend.reshape(-1, weights.shape[1])

    bands = np.zeros((3, padded, weights.shape[1]))
    bands[0, :frames], bands[0, frames:] = weights + 1e-12, 1
    for shift, (on_pull, on_bend) in enumerate([(1, 1), (1, 4), (0, 1)]):
        bands[0, shift : shift + len(pull)] += on_pull * pull if on_pull else 0
        bands[0, shift : shift + len(bend)] += on_bend * bend
    bands[1, : len(pull)] -= pull
    bands[1, : len(bend)] -= 2 * bend
    bands[1, 1 : 1 + len(bend)] -= 2 * bend
    bands[2, : len(bend)] = bend

    pushes = pull * np.broadcast_to(steps, (frames - 1, *shape[1:])).reshape(pull.shape)
    wanted = np.zeros(bands.shape[1:], complex)
    wanted[:frames] = weights * values.reshape(frames, -1)
    wanted[: frames - 1] -= pushes
    wanted[1:frames] += pushes
    curve = _solve_banded(bands, wanted)[:frames].reshape(shape)
    return curve if np.iscomplexobj(values) or np.iscomplexobj(steps) else curve.real


def _solve_banded(bands: Floats, wanted: Floats) -> Floats:
    """Symmetric five-band systems, one for each column, by block elimination."""
    systems = bands.shape[2]
    bands = bands.reshape(3, -1, _BLOCK, systems).transpose(0, 1, 3, 2)
    blocks = np.zeros((*bands.shape[1:], _BLOCK))
    for band in range(3):
        row = np.arange(_BLOCK - band)
        blocks[..., row, row + band] = blocks[..., row + band, row] = bands[band][..., row]
    # Only a block's last two frames touch the next block, and only its first two.
    link = np.zeros((*bands.shape[1:3], 2, 2))
    link[..., 0, 0], link[..., 1, 1] = bands[2][..., -2], bands[2][..., -1]
    link[..., 1, 0] = bands[1][..., -1]
    sides = np.zeros((*bands.shape[1:], 4))
    wanted = wanted.reshape(-1, _BLOCK, systems).transpose(0, 2, 1)
    sides[..., 0], sides[..., 1], sides[..., -2:, 2:] = wanted.real, wanted.imag, link

    for index in range(len(blocks)):
        if index:
            carried = link[index - 1].swapaxes(-1, -2) @ sides[index - 1, :, -2:]
            sides[index, :, :2, :2] -= carried[..., :2]
            blocks[index, :, :2, :2] -= carried[..., 2:]
        sides[index] = np.linalg.solve(blocks[index], sides[index])
    for index in range(len(blocks) - 2, -1, -1):
        sides[index, ..., :2] -= sides[index, ..., 2:] @ sides[index + 1, :, :2, :2]
    return (sides[..., 0] + 1j * sides[..., 1]).transpose(0, 2, 1).reshape(-1, systems)


_CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
_LINEAR = np.array([[0.0, 1, 0, 0], [0, -1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
_POWERS = np.arange(4)


def spline_weights(share: Floats, *, linear: bool = False) -> Floats:
    """Weights (..., 4) of four frames in a row, for a point between the middle two."""
    return share[..., None] ** _POWERS @ (_LINEAR if linear else _CATMULL_ROM)


def resample(values: Floats, frames: Floats) -> Floats:
    """Values along the first axis at fractional frames, on a cubic through them."""
    last = len(values) - 1
    frames = np.clip(frames, 0, last)
    whole = np.rint(frames)
    if np.abs(frames - whole).max(initial=0) < 1e-4:
        return values[whole.astype(int)]
    before = np.minimum(frames.astype(int), last - 1)
    padded = np.concatenate([2 * values[:1] - values[1:2], values, 2 * values[-1:] - values[-2:-1]])
    weights = spline_weights(frames - before).astype(values.real.dtype)
    weights = weights.reshape(len(frames), 4, *(1,) * (values.ndim - 1))
    result = weights[:, 0] * padded[before]
    for tap in range(1, 4):
        result += weights[:, tap] * padded[before + tap]
    return result


def least_above(floor: Floats, weights: Floats | float, stiffness: float) -> Floats:
    """The curve (frames, ...) nearest to zero, as `fit` weighs that, which stays above a floor."""
    touching = floor > 0
    for _ in range(_TOUCH_ROUNDS):
        firmness = _FIRM * stiffness * touching
        total = weights + firmness
        curve = fit(floor * firmness / total, total, stiffness=stiffness)
        if np.array_equal(touching, touching := curve < floor):
            break
    return np.maximum(curve, floor)


def greatest_below(limits: Floats, rise: Floats) -> Floats:
    """The highest curve under some limits that changes no faster than an ascending `rise` does."""
    after = np.minimum.accumulate(limits - rise) + rise
    return np.minimum(after, np.minimum.accumulate((limits + rise)[::-1])[::-1] - rise)
