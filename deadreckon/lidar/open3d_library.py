"""Open3D is optional, slow to import, and needs system libraries."""

from types import ModuleType

from deadreckon.errors import MissingDependencyError


def import_open3d(needed_by: str) -> ModuleType:
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise MissingDependencyError(
            f"{needed_by} needs Open3D ({error}): pip install 'deadreckon[open3d]'; "
            "on Debian or Ubuntu also apt install libgl1 libegl1 libusb-1.0-0"
        ) from error
    return open3d
