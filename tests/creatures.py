"""Generated animals with any number of legs, and with parts that are easily taken for legs."""

from dataclasses import dataclass, replace

import numpy as np
from motion_matching.core import quat
from motion_matching.core.rigs.body import find_body, survey
from motion_matching.core.rigs.rig import Channels, Rig, SampledClip, compose, transform
from motion_matching.core.rigs.skin import skin_of

HIP, SPEED, CYCLE = 0.5, 0.45, 30  # metres, metres a second, frames
_DUTY = 0.6
_UP = np.array([0, 0, 1.0])


@dataclass(frozen=True)
class Creature:
    rig: Rig
    vertices: np.ndarray
    owners: np.ndarray
    clips: dict
    feet: tuple[str, ...]

    @property
    def skin(self):
        return skin_of(self.rig, self.vertices, self.owners)

    def surveys(self, *clips):
        return [survey(self.rig, self.rig.evaluate, self.clips[n]) for n in clips or self.clips]

    def body(self, *clips, skinned=True, feet=(), guess=True):
        return find_body(
            self.rig, self.surveys(*clips), feet, self.skin if skinned else None, guess
        )

    def names(self, body):
        return tuple(self.rig.names[leg.ankle] for leg in body.legs)

    def with_tails(self, tails):
        """The same heads and motion, with each bone pointing at another tail (bones, 3)."""
        old, heads = self.rig.rest, self.rig.rest[:, :3, 3]
        rig = _rig(self.rig.names, self.rig.parents, heads, tails)
        axes = np.linalg.solve(old, rig.rest)[:, :3, :3]
        turn, clips = quat.from_matrix(axes), {}
        for name, clip in self.clips.items():
            location = (clip.channels.location[..., None, :] @ axes)[..., 0, :]
            rotation = quat.multiply(
                quat.inverse(turn), quat.multiply(clip.channels.rotation, turn)
            )
            channels = clip.channels._replace(location=location, rotation=rotation)
            clips[name] = replace(clip, channels=channels)
        return replace(self, rig=rig, clips=clips)


def _pointing(heads, tails):
    way = tails - heads + (1e-6, 0, 0)
    return compose(heads, quat.between(np.broadcast_to([0, 1.0, 0], way.shape), way))


def _rig(names, parents, heads, tails):
    count = len(names)
    everyone = np.ones(count, bool)
    return Rig(
        names=tuple(names),
        parents=np.array(parents),
        rest=_pointing(heads, tails),
        lengths=np.linalg.norm(tails - heads, axis=1),
        deforms=everyone,
        targets=((),) * count,
        home=np.eye(4),
        location_axes=np.tile(np.eye(3), (count, 1, 1)),
        plain=everyone,
        basis=np.tile(np.eye(4), (count, 1, 1)),
        controls=np.arange(count),
        keyed=everyone,
        properties=(),
    )


def creature(
    pairs=2, *, paws=True, loose=False, sprawl=0.0, unsteady=0.0, tail=False, wings=None, coat=False
):
    """Its names say nothing about feet, and its clips are in place.

    `loose` hangs the paws on the root, as an exported IK rig has them. `unsteady` varies a planted
    foot's speed by that share. `wings` is the height of the tips of two wings that hang and flap.
    """
    bones, legs = {"root": (None, (0, 0, 0), (0, 0.2, 0))}, []
    spine = np.linspace(0.2, -0.2, pairs) * (pairs - 1)
    for at, y in enumerate(spine):
        bones[f"body{at}"] = f"body{at - 1}" if at else "root", (0, y, HIP), (0, y - 0.4, HIP)
    front, y = f"body{pairs - 1}", spine[-1]
    bones["neck"] = front, (0, y - 0.4, HIP), (0, y - 0.45, 0.8)
    bones["head"] = "neck", (0, y - 0.45, 0.8), (0, y - 0.6, 0.8)
    if tail:
        points = [
            (0, spine[0] + back, z)
            for back, z in ((0.1, HIP), (0.3, 0.2), (0.5, 0.02), (0.7, 0.02))
        ]
        for at in range(3):
            bones[f"tail{at}"] = f"tail{at - 1}" if at else "body0", *points[at : at + 2]
    for side, x in (("a", 1), ("b", -1)):
        if wings is not None:
            points = [(0.1 * x, y, 0.6), (0.35 * x, y, 0.45), (0.4 * x, y, wings + 0.02)]
            points.append((0.4 * x, y + 0.1, wings + 0.02))
            for at in range(3):
                parent = f"wing{at - 1}{side}" if at else front
                bones[f"wing{at}{side}"] = parent, *points[at : at + 2]
    for at in reversed(range(pairs)):
        for side, x in (("a", 1), ("b", -1)):
            name, y = f"{at}{side}", spine[at]
            hip, end = np.array([0.12 * x, y, HIP]), np.array([(0.12 + sprawl) * x, y, 0.05 * paws])
            knee = (hip + end) / 2 + (
                (0.4 * sprawl * x, 0, 0.5 * sprawl) if sprawl else (0, -0.14, 0)
            )
            bones[f"upper{name}"] = f"body{at}", hip, knee
            bones[f"lower{name}"] = f"upper{name}", knee, end
            if coat:
                hem = np.add(end, (0.08 * x, 0, -0.02))
                bones[f"coat{name}"] = f"upper{name}", (hip + hem) / 2, hem
                bones[f"hem{name}"] = f"coat{name}", hem, np.add(hem, (0.02 * x, 0, 0))
            if paws:
                bones[f"end{name}"] = (
                    "root" if loose else f"lower{name}",
                    end,
                    np.add(end, (0, -0.08, 0)),
                )
            legs.append((name, (at + (x < 0)) / 2 % 1))

    names = list(bones)
    heads, tails = (np.array([bone[part] for bone in bones.values()], float) for part in (1, 2))
    parents = [names.index(bone[0]) if bone[0] else -1 for bone in bones.values()]
    rig = _rig(names, parents, heads, tails)
    corners = np.array(list(np.ndindex(2, 2, 2))) * 2 - 1
    radii = np.array([0.05 if name.startswith("end") else 0.02 for name in names])[1:, None, None]
    vertices = np.concatenate([ends[1:, None] + corners * radii for ends in (heads, tails)], 1)
    vertices = np.maximum(vertices.reshape(-1, 3), (-np.inf, -np.inf, 0))
    clips = {name: _clip(rig, name, legs, unsteady) for name in ("Idle", "Walk", "Beg", "Scratch")}
    feet = tuple(f"{'end' if paws else 'lower'}{name}" for name, _ in legs)
    return Creature(rig, vertices, np.repeat(np.arange(1, len(names)), 16), clips, feet)


def _step(phase, unsteady):
    """A walking foot's offsets (frames, 3) from its place at rest."""
    stride, stance = SPEED * CYCLE / 30 * _DUTY, np.minimum(phase / _DUTY, 1)
    swing = np.maximum(phase - _DUTY, 0) / (1 - _DUTY)
    back = stance + unsteady * np.sin(4 * np.pi * stance) / (4 * np.pi)
    back -= swing**2 * (3 - 2 * swing)
    return np.stack([0 * phase, stride * (back - 0.5), 0.07 * np.sin(np.pi * swing)], 1)


def _clip(rig, name, legs, unsteady):
    time = np.linspace(0, 1, CYCLE + 1)
    wave, index = np.sin(2 * np.pi * time)[:, None], rig.names.index
    heads, tails = rig.ends(rig.rest)
    moves = np.tile(np.eye(4), (len(time), len(heads), 1, 1))  # from rest, in the world

    def about(pivot, turn, to=None):
        place = (pivot if to is None else to) - quat.rotate(turn, pivot)
        return compose(place, turn)

    for limb, axis in (("tail0", _UP), ("wing0a", (0, 0, 1.0)), ("wing0b", (0, 0, -1.0))):
        if limb in rig.names:
            swung = about(heads[index(limb)], quat.from_rotation_vector(0.3 * wave * axis))
            moves[:, rig.ancestry[:, index(limb)]] = swung[:, None]
    for leg, lead in legs:
        upper, lower = index(f"upper{leg}"), index(f"lower{leg}")
        hip, knee, end = heads[upper], heads[lower], tails[lower]
        offset = np.zeros((len(time), 3))
        if name == "Walk":
            offset = _step((time + lead) % 1, unsteady)
        elif name == "Scratch" and leg == "0a":
            offset += (0, -0.1, 0.2) + 0.1 * wave * _UP
        aim = end + offset - hip
        thigh, shin = np.linalg.norm(knee - hip), np.linalg.norm(end - knee)
        reach = np.linalg.norm(aim, axis=1, keepdims=True)
        along, pole = (thigh**2 - shin**2 + reach**2) / (2 * reach), knee - (hip + end) / 2
        pole = pole - aim * (aim @ pole)[:, None] / reach**2
        pole *= np.sqrt(thigh**2 - along**2) / np.linalg.norm(pole, axis=1, keepdims=True)
        bent = hip + aim * along / reach + pole
        moves[:, upper] = about(hip, quat.between(knee - hip + 0 * aim, bent - hip))
        moves[:, lower] = about(knee, quat.between(end - knee + 0 * aim, hip + aim - bent), bent)
        if f"end{leg}" in rig.names:
            moves[:, index(f"end{leg}"), :3, 3] = offset
    if name == "Beg":  # all but the hind legs rear up
        reared = about(heads[index("body0")], quat.from_rotation_vector(np.array([-1.1, 0, 0])))
        front = [not bone.startswith(("root", "upper0", "lower0", "end0")) for bone in rig.names]
        moves[:, front] = reared @ moves[:, front]
    above = np.where(rig.parents[:, None, None] >= 0, moves[:, rig.parents], np.eye(4))
    bases = np.linalg.solve(above @ rig.rest, moves @ rig.rest)
    location, rotation = transform(bases, np.zeros(3)), quat.from_matrix(bases[..., :3, :3])
    parts = location, quat.continuous(rotation), np.ones_like(location), np.zeros((len(time), 0))
    return SampledClip(name, CYCLE / 30, Channels(*parts), np.tile(np.eye(4), (len(time), 1, 1)))
