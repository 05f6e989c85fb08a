"""Decides which clips, and which of their rows, are locomotion, and says why the rest are not.

Motion decides first. A name only chooses among clips that would do, or speaks for a doubtful one.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, median, runs
from ..ground import TICK_RATE
from ..rigs import names
from . import activities, glitches
from .activities import CROUCH, MOVING, Stature
from .analysis import AnalysedClip
from .preferences import prefer
from .verdicts import Candidate, ClipOptions

# Lengths are in leg lengths, and speeds in leg lengths a second.
SHORTEST_CLIP = 0.2  # seconds
_SHORTEST_STRETCH = 1.0  # seconds worth keeping between two other activities
_LONG_STAND = 3.0  # seconds of standing, and...
_LONG_WAY = 1.5  # ...the travel, that make the rest of a mixed take worth having
_RUNNING = 2.3
_LOW_RUN = 0.7  # of the hips' usual height: a crouch at that speed
_SHUFFLE = 0.6  # the farthest that a clip which mostly stands may stray
_MOST_NOTES = 3  # for one cause in one clip
_SAME_WAY = np.pi / 4  # radians between two directions of travel
_TURN = 0.35  # radians that make a standing clip a turn


def classify_clips(
    clips: Sequence[AnalysedClip],
    postures: Sequence[Floats],
    options: Sequence[ClipOptions],
    size: float,
) -> list[Candidate]:
    """Each clip's classification.

    `postures` are its joints (frames, joints, 3), from the hips, on a few evenly spaced frames.
    """
    words = [names.words(clip.name) for clip in clips]
    # A word in every name is the character's or the pack's, not the clip's, unless it is a gait.
    common = set.intersection(*map(set, words)) if len(words) > 1 else set()
    common = {word for word in common if not names.is_travel([word])}
    found = [
        _candidate(clip, [word for word in name if word not in common], posture, option)
        for clip, name, posture, option in zip(clips, words, postures, options, strict=True)
    ]
    moving = [
        clip.frame_data.arms_out[activities.travelling(clip.frame_data, size)] for clip in found
    ]
    # A rig whose arms are never keyed walks in a T-pose too.
    arms_out = glitches.holds_arms_out(np.concatenate(moving))
    find_t_poses = arms_out.sum() < len(arms_out) / 2
    for clip, posture in zip(found, postures, strict=True):
        if clip.automatic:
            _leave_out_faults(clip, find_t_poses)
            _leave_out_interludes(clip, size)
        clip.posture = _mean_posture(clip, posture)
        _measure(clip, size)
    _exclude_other_activities([clip for clip in found if not clip.reason], size)
    prefer(found, size)
    _assume_a_gait(found, size)
    _leave_out_stray_steps([clip for clip in found if clip.is_plain], size)
    for clip, option in zip(found, options, strict=True):
        if option.use:
            clip.special.clear()
        clip.notes = (
            [] if clip.reason else [*_repair_notes(clip.clip, clip.usable, size), *clip.notes]
        )
    return found


def _candidate(
    clip: AnalysedClip, words: list[str], postures: Floats, option: ClipOptions
) -> Candidate:
    assert clip.frame_data
    special = set(names.special_gaits([*words, *option.tags]))
    return Candidate(
        np.ones(len(clip.root.yaw), bool),
        0.0,
        set(option.tags) | special,
        special,
        "switched off" if option.use is False else "",
        clip=clip,
        frame_data=clip.frame_data,
        words=words,
        automatic=option.use is None,
        posture=postures[0],
    )


def _repair_notes(clip: AnalysedClip, usable: Bools, size: float) -> list[str]:
    notes = [
        f"the {end} {seconds:.2g} s are left out: a rest pose or lost tracking"
        for end, seconds in zip(("first", "last"), clip.repairs.cut, strict=True)
        if seconds
    ]
    rate = (len(usable) - 1) / clip.duration
    if spikes := sum(usable[round(time * rate)] for time in clip.repairs.spikes):
        counted = "1 spike is" if spikes == 1 else f"{spikes} spikes are"
        notes.append(f"{counted} smoothed over: a bone leaps away and straight back")
    if clip.repairs.stepped:
        notes.append("its poses are each held for several frames, and are interpolated")
    if clip.repairs.jitter:
        notes.append(
            f"jitter of {clip.repairs.jitter / size:.1%} of a leg's length is filtered out"
        )
    return notes


def _leave_out(clip: Candidate, rows: Bools, cause: str) -> None:
    step, offset = clip.clip.duration / (len(rows) - 1), clip.clip.repairs.cut[0]
    spans = [
        f"{offset + start * step:.1f}-{offset + (stop - 1) * step:.1f} s"
        for start, stop in runs(rows & clip.usable)
    ]
    if len(spans) > _MOST_NOTES:
        clip.notes.append(f"{spans[0]} and {len(spans) - 1} more stretches are left out: {cause}")
    else:
        clip.notes += [f"{span} is left out: {cause}" for span in spans]
    clip.usable = clip.usable & ~rows


def _leave_out_faults(clip: Candidate, find_t_poses: bool) -> None:
    frame_data = clip.frame_data
    rate = (len(frame_data.still) - 1) / clip.clip.duration
    posing = glitches.calibration_poses(frame_data.arms_out * find_t_poses, frame_data.still, rate)
    if (posing | frame_data.spoilt).all():
        clip.reason = "a calibration pose" if posing.any() else "nothing but teleports or dropouts"
    elif clip.clip.duration < SHORTEST_CLIP:
        clip.reason = "a pose, too short to be a motion"
    else:
        _leave_out(clip, posing, "a calibration pose")
        _leave_out(clip, frame_data.spoilt, "a teleport or dropout")


def _leave_out_interludes(clip: Candidate, size: float) -> None:
    """Leaves out the other activities of a take, if that leaves enough to be worth having."""
    frame_data = clip.frame_data
    interludes = activities.interludes(frame_data, clip.usable, size)
    if clip.reason or not interludes:
        return
    rest = clip.usable & ~np.any(list(interludes.values()), axis=0)
    for start, stop in runs(rest):
        rest[start:stop] = stop - start >= _SHORTEST_STRETCH * TICK_RATE
    way = np.abs(frame_data.velocity[rest]).sum() / TICK_RATE
    if way > _LONG_WAY * size or rest.sum() > max(_LONG_STAND * TICK_RATE, 0.6 * len(rest)):
        stretches: dict[str, Bools] = {}
        for start, stop in runs(clip.usable & ~rest):
            causes = (cause for cause, rows in interludes.items() if rows[start:stop].any())
            cause = next(causes, "too short to use")
            stretches.setdefault(cause, np.zeros_like(rest))[start:stop] = True
        for cause, rows in stretches.items():
            _leave_out(clip, rows, cause)


def _leave_out_stray_steps(clips: list[Candidate], size: float) -> None:
    """A step within an idle helps to set off, but is repeated endlessly if no walk goes its way."""
    gaits = [clip.frame_data.velocity[clip.usable] for clip in clips if clip.speed]
    walks = np.concatenate([np.zeros(0), *gaits])
    walks = walks[(np.abs(walks) > MOVING * size) & (np.abs(walks) < _RUNNING * size)]
    for clip in clips:
        if not (clip.automatic and clip.is_idle) or clip.clip.loops:
            continue
        moves = activities.travelling(clip.frame_data, size)
        stray = np.zeros_like(moves)
        for start, stop in runs(~activities.standing_rows(clip.frame_data, size)):
            way = clip.frame_data.velocity[start:stop].sum()
            alike = (np.abs(np.angle(walks * way.conjugate())) < _SAME_WAY).sum()
            stray[start:stop] = moves[start:stop].any() and alike < TICK_RATE / 2
        stands = [stop - start for start, stop in runs(clip.usable & ~stray)]
        if max(stands, default=0) >= _SHORTEST_STRETCH * TICK_RATE:
            _leave_out(clip, stray, "a stray step in a clip that stands")


def _mean_posture(clip: Candidate, postures: Floats) -> Floats:
    """The mean of those postures that fall on usable rows."""
    usable = clip.usable[np.rint(np.linspace(0, len(clip.usable) - 1, len(postures))).astype(int)]
    return (postures[usable] if usable.any() else postures).mean(0)


def _measure(clip: Candidate, size: float) -> None:
    """Finds its median speed while it travels, which is zero if it only shuffles, and its pace."""
    frame_data, root = clip.frame_data, clip.clip.root.pick(clip.usable)
    moves = activities.travelling(frame_data, size) & clip.usable
    reach = np.abs(root.position - root.position[0]).max()
    far = reach >= _SHUFFLE * size
    if moves.any() and (far or moves.sum() >= 0.3 * clip.usable.sum()):
        clip.strides = activities.steps(frame_data, moves, size)
        if far or clip.strides or clip.clip.loops:
            clip.speed = float(median(np.abs(frame_data.velocity[moves])))
    clip.turns = bool(np.ptp(root.yaw) > _TURN)
    pace = names.pace(clip.words) or ("run" if clip.speed > _RUNNING * size else "walk")
    clip.tags.add(pace if clip.speed else "idle")


def _exclude_other_activities(clips: list[Candidate], size: float) -> None:
    if not clips:
        return
    hips = {clip: activities.carriage(clip.frame_data, clip.usable, size) for clip in clips}
    peers = [clip for clip in clips if clip.strides] or clips
    usual = Stature(
        size,
        float(np.percentile([hips[clip] for clip in peers], 90)),
        float(np.percentile([clip.posture[:, 2].max() for clip in peers], 75)),
    )
    doubts = {clip: _objection(clip, usual, len(peers) > 1) for clip in clips if clip.automatic}
    # Any run is carried lower than a walk.
    low = {
        clip: hips[clip] < (_LOW_RUN if clip.speed > _RUNNING * size else CROUCH) * usual.hips
        for clip in clips
    }
    taken = {_named_job(clip) for clip in clips if not (doubts.get(clip) or low[clip])}
    for clip in clips:
        needed = _named_job(clip) not in {"", *taken}
        if low[clip] and usual.hips >= 0.3 * size and not needed:
            clip.set_apart({"crouch"})
        elif hips[clip] > 0.95 * usual.hips and len(peers) > 1 and not clip.usable.all():
            # The crouch in "Walk To Crouch" is the part that has been left out.
            clip.tags.discard("crouch")
            clip.special.discard("crouch")
        if doubts.get(clip) and needed and clip.clip.loops:
            clip.notes.append(f"taken for what its name says, although {doubts[clip]}")
        elif doubts.get(clip):
            clip.reason = f"not locomotion: {doubts[clip]}"


def _objection(clip: Candidate, usual: Stature, has_choice: bool) -> str:
    frame_data, rows = clip.frame_data, clip.usable
    cycle = clip.clip.loops and clip.strides and activities.keeps_stepping(frame_data)
    cause = activities.objection(
        frame_data, rows, clip.posture[:, 2].max(), usual, travels=bool(clip.speed), cycle=cycle
    )
    restless = has_choice and clip.is_idle and frame_data.still[rows].mean() < 0.3
    return cause or ("it steps on the spot" if restless else "")


def _named_job(clip: Candidate) -> str:
    """The job ("idle", "walk" or "run") that a clip's name and speed agree on, or empty."""
    if names.other_activity(clip.words) or names.special_gaits(clip.words):
        return ""
    return (names.pace(clip.words) or "") if clip.speed else "idle" * names.is_idle(clip.words)


def _assume_a_gait(clips: list[Candidate], size: float) -> None:
    """Where no clip that travels is left, takes back the one that is most like a gait."""
    if any(clip.speed and not clip.reason for clip in clips):
        return

    gaits = [
        clip
        for clip in clips
        if clip.automatic and clip.strides and clip.clip.duration >= SHORTEST_CLIP
        if names.is_travel(clip.words)
        or (clip.way > _LONG_WAY * size and not names.other_activity(clip.words))
    ]
    if gaits:
        best = max(gaits, key=lambda clip: (names.is_travel(clip.words), clip.clip.loops, clip.way))
        doubt = best.reason.removeprefix("not locomotion: ")
        best.notes.append(f"assumed to be a gait, as no other clip travels, despite this: {doubt}")
        best.reason, best.special = "", set()
