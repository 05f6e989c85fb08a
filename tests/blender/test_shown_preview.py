"""The overlays are given a preview's own take."""

from motion_matching import api
from motion_matching.scene.inspection.shown_take import shown_take_of
from motion_matching.scene.previews.preview import preview_of


def test_a_preview_is_shown_with_its_route_and_report():
    hero = api.add_demo_character()
    api.start_preview(hero)
    shown, draft = shown_take_of(hero), preview_of(hero).draft
    api.end_preview(hero)
    assert (shown.source, shown.database) == ("Preview", draft.build.database)
    assert "Walk" in shown.names
    for part in ("take", "route", "report", "track"):
        assert getattr(shown, part) is getattr(draft.solved, part)
