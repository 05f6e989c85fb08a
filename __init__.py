"""Motion matching for Blender. Importing this package does not import bpy."""


def register() -> None:
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
