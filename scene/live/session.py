"""Live play in one scene: keeps a player for every enabled character, and steps them."""

from collections import defaultdict
from collections.abc import Sequence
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
    exists,
    find_objects,
    frame_rate,
    listed_clips,
)
from ..clips import building
from ..clips.building import Readings
from ..clips.builds import AnyBuild, MatchingBuild, RootMotionBuild
from ..previews.preview_actions import release_copies
from ..runtime import state, suspension
from ..runtime.recording import Recording
from ..runtime.state import CharacterRuntime, ClipTime, all_runtimes, runtime_of
from ..settings import settings_of
from ..stored_take import is_take
from .clip_watch import ClipWatch
from .matched_player import MatchedGroup
from .pose_targets import Handover
from .root_motion_player import RootMotionSolo
from .wandering import LiveWanderers

LivePlayer = MatchedGroup | RootMotionSolo


class Slot(NamedTuple):
    """Where a character plays."""

    player: LivePlayer
    index: int  # type: ignore[assignment]


class _Bookmark(NamedTuple):
    """Where root motion left off. It holds until the armature is given another action."""

    clip_time: ClipTime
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
        owner
        for owner in scene.objects
        if is_enabled(owner)
        and not (owner.library or driver_of(owner.parent))
        and (owner.type == "ARMATURE" or armatures_of(owner))
    ]


class LiveSession:
    """A runtime `Player`. It holds Blender data, so undo and loading must `abandon` it."""

    def __init__(self) -> None:
        self.players: list[LivePlayer] = []
        self.characters: dict[CharacterRuntime, Character] = {}  # even if a player failed to start
        self._bookmarks: dict[CharacterRuntime, _Bookmark] = {}
        self._revisions: dict[CharacterRuntime, int] = {}  # of the library that each one plays
        self._seen: tuple[int, int] | None = None  # settings and objects, at the last update
        self._clips_seen: tuple[int, float] | None = None
        self._watch = ClipWatch()
        self._wanderers = LiveWanderers()

    def slots(self) -> dict[CharacterRuntime, Slot]:
        return {
            runtime: Slot(player, index)
            for player in self.players
            for index, runtime in enumerate(player.runtimes)
            if player.targets.characters[index]
        }

    def step(self, scene: Scene, seconds: float) -> None:
        if self._has_changed():
            release_copies()
        self._notice_edits(scene, seconds)
        if self._has_changed() or any(runtime.next_clip for runtime in self.characters):
            self._update_players(scene)
        self._wanderers.step(seconds)
        for player in self.players:
            player.step(seconds)

    def _has_changed(self) -> bool:
        return self._seen != (revisions.revision, len(bpy.data.objects))

    def check_libraries(self) -> None:
        """Have the next step compare every build with its clips."""
        self._revisions.clear()
        self._seen = None

    def keep_new_keys(self, runtime: CharacterRuntime) -> None:
        release_copies()
        self._adopt_actions()

    def release(self, runtimes: Sequence[CharacterRuntime], *, keep_pose: bool) -> None:
        """Enabled characters start afresh on the next step."""
        release_copies()
        self._adopt_actions()
        slots = self.slots()
        for runtime in runtimes:
            if runtime in slots:
                self._vacate(runtime, slots[runtime])
            if not keep_pose:
                self._bookmarks.pop(runtime, None)
                runtime.next_clip = None
            del self.characters[runtime]
        self._seen = None

    def _notice_edits(self, scene: Scene, seconds: float) -> None:
        self._adopt_actions()
        clips_seen = len(bpy.data.actions), frame_rate(scene)
        if clips_seen != self._clips_seen or any(each.targets.altered() for each in self.players):
            self._clips_seen = clips_seen
            self.check_libraries()
        elif self.players and self._watch.is_due(seconds):
            libraries = {
                player.build: next(filter(None, player.targets.characters)).armature
                for player in self.players
            }
            if self._watch.finds_edit(list(libraries.items())):
                self.check_libraries()

    def _adopt_actions(self) -> None:
        """Assigning an action in mid-play makes root motion change to it."""
        for player in self.players:
            for index, action in player.targets.newly_assigned():
                if isinstance(player, RootMotionSolo) and not is_take(action):
                    member = player.runtimes[index]
                    member.next_clip = member.next_clip or ClipTime(action, 0.0)

    def _update_players(self, scene: Scene) -> None:
        """Bring the players in line with the scene. A failed build leaves all as it was."""
        slots, readings = self.slots(), Readings()
        characters = {runtime_of(anchor): character_of(anchor) for anchor in enabled_anchors(scene)}
        for runtime in characters:
            if runtime.next_clip and not exists(runtime.next_clip.action):
                runtime.next_clip = None
        builds = {
            runtime: self._build(runtime, character, slots.get(runtime), readings)
            for runtime, character in characters.items()
        }

        altered = {Slot(each, index) for each in self.players for index in each.targets.altered()}
        earlier: dict[CharacterRuntime, Recording] = {}
        handovers: dict[CharacterRuntime, Handover] = {}
        for runtime, slot in slots.items():
            intact = runtime in characters and slot not in altered
            if intact and _still_fits(slot, characters[runtime], builds[runtime]):
                del builds[runtime]
                continue
            recording = self._vacate(runtime, slot)
            if type(builds.get(runtime)) is type(recording.build):
                earlier[runtime] = recording
            elif intact and (handover := slot.player.handover(slot.index)):
                handovers[runtime] = handover
        self._take_over(characters)

        for player in self.players:
            player.update()
        self._add_players(builds, earlier, handovers)
        self._wanderers.update([each for each in self.players if isinstance(each, MatchedGroup)])
        self._revisions = {
            runtime: revisions.library_revisions[runtime.uid] for runtime in characters
        }
        self._seen = revisions.revision, len(bpy.data.objects)
        for runtime, (player, index) in self.slots().items():
            if clip_time := runtime.next_clip:
                runtime.next_clip = None
                player.change(index, *clip_time)

    def _take_over(self, characters: dict[CharacterRuntime, Character]) -> None:
        """Play these characters from now on. Objects that belong to none of them are let go."""
        before = {uid for runtime in self.characters for uid in runtime.objects}
        for runtime in self.characters.keys() - characters.keys():
            runtime.player = None
        for runtime, character in characters.items():
            runtime.hand_to(self, character)
        self.characters = characters
        before.difference_update(*(runtime.objects for runtime in characters))
        suspension.restore(find_objects(before), keep_pose=True)

    def _build(
        self, runtime: CharacterRuntime, character: Character, slot: Slot | None, readings: Readings
    ) -> AnyBuild:
        matching, playing = character.settings.matching_enabled, slot and slot.player.build
        asked = [runtime.next_clip.action] if runtime.next_clip else []
        if playing and self._revisions.get(runtime) == revisions.library_revisions[runtime.uid]:
            known = all(action.session_uid in playing.infos for action in asked)
            if known and isinstance(playing, MatchingBuild) == matching:
                return playing
        if matching:
            return finish(building.build_database(character, readings))
        # Whatever it has played stays in the library, so that the recording can carry on.
        played = playing.infos if isinstance(playing, RootMotionBuild) else {}
        kept = [action for action in bpy.data.actions if action.session_uid in played]
        first = self._first_clip(runtime, character)
        extra = [*kept, *asked, *([first.action] if first else ())]
        return finish(building.build_root_motion(character, extra, readings))

    def _first_clip(self, runtime: CharacterRuntime, character: Character) -> ClipTime | None:
        """What root motion plays until it is told otherwise."""
        assigned, bookmark = assigned_action(character.armature), self._bookmarks.get(runtime)
        if bookmark and bookmark.assigned == assigned and exists(bookmark.clip_time.action):
            return bookmark.clip_time
        if not assigned or is_take(assigned):
            assigned = next((action for action, _ in listed_clips(character)), assigned)
        return ClipTime(assigned, 0.0) if assigned else None

    def _add_players(
        self,
        builds: dict[CharacterRuntime, AnyBuild],
        earlier: dict[CharacterRuntime, Recording],
        handovers: dict[CharacterRuntime, Handover],
    ) -> None:
        groups: dict[tuple[MatchingBuild, bool], list[Character]] = defaultdict(list)
        for runtime, build in builds.items():
            character = self.characters[runtime]
            if isinstance(build, MatchingBuild):
                groups[build, character.settings.foot_lock].append(character)
                self._bookmarks.pop(runtime, None)
                continue
            clip_time = self._first_clip(runtime, character)
            # A first clip starts at once; one that follows another blends from it.
            if runtime.next_clip and runtime not in earlier:
                clip_time, runtime.next_clip = runtime.next_clip, None
            assert clip_time
            solo = RootMotionSolo(character, build, clip_time, earlier.get(runtime))
            self.players.append(solo)
            if runtime in handovers:
                solo.take_over(handovers[runtime])
            solo.step(0.0)
        for (build, _), members in groups.items():
            others = [player for player in self.players if isinstance(player, MatchedGroup)]
            self.players.append(MatchedGroup(members, build, earlier, others, handovers))

    def _vacate(self, runtime: CharacterRuntime, slot: Slot) -> Recording:
        """Take a character from its player, and keep what it played."""
        player, index = slot
        character, recording = player.targets.characters[index], player.recording(index)
        runtime.recording = lambda: recording
        if isinstance(player, RootMotionSolo) and character and exists(character.armature):
            self._bookmarks[runtime] = _Bookmark(
                player.clip_time, assigned_action(character.armature)
            )
        player.targets.characters[index] = None
        if not any(player.targets.characters):
            self.players.remove(player)
        return recording


def _still_fits(slot: Slot, character: Character, build: AnyBuild) -> bool:
    player, index = slot
    if isinstance(player, MatchedGroup) and player.foot_lock != character.settings.foot_lock:
        return False
    return build is player.build and character == player.targets.characters[index]


_sessions: dict[int, LiveSession] = {}  # by scene


def step(scene: Scene, seconds: float) -> None:
    if scene.session_uid not in _sessions:
        _sessions[scene.session_uid] = LiveSession()
    _sessions[scene.session_uid].step(scene, seconds)


def slot_of(anchor: Object) -> Slot | None:
    runtime = runtime_of(anchor)
    return runtime.player.slots().get(runtime) if isinstance(runtime.player, LiveSession) else None


def playing(anchor: Object) -> Character | None:
    """The character as it plays, which is quicker than searching its anchor's children."""
    runtime = runtime_of(anchor)
    if not isinstance(runtime.player, LiveSession):
        return None
    character = runtime.player.characters[runtime]
    return character if exists(character.armature) else None


def check_libraries() -> None:
    for session in _sessions.values():
        session.check_libraries()


def stop(anchor: Object | None = None, *, keep_pose: bool, keep_recording: bool = True) -> None:
    """End live play for one character, or for all."""
    runtimes = [runtime_of(anchor)] if anchor else all_runtimes()
    runtimes = [runtime for runtime in runtimes if isinstance(runtime.player, LiveSession)]
    state.stop(runtimes, keep_pose=keep_pose)
    for runtime in () if keep_recording else runtimes:
        runtime.recording = None


def abandon() -> None:
    """Drop every player without touching Blender data, which undo or loading will replace."""
    _sessions.clear()
    for runtime in all_runtimes():
        runtime.next_clip = runtime.drive = None
        if isinstance(runtime.player, LiveSession):
            runtime.player = None
