"""Prints how far each armature's assigned action moves it in a .blend, with no add-on loaded."""

import json
import os
import sys

import bpy

bpy.ops.wm.open_mainfile(filepath=sys.argv[-1])
scene = bpy.context.scene
metres = []
for armature in scene.objects:
    if armature.type == "ARMATURE" and armature.animation_data and armature.animation_data.action:
        places = []
        for frame in range(scene.frame_start, scene.frame_end + 1, 5):
            scene.frame_set(frame)
            places.append((armature.matrix_world @ armature.pose.bones[0].head).xy)
        metres.append(max((place - places[0]).length for place in places))
print("TRAVEL", json.dumps(metres), flush=True)
os._exit(0)  # the bpy wheels can hang on shutdown
