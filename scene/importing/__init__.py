"""Import Clips: BVH, FBX and glTF files become one armature and its clips."""
