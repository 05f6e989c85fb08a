"""Makes the properties that settings consist of."""

from functools import partial
from typing import Any

from .revisions import touch, touch_goal, touch_library

OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
INSERTABLE: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
HIDDEN: dict[str, Any] = {"override": OVERRIDABLE, "options": {"HIDDEN"}}


def setting(kind: Any, name: str, description: str, **keywords: Any) -> Any:
    """A property that a library override may change. It cannot be keyed unless `options` say so."""
    keywords = {"override": OVERRIDABLE, "options": set(), **keywords}
    return kind(name=name, description=description, **keywords)


# Each kind of setting counts its edits, which tells live play and previews what to redo.
option_setting = partial(setting, update=touch)
library_setting = partial(setting, update=touch_library)
goal_setting = partial(setting, update=touch_goal)
keyable_setting = partial(goal_setting, options={"ANIMATABLE"})
