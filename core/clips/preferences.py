"""Chooses among clips whose motion would do for the same job, by their names and their poses."""

import numpy as np

from ..arrays import length
from ..rigs import names
from .activities import keeps_stepping
from .verdicts import Candidate

_SHORTEST_IDLE = 1.0  # seconds, where there is a choice
_CALM = 0.2  # leg lengths a second: fidget that no idle is blamed for
_SAME_VELOCITY = 0.15  # of a cycle's speed
_SAME_TURN_RATE = 0.1  # radians a second
_OTHER_GAIT = 1.4  # the least ratio of a run's speed to a walk's
_SHORTEST_GAIT = 3.0  # leg lengths travelled, which no lunge or stagger is


def prefer(clips: list[Candidate], size: float) -> None:
    """Leaves out, or sets apart, each clip that has a plainer rival."""
    _doubt_other_activities([clip for clip in clips if not clip.reason], size)
    kept = [clip for clip in clips if not clip.reason]
    for moving in (True, False):
        _keep_one_plain_style([clip for clip in kept if bool(clip.speed) == moving])
    _set_variants_apart([clip for clip in kept if clip.is_plain])
    _set_slow_runs_apart([clip for clip in kept if clip.is_plain and clip.clip.loops])
    idles = [clip for clip in kept if clip.is_plain and clip.is_idle]
    named = [clip for clip in idles if names.is_idle(clip.words)]
    for clip in idles:
        if named and clip not in named and clip.automatic:
            clip.reason = f'it stands, and "{named[0].clip.name}" is the idle'
    _exclude_odd_idles([clip for clip in kept if clip.is_plain], size)


def _doubt_other_activities(clips: list[Candidate], size: float) -> None:
    """A name such as "Attack" counts against a clip only where another can take its place."""
    said = {clip: names.other_activity(clip.words) for clip in clips if clip.automatic}
    rivals = [clip for clip in clips if not said.get(clip)]
    for clip, activity in said.items():
        if not activity:
            continue
        alike = [rival for rival in rivals if _can_replace(rival, clip, size)]
        if clip.speed and names.is_travel(clip.words):
            # In a take, the activity has been found and left out. A cycle may be all of it.
            if clip.usable.all() and any(clip.tags <= rival.tags for rival in alike):
                clip.set_apart({activity})
        elif alike or not (clip.strides or _is_calm(clip, size)):
            clip.reason = f'not locomotion: its name says "{activity}"'
        else:
            job = ("runs" if "run" in clip.tags else "walks") if clip.speed else "stands"
            clip.notes.append(f'used although its name says "{activity}": no other clip {job}')


def _can_replace(rival: Candidate, clip: Candidate, size: float) -> bool:
    """Whether both stand or both travel, unless one walks and the other runs a steady gait."""
    if not (rival.speed and clip.speed):
        return rival.speed == clip.speed
    slower, faster = sorted((rival.speed, clip.speed))
    if ("run" in rival.tags) == ("run" in clip.tags) or faster < _OTHER_GAIT * slower:
        return True
    steady = clip.strides and keeps_stepping(clip.frame_data)
    return not (steady and clip.way > _SHORTEST_GAIT * size)


def _fidget(clip: Candidate, size: float) -> float:
    return float(clip.frame_data.fidget[clip.usable].mean() / size)


def _is_calm(clip: Candidate, size: float) -> bool:
    return clip.is_idle and clip.clip.duration >= _SHORTEST_IDLE and _fidget(clip, size) < _CALM


def _keep_one_plain_style(clips: list[Candidate]) -> None:
    """If every clip is special, makes the plainest style ordinary, as in a pack of rifle clips."""
    if clips and all(clip.special for clip in clips):
        styles = [frozenset(clip.special) for clip in clips]
        plain = min(styles, key=lambda style: ("crouch" in style, len(style), -styles.count(style)))
        for clip in clips:
            clip.special -= plain


def _set_variants_apart(clips: list[Candidate]) -> None:
    """Where two clips move alike and one's name adds words to the other's, those are its tags."""
    plain = [(clip, set(clip.words)) for clip in clips if any(map(names.is_locomotion, clip.words))]
    for clip in clips:
        words = set(clip.words)
        for rival, fewer in plain:
            if clip.automatic and fewer < words and _move_alike(clip, rival):
                added = {word for word in words - fewer if len(word) > 2}
                if added := {word for word in added if not names.is_locomotion(word)}:
                    clip.set_apart(added)
                    break


def _set_slow_runs_apart(cycles: list[Candidate]) -> None:
    """A cartoon run may cover less ground than the walk, and would then be chosen for walking."""
    walks = [clip.speed for clip in cycles if clip.speed and names.pace(clip.words) == "walk"]
    for clip in cycles:
        slow = 0 < clip.speed < min(walks, default=0)
        if slow and clip.automatic and clip.clip.added_speed and names.pace(clip.words) == "run":
            clip.set_apart({"run"})
            clip.notes.append("its feet move more slowly than the walk's. Type its speed to use it")


def _move_alike(clip: Candidate, rival: Candidate) -> bool:
    """Whether both are idles, or both are cycles with one velocity and turn rate."""
    if clip.is_idle or rival.is_idle:
        return clip.is_idle and rival.is_idle
    one, other = clip.frame_data, rival.frame_data
    return bool(
        clip.clip.loops
        and rival.clip.loops
        and abs(one.velocity.mean() - other.velocity.mean()) < _SAME_VELOCITY * rival.speed
        and abs(one.turn_rate.mean() - other.turn_rate.mean()) < _SAME_TURN_RATE
    )


def _exclude_odd_idles(clips: list[Candidate], size: float) -> None:
    """Leaves out standing clips that are short, that fidget, or that are posed unlike the walks."""
    idles = [clip for clip in clips if clip.is_idle]
    if len(idles) < 2:
        return
    walks = sorted((clip for clip in clips if clip.speed), key=lambda clip: clip.speed)
    lasting = [clip for clip in idles if clip.clip.duration >= _SHORTEST_IDLE] or idles
    least = min(_fidget(clip, size) for clip in lasting)
    calm = [clip for clip in lasting if _fidget(clip, size) < _CALM + 1.5 * least]
    walking = np.mean([clip.posture for clip in walks[: len(walks) // 2 + 1] or calm], axis=0)
    gap = {clip: length(clip.posture - walking).mean() / size for clip in calm}
    for clip in idles:
        if clip.automatic and clip not in calm:
            clip.reason = "not locomotion: it gestures on the spot"
        elif clip.automatic and gap[clip] > 0.03 + 1.3 * min(gap.values()):
            clip.reason = "it stands in another pose than the walks"
