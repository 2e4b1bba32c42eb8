"""Open3D is optional, slow to import, and needs system libraries."""

from types import ModuleType

from deadreckon.errors import MissingDependencyError, install_advice


def import_open3d(needed_by: str) -> ModuleType:
    try:
        import open3d
    except ModuleNotFoundError as error:
        raise MissingDependencyError(f"{needed_by} needs Open3D: {install_advice('open3d')}") from error
    except (ImportError, OSError) as error:
        raise MissingDependencyError(
            f"{needed_by} needs Open3D, which lacks a system library ({error}); "
            "on Debian or Ubuntu: apt install libgl1 libegl1 libusb-1.0-0 libgomp1"
        ) from error
    return open3d
