"""Handles on the active character's marks and beats."""

from typing import Any

from bpy.types import Context, GizmoGroup
from mathutils import Matrix

from ...core.ground import FORWARD, raised, turn
from ...operators.active import anchor_of
from ...operators.base import LIVE_PLAY, modal_names
from ...operators.viewport.ground_tool import GroundTool
from ...scene.inspection.shown_take import size_of
from ...scene.settings import settings_of
from . import sketches
from .switches import switches_of

_RING, _DOT = 0.18, 0.09  # in Blender's unit for gizmos, which keeps its size on the screen
DOT_DISTANCE = 0.6  # leg lengths ahead of a mark


class MOTION_MATCHING_GGT_marks(GizmoGroup):
    bl_label = "Motion Matching Marks"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        anchor, switches = anchor_of(context), switches_of(context)
        is_busy = GroundTool.active or LIVE_PLAY in modal_names(context.window)
        return bool(
            anchor
            and settings_of(anchor).marks
            and switches.show
            and switches.marks
            and not is_busy
        )

    def setup(self, context: Context) -> None:
        self._operators: list[Any] = []  # each gizmo's properties

    def _handle(self, at: int) -> tuple[Any, Any]:
        if at == len(self._operators):
            gizmo: Any = self.gizmos.new("GIZMO_GT_move_3d")
            gizmo.draw_options = {"FILL", "ALIGN_VIEW"}
            gizmo.color_highlight, gizmo.alpha, gizmo.alpha_highlight = (1, 1, 1), 0.45, 0.9
            self._operators.append(gizmo.target_set_operator("motion_matching.drag_mark"))
        return self.gizmos[at], self._operators[at]

    def draw_prepare(self, context: Context) -> None:
        if not (anchor := anchor_of(context)):
            return
        settings, size = settings_of(anchor), size_of(anchor)
        handles = [(mark, False) for mark in sketches.marks_of(settings)]
        handles += [(mark, True) for mark, _ in handles if mark.at == settings.active_mark]
        for at, (mark, turns) in enumerate(handles):
            gizmo, operator = self._handle(at)
            ahead = raised(FORWARD * turn(mark.yaw or 0.0) * DOT_DISTANCE * size * turns)
            gizmo.matrix_basis = Matrix.Translation((ahead + mark.place).tolist())
            gizmo.scale_basis, gizmo.color = _DOT if turns else _RING, mark.colour[:3]
            operator.index, operator.turn = mark.at, turns
        for at, gizmo in enumerate(self.gizmos):
            gizmo.hide = at >= len(handles)
