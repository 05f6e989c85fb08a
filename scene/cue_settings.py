"""The entries of a character's lists of marks and beats, looks, layers and tag ranges."""

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup

from ..core.directing.layers import LAYER_PARTS
from .properties import (
    INSERTABLE,
    goal_setting,
    library_setting,
)

_LAYER_PARTS = [(part, part.replace("_", " ").title(), "") for part in LAYER_PARTS]


class MotionMatchingBeatClip(PropertyGroup):
    action: library_setting(PointerProperty, "Clip", "An action that the beat plays", type=Action)


class MotionMatchingMark(PropertyGroup):
    """A mark or, with `is_beat`, a beat."""

    is_beat: goal_setting(BoolProperty, "Beat", "It plays clips, rather than only being met")
    use_frame: goal_setting(
        BoolProperty,
        "Set Frame",
        "Be there on a given frame, rather than at a natural pace",
        default=True,
    )
    use_place: goal_setting(
        BoolProperty,
        "Set Place",
        "Play at a given place, rather than where the character is",
        default=True,
    )
    hold: goal_setting(
        IntProperty, "Hold", "Frames to stand on a mark, or for which a beat's loop repeats", min=0
    )
    clips: CollectionProperty(type=MotionMatchingBeatClip, name="Clips", override=INSERTABLE)
    use_sync: goal_setting(
        BoolProperty,
        "Set Moment",
        "Say which moment the frame and place describe. Otherwise it is being seated, the top "
        "of a jump or the farthest reach",
    )
    sync: goal_setting(
        FloatProperty, "Moment", "The time into the first clip", min=0, unit="TIME_ABSOLUTE"
    )
    bone: goal_setting(
        StringProperty, "Bone", "Put this bone on the place, rather than the hips over it"
    )
    frame: goal_setting(IntProperty, "Frame", "When the character is on the mark")
    location: goal_setting(
        FloatVectorProperty, "Location", "Where the mark is", subtype="TRANSLATION"
    )
    use_facing: goal_setting(BoolProperty, "Face", "Face a given way on the mark")
    facing: goal_setting(
        FloatProperty, "Facing", "The way to face, turning left from -Y", subtype="ANGLE"
    )
    object: goal_setting(
        PointerProperty,
        "Object",
        "Take the mark's place from an object, and its facing from that object's -Y",
        type=Object,
    )


class _Span:
    """A range of frames, either end of which may be left open."""

    use_start: goal_setting(
        BoolProperty, "Set Start", "Start on a given frame, rather than with the take"
    )
    frame_start: goal_setting(IntProperty, "Start", "The frame on which it begins to ease in")
    use_end: goal_setting(BoolProperty, "Set End", "End on a given frame")
    frame_end: goal_setting(IntProperty, "End", "The frame by which it has eased out")


class MotionMatchingLook(_Span, PropertyGroup):
    object: goal_setting(
        PointerProperty, "Object", "What to look at. A character is looked in the face", type=Object
    )
    location: goal_setting(
        FloatVectorProperty, "Location", "The point to look at", subtype="TRANSLATION"
    )


class MotionMatchingLayer(_Span, PropertyGroup):
    action: library_setting(PointerProperty, "Clip", "The action to play", type=Action)
    part: goal_setting(
        EnumProperty, "Part", "The part of the body that plays it", items=_LAYER_PARTS
    )


class MotionMatchingTagRange(PropertyGroup):
    tags: goal_setting(StringProperty, "Tags", "Tags that clips must have in this range")
    frame_start: goal_setting(IntProperty, "Start", "The range's first frame")
    frame_end: goal_setting(IntProperty, "End", "The range's last frame")
