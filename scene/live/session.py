"""Live play: keeps a player for every enabled character of a scene, and steps them."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import bpy
from bpy.types import Action, Object, Scene

from ...core.jobs import finish
from .. import revisions
from ..character import (
    Character,
    armatures_of,
    assigned_action,
    character_of,
    frame_rate,
    listed_clips,
)
from ..clips import building
from ..clips.builds import Built
from ..runtime import recordings, suspension
from ..runtime.recordings import Recording
from ..settings import settings_of
from ..stored_take import is_take
from .clip_watch import ClipWatch
from .driving import drives
from .matched_player import MatchedGroup
from .pose_targets import exists
from .root_motion_player import RootMotionSolo

Player = MatchedGroup | RootMotionSolo
Cue = tuple[Action, float]  # a clip, and seconds into it

requests: dict[int, Cue] = {}  # by anchor: what to change to on the next step


class Slot(NamedTuple):
    player: Player
    place: int  # in the player's cast


class _Bookmark(NamedTuple):
    """Where root motion left off. It holds until the armature is given another action."""

    cue: Cue
    assigned: Action | None


def is_enabled(anchor: Object) -> bool:
    settings = settings_of(anchor)
    return settings.matching_enabled or settings.root_motion_enabled


def driver_of(owner: Object | None) -> Object | None:
    """The topmost enabled object at or above this one. All below it only ride along."""
    return owner and (driver_of(owner.parent) or (owner if is_enabled(owner) else None))


def enabled_anchors(scene: Scene) -> list[Object]:
    """One driver for each character. One that is linked, or has lost its armature, cannot play."""
    return [
        own
        for own in scene.objects
        if is_enabled(own)
        and not (own.library or driver_of(own.parent))
        and (own.type == "ARMATURE" or armatures_of(own))
    ]


class LiveSession:
    """Its tables are by the anchor's `session_uid`."""

    def __init__(self) -> None:
        self.players: list[Player] = []
        self.characters: dict[int, Character] = {}  # suspended, even if a player failed to start
        self._bookmarks: dict[int, _Bookmark] = {}
        self._libraries: dict[int, int] = {}  # the revision that each one's build is good for
        self._seen: tuple[int, int] | None = None  # settings and objects, as last cast
        self._clips_seen: tuple[int, float] | None = None
        self._watch = ClipWatch()

    def seats(self) -> dict[int, Slot]:
        return {
            uid: Slot(player, index)
            for player in self.players
            for index, uid in enumerate(player.uids)
            if player.cast.characters[index]
        }

    def step(self, scene: Scene, seconds: float) -> None:
        self._notice_edits(scene, seconds)
        if self.is_outdated() or not requests.keys().isdisjoint(self.characters):
            self.recast(scene)
        for player in self.players:
            player.step(seconds)

    def is_outdated(self) -> bool:
        """Whether the next step may bring characters on or take them off."""
        return self._seen != (revisions.revision, len(bpy.data.objects))

    def check_libraries(self) -> None:
        """Have the next step compare every build with its clips."""
        self._libraries.clear()
        self._seen = None

    def _notice_edits(self, scene: Scene, seconds: float) -> None:
        self._adopt_actions()
        clips_seen = len(bpy.data.actions), frame_rate(scene)
        if clips_seen != self._clips_seen or any(own.cast.altered() for own in self.players):
            self._clips_seen = clips_seen
            self.check_libraries()
        elif self.players and self._watch.is_due(seconds):
            libraries = {
                player.built: next(filter(None, player.cast.characters)).armature
                for player in self.players
            }
            if self._watch.finds_edit(list(libraries.items())):
                self.check_libraries()

    def _adopt_actions(self) -> None:
        """Assigning an action in mid-play makes root motion change to it."""
        for player in self.players:
            for index, action in player.cast.newly_assigned():
                if isinstance(player, RootMotionSolo) and not is_take(action):
                    requests.setdefault(player.uids[index], (action, 0.0))

    def recast(self, scene: Scene) -> None:
        """Bring the players in line with the scene. A failed build leaves all as it was."""
        seats = self.seats()
        characters = {own.session_uid: character_of(own) for own in enabled_anchors(scene)}
        for uid in [uid for uid, (action, _) in requests.items() if not exists(action)]:
            del requests[uid]
        with building.unchanging_actions():
            builds = {uid: self._build(own, seats.get(uid)) for uid, own in characters.items()}

        altered = {Slot(own, index) for own in self.players for index in own.cast.altered()}
        earlier: dict[int, Recording] = {}
        for uid, seat in seats.items():
            if uid not in characters:
                self._unseat(uid, seat)
            elif seat not in altered and _suits(seat, characters[uid], builds[uid]):
                del builds[uid]
            else:
                recording = self._unseat(uid, seat)
                if bool(builds[uid].database) == bool(recording.built.database):
                    earlier[uid] = recording
        wanted = {owner for character in characters.values() for owner in character.objects}
        released = self._release(self.characters.keys())
        suspension.restore([owner for owner in released if owner not in wanted], keep_pose=True)
        self.characters = characters

        for player in self.players:
            player.update()
        self._add_players(builds, earlier)
        self._libraries = {uid: revisions.library_revisions[uid] for uid in characters}
        self._seen = revisions.revision, len(bpy.data.objects)
        for uid, (player, index) in self.seats().items():
            if uid in requests:
                player.change(index, *requests.pop(uid))

    def _build(self, character: Character, seat: Slot | None) -> Built:
        uid, matching = character.anchor.session_uid, character.settings.matching_enabled
        asked = [requests[uid][0]] if uid in requests else []
        if seat and self._libraries.get(uid) == revisions.library_revisions[uid]:
            built = seat.player.built
            known = all(action.session_uid in built.clips for action in asked)
            if known and bool(built.database) == matching:
                return built
        if matching:
            return finish(building.build_database(character))
        # Whatever it has played stays in the library, so that the recording can carry on.
        played = seat.player.built.clips if seat and seat.player.built.repertoire else {}
        kept = [action for action in bpy.data.actions if action.session_uid in played]
        first = self._first_cue(character)
        extra = [*kept, *asked, *(first[:1] if first else ())]
        return finish(building.build_repertoire(character, extra))

    def _first_cue(self, character: Character) -> Cue | None:
        """What root motion plays until it is told otherwise."""
        assigned = assigned_action(character.armature)
        bookmark = self._bookmarks.get(character.anchor.session_uid)
        if bookmark and bookmark.assigned == assigned and exists(bookmark.cue[0]):
            return bookmark.cue
        if not assigned or is_take(assigned):
            assigned = next((action for action, _ in listed_clips(character)), assigned)
        return (assigned, 0.0) if assigned else None

    def _add_players(self, builds: dict[int, Built], earlier: dict[int, Recording]) -> None:
        groups: dict[tuple[Built, bool], list[Character]] = defaultdict(list)
        for uid, built in builds.items():
            character = self.characters[uid]
            if built.database:
                groups[built, character.settings.foot_lock].append(character)
                self._bookmarks.pop(uid, None)
                continue
            # A first clip starts at once; one that follows another blends from it.
            fresh = uid in requests and uid not in earlier
            cue = requests.pop(uid) if fresh else self._first_cue(character)
            assert cue
            self.players.append(RootMotionSolo(character, built, *cue, earlier.get(uid)))
            self.players[-1].step(0.0)
        for (built, _), members in groups.items():
            self.players.append(MatchedGroup(members, built, earlier, self.players))

    def _unseat(self, uid: int, seat: Slot) -> Recording:
        """Take a character from its player, and keep what it played."""
        player, index = seat
        character, recording = player.cast.characters[index], player.recording(index)
        recordings.sources[uid] = lambda: recording
        if isinstance(player, RootMotionSolo) and character and exists(character.armature):
            cue = player.action, player.player.time
            self._bookmarks[uid] = _Bookmark(cue, assigned_action(character.armature))
        player.cast.characters[index] = None
        if not any(player.cast.characters):
            self.players.remove(player)
        return recording

    def _release(self, uids: Collection[int]) -> list[Object]:
        """Forget some characters, and list those of their objects that remain."""
        characters = [self.characters.pop(uid) for uid in list(uids)]
        return [owner for character in characters for owner in character.objects if exists(owner)]

    def dismiss(self, anchors: set[int] | None, *, keep_pose: bool, keep_recording: bool) -> None:
        """End play for some anchors, or for all. Enabled ones start afresh on the next step."""
        leaving = {uid for uid in self.characters if anchors is None or uid in anchors}
        if not leaving:
            return
        self._adopt_actions()
        for uid, seat in self.seats().items():
            if uid in leaving:
                self._unseat(uid, seat)
        for uid in leaving:
            if not keep_recording:
                recordings.sources.pop(uid, None)
            if not keep_pose:
                self._bookmarks.pop(uid, None)
                requests.pop(uid, None)
        suspension.restore(self._release(leaving), keep_pose=keep_pose)
        self._seen = None


def _suits(seat: Slot, character: Character, built: Built) -> bool:
    player, index = seat
    if isinstance(player, MatchedGroup) and player.foot_lock != character.settings.foot_lock:
        return False
    return built is player.built and character == player.cast.characters[index]


_stages: dict[int, LiveSession] = {}


def stage_of(scene: Scene) -> LiveSession:
    if scene.session_uid not in _stages:
        _stages[scene.session_uid] = LiveSession()
    return _stages[scene.session_uid]


def seat_of(anchor: Object) -> Slot | None:
    seats = (stage.seats().get(anchor.session_uid) for stage in _stages.values())
    return next(filter(None, seats), None)


def playing(anchor: Object) -> Character | None:
    """The character as it is on stage, which is quicker than searching its anchor's children."""
    found = (stage.characters.get(anchor.session_uid) for stage in _stages.values())
    return next((own for own in found if own and exists(own.armature)), None)


def check_libraries() -> None:
    for stage in _stages.values():
        stage.check_libraries()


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
