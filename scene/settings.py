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
from bpy.types import Action, Object, PropertyGroup

from .revisions import touch, touch_goal, touch_library

FORMAT = 1  # of settings and takes in a .blend

_OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
_INSERTABLE: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
_FIXED: dict[str, Any] = {"override": _OVERRIDABLE, "options": set()}
_PLAIN: dict[str, Any] = {**_FIXED, "update": touch}
_LIBRARY: dict[str, Any] = {**_FIXED, "update": touch_library}
_GOAL: dict[str, Any] = {**_FIXED, "update": touch_goal}
_KEYABLE: dict[str, Any] = {**_GOAL, "options": {"ANIMATABLE"}}
_HIDDEN: dict[str, Any] = {"override": _OVERRIDABLE, "options": {"HIDDEN"}}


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
    action: PointerProperty(type=Action, name="Action", description="The clip's action", **_LIBRARY)
    use: EnumProperty(
        name="Use",
        description="Whether the clip may play",
        items=_three_ways("If it is locomotion", "Always, and all of it", "Never"),
        update=_on_use,
        **_FIXED,
    )
    omitted: BoolProperty(name="Omitted", description="A script chose other clips", **_LIBRARY)
    use_trim: BoolProperty(name="Trim", description="Use only some of the frames", **_LIBRARY)
    trim_start: FloatProperty(
        name="Start", description="The first frame to use", step=100, **_LIBRARY
    )
    trim_end: FloatProperty(name="End", description="The last frame to use", step=100, **_LIBRARY)
    loop: EnumProperty(
        name="Loop",
        description="Whether the clip repeats",
        items=_three_ways("If it ends as it starts", "It repeats", "It plays once"),
        **_LIBRARY,
    )
    frame_rate: FloatProperty(
        name="Frame Rate",
        description="The clip's frames in a second. Zero: as imported, or else the scene's",
        min=0,
        max=1000,
        step=100,
        **_LIBRARY,
    )
    use_speed: BoolProperty(
        name="Set Speed",
        description="Give an in-place clip a speed, rather than reading it from the feet",
        **_LIBRARY,
    )
    speed: FloatProperty(
        name="Speed",
        description="How fast an in-place clip travels",
        min=0,
        unit="VELOCITY",
        **_LIBRARY,
    )
    tags: StringProperty(
        name="Tags", description="Words that a goal can ask for, with spaces between", **_LIBRARY
    )
    bias: FloatProperty(
        name="Preference",
        description="Below zero avoids the clip, and above zero prefers it",
        min=-1,
        max=1,
        **_LIBRARY,
    )


class MotionMatchingFoot(PropertyGroup):
    bone: StringProperty(name="Foot", description="The bone whose head is the ankle", **_LIBRARY)


class MotionMatchingMark(PropertyGroup):
    frame: IntProperty(name="Frame", description="When the character is on the mark", **_GOAL)
    location: FloatVectorProperty(
        name="Location", description="Where the mark is", subtype="TRANSLATION", **_GOAL
    )
    use_facing: BoolProperty(name="Face", description="Face a given way on the mark", **_GOAL)
    facing: FloatProperty(
        name="Facing", description="The way to face, turning left from -Y", subtype="ANGLE", **_GOAL
    )
    object: PointerProperty(
        type=Object,
        name="Object",
        description="Take the mark's place from an object, and its facing from that object's -Y",
        **_GOAL,
    )


class MotionMatchingTagRange(PropertyGroup):
    tags: StringProperty(
        name="Tags", description="Tags that clips must have in this range", **_GOAL
    )
    frame_start: IntProperty(name="Start", description="The range's first frame", **_GOAL)
    frame_end: IntProperty(name="End", description="The range's last frame", **_GOAL)


def _weight(name: str, default: float, what: str) -> Any:
    description = f"How much {what} counts when frames are compared"
    return FloatProperty(
        name=name, description=description, default=default, min=0, soft_max=4, **_LIBRARY
    )


class MotionMatchingSettings(PropertyGroup):
    format: IntProperty(name="Format", description="Zero until the object is used", **_HIDDEN)
    root_motion_enabled: BoolProperty(
        name="Root Motion", description="Move the object by the playing clip's travel", **_PLAIN
    )
    root_bone: StringProperty(
        name="Root", description="The bone that carries the travel. Empty: detect it", **_LIBRARY
    )
    matching_enabled: BoolProperty(
        name="Motion Matching",
        description="Choose frames to meet the goal during live play",
        **_PLAIN,
    )

    clips: CollectionProperty(type=MotionMatchingClip, name="Clips", override=_INSERTABLE)
    active_clip: IntProperty(name="Clip", description="The selected clip", **_FIXED)
    feet: CollectionProperty(type=MotionMatchingFoot, name="Feet", override=_INSERTABLE)
    mirror: EnumProperty(
        name="Mirror",
        description="Use each clip's mirror image too",
        items=_three_ways("If rig and style are symmetric", "If the rig is symmetric", "Never"),
        **_LIBRARY,
    )
    search_interval: FloatProperty(
        name="Search Interval",
        description="The time between searches in live play",
        default=0.1,
        min=0,
        soft_max=1,
        unit="TIME_ABSOLUTE",
        **_PLAIN,
    )
    prediction_halflife: FloatProperty(
        name="Response",
        description="The time in which live play gets halfway to a new goal",
        default=0.25,
        min=0.001,
        soft_max=1,
        unit="TIME_ABSOLUTE",
        **_PLAIN,
    )
    foot_position: _weight("Foot Position", 0.75, "the place of the feet")
    foot_velocity: _weight("Foot Velocity", 1.0, "the motion of the feet")
    hip_velocity: _weight("Hip Velocity", 1.0, "the motion of the hips")
    trajectory_position: _weight("Future Position", 1.0, "the way ahead")
    trajectory_facing: _weight("Future Facing", 1.25, "the facing ahead")

    goal: EnumProperty(
        name="Goal",
        description="What the character follows",
        items=[
            ("LIVE", "Drive", "The keyboard, clicks or a script"),
            ("CURVE", "Path", "A curve from start to end, and any marks along it"),
            ("MARKS", "Marks", "Places to be on given frames"),
            ("TARGET", "Target", "An object, which may be animated"),
            ("KEYED", "Velocity", "A velocity and a facing, which may be keyed"),
        ],
        **_GOAL,
    )
    curve: PointerProperty(
        type=Object,
        name="Path",
        description="The curve to follow",
        poll=lambda _, o: o.type == "CURVE",
        **_GOAL,
    )
    target: PointerProperty(type=Object, name="Target", description="The object to go to", **_GOAL)
    use_speed: BoolProperty(
        name="Set Speed",
        description="Travel at a given speed, rather than the clips' walk",
        **_GOAL,
    )
    speed: FloatProperty(
        name="Speed",
        description="How fast to travel. It can be keyed, and zero means stop and wait",
        default=1.2,
        min=0,
        unit="VELOCITY",
        **{**_KEYABLE, "update": _on_speed},
    )
    desired_velocity: FloatVectorProperty(
        name="Velocity",
        description="The velocity to travel at, in the world",
        subtype="VELOCITY",
        **_KEYABLE,
    )
    facing: EnumProperty(
        name="Facing",
        description="Which way the character faces",
        items=[
            ("TRAVEL", "Forwards", "The way it travels"),
            ("FIXED", "Fixed", "One way, which may be keyed"),
            ("OBJECT", "Object", "Towards an object"),
        ],
        **_GOAL,
    )
    facing_angle: FloatProperty(
        name="Angle",
        description="The way to face, turning left from -Y",
        subtype="ANGLE",
        **_KEYABLE,
    )
    facing_object: PointerProperty(
        type=Object, name="Look At", description="The object to face", **_GOAL
    )
    tags: StringProperty(
        name="Tags", description="Tags that clips must have, such as crouch", **_GOAL
    )
    tag_ranges: CollectionProperty(
        type=MotionMatchingTagRange, name="Tag Ranges", override=_INSERTABLE
    )
    active_tag_range: IntProperty(name="Tag Range", description="The selected range", **_FIXED)
    marks: CollectionProperty(type=MotionMatchingMark, name="Marks", override=_INSERTABLE)
    active_mark: IntProperty(name="Mark", description="The selected mark", **_FIXED)
    ground: PointerProperty(
        type=Object,
        name="Ground",
        description="A mesh to walk on. Empty: a level floor",
        poll=lambda _, o: o.type == "MESH",
        **_GOAL,
    )

    foot_lock: BoolProperty(
        name="Plant Feet", description="Keep planted feet still", default=True, **_PLAIN
    )
    method: EnumProperty(name="Method", description="How clips are chosen", items=METHODS, **_PLAIN)
    travel: EnumProperty(
        name="Travel", description="What carries the travel", items=TRAVELS, **_PLAIN
    )
    use_range: BoolProperty(
        name="Set Range",
        description="Bake given frames, rather than from the scene's start to the goal's end",
        update=_on_use_range,
        **_FIXED,
    )
    frame_start: IntProperty(name="Start", description="The first frame to bake", **_PLAIN)
    frame_end: IntProperty(name="End", description="The last frame to bake", **_PLAIN)
    join: EnumProperty(
        name="Join",
        description="Start from the character's own animation, and end in it",
        items=_three_ways(
            "Join any animation of your own that lies outside the range",
            "Join whatever plays, even a clip or an earlier take",
            "Make a take that stands alone",
        ),
        **_PLAIN,
    )
    loop: BoolProperty(name="Loop", description="Make one seamless lap of a closed path", **_PLAIN)
    push_to_nla: BoolProperty(
        name="Push to NLA",
        description="Put the take on a new NLA track, rather than assigning it",
        **_FIXED,
    )
    tolerance: FloatProperty(
        name="Reduce Keys",
        description="Drop keys while every bone stays within this distance. Zero keeps them all",
        min=0,
        soft_max=0.02,
        step=0.1,
        precision=4,
        subtype="DISTANCE",
        **_FIXED,
    )

    in_crowd: BoolProperty(
        name="In a Crowd",
        description="Keep to a place in a crowd, and steer round the others",
        **_GOAL,
    )
    crowd_lane: FloatProperty(
        name="Lane", description="How far left of the path to walk", subtype="DISTANCE", **_GOAL
    )
    crowd_trim: FloatVectorProperty(
        name="Trim",
        description="How far along the path to start, and how far short of its end to stop",
        size=2,
        min=0,
        unit="LENGTH",
        **_GOAL,
    )
    crowd_offset: FloatVectorProperty(
        name="Offset",
        description="Where to stand, from the target",
        size=2,
        subtype="TRANSLATION",
        **_GOAL,
    )
    crowd_delay: FloatProperty(
        name="Delay",
        description="How long to wait before setting off",
        min=0,
        max=3600,
        unit="TIME_ABSOLUTE",
        **_GOAL,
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
