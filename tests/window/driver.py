"""Runs inside Blender: steps each scenario from a timer, in a new empty file, and then quits."""

import json
import runpy
import sys
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
from user import User

SECONDS_BETWEEN_STEPS = 0.01


def run_scenarios(plan):
    scenarios = runpy.run_path(plan["file"])
    user = User(Path(plan["screenshots"]))
    yield from user.wait()
    for name in plan["names"]:
        print("\nSCENARIO STARTS", flush=True)
        try:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            yield from user.wait()
            yield from user.move_mouse(*user.centre())
            yield from scenarios[name](user) or ()
            yield from user.wait()  # what the scenario left on screen must draw too
            print("SCENARIO PASSED", flush=True)
        except Exception:
            traceback.print_exc()
            print("Screenshot:", user.capture(f"{name}_failed"), flush=True)
        yield from user.release_all()


def step():
    try:
        next(steps)
        return SECONDS_BETWEEN_STEPS
    except StopIteration:
        pass
    except Exception:  # Blender would only print it, and stay open
        traceback.print_exc()
    bpy.ops.wm.quit_blender()
    return None


sys.stdout.reconfigure(line_buffering=True)
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.use_save_prompt = False
bpy.context.preferences.use_preferences_save = False
steps = run_scenarios(json.loads(sys.argv[-1]))
bpy.app.timers.register(step, persistent=True)
