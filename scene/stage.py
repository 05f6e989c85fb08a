"""Live play: keeps a player for every enabled character of a scene, and steps them."""

from collections import defaultdict

import bpy
from bpy.types import Action, Object, Scene

from ..core.jobs import finish
from . import building, changes, recordings
from .building import Built
from .character import Character, character_of, listed_clips, own_action
from .curves import read_curves
from .players import MatchedGroup, RootMotionSolo, drives
from .settings import settings_of
from .stored_take import is_take

Player = MatchedGroup | RootMotionSolo

_KEYS_CHECKED = 30_000  # each second of play, to notice edits to clips at little cost
_LEAST_PAUSE = 0.1  # seconds between two such checks

requests: dict[int, tuple[Action, float]] = {}  # by anchor: the clip and time to change to


def is_enabled(anchor: Object) -> bool:
    settings = settings_of(anchor)
    return settings.matching_enabled or settings.root_motion_enabled


def enabled_anchors(scene: Scene) -> list[Object]:
    """One driver for each anchor: an armature under an enabled parent is only its part."""

    def driven(owner: Object | None) -> bool:
        return bool(owner and (is_enabled(owner) or driven(owner.parent)))

    return [owner for owner in scene.objects if is_enabled(owner) and not driven(owner.parent)]


class Stage:
    def __init__(self) -> None:
        self.players: list[Player] = []
        self._seen: tuple[int, int] | None = None
        self._libraries: dict[int, int] = {}
        self._pause, self._checks = _LEAST_PAUSE, 0

    def seats(self) -> dict[int, tuple[Player, int]]:
        """Each playing anchor's player, and its index there."""
        return {
            uid: (player, index)
            for player in self.players
            for index, uid in enumerate(player.uids)
            if player.cast.characters[index]
        }

    def step(self, scene: Scene, seconds: float) -> None:
        try:
            self._notice_edits(seconds)
        except ReferenceError:
            self._seen = None
        asked = requests and requests.keys() & self.seats().keys()
        if asked or self._seen != (changes.revision, len(bpy.data.objects)):
            self.recast(scene)
        for player in self.players:
            player.step(seconds)

    def _notice_edits(self, seconds: float) -> None:
        """Compares one clip with its fingerprint now and then, taking turns."""
        for player in self.players:
            if isinstance(player, RootMotionSolo):
                requests.update(
                    {player.uids[0]: (own, 0.0) for _, own in player.cast.newly_assigned()}
                )
        self._pause -= seconds
        if self._pause > 0 or not self.players:
            return
        self._checks += 1
        player = self.players[self._checks % len(self.players)]
        uid, fingerprint = list(player.built.fingerprints.items())[
            self._checks // len(self.players) % len(player.built.fingerprints)
        ]
        armature = next(own.armature for own in player.cast.characters if own)
        action = next((own for own in bpy.data.actions if own.session_uid == uid), None)
        curves = action and read_curves(action, armature)
        keys = sum(len(curve.keys) + 20 for curve in curves.by_key.values()) if curves else 0
        self._pause = max(_LEAST_PAUSE, keys / _KEYS_CHECKED)
        if not curves or curves.fingerprint != fingerprint:
            self._libraries.clear()
            self._seen = None

    def recast(self, scene: Scene) -> None:
        """Bring the players in line with the scene. A failed build leaves all as it was."""
        seats = self.seats()
        characters = {own.session_uid: character_of(own) for own in enabled_anchors(scene)}
        with building.unchanging_actions():
            builds = {uid: self._build(own, seats.get(uid)) for uid, own in characters.items()}
        earlier, playing = {}, {}
        for uid, (player, index) in seats.items():
            character = characters.get(uid)
            unchanged = (
                character
                and builds[uid] is player.built
                and character == player.cast.characters[index]
            )
            if (
                character
                and unchanged
                and getattr(player, "foot_lock", None) in (None, character.settings.foot_lock)
            ):
                del builds[uid]
                continue
            recording = player.recording(index)
            recordings.sources[uid] = lambda kept=recording: kept  # type: ignore[misc]
            if not character:
                player.cast.dismiss(index, keep_pose=True)
            elif bool(builds[uid].database) == bool(player.built.database):
                earlier[uid] = recording
                if isinstance(player, RootMotionSolo) and _exists(player.action):
                    playing[uid] = player.action, player.player.time
            player.cast.characters[index] = None
        self.players = [player for player in self.players if any(player.cast.characters)]
        for player in self.players:
            player.update()

        groups: dict[tuple[Built, bool], list[Character]] = defaultdict(list)
        for uid, built in builds.items():
            character = characters[uid]
            if built.database:
                groups[built, character.settings.foot_lock].append(character)
            else:
                action, time = (
                    playing.get(uid) or requests.pop(uid, None) or (_first_action(character), 0.0)
                )
                self.players.append(
                    RootMotionSolo(character, built, action, time, earlier.get(uid))
                )
        for (built, _), members in groups.items():
            self.players.append(MatchedGroup(members, built, earlier))
        self._libraries = {uid: changes.library_revisions[uid] for uid in characters}
        self._seen = changes.revision, len(bpy.data.objects)
        for uid, (player, index) in self.seats().items():
            if uid in requests:
                player.change(index, *requests.pop(uid))

    def _build(self, character: Character, seat: tuple[Player, int] | None) -> Built:
        uid, matching = character.anchor.session_uid, character.settings.matching_enabled
        asked = [requests[uid][0]] if uid in requests and _exists(requests[uid][0]) else []
        if not asked:
            requests.pop(uid, None)
        if seat and bool(seat[0].built.database) == matching:
            known = matching or all(action.session_uid in seat[0].built.clips for action in asked)
            if known and self._libraries.get(uid) == changes.library_revisions[uid]:
                return seat[0].built
        if matching:
            return finish(building.build_database(character))
        if seat and isinstance(seat[0], RootMotionSolo) and _exists(seat[0].action):
            asked.append(seat[0].action)
        first = _first_action(character)
        return finish(building.build_repertoire(character, asked or ([first] if first else [])))

    def dismiss(self, anchors: set[int] | None, *, keep_pose: bool, keep_recording: bool) -> None:
        """End play for some anchors, or for all. Enabled ones start afresh on the next step."""
        for uid, (player, index) in self.seats().items():
            if anchors is None or uid in anchors:
                recording = player.recording(index)
                recordings.sources[uid] = lambda kept=recording: kept  # type: ignore[misc]
                if not keep_recording:
                    del recordings.sources[uid]
                player.cast.dismiss(index, keep_pose=keep_pose)
        self.players = [player for player in self.players if any(player.cast.characters)]
        self._seen = None


def _exists(action: Action) -> bool:
    try:
        return bool(action.name)
    except ReferenceError:
        return False


def _first_action(character: Character) -> Action:
    """What root motion plays until it is told otherwise."""
    assigned = own_action(character.armature)
    if assigned and not is_take(assigned):
        return assigned
    return next((action for action, _ in listed_clips(character)), assigned)  # type: ignore[arg-type]


_stages: dict[int, Stage] = {}


def stage_of(scene: Scene) -> Stage:
    if scene.session_uid not in _stages:
        _stages[scene.session_uid] = Stage()
    return _stages[scene.session_uid]


def seat_of(anchor: Object) -> tuple[Player, int] | None:
    seats = (stage.seats().get(anchor.session_uid) for stage in _stages.values())
    return next(filter(None, seats), None)


def dismiss(
    anchors: list[Object] | None = None, *, keep_pose: bool, keep_recording: bool = True
) -> None:
    uids = None if anchors is None else {anchor.session_uid for anchor in anchors}
    for stage in _stages.values():
        stage.dismiss(uids, keep_pose=keep_pose, keep_recording=keep_recording)


def abandon() -> None:
    """Drop every player without touching Blender data, which undo or loading has replaced."""
    _stages.clear()
    requests.clear()
    drives.clear()
