"""What is stored on a character's anchor: `Object.motion_matching`."""

from functools import partial
from typing import Any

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

from ..core.clips.features import FARTHEST_TIME
from ..core.clips.leaning import MOST_AMOUNT
from ..core.directing.layers import LAYER_PARTS
from .cues import LISTS
from .revisions import touch, touch_goal, touch_library

FORMAT = 1  # of settings and takes in a .blend

_OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
_INSERTABLE: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
_HIDDEN: dict[str, Any] = {"override": _OVERRIDABLE, "options": {"HIDDEN"}}


def _setting(kind: Any, name: str, description: str, **keywords: Any) -> Any:
    """A property that a library override may change. It cannot be keyed unless `options` say so."""
    keywords = {"override": _OVERRIDABLE, "options": set(), **keywords}
    return kind(name=name, description=description, **keywords)


# Each kind of setting counts its edits, which tells live play and previews what to redo.
_option = partial(_setting, update=touch)
_library = partial(_setting, update=touch_library)
_goal = partial(_setting, update=touch_goal)
_keyable = partial(_goal, options={"ANIMATABLE"})


def _three_ways(auto: str, on: str, off: str) -> list[tuple[str, str, str]]:
    return [("AUTO", "Auto", auto), ("ON", "On", on), ("OFF", "Off", off)]


def decided(choice: str) -> bool | None:
    """An Auto, On or Off setting as None, True or False."""
    return None if choice == "AUTO" else choice == "ON"


METHODS = [
    ("AUTO", "Auto", "Plan a goal that is known ahead, and keep what was played as it was"),
    ("PLANNED", "Planned", "Choose clips knowing the whole route. What was played is planned anew"),
    ("LIVE", "Live", "Choose clips frame by frame, as a game does"),
]
TRAVELS = [
    ("OBJECT", "Object", "The object moves, and the bones stay around it"),
    ("ROOT_BONE", "Root Bone", "The object stays, and the topmost bone moves"),
    ("IN_PLACE", "In Place", "Nothing travels"),
]
_GOALS = [
    ("LIVE", "Drive", "The keyboard, clicks or a script"),
    ("CURVE", "Path", "A curve from start to end, and any marks along it"),
    ("MARKS", "Marks", "Places to be on given frames"),
    ("TARGET", "Target", "An object, which may be animated"),
    ("KEYED", "Velocity", "A velocity and a facing, which may be keyed"),
]
_FACINGS = [
    ("TRAVEL", "Forwards", "The way it travels"),
    ("FIXED", "Fixed", "One way, which may be keyed"),
    ("OBJECT", "Object", "Towards an object"),
]
_LAYER_PARTS = [(part, part.replace("_", " ").title(), "") for part in LAYER_PARTS]
_JOINS = _three_ways(
    "Join any animation of your own that lies outside the range",
    "Join whatever plays, even a clip or an earlier take",
    "Make a take that stands alone",
)
_USES = _three_ways("If it is locomotion", "Always, and all of it", "Never")
_LOOPS = _three_ways("If it ends as it starts", "It repeats", "It plays once")
_MIRRORS = _three_ways("If rig and style are symmetric", "If the rig is symmetric", "Never")


def _on_use(clip: Any, _context: Any) -> None:
    clip.omitted = False


def _on_speed(settings: Any, _context: Any) -> None:
    settings.use_speed = True


def _on_use_range(settings: Any, context: Any) -> None:
    if settings.use_range and settings.frame_end <= settings.frame_start and context.scene:
        settings.frame_start = context.scene.frame_start
        settings.frame_end = context.scene.frame_end
    touch()


class MotionMatchingClip(PropertyGroup):
    action: _library(PointerProperty, "Action", "The clip's action", type=Action)
    use: _setting(EnumProperty, "Use", "Whether the clip may play", items=_USES, update=_on_use)
    omitted: _library(BoolProperty, "Omitted", "A script chose other clips")
    use_trim: _library(BoolProperty, "Trim", "Use only some of the frames")
    trim_start: _library(FloatProperty, "Start", "The first frame to use", step=100)
    trim_end: _library(FloatProperty, "End", "The last frame to use", step=100)
    loop: _library(EnumProperty, "Loop", "Whether the clip repeats", items=_LOOPS)
    frame_rate: _library(
        FloatProperty,
        "Frame Rate",
        "The clip's frames in a second. Zero: as imported, or else the scene's",
        min=0,
        max=1000,
        step=100,
    )
    use_speed: _library(
        BoolProperty,
        "Set Speed",
        "Give an in-place clip a speed, rather than reading it from the feet",
    )
    speed: _library(
        FloatProperty, "Speed", "How fast an in-place clip travels", min=0, unit="VELOCITY"
    )
    tags: _library(StringProperty, "Tags", "Words that a goal can ask for, with spaces between")
    bias: _library(
        FloatProperty,
        "Preference",
        "Below zero avoids the clip, and above zero prefers it",
        min=-1,
        max=1,
    )


class MotionMatchingFoot(PropertyGroup):
    bone: _library(StringProperty, "Foot", "The bone whose head is the ankle")


class MotionMatchingFeatureBone(PropertyGroup):
    bone: _library(StringProperty, "Bone", "A bone whose head is matched, besides the feet")


class MotionMatchingHorizon(PropertyGroup):
    seconds: _library(
        FloatProperty,
        "Horizon",
        "When the trajectory is matched, from now. The past is negative",
        default=1.0,
        min=-FARTHEST_TIME,
        max=FARTHEST_TIME,
        unit="TIME_ABSOLUTE",
    )


class MotionMatchingBodyPart(PropertyGroup):
    """Its `name` is one of `core.chains.parts.PARTS`."""

    bone: _setting(StringProperty, "Bone", "The bone that starts the part. Empty: there is none")


class MotionMatchingBeatClip(PropertyGroup):
    action: _library(PointerProperty, "Clip", "An action that the beat plays", type=Action)


class MotionMatchingMark(PropertyGroup):
    """A mark or, with `is_beat`, a beat."""

    is_beat: _goal(BoolProperty, "Beat", "It plays clips, rather than only being met")
    use_frame: _goal(
        BoolProperty,
        "Set Frame",
        "Be there on a given frame, rather than at a natural pace",
        default=True,
    )
    use_place: _goal(
        BoolProperty,
        "Set Place",
        "Play at a given place, rather than where the character is",
        default=True,
    )
    hold: _goal(
        IntProperty, "Hold", "Frames to stand on a mark, or for which a beat's loop repeats", min=0
    )
    clips: CollectionProperty(type=MotionMatchingBeatClip, name="Clips", override=_INSERTABLE)
    use_sync: _goal(
        BoolProperty,
        "Set Moment",
        "Say which moment the frame and place describe. Otherwise it is being seated, the top "
        "of a jump or the farthest reach",
    )
    sync: _goal(
        FloatProperty, "Moment", "The time into the first clip", min=0, unit="TIME_ABSOLUTE"
    )
    bone: _goal(StringProperty, "Bone", "Put this bone on the place, rather than the hips over it")
    frame: _goal(IntProperty, "Frame", "When the character is on the mark")
    location: _goal(FloatVectorProperty, "Location", "Where the mark is", subtype="TRANSLATION")
    use_facing: _goal(BoolProperty, "Face", "Face a given way on the mark")
    facing: _goal(FloatProperty, "Facing", "The way to face, turning left from -Y", subtype="ANGLE")
    object: _goal(
        PointerProperty,
        "Object",
        "Take the mark's place from an object, and its facing from that object's -Y",
        type=Object,
    )


class _Span:
    """A range of frames, either end of which may be left open."""

    use_start: _goal(BoolProperty, "Set Start", "Start on a given frame, rather than with the take")
    frame_start: _goal(IntProperty, "Start", "The frame on which it begins to ease in")
    use_end: _goal(BoolProperty, "Set End", "End on a given frame")
    frame_end: _goal(IntProperty, "End", "The frame by which it has eased out")


class MotionMatchingLook(_Span, PropertyGroup):
    object: _goal(
        PointerProperty, "Object", "What to look at. A character is looked in the face", type=Object
    )
    location: _goal(FloatVectorProperty, "Location", "The point to look at", subtype="TRANSLATION")


class MotionMatchingLayer(_Span, PropertyGroup):
    action: _library(PointerProperty, "Clip", "The action to play", type=Action)
    part: _goal(EnumProperty, "Part", "The part of the body that plays it", items=_LAYER_PARTS)


class MotionMatchingTagRange(PropertyGroup):
    tags: _goal(StringProperty, "Tags", "Tags that clips must have in this range")
    frame_start: _goal(IntProperty, "Start", "The range's first frame")
    frame_end: _goal(IntProperty, "End", "The range's last frame")


def _weight(name: str, default: float, what: str) -> Any:
    description = f"How much {what} counts when frames are compared"
    return _library(FloatProperty, name, description, default=default, min=0, soft_max=4)


class MotionMatchingSettings(PropertyGroup):
    format: IntProperty(name="Format", description="Zero until the object is used", **_HIDDEN)
    root_motion_enabled: _option(
        BoolProperty, "Root Motion", "Move the object by the playing clip's travel"
    )
    root_bone: _library(
        StringProperty, "Root", "The bone that carries the travel. Empty: detect it"
    )
    matching_enabled: _option(
        BoolProperty, "Motion Matching", "Choose frames to meet the goal during live play"
    )

    clips: CollectionProperty(type=MotionMatchingClip, name="Clips", override=_INSERTABLE)
    active_clip: _setting(IntProperty, "Clip", "The selected clip")
    feet: CollectionProperty(type=MotionMatchingFoot, name="Feet", override=_INSERTABLE)
    body_parts: CollectionProperty(
        type=MotionMatchingBodyPart, name="Body Parts", override=_INSERTABLE
    )
    arm_space: _setting(
        FloatProperty,
        "Arm Space",
        "How much wider retargeted arms hang than the body needs. Below zero they hang closer",
        min=-0.6,
        max=1.0,
        subtype="ANGLE",
    )
    mirror: _library(EnumProperty, "Mirror", "Use each clip's mirror image too", items=_MIRRORS)
    search_interval: _option(
        FloatProperty,
        "Search Interval",
        "The time between searches in live play",
        default=0.1,
        min=0,
        soft_max=1,
        unit="TIME_ABSOLUTE",
    )
    prediction_halflife: _option(
        FloatProperty,
        "Response",
        "The time in which live play gets halfway to a new goal",
        default=0.25,
        min=0.001,
        soft_max=1,
        unit="TIME_ABSOLUTE",
    )
    lean: _option(
        FloatProperty,
        "Lean",
        "How far the body leans into turns and with changes of speed, and the head leads a turn, "
        "where the clips do not. One is natural",
        default=1.0,
        min=0,
        max=MOST_AMOUNT,
    )
    foot_position: _weight("Foot Position", 0.75, "the place of the feet")
    foot_velocity: _weight("Foot Velocity", 1.0, "the motion of the feet")
    hip_velocity: _weight("Hip Velocity", 1.0, "the motion of the hips")
    feature_bones: CollectionProperty(
        type=MotionMatchingFeatureBone, name="Extra Bones", override=_INSERTABLE
    )
    horizons: CollectionProperty(type=MotionMatchingHorizon, name="Horizons", override=_INSERTABLE)
    bone_position: _weight("Bone Position", 1.5, "the place of the extra bones")
    bone_velocity: _weight("Bone Velocity", 0.5, "the motion of the extra bones")
    trajectory_position: _weight("Future Position", 1.0, "the way ahead")
    trajectory_facing: _weight("Future Facing", 1.25, "the facing ahead")

    goal: _goal(EnumProperty, "Goal", "What the character follows", items=_GOALS)
    curve: _goal(
        PointerProperty,
        "Path",
        "The curve to follow",
        type=Object,
        poll=lambda _, o: o.type == "CURVE",
    )
    target: _goal(PointerProperty, "Target", "The object to go to", type=Object)
    target_offset: _goal(
        FloatVectorProperty,
        "Offset",
        "How far to keep to the left of, and ahead of, the way that the target travels",
        size=2,
        unit="LENGTH",
    )
    use_speed: _goal(
        BoolProperty, "Set Speed", "Travel at a given speed, rather than the clips' walk"
    )
    speed: _keyable(
        FloatProperty,
        "Speed",
        "How fast to travel. It can be keyed, and zero means stop and wait",
        default=1.2,
        min=0,
        unit="VELOCITY",
        update=_on_speed,
    )
    desired_velocity: _keyable(
        FloatVectorProperty,
        "Velocity",
        "The velocity to travel at, in the world",
        subtype="VELOCITY",
    )
    facing: _goal(EnumProperty, "Facing", "Which way the character faces", items=_FACINGS)
    facing_angle: _keyable(
        FloatProperty, "Angle", "The way to face, turning left from -Y", subtype="ANGLE"
    )
    facing_object: _goal(PointerProperty, "Look At", "The object to face", type=Object)
    tags: _goal(StringProperty, "Tags", "Tags that clips must have, such as crouch")
    tag_ranges: CollectionProperty(
        type=MotionMatchingTagRange, name="Tag Ranges", override=_INSERTABLE
    )
    active_tag_range: _setting(IntProperty, "Tag Range", "The selected range")
    marks: CollectionProperty(type=MotionMatchingMark, name="Marks", override=_INSERTABLE)
    active_mark: _setting(IntProperty, "Mark", "The selected mark")
    looks: CollectionProperty(type=MotionMatchingLook, name="Looks", override=_INSERTABLE)
    active_look: _setting(IntProperty, "Look", "The selected look")
    layers: CollectionProperty(type=MotionMatchingLayer, name="Layers", override=_INSERTABLE)
    active_layer: _setting(IntProperty, "Layer", "The selected layer")
    active_list: _setting(
        EnumProperty,
        "List",
        "The list whose selected entry is shown",
        items=[(name, name.title(), "") for name in LISTS],
    )
    ground: _goal(
        PointerProperty,
        "Ground",
        "A mesh to walk on. Empty: a level floor",
        type=Object,
        poll=lambda _, o: o.type == "MESH",
    )

    foot_lock: _option(BoolProperty, "Plant Feet", "Keep planted feet still", default=True)
    method: _option(EnumProperty, "Method", "How clips are chosen", items=METHODS)
    travel: _option(EnumProperty, "Travel", "What carries the travel", items=TRAVELS)
    use_range: _setting(
        BoolProperty,
        "Set Range",
        "Bake given frames, rather than from the scene's start to the goal's end",
        update=_on_use_range,
    )
    frame_start: _option(IntProperty, "Start", "The first frame to bake")
    frame_end: _option(IntProperty, "End", "The last frame to bake")
    join: _option(
        EnumProperty,
        "Join",
        "Start from the character's own animation, and end in it",
        items=_JOINS,
    )
    loop: _option(BoolProperty, "Loop", "Make one seamless lap of a closed path")
    push_to_nla: _setting(
        BoolProperty, "Push to NLA", "Put the take on a new NLA track, rather than assigning it"
    )
    tolerance: _setting(
        FloatProperty,
        "Reduce Keys",
        "Drop keys while every bone stays within this distance. Zero keeps them all",
        min=0,
        soft_max=0.02,
        step=0.1,
        precision=4,
        subtype="DISTANCE",
    )

    in_crowd: _goal(
        BoolProperty, "In a Crowd", "Keep to a place in a crowd, and steer round the others"
    )
    crowd_lane: _goal(FloatProperty, "Lane", "How far left of the path to walk", subtype="DISTANCE")
    crowd_trim: _goal(
        FloatVectorProperty,
        "Trim",
        "How far along the path to start, and how far short of its end to stop",
        size=2,
        min=0,
        unit="LENGTH",
    )
    crowd_offset: _goal(
        FloatVectorProperty,
        "Offset",
        "Where to stand, from the target",
        size=2,
        subtype="TRANSLATION",
    )
    crowd_delay: _goal(
        FloatProperty,
        "Delay",
        "How long to wait before setting off",
        min=0,
        max=3600,
        unit="TIME_ABSOLUTE",
    )

    # JSON: what channels that no clip keys held before a take or live play moved them.
    home: StringProperty(**_HIDDEN)
    # While an object's own animation is suspended: its action, and JSON of all else to restore.
    suspended_action: PointerProperty(type=Action, **_HIDDEN)
    suspended_state: StringProperty(**_HIDDEN)


def settings_of(owner: Object) -> Any:
    return owner.motion_matching  # type: ignore[attr-defined]


def is_driven(settings: Any) -> bool:
    """Whether the goal comes from live play, and so is not known ahead."""
    return bool(settings.goal == "LIVE")


def chases_target(settings: Any) -> bool:
    return bool(settings.goal == "TARGET")


def followed_curve(settings: Any) -> Object | None:
    return settings.curve if settings.goal == "CURVE" else None


def followed_target(settings: Any) -> Object | None:
    return settings.target if chases_target(settings) else None
