"""The demo's clips as `SampledClip`s, and ways to restyle or spoil them."""

from dataclasses import replace

import numpy as np
from demo_database import RIG, sampled_clip_of
from motion_matching.core import quat
from motion_matching.core.demo import clips
from motion_matching.core.ground import GroundTransform

RATE, WALK, RUN = 30, 1.3, 3.2
BONE = RIG.names.index


def idle(name="Idle"):
    return replace(sampled_clip_of(clips.idle(name=name)), cyclic=False)


def gait(speed=WALK, name="Walk", **options):
    return replace(sampled_clip_of(clips.cycle(speed, name=name, **options)), cyclic=False)


def hips_of(clip):
    return clip.matrices(RIG.evaluate, np.array([BONE("hips")]))[:, 0, :3, 3]


def joined(*parts, name="Take"):
    """One take, in which each part goes on from where the last one's root has got to."""
    place, placements = np.eye(4), []
    for part in parts:
        placements.append(place @ part.placement[:-1])
        place = (
            place @ part.matrices(RIG.evaluate, np.array([0]))[-1, 0] @ np.linalg.inv(RIG.rest[0])
        )
    channels = zip(*(part.channels.pick(slice(-1)) for part in parts), strict=True)
    placement = np.concatenate(placements)
    return replace(
        parts[0],
        name=name,
        duration=(len(placement) - 1) / RATE,
        channels=parts[0].channels._make(map(np.concatenate, channels)),
        placement=placement,
    )


def start_and_stop(*between):
    """Sets off, walks three strides and stops; then does the same again after each other part."""
    ends = [sampled_clip_of(make(WALK)) for make in (clips.start, clips.stop)]
    walk = [ends[0], gait(), gait(), gait(), ends[1]]
    parts = walk + [part for other in between for part in (other, *walk)]
    return replace(joined(*parts), cyclic=False)


def moved(clip, offsets):
    placement = clip.placement.copy()
    placement[:, :3, 3] += offsets
    return replace(clip, placement=placement)


def raised_by(clip, heights):
    return moved(clip, np.multiply.outer(heights, (0, 0, 1)))


def pinned(clip, axes=(1, 1, 1)):
    hips = hips_of(clip)
    return moved(clip, (hips[0] - hips) * axes)


def unturned(clip, angle):
    """A turn with its root's rotation taken out, as a game engine wants it."""
    root = clip.matrices(RIG.evaluate, np.array([0]))[:, 0] @ np.linalg.inv(RIG.rest[0])
    yaw = np.unwrap(np.arctan2(root[:, 1, 0], root[:, 0, 0]))
    assert np.isclose(yaw[-1], angle)
    return replace(clip, placement=GroundTransform(0j * yaw, -yaw).matrix())


def with_rotations(clip, rotation):
    return replace(clip, channels=clip.channels._replace(rotation=rotation.astype(np.float32)))


def bent(clip, angles, *bones):
    """With bones turned about their own X by `angles` (frames,)."""
    rotation, turns = clip.channels.rotation.copy(), np.multiply.outer(angles, (1, 0, 0))
    for bone in map(BONE, bones):
        rotation[:, bone] = quat.multiply(rotation[:, bone], quat.from_rotation_vector(turns))
    return with_rotations(clip, rotation)


def squatting(clip, depth):
    """With the knees bent by `depth` (frames,), from 0 to 1, and the feet kept on the floor."""
    feet = np.array([BONE("foot.L")])
    low = bent(bent(clip, -1.2 * depth, "thigh.L", "thigh.R"), 2.0 * depth, "shin.L", "shin.R")
    before, after = (own.matrices(RIG.evaluate, feet)[:, 0, :3, 3] for own in (clip, low))
    return moved(low, before - after)


def swell(clip):
    """From 0 up to 1 and back over a clip."""
    return np.sin(np.linspace(0, np.pi, clip.frames)) ** 2


def jittery(clip, degrees, seed=0):
    random = np.random.default_rng(seed)
    turns = random.normal(0, np.radians(degrees), clip.channels.location.shape)
    turns[:, 0] = 0
    rotation = quat.multiply(clip.channels.rotation, quat.from_rotation_vector(turns))
    return moved(with_rotations(clip, rotation), random.normal(0, degrees / 100, (clip.frames, 3)))


def held(clip, frame, count):
    """With a frame repeated `count` more times."""
    return clip.pick(np.sort(np.append(np.arange(clip.frames), [frame] * count)))


def eased_from_rest(clip, count):
    clip = held(clip, 0, count)
    rotation, share = clip.channels.rotation.copy(), (np.arange(count) / count)[:, None, None]
    first = quat.nearest(rotation[0], quat.IDENTITY)
    rotation[:count] = quat.normalize(quat.IDENTITY * (1 - share) + first * share)
    return with_rotations(clip, rotation)


def lost(clip, frame, count):
    """With the hips at the origin for some frames after one."""
    clip = held(clip, frame, count)
    gone = np.isin(np.arange(clip.frames), frame + 1 + np.arange(count))
    return moved(clip, -hips_of(clip) * gone[:, None])
