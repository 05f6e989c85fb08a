"""Quaternions (..., 4), w first, over any leading axes."""

import numpy as np

from .arrays import TINY, Floats, cross, dot, length

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
_CONJUGATE = np.array([1, -1, -1, -1], np.float32)
_MANY = 500  # elements, from which it pays to rearrange them


def _product_table() -> Floats:
    table = np.zeros((4, 4, 4), np.float32)
    for axis in range(4):
        table[0, axis, axis] = table[axis, 0, axis] = 1
    for i, j, k in ((1, 2, 3), (2, 3, 1), (3, 1, 2)):
        table[i, i, 0], table[i, j, k], table[j, i, k] = -1, 1, -1
    return table


# Products and matrices are bilinear in the components, so each is one outer product and one
# matrix product: three numpy calls in place of thirty.
_TABLE = _product_table()
_PRODUCT = _TABLE.reshape(16, 4)
_MATRIX = np.einsum("avm,mbr,b->abrv", _TABLE, _TABLE, _CONJUGATE)[..., 1:, 1:].reshape(16, 9)
_AFFINE = np.pad(_MATRIX.reshape(16, 3, 3), ((0, 0), (0, 1), (0, 1))).reshape(16, 16)
_DIAGONAL = np.eye(4).ravel()


def _bilinear(a: Floats, b: Floats, table: Floats) -> Floats:
    if a.size < _MANY and b.size < _MANY:
        outer = a[..., :, None] * b[..., None, :]
        return (outer.reshape(-1, 16) @ table).reshape(*outer.shape[:-2], table.shape[1])
    if a.shape != b.shape:
        a, b = np.broadcast_arrays(a, b)
    # With the components on the first axis, each product is of two long, contiguous arrays.
    left = _by_component(a)
    outer = left[:, None] * (left if b is a else _by_component(b))
    return (outer.reshape(16, -1).T @ table).reshape(*a.shape[:-1], table.shape[1])


def _by_component(q: Floats) -> Floats:
    return np.ascontiguousarray(q.reshape(-1, 4).T)


def multiply(a: Floats, b: Floats) -> Floats:
    """The rotation b, then a."""
    return _bilinear(a, b, _PRODUCT)


def inverse(q: Floats) -> Floats:
    return q * _CONJUGATE


def normalize(q: Floats) -> Floats:
    """Unit quaternions. Zero counts as the identity."""
    size = length(q)[..., None]
    if size.all():
        return q / size
    return np.where(size > 0, q / np.where(size > 0, size, 1), IDENTITY.astype(q.dtype))


def to_matrix(q: Floats) -> Floats:
    return _bilinear(q, q, _MATRIX).reshape(*q.shape[:-1], 3, 3)


def to_affine(q: Floats) -> Floats:
    """Matrices (..., 4, 4) that only rotate."""
    entries = _bilinear(q, q, _AFFINE).astype(float, copy=False)
    entries[..., -1] = 1
    return entries.reshape(*q.shape[:-1], 4, 4)


def from_matrix(matrix: Floats) -> Floats:
    """The rotation of matrices (..., 3, 3) whose columns may be scaled."""
    entries = np.ascontiguousarray(matrix.reshape(-1, 3, 3).transpose(1, 2, 0))
    pure = entries / (np.sqrt((entries * entries).sum(0)) + TINY)
    # This is four times the quaternion's outer product, whose largest row is the most exact.
    outer = pure.reshape(9, -1).T @ _MATRIX.T + _DIAGONAL
    rows = outer[:, ::5].argmax(1) + np.arange(0, 4 * len(outer), 4)
    return normalize(outer.reshape(-1, 4).take(rows, 0)).reshape(*matrix.shape[:-2], 4)


def rotate(q: Floats, vectors: Floats) -> Floats:
    return dot(to_matrix(q), vectors[..., None, :])


def from_rotation_vector(vectors: Floats) -> Floats:
    """From axis times angle in radians, (..., 3)."""
    angle = length(vectors)[..., None] + TINY
    return np.concatenate([np.cos(angle / 2), vectors * (np.sin(angle / 2) / angle)], -1)


def to_rotation_vector(q: Floats) -> Floats:
    """Axis times angle, the short way round."""
    q = np.where(q[..., :1] < 0, -q, q)
    sine = length(q[..., 1:])[..., None] + TINY
    return q[..., 1:] * (2 * np.arctan2(sine, q[..., :1]) / sine)


def angle_between(a: Floats, b: Floats) -> Floats:
    return 4 * np.arcsin(np.minimum(length(a - nearest(b, a)) / 2, 1))


def between(start: Floats, end: Floats) -> Floats:
    """The shortest rotation from one direction to another that is not its opposite."""
    real = np.sqrt(dot(start, start) * dot(end, end)) + dot(start, end)
    return normalize(np.concatenate([real[..., None], cross(start, end)], -1))


def about_z(yaw: Floats | float) -> Floats:
    half = np.asarray(yaw) / 2
    q = np.zeros((*half.shape, 4))
    q[..., 0], q[..., 3] = np.cos(half), np.sin(half)
    return q


def yaw_of(q: Floats) -> Floats:
    """The twist about Z on the world side: q = about_z(yaw) * swing."""
    return 2 * np.arctan2(q[..., 3], q[..., 0])


def nearest(q: Floats, reference: Floats) -> Floats:
    """q or -q, whichever lies on the reference's side."""
    return np.where(dot(q, reference)[..., None] < 0, -q, q)


def continuous(q: Floats) -> Floats:
    """The same rotations with no change of sign along the first axis."""
    flips = dot(q[1:], q[:-1]) < 0
    q = q.copy()
    if flips.any():
        q[1:][np.logical_xor.accumulate(flips)] *= -1
    return q


def mean(q: Floats) -> Floats:
    """The average along the first axis, whatever the signs."""
    return np.linalg.eigh(np.einsum("n...i,n...j->...ij", q, q))[1][..., -1]


def from_euler(angles: Floats, order: str) -> Floats:
    """From X, Y and Z angles (..., 3), applied in Blender's `order`, such as "XYZ"."""
    turns = np.zeros((3, *angles.shape[:-1], 4))
    for axis in range(3):
        half = angles[..., axis] / 2
        turns[axis, ..., 0], turns[axis, ..., axis + 1] = np.cos(half), np.sin(half)
    first, second, third = (turns["XYZ".index(letter)] for letter in order)
    return multiply(third, multiply(second, first))


def to_euler(q: Floats, order: str) -> Floats:
    """X, Y and Z angles (..., 3) whose middle one is within a quarter turn."""
    i, j, k = ("XYZ".index(letter) for letter in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    w, x, y, z = q[..., 0], q[..., 1 + i], sign * q[..., 1 + j], q[..., 1 + k]
    # Half sums and half differences stay exact at gimbal lock, where matrix formulas do not.
    total, gap = np.arctan2(z + x, w - y), np.arctan2(z - x, w + y)
    angles = np.empty((*q.shape[:-1], 3))
    angles[..., i], angles[..., k] = total - gap, total + gap
    angles[..., j] = sign * (
        2 * np.arctan2(np.hypot(w + y, z - x), np.hypot(w - y, z + x)) - np.pi / 2
    )
    return (angles + np.pi) % (2 * np.pi) - np.pi


def to_continuous_euler(q: Floats, order: str) -> Floats:
    """Angles (frames, ..., 3) that take the shortest step from each frame to the next."""
    plain = to_euler(q, order)
    twin = plain + np.pi
    middle = "XYZ".index(order[1])
    twin[..., middle] = np.pi - plain[..., middle]

    def step(angles: Floats) -> Floats:
        return np.abs((angles[1:] - plain[:-1] + np.pi) % (2 * np.pi) - np.pi).sum(-1)

    swapped = np.cumsum(step(twin) < step(plain), axis=0) % 2 == 1
    plain[1:] = np.where(swapped[..., None], twin[1:], plain[1:])
    return np.unwrap(plain, axis=0)
