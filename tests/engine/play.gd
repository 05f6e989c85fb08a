# Plays an imported file with root motion on, as a game would, and writes what it saw as JSON.
# usage: godot --headless -s play.gd -- FILE LAPS OUTPUT
extends SceneTree

const RATE := 30.0


func _initialize() -> void:
	_play.call_deferred()


func _play() -> void:
	var arguments := OS.get_cmdline_user_args()
	var character: Node3D = load(arguments[0]).instantiate()
	root.add_child(character)
	var player: AnimationPlayer = character.find_children("*", "AnimationPlayer")[0]
	var skeleton: Skeleton3D = character.find_children("*", "Skeleton3D")[0]
	var names := player.get_animation_list()
	var animation := player.get_animation(names[0])
	var bones := range(skeleton.get_bone_count())
	var seen := {
		"animations": names,
		"seconds": animation.length,
		"loops": animation.loop_mode == Animation.LOOP_LINEAR,
		"root_track": "%s:root" % character.get_path_to(skeleton),
		"extras": character.get_node("Armature").get_meta("extras", {}),
		"bones": bones.map(skeleton.get_bone_name),
		"rest": bones.map(func(bone): return _point(skeleton, skeleton.get_bone_global_rest(bone))),
		"joints": [],
		"places": [],
		"yaws": [],
	}

	player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	player.root_motion_track = seen.root_track
	player.root_motion_local = true
	player.play(names[0])
	for frame in roundi(animation.length * RATE * float(arguments[1])) + 1:
		player.advance(1 / RATE if frame else 0.0)
		character.quaternion *= player.get_root_motion_rotation()
		character.position += character.quaternion * player.get_root_motion_position()
		seen.joints.append(
			bones.map(func(bone): return _point(skeleton, skeleton.get_bone_global_pose(bone)))
		)
		seen.places.append([character.position.x, character.position.y, character.position.z])
		seen.yaws.append(character.rotation.y)
	FileAccess.open(arguments[2], FileAccess.WRITE).store_string(JSON.stringify(seen))
	quit()


func _point(skeleton: Skeleton3D, bone: Transform3D) -> Array:
	var point := skeleton.global_transform * bone.origin
	return [point.x, point.y, point.z]
