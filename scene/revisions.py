"""Counts edits to settings, so that live play and previews notice them without polling."""

from collections import Counter
from typing import Any

revision = 0  # of any setting
library_revisions: Counter[int] = Counter()  # by anchor, of settings that shape its database
goal_revisions: Counter[int] = Counter()


def touch(_settings: Any = None, _context: Any = None) -> None:
    global revision
    revision += 1


def touch_library(settings: Any, _context: Any = None) -> None:
    library_revisions[settings.id_data.session_uid] += 1
    touch()


def touch_goal(settings: Any, _context: Any = None) -> None:
    goal_revisions[settings.id_data.session_uid] += 1
    touch()
