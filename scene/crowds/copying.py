"""Copies of a character that share its meshes, armature data and clips."""

from typing import Any

from bpy.types import ArmatureModifier, Collection, Object

from ..character import Character
from ..runtime import suspension


def belongings(character: Character) -> list[Object]:
    """The anchor, then all that hangs from it or that its armatures deform."""
    found = dict.fromkeys([character.anchor, *character.anchor.children_recursive])
    skins = [
        mesh
        for mesh in character.scene.objects
        for modifier in mesh.modifiers
        if isinstance(modifier, ArmatureModifier) and modifier.object in found
    ]
    return list(found | dict.fromkeys(skins))


def copy_character(character: Character, originals: list[Object], into: Collection) -> Character:
    """A copy of a character's `belongings` that refer to each other, with no action or NLA."""
    copies = {original: original.copy() for original in originals}
    for original, copy in copies.items():
        into.objects.link(copy)
        _repoint(copy, copies)
        if original in character.objects:
            suspension.resume(copy)
            if animation := copy.animation_data:
                animation.use_tweak_mode = False
                animation.action = None
                for track in list(animation.nla_tracks):
                    animation.nla_tracks.remove(track)
    _show(copies[character.anchor], list(copies.values()))
    parts = tuple(copies[part] for part in character.parts)
    return Character(copies[character.anchor], copies[character.armature], parts)


def _show(anchor: Object, copies: list[Object]) -> None:
    """Undoes the hiding of a whole original. A mesh that was hidden among shown ones stays so."""
    meshes = [each for each in copies if each.type == "MESH"]
    for flag in ("hide_viewport", "hide_render"):
        if meshes and all(getattr(each, flag) for each in meshes):
            for each in copies:
                setattr(each, flag, False)
        setattr(anchor, flag, False)


def _repoint(copy: Any, copies: dict[Object, Object]) -> None:
    if copy.parent in copies:
        inverse = copy.matrix_parent_inverse.copy()
        copy.parent = copies[copy.parent]
        copy.matrix_parent_inverse = inverse
    bones = copy.pose.bones if copy.pose else ()
    constraints = [constraint for holder in (copy, *bones) for constraint in holder.constraints]
    targets = [target for each in constraints for target in getattr(each, "targets", ())]
    for curve in copy.animation_data.drivers if copy.animation_data else ():
        targets += [target for variable in curve.driver.variables for target in variable.targets]
    for holder in (*copy.modifiers, *constraints, *targets):
        for field in holder.bl_rna.properties:
            if field.type == "POINTER" and not field.is_readonly:
                value = getattr(holder, field.identifier)
                if isinstance(value, Object) and value in copies:
                    setattr(holder, field.identifier, copies[value])
