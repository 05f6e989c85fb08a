"""Puts shapes and text on the screen. Only draw handlers may call it."""

from typing import Any, NamedTuple

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..base import text_width, ui_scale
from .shapes import Colour, Shape

_HIDDEN_OPACITY = 0.25  # of what lies behind the character, or under a step


class Layer(NamedTuple):
    batch: Any
    colour: Colour
    width: float


def _shader(width: float) -> Any:
    # Metal and Vulkan have no wide lines but this shader's.
    return gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR" if width else "UNIFORM_COLOR")


def upload(sketch: list[Shape], lift: float = 0.0) -> list[Layer]:
    """`lift` raises it clear of the floor that it lies on."""
    layers = []
    for vertices, colour, width in sketch:
        if len(vertices):
            content: Any = {"pos": np.ascontiguousarray(vertices + np.array([0, 0, lift]), "f")}
            batch = batch_for_shader(_shader(width), "LINES" if width else "TRIS", content)
            layers.append(Layer(batch, colour, width))
    return layers


def paint(layers: list[Layer], opacity: float = 1.0) -> None:
    state: Any = gpu.state
    state.blend_set("ALPHA")
    for batch, colour, width in layers:
        shader = _shader(width)
        shader.bind()
        shader.uniform_float("color", (*colour[:3], colour[3] * opacity))
        if width:
            shader.uniform_float("viewportSize", state.viewport_get()[2:])
            shader.uniform_float("lineWidth", width * ui_scale())
        batch.draw(shader)
    state.blend_set("NONE")


def paint_in_depth(layers: list[Layer]) -> None:
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("GREATER")
    paint(layers, _HIDDEN_OPACITY)
    gpu.state.depth_test_set("LESS_EQUAL")
    paint(layers)
    gpu.state.depth_test_set("NONE")


def write(text: str, x: float, y: float, colour: Colour, *, centred: bool = False) -> None:
    """In the style of the viewport's own text."""
    width = text_width(text)
    blf.position(0, round(x - centred * width / 2), round(y), 0)
    blf.color(0, *colour)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 0.8)
    blf.shadow_offset(0, 0, 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)


def bar(x: float, y: float, width: float, height: float, colour: Colour) -> Shape:
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]) * (width, height) + (x, y)
    return Shape(np.pad(corners, ((0, 0), (0, 1))), colour)
