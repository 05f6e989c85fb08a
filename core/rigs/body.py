"""Finds a rig's legs, hands, sides, facing and leg length from sample poses."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..ground import GroundTransform, flat, to_character, turn, unwrapped
from .anatomy import anatomy_of
from .foot_size import FootSize, foot_size
from .leg_detection import Leg, find_legs
from .rig import Evaluate, Rig, SampledClip, transform
from .skin import Skin

SURVEY_FRAMES = 12  # of each clip, to find the body
_STEP = 0.75  # leg lengths: a step, which gives the size of a body whose legs do not bend
_LONGEST_ARM = 1.15  # leg lengths, from the trunk to the fingertips


@dataclass(frozen=True)
class Body:
    legs: tuple[Leg, ...]  # left before right, front before back
    sides: tuple[int, ...]  # 1 for a left leg, -1 for a right one
    pelvis: int  # the last bone that all legs hang from, or -1
    hands: tuple[int, ...]  # left and right, on a biped that has arms
    leg_length: float  # the unit of every threshold
    pelvis_left: tuple[float, ...] | None  # in the pelvis's axes, where hip joints cannot tell
    raised: tuple[float, ...] = ()  # each planted foot's lowest joint, above the lowest foot's
    hand_scale: float = 1.0  # shrinks long arms to a human's, so that limits in leg lengths fit
    doubt: str = field(default="", compare=False)  # why the detected feet may be the wrong ones
    next_best: tuple[int, ...] = field(default=(), compare=False)  # the next likeliest foot bones
    foot_size: FootSize = field(default=FootSize(), compare=False)

    @cached_property
    def bones(self) -> Ints:
        """The bones whose matrices `landmarks` takes."""
        return np.array([*self.leg_bones.ravel(), max(self.pelvis, 0), *self.hands])

    @cached_property
    def leg_bones(self) -> Ints:
        """(legs, 4): hip, knee, ankle and toe."""
        return np.array([leg.bones for leg in self.legs])

    def assumption(self, rig: Rig) -> str:
        """A sentence on which feet were assumed and why that may be wrong, or nothing."""
        feet = ", ".join(rig.names[leg.ankle] for leg in self.legs)
        return self.doubt and f"The feet are assumed to be {feet}: {self.doubt}."

    def joints(self, matrices: Floats) -> Floats:
        """The legs' joints (..., legs, 4, 3) from the matrices of `leg_bones`."""
        if not any(leg.tip for leg in self.legs):
            return matrices[..., :3, 3].astype(float)
        return transform(matrices, np.array([leg.offsets for leg in self.legs]))


@dataclass(frozen=True)
class Landmarks:
    """Where the body is in each frame of a clip."""

    joints: Floats  # (frames, legs, 4, 3): hip, knee, ankle, toe
    hands: Floats  # (frames, hands, 3) drawn towards the hips by `Body.hand_scale`
    heading: Floats  # (frames,) the yaw of the hips, unwrapped

    @cached_property
    def centre(self) -> Floats:
        return self.joints[:, :, 0].mean(1)

    @property
    def feet(self) -> Floats:
        """(frames, legs, 2, 3): ankles and toes."""
        return self.joints[:, :, 2:]

    @cached_property
    def place(self) -> GroundTransform:
        return GroundTransform(flat(self.centre), self.heading)


def landmarks(body: Body, matrices: Floats) -> Landmarks:
    """From the matrices (frames, bones, 4, 4) of `body.bones`."""
    count = 4 * len(body.legs)
    joints = body.joints(matrices[:, :count].reshape(len(matrices), -1, 4, 4, 4))
    # With its frames side by side in memory, a mean or a minimum over legs is far quicker.
    joints = np.asfortranarray(joints)
    hands = np.array(matrices[:, count + 1 :, :3, 3], float, order="F")
    if body.pelvis_left is None:
        left = flat(joints[:, :, 0]) @ (np.array(body.sides) - sum(body.sides) / len(body.sides))
    else:
        left = flat(matrices[:, count, :3, :3] @ np.array(body.pelvis_left))
    if body.hand_scale != 1:
        hands = hands + (1 - body.hand_scale) * (joints[:, :, 0].mean(1, keepdims=True) - hands)
    return Landmarks(joints, hands, unwrapped(np.angle(left)))


def survey(rig: Rig, evaluate: Evaluate, sampled: SampledClip) -> Floats:
    """Every bone's world matrix on a few frames of a clip: (frames, bones, 4, 4)."""
    frames = np.unique(np.linspace(0, sampled.frames - 1, SURVEY_FRAMES).round().astype(int))
    return sampled.matrices(evaluate, np.arange(len(rig.names)), frames).astype(np.float32)


def find_body(
    rig: Rig,
    surveys: list[Floats],
    feet: tuple[str, ...] = (),
    skin: Skin | None = None,
    guess: bool = False,
) -> Body | None:
    """The body in some clips' surveys, or None for a rig without feet.

    With `guess`, the likeliest limbs are taken for legs where none is clearly one.
    """
    anatomy = anatomy_of(rig, surveys, skin, feet)
    legs, choice = find_legs(rig, anatomy, feet, guess)
    if not legs:
        return None
    matrices, heads = np.concatenate(surveys).astype(float), anatomy.points[:, : anatomy.bones]
    matrices[..., :3, 3] = heads
    hips, knees = [leg.hip for leg in legs], [leg.knee for leg in legs]
    common = np.flatnonzero(rig.ancestry[knees].all(0) & ~np.isin(range(len(rig.names)), knees))
    pelvis = int(common[-1]) if len(common) else -1
    limbs = [(leg.hip, leg.knee, leg.ankle + anatomy.bones * bool(leg.tip)) for leg in legs]
    reach = length(np.diff(anatomy.points[: len(surveys[0]), np.array(limbs)], axis=2)).sum(-1)
    size = float(np.median(reach.mean(1)))
    if not all(leg.bends for leg in legs):
        feet_apart = anatomy.distance(limbs[0][2], limbs[-1][2]).max()
        size = max(size, rig.size / 2, feet_apart / _STEP if len(legs) == 2 else 0)

    hips_apart = length(heads[:, hips] - heads[:, hips[:1]]).mean(0).max() > 0.03 * size
    if hips_apart:
        sides, pelvis_left = _sides(rig, legs, flat(heads[:, hips])), None
    else:
        sides, pelvis_left = _sides_at_rest(rig, legs, max(pelvis, 0))
    body = Body(tuple(legs), sides, pelvis, (), float(f"{size:.3g}"), pelvis_left)
    marks = landmarks(body, matrices[:, body.bones])
    starts = np.cumsum([0] + [len(clip) for clip in surveys[:-1]])
    local = to_character(heads, marks.place).mean(0)
    if _faces_backwards(rig, body, marks, local, starts):
        sides = tuple(-side for side in sides)
        pelvis_left = pelvis_left and tuple(-value for value in pelvis_left)
        local[:, :2] *= -1
    order = _in_pairs(
        np.array(sides), local[hips, 1] + local[[leg.ankle for leg in legs], 1] / 4, bool(feet)
    )
    hands, arm = _hands(rig, legs, heads, local, size) if len(legs) == 2 else ((), 0.0)
    return Body(
        tuple(legs[index] for index in order),
        tuple(sides[index] for index in order),
        pelvis,
        hands,
        body.leg_length,
        pelvis_left,
        _raised(marks.feet[:, order], body.leg_length),
        round(_LONGEST_ARM / max(arm / size, _LONGEST_ARM), 1),
        choice.doubt,
        tuple(ankle % anatomy.bones for ankle in choice.next_best),
        foot_size(rig, body.joints(rig.home @ rig.rest[body.leg_bones])[:, 2:], skin, size),
    )


def _in_pairs(sides: Ints, back: Floats, given: bool) -> Ints:
    """The legs' order: left before right, and front before back unless they were given in pairs."""
    rank = np.array(
        [((sides == side) & (back < at)).sum() for side, at in zip(sides, back, strict=True)]
    )
    order = np.lexsort((-sides, rank))
    pairs = order[: len(order) // 2 * 2].reshape(-1, 2)
    in_pairs = ((pairs[:, 0] % 2 == 0) & (pairs[:, 1] == pairs[:, 0] + 1)).all()
    return np.arange(len(sides)) if given and in_pairs else order


def _raised(feet: Floats, size: float) -> tuple[float, ...]:
    """Each planted foot's height over the lowest. A front paw's last joint may be higher."""
    heights = np.percentile(feet[..., 2].min(2), 25, axis=0)
    steps = np.round((heights - heights.min()) / (0.02 * size)) * (len(heights) > 2)
    return tuple((steps * 0.02 * size).tolist())


def _sides(rig: Rig, legs: list[Leg], hips: Floats) -> tuple[int, ...]:
    """1 or -1 for each leg, taking the first for a left one. `hips` is (frames, legs)."""
    twin = 1
    if len(legs) > 2:  # A bent spine takes both front legs to one side of the hind ones.
        twin = _twin_of_first(rig, legs)
        hips = flat(transform(rig.home, rig.rest[[leg.hip for leg in legs], :3, 3]))[None]
    across = (hips[:, 0] - hips[:, twin]).conj()[:, None]
    lateral = ((hips - hips.mean(1, keepdims=True)) * across).real.mean(0)
    return tuple(1 if value > 0 else -1 for value in lateral)


def _twin_of_first(rig: Rig, legs: list[Leg]) -> int:
    """The leg whose exchange with the first best reflects the rest pose onto itself."""
    heads = transform(rig.home, rig.rest[:, :3, 3])
    ends = heads[[[leg.hip, leg.ankle] for leg in legs]].mean(1)
    points = heads[rig.visible][:: rig.visible.sum() // 100 + 1]
    errors = []
    for end in ends[1:]:
        normal = unit((ends[0] - end) * (1, 1, 0))
        image = points - 2 * np.outer((points - (ends[0] + end) / 2) @ normal, normal)
        gaps = length(image[:, None] - heads).min(1)
        # A body that is the same at both ends is taken to be modelled facing along Y.
        errors.append(gaps.mean() / rig.size + 0.003 * abs(normal[1]))
    return 1 + int(np.argmin(errors))


def _sides_at_rest(
    rig: Rig, legs: list[Leg], pelvis: int
) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """For feet that hang from one point: sides, and the pelvis's axis that points left."""
    ankles = transform(rig.home, rig.rest[[leg.ankle for leg in legs], :3, 3])
    across = flat(ankles[0] - ankles[min(1, len(legs) - 1)])
    left = np.array([across.real, across.imag, 0]) if abs(across) > 1e-6 else np.array([1.0, 0, 0])
    left *= -1 if left[0] < 0 else 1
    sides = tuple(1 if value >= 0 else -1 for value in (ankles - ankles.mean(0)) @ left)
    return sides, tuple(unit(np.linalg.solve((rig.home @ rig.rest[pelvis])[:3, :3], left)).tolist())


def _faces_backwards(rig: Rig, body: Body, marks: Landmarks, local: Floats, starts: Ints) -> bool:
    """Whether left and right are swapped, judged by the toes, then swing and travel, then knees.

    Paws fold back and an animal's knees bend both ways, so its gait or else its rest pose decides.
    """
    size, legs = body.leg_length, body.leg_bones
    toes = (local[legs[:, 3], 1] - local[legs[:, 2], 1]).mean() / size
    if abs(toes) > 0.03 and len(legs) <= 2:
        return bool(toes > 0)
    within = ~np.isin(np.arange(1, len(marks.heading)), starts)
    facing = turn(-marks.heading[:-1])
    travel = (np.diff(flat(marks.centre)) * facing).imag[within] / size
    feet = flat(marks.feet[:, :, 0] - marks.centre[:, None])
    swing = (np.diff(feet, axis=0) * facing[:, None]).imag[within] / size
    lift = (marks.feet[1:, :, 0, 2] + marks.feet[:-1, :, 0, 2])[within] / size
    if len(legs) > 2:
        lift = lift - lift.mean(0)
        # In a gait every foot goes one way while it is lifted. In a kick or a turn, some do not.
        ways = (swing * lift).sum(0) / (length(swing.T) * length(lift.T) + 1e-3)
        if np.ptp(np.sign(ways)) == 0 and abs(ways.mean()) > 0.25:
            return bool(ways.mean() > 0)
        return bool(travel.sum() > 0) if abs(travel.sum()) > 1 else _rests_backwards(rig, body)
    evidence = np.clip(travel, -0.2, 0.2).sum() + (swing * (lift - lift.mean())).sum()
    if abs(evidence) > 0.05:
        return bool(evidence > 0)
    ahead = to_character(marks.joints, marks.place)[..., 1].mean((0, 1))
    return bool(ahead[1] - ahead[[0, 2]].mean() > 0.01 * size)


def _rests_backwards(rig: Rig, body: Body) -> bool:
    """Whether the toes point backwards at rest or, if they point neither way, the body faces +Y."""
    marks = landmarks(body, (rig.home @ rig.rest[body.bones])[None])
    feet = to_character(marks.feet, marks.place)[0, ..., 1]
    toes = np.diff(feet).mean() / body.leg_length
    return bool(
        toes > 0 if abs(toes) > 0.03 and len(body.legs) <= 4 else np.cos(marks.heading[0]) < 0
    )


def _hands(
    rig: Rig, legs: list[Leg], heads: Floats, local: Floats, size: float
) -> tuple[tuple[int, ...], float]:
    """Each side's joint that is farthest from the trunk along its bones, and how far that is."""
    links = np.where(rig.parents >= 0, length(heads[0] - heads[0, rig.parents]), 0)
    upper = rig.visible & ~rig.ancestry[:, [leg.hip for leg in legs]].any(1)
    hands = []
    for side in (1, -1):
        outside = upper & (side * local[:, 0] > 0.08 * size)
        reach = (rig.ancestry & outside) @ links * outside
        if reach.max() < 0.4 * size:
            return (), 0.0
        hands.append(int(reach.argmax()))
    return tuple(hands), float(reach.max())
