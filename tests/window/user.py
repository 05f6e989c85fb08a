"""The hands and eyes of a scenario. Whatever takes time is a generator: `yield from` it."""

import subprocess
import time

import bpy
from bl_ext.user_default.motion_matching.operators.base import modal_names

MODIFIERS = {"shift": "SHIFT", "ctrl": "CTRL", "alt": "ALT"}


class User:
    def __init__(self, screenshots):
        self._screenshots = screenshots
        self._held = set()
        self._mouse = (0, 0)

    # Looked up on each use, since undo and loading a file invalidate references.
    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        """The 3D viewport."""
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    def region(self, kind="WINDOW"):
        return next(region for region in self.area.regions if region.type == kind)

    def centre(self, kind="WINDOW"):
        """The middle of one of the viewport's regions, in pixels from the window's bottom left."""
        region = self.region(kind)
        return region.x + region.width // 2, region.y + region.height // 2

    def in_viewport(self):
        """A context in which operators run as if called from the viewport."""
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.region())

    def running_operators(self):
        return modal_names(self.window)

    def wait(self, steps=3):
        """Let Blender handle events and redraw."""
        for _ in range(steps):
            yield

    def wait_until(self, condition, what="the condition", *, seconds=60):
        """Wait for a true result and return it. The limit only ends a wait that never would."""
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"Waited {seconds} s in vain for {what}."
            yield
        return result

    def _send(self, kind, value, **extra):
        held = {
            name: bool({f"LEFT_{key}", f"RIGHT_{key}"} & self._held)
            for name, key in MODIFIERS.items()
        }
        x, y = self._mouse
        self.window.event_simulate(kind, value, x=x, y=y, **held, **extra)

    def press(self, key):
        """Hold a key or button down, by Blender's name for it: "W", "LEFT_SHIFT", "LEFTMOUSE"."""
        self._held.add(key)
        self._send(key, "PRESS")
        yield from self.wait(2)

    def release(self, key):
        self._held.discard(key)
        self._send(key, "RELEASE")
        yield from self.wait(2)

    def release_all(self):
        for key in sorted(self._held):
            yield from self.release(key)

    def tap(self, *keys):
        """Press keys in order and release them: `tap("LEFT_CTRL", "Z")`."""
        for key in keys:
            yield from self.press(key)
        for key in reversed(keys):
            yield from self.release(key)

    def move_mouse(self, x, y):
        self._mouse = (int(x), int(y))
        self._send("MOUSEMOVE", "NOTHING")
        yield from self.wait(2)

    def click(self, x, y, button="LEFTMOUSE"):
        yield from self.move_mouse(x, y)
        yield from self.tap(button)

    def open_sidebar(self, tab):
        self.area.spaces.active.show_region_ui = True
        yield from self.wait()  # the tabs exist only after a redraw
        self.region("UI").active_panel_category = tab
        self.area.tag_redraw()
        yield from self.wait()

    def screenshot(self, name):
        """Redraw, save the screen as NAME.png and return the file's path."""
        for area in self.window.screen.areas:
            area.tag_redraw()
        yield from self.wait()
        return self.capture(name)

    def capture(self, name):
        # Blender's own screenshot is black under Xvfb.
        self._screenshots.mkdir(parents=True, exist_ok=True)
        path = self._screenshots / f"{name}.png"
        subprocess.run(["import", "-window", "root", path], check=True)
        return path
