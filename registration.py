"""Everything that the add-on adds to Blender, in one place."""


def register() -> None:
    pass


def unregister() -> None:
    pass
