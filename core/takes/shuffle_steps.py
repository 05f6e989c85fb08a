"""Small extra steps for a character that turns or shifts on the spot with no clip for it."""

import numpy as np

from ..arrays import Bools, Floats, runs
from ..ground import GroundTransform, flat, to_world

STEP_TICKS = 9
STEP_ARC = 0.06 * np.sin(np.linspace(0, np.pi, STEP_TICKS + 1)) ** 2  # leg lengths high, by tick
STRAIN = 0.13  # leg lengths that a planted foot's place may move before it steps there
_TURN_STRAIN = 0.3  # leg lengths that a radian of turning counts as
_SHORTEST_STAND = 12  # ticks with every foot down; a walk's double support is shorter


def shuffle_steps(
    ankles: Floats, root: GroundTransform, down: Bools, size: float
) -> tuple[Bools, Floats]:
    """Where to add steps: which feet are lifted (ticks - 1, legs), and how high (ticks, legs).

    `ankles` (ticks, legs, 3) are in character space, and `down` says which feet are planted. Only
    the root's motion counts, since a clip's shifts of weight need no step.
    """
    lifted, heights = np.zeros(down.shape, bool), np.zeros(ankles.shape[:2])
    for start, stop in runs(down.all(1)):
        if stop - start < _SHORTEST_STAND:
            continue
        track = root.pick(slice(start, stop + 1))
        places = flat(
            to_world(np.broadcast_to(ankles[start], (stop + 1 - start, *ankles.shape[1:])), track)
        )
        planted = np.zeros(ankles.shape[1], int)
        legs, tick = np.arange(len(planted)), 0
        while tick + STEP_TICKS < len(places):
            lands = tick + STEP_TICKS
            strain = np.abs(places[lands] - places[planted, legs]) / size
            strain += _TURN_STRAIN * np.abs(track.yaw[lands] - track.yaw[planted])
            leg = int(strain.argmax())
            if strain[leg] < 1.5 * STRAIN:
                tick += 2
                continue
            lifted[start + tick : start + lands, leg] = True
            heights[start + tick : start + lands + 1, leg] = STEP_ARC * size
            planted[leg] = tick = lands
    return lifted, heights
