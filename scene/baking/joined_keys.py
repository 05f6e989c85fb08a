"""Copies the surrounding animation into a take's new action, before and after its own keys."""

import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.jobs import Job, Progress
from ...core.takes.report import Timing
from .. import actions
from ..channels import Track
from ..keys import Keys, key_of, set_keys, straight_keys
from ..shots.existing_animation import KeyedCurve, ObjectAnimation
from ..shots.surroundings import Surroundings

_CONSTANT, _FREE = 0, 0  # an interpolation and a handle type, as foreach_set sees them
_INSTANT = 0.05  # frames
_SAME = 1e-3  # of a channel's values
_ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")


def match_rotation_winding(around: Surroundings, owner: Object, tracks: list[Track]) -> list[Track]:
    """The tracks with their rotations spelt as the surrounding animation spells them on the first
    seam: the same whole turns, and the same sign."""
    if not around.seams.sides():
        return tracks
    inwards, frame = around.seams.sides()[0]

    def matched(track: Track) -> Track:
        if not track.path.endswith(("rotation_euler", "rotation_quaternion")):
            return track
        values = track.values
        other = around.animations[owner].reader.channel(track.path, np.array([float(frame)]))[0]
        if track.path.endswith("quaternion"):
            return track._replace(values=values * (-1 if values[inwards][0] @ other < 0 else 1))
        turns = np.round((other - values[inwards][0]) / (2 * np.pi))
        return track._replace(values=values + 2 * np.pi * turns)

    return list(map(matched, tracks))


def keep_surroundings(
    around: Surroundings, written: dict[Object, Action], timing: Timing
) -> Job[None]:
    """Curves that the take does not key, such as a face's, are kept whole."""
    for owner, action in written.items():
        animation, (first, last) = around.animations[owner], timing[:2]
        curves = {key_of(curve): curve for curve in actions.fcurves(action, owner)}
        span: list[float] = [first, last]
        for count, key in enumerate(curves | animation.curves):
            if count % 100 == 0:
                yield Progress(
                    count / (len(curves) + len(animation.curves)), "Keeping the other keys"
                )
            if key not in curves:
                source = animation.curves[key]
                (path, index), none = key, np.zeros(0)
                curve = actions.write_curve(action, owner, path, index, none, none, source.group)
                set_keys(curve, source.keys)
            else:
                keys = _spliced(around, animation, curves[key], timing)
                set_keys(curves[key], keys)
                span += keys["co"][[0, -1], 0].tolist()
        action.frame_start, action.frame_end = min(span), max(span)
        for name, frame in animation.markers:
            if (around.seams.first is not None and frame <= first) or (
                around.seams.last is not None and frame > last
            ):
                action.pose_markers.new(name).frame = frame


def _spliced(
    around: Surroundings, animation: ObjectAnimation, curve: FCurve, timing: Timing
) -> Keys:
    key = key_of(curve)
    frames, values = actions.read_keys(curve).astype(float).T
    if len(frames) == 1:
        frames, values = np.array(timing[:2], float), values.repeat(2)
    steps: list[float] = []
    outer = {}
    for inwards, seam in around.seams.sides():
        side = -(inwards.step or 1)
        other = animation.value(key, np.array([float(seam)]))[0]
        frames, values = frames[inwards], values[inwards].copy()
        if key[0].endswith(_ROTATIONS) and abs(other - values[0]) > _SAME:
            # The same rotation, spelt another way: the change must not be interpolated.
            frames = np.insert(frames, 1, seam - side * _INSTANT)
            values = np.insert(values, 1, values[0])
            steps.append(frames[:2].min())
        values[0] = other
        frames, values = frames[inwards], values[inwards]
        if key in animation.curves:
            outer[side] = _beyond(animation.curves[key], seam, side)
    middle = straight_keys(frames, values)
    middle["interpolation"][np.isin(frames, steps)] = _CONSTANT
    parts = [outer.get(-1), middle, outer.get(1)]
    for side, at in ((-1, 0), (1, -1)):
        if side in outer:  # Its key on the seam stands in for the take's, and shapes its own side.
            if side < 0:
                outer[side]["interpolation"][-1] = middle["interpolation"][0]
            for name in middle:
                middle[name] = np.delete(middle[name], at, axis=0)
    keys = {name: np.concatenate([part[name] for part in parts if part]) for name in middle}
    heights = [keys[name][:, 1] for name in ("co", "handle_left", "handle_right")]
    return keys if np.ptp(heights) else {name: table[:1] for name, table in keys.items()}


def _beyond(curve: KeyedCurve, seam: int, side: int) -> Keys:
    """A curve's keys before (-1) or after (1) a seam, with one on the seam itself.

    Where the seam cuts between two keys, that piece gets a key on every frame.
    """
    times = curve.keys["co"][:, 0]
    kept = side * (times - seam) > -_SAME
    keys = {name: table[kept] for name, table in curve.keys.items()}
    # Automatic handles would follow their new neighbours.
    keys["handle_left_type"][:] = keys["handle_right_type"][:] = _FREE
    reach = float((side * (times[kept] - seam)).min()) if kept.any() else 1.0
    if reach < _SAME:
        return keys
    frames = np.sort(seam + side * np.arange(np.ceil(reach - _SAME)))
    level = not kept.any() or kept.all()
    frames = np.array([float(seam)]) if level else frames
    cut = straight_keys(frames, curve.sample(frames))
    held = np.flatnonzero(times < seam)[-1:]
    if (curve.keys["interpolation"][held] == _CONSTANT).any():
        cut = straight_keys(np.array([seam]), curve.sample(np.array([float(seam)])))
        cut["interpolation"][:] = _CONSTANT
    elif side < 0:
        keys["interpolation"][-1:] = actions.LINEAR
    parts = [keys, cut][::-side]
    return {name: np.concatenate([part[name] for part in parts]) for name in keys}
