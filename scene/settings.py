"""What is stored on a character's anchor: `Object.motion_matching`."""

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
from bpy.types import Action, Collection, Object, PropertyGroup

from ..core.clips.features import FARTHEST_TIME
from ..core.clips.leaning import MOST_AMOUNT
from .cue_settings import (
    MotionMatchingLayer,
    MotionMatchingLook,
    MotionMatchingMark,
    MotionMatchingTagRange,
)
from .cues import LISTS
from .properties import (
    HIDDEN,
    INSERTABLE,
    goal_setting,
    keyable_setting,
    library_setting,
    option_setting,
    setting,
)
from .revisions import touch

FORMAT = 1  # of settings and takes in a .blend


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
    action: library_setting(PointerProperty, "Action", "The clip's action", type=Action)
    use: setting(EnumProperty, "Use", "Whether the clip may play", items=_USES, update=_on_use)
    omitted: library_setting(BoolProperty, "Omitted", "A script chose other clips")
    use_trim: library_setting(BoolProperty, "Trim", "Use only some of the frames")
    trim_start: library_setting(FloatProperty, "Start", "The first frame to use", step=100)
    trim_end: library_setting(FloatProperty, "End", "The last frame to use", step=100)
    loop: library_setting(EnumProperty, "Loop", "Whether the clip repeats", items=_LOOPS)
    frame_rate: library_setting(
        FloatProperty,
        "Frame Rate",
        "The clip's frames in a second. Zero: as imported, or else the scene's",
        min=0,
        max=1000,
        step=100,
    )
    use_speed: library_setting(
        BoolProperty,
        "Set Speed",
        "Give an in-place clip a speed, rather than reading it from the feet",
    )
    speed: library_setting(
        FloatProperty, "Speed", "How fast an in-place clip travels", min=0, unit="VELOCITY"
    )
    tags: library_setting(
        StringProperty, "Tags", "Words that a goal can ask for, with spaces between"
    )
    bias: library_setting(
        FloatProperty,
        "Preference",
        "Below zero avoids the clip, and above zero prefers it",
        min=-1,
        max=1,
    )


class MotionMatchingFoot(PropertyGroup):
    bone: library_setting(StringProperty, "Foot", "The bone whose head is the ankle")


class MotionMatchingFeatureBone(PropertyGroup):
    bone: library_setting(StringProperty, "Bone", "A bone whose head is matched, besides the feet")


class MotionMatchingHorizon(PropertyGroup):
    seconds: library_setting(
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

    bone: library_setting(
        StringProperty, "Bone", "The bone that starts the part. Empty: there is none"
    )


def _weight(name: str, default: float, what: str) -> Any:
    description = f"How much {what} counts when frames are compared"
    return library_setting(FloatProperty, name, description, default=default, min=0, soft_max=4)


class MotionMatchingSettings(PropertyGroup):
    format: IntProperty(name="Format", description="Zero until the object is used", **HIDDEN)
    root_motion_enabled: option_setting(
        BoolProperty, "Root Motion", "Move the object by the playing clip's travel"
    )
    root_bone: library_setting(
        StringProperty, "Root", "The bone that carries the travel. Empty: detect it"
    )
    matching_enabled: option_setting(
        BoolProperty, "Motion Matching", "Choose frames to meet the goal during live play"
    )

    clips: CollectionProperty(type=MotionMatchingClip, name="Clips", override=INSERTABLE)
    active_clip: setting(IntProperty, "Clip", "The selected clip")
    feet: CollectionProperty(type=MotionMatchingFoot, name="Feet", override=INSERTABLE)
    body_parts: CollectionProperty(
        type=MotionMatchingBodyPart, name="Body Parts", override=INSERTABLE
    )
    arm_space: setting(
        FloatProperty,
        "Arm Space",
        "How much wider retargeted arms hang than the body needs. Below zero they hang closer",
        min=-0.6,
        max=1.0,
        subtype="ANGLE",
    )
    mirror: library_setting(
        EnumProperty, "Mirror", "Use each clip's mirror image too", items=_MIRRORS
    )
    search_interval: option_setting(
        FloatProperty,
        "Search Interval",
        "The time between searches in live play",
        default=0.1,
        min=0,
        soft_max=1,
        unit="TIME_ABSOLUTE",
    )
    prediction_halflife: option_setting(
        FloatProperty,
        "Response",
        "The time in which live play gets halfway to a new goal",
        default=0.25,
        min=0.001,
        soft_max=1,
        unit="TIME_ABSOLUTE",
    )
    lean: option_setting(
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
        type=MotionMatchingFeatureBone, name="Extra Bones", override=INSERTABLE
    )
    horizons: CollectionProperty(type=MotionMatchingHorizon, name="Horizons", override=INSERTABLE)
    bone_position: _weight("Bone Position", 1.5, "the place of the extra bones")
    bone_velocity: _weight("Bone Velocity", 0.5, "the motion of the extra bones")
    trajectory_position: _weight("Future Position", 1.0, "the way ahead")
    trajectory_facing: _weight("Future Facing", 1.25, "the facing ahead")

    goal: goal_setting(EnumProperty, "Goal", "What the character follows", items=_GOALS)
    curve: goal_setting(
        PointerProperty,
        "Path",
        "The curve to follow",
        type=Object,
        poll=lambda _, o: o.type == "CURVE",
    )
    target: goal_setting(PointerProperty, "Target", "The object to go to", type=Object)
    target_offset: goal_setting(
        FloatVectorProperty,
        "Offset",
        "How far to keep to the left of, and ahead of, the way that the target travels",
        size=2,
        unit="LENGTH",
    )
    use_speed: goal_setting(
        BoolProperty, "Set Speed", "Travel at a given speed, rather than the clips' walk"
    )
    speed: keyable_setting(
        FloatProperty,
        "Speed",
        "How fast to travel. It can be keyed, and zero means stop and wait",
        default=1.2,
        min=0,
        unit="VELOCITY",
        update=_on_speed,
    )
    desired_velocity: keyable_setting(
        FloatVectorProperty,
        "Velocity",
        "The velocity to travel at, in the world",
        subtype="VELOCITY",
    )
    facing: goal_setting(EnumProperty, "Facing", "Which way the character faces", items=_FACINGS)
    facing_angle: keyable_setting(
        FloatProperty, "Angle", "The way to face, turning left from -Y", subtype="ANGLE"
    )
    facing_object: goal_setting(PointerProperty, "Look At", "The object to face", type=Object)
    tags: goal_setting(StringProperty, "Tags", "Tags that clips must have, such as crouch")
    tag_ranges: CollectionProperty(
        type=MotionMatchingTagRange, name="Tag Ranges", override=INSERTABLE
    )
    active_tag_range: setting(IntProperty, "Tag Range", "The selected range")
    marks: CollectionProperty(type=MotionMatchingMark, name="Marks", override=INSERTABLE)
    active_mark: setting(IntProperty, "Mark", "The selected mark")
    looks: CollectionProperty(type=MotionMatchingLook, name="Looks", override=INSERTABLE)
    active_look: setting(IntProperty, "Look", "The selected look")
    layers: CollectionProperty(type=MotionMatchingLayer, name="Layers", override=INSERTABLE)
    active_layer: setting(IntProperty, "Layer", "The selected layer")
    active_list: setting(
        EnumProperty,
        "List",
        "The list whose selected entry is shown",
        items=[(name, name.title(), "") for name in LISTS],
    )
    ground: goal_setting(
        PointerProperty,
        "Ground",
        "A mesh to walk on. Empty: a level floor",
        type=Object,
        poll=lambda _, o: o.type == "MESH",
    )
    environment: goal_setting(
        PointerProperty,
        "Environment",
        "A collection with the floors, stairs and obstacles to find a way through",
        type=Collection,
    )

    foot_lock: option_setting(BoolProperty, "Plant Feet", "Keep planted feet still", default=True)
    method: option_setting(EnumProperty, "Method", "How clips are chosen", items=METHODS)
    travel: option_setting(EnumProperty, "Travel", "What carries the travel", items=TRAVELS)
    use_range: setting(
        BoolProperty,
        "Set Range",
        "Bake given frames, rather than from the scene's start to the goal's end",
        update=_on_use_range,
    )
    frame_start: option_setting(IntProperty, "Start", "The first frame to bake")
    frame_end: option_setting(IntProperty, "End", "The last frame to bake")
    join: option_setting(
        EnumProperty,
        "Join",
        "Start from the character's own animation, and end in it",
        items=_JOINS,
    )
    loop: option_setting(BoolProperty, "Loop", "Make one seamless lap of a closed path")
    push_to_nla: setting(
        BoolProperty, "Push to NLA", "Put the take on a new NLA track, rather than assigning it"
    )
    tolerance: setting(
        FloatProperty,
        "Reduce Keys",
        "Drop keys while every bone stays within this distance. Zero keeps them all",
        min=0,
        soft_max=0.02,
        step=0.1,
        precision=4,
        subtype="DISTANCE",
    )

    in_crowd: goal_setting(
        BoolProperty, "In a Crowd", "Keep to a place in a crowd, and steer round the others"
    )
    crowd_lane: goal_setting(
        FloatProperty, "Lane", "How far left of the path to walk", subtype="DISTANCE"
    )
    crowd_trim: goal_setting(
        FloatVectorProperty,
        "Trim",
        "How far along the path to start, and how far short of its end to stop",
        size=2,
        min=0,
        unit="LENGTH",
    )
    crowd_offset: goal_setting(
        FloatVectorProperty,
        "Offset",
        "Where to stand, from the target",
        size=2,
        subtype="TRANSLATION",
    )
    crowd_delay: goal_setting(
        FloatProperty,
        "Delay",
        "How long to wait before setting off",
        min=0,
        max=3600,
        unit="TIME_ABSOLUTE",
    )

    # JSON: what channels that no clip keys held before a take or live play moved them.
    home: StringProperty(**HIDDEN)
    # While an object's own animation is suspended: its action, and JSON of all else to restore.
    suspended_action: PointerProperty(type=Action, **HIDDEN)
    suspended_state: StringProperty(**HIDDEN)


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
