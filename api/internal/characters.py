"""Finding characters, and what they consist of."""

from bpy.types import Action, Object, Scene

from ...scene import actions
from ...scene.character import armatures_of, character_of, fitting_actions, lineage
from ...scene.cues import watched_objects
from ...scene.settings import is_driven, settings_of


def is_set_up(owner: Object) -> bool:
    settings = settings_of(owner)
    in_use = settings.format or settings.matching_enabled or settings.root_motion_enabled
    return bool(in_use and (owner.type == "ARMATURE" or armatures_of(owner)))


def anchor_containing(picked: Object) -> Object | None:
    """The character that an armature, its mesh or its parent belongs to."""
    above = lineage(picked)
    if picked.type == "MESH" and not any(owner.type == "ARMATURE" for owner in above):
        above += lineage(picked.find_armature())
    if set_up := [owner for owner in above if is_set_up(owner)]:
        return set_up[-1]
    if rig := next((owner for owner in above if owner.type == "ARMATURE"), None):
        return rig
    below = picked.children_recursive if picked.type == "EMPTY" else []
    if any(owner.type == "ARMATURE" for owner in below):
        return next((owner for owner in below if is_set_up(owner)), picked)
    return None


def likely_characters(objects: list[Object]) -> list[Object]:
    """The armatures, less those such as a metarig that lack the clips or the skin of others."""
    rigs = [owner for owner in objects if owner.type == "ARMATURE"]
    rigs = [rig for rig in rigs if rig.data.is_missing or fitting_actions(rig)] or rigs
    skinned = {owner.find_armature() for owner in objects if owner.type == "MESH"}
    return [rig for rig in rigs if rig in skinned or rig.animation_data] or rigs


def is_directed_by(anchor: Object, picked: Object | None) -> bool:
    settings = settings_of(anchor)
    used = (settings.area, settings.curve, settings.ground, settings.target, settings.facing_object)
    return bool(picked) and picked in (*used, *watched_objects(settings))


def play_action(anchor: Object, action: Action) -> None:
    actions.assign(character_of(anchor).armature, action)


def is_directed_alone(owner: Object) -> bool:
    """Whether an object has a goal that is known ahead, and is in no crowd."""
    return not (is_driven(settings_of(owner)) or settings_of(owner).in_crowd)


def crowd_members(scene: Scene) -> list[Object]:
    return [owner for owner in scene.objects if settings_of(owner).in_crowd]
