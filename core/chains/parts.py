"""The body parts that a user can map, each to the bone that starts it."""

HIPS, CHEST, HEAD = "hips", "chest", "head"
SIDES = ("left", "right")
ARM, LEG = ("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot")
NO_BONE = -1

Parts = dict[str, int]


def limb_parts(side: str, limb: tuple[str, ...]) -> tuple[str, ...]:
    """Such as "left_thigh", "left_shin" and "left_foot"."""
    return tuple(f"{side}_{joint}" for joint in limb)


# A four-legged body's front legs are its arms.
PARTS = (
    *(HIPS, CHEST, HEAD),
    *(part for limb in (ARM, LEG) for side in SIDES for part in limb_parts(side, limb)),
)


def label(part: str) -> str:
    return part.replace("_", " ").title()
