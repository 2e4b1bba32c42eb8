"""From a method's name, or a run's folder, to its tracker."""

from importlib.util import find_spec
from pathlib import Path

from deadreckon.errors import InputError, MissingDependencyError, install_advice
from deadreckon.lidar.registration.baselines import Open3dMatcher
from deadreckon.lidar.registration.pairwise import PairMatcher, PairTracker
from deadreckon.lidar.registration.scan_to_map import MapTracker
from deadreckon.lidar.registration.tracker import Tracker
from deadreckon.model_folder import load_model

CLASSIC_KIND = "odometry-classic"
CLASSIC_METHODS = ("map", "icp", "gicp")
_NETWORK_METHODS = ("network", "map+network")
METHODS = (*CLASSIC_METHODS, *_NETWORK_METHODS)


def make_tracker(method: str | Path | PairMatcher | Tracker) -> Tracker:
    if isinstance(method, Tracker):
        return method
    if isinstance(method, PairMatcher):
        return PairTracker(method)
    if method in CLASSIC_METHODS:
        return _classic_tracker(str(method))
    if method in _NETWORK_METHODS:
        return _network_tracker(method)
    if not isinstance(method, str | Path) or not Path(method).expanduser().is_dir():
        raise InputError(f"unknown method {str(method)!r}: choose from {', '.join(METHODS)}, or give a run's folder")
    model = load_model(method, "odometry-network", CLASSIC_KIND)
    if model.kind != CLASSIC_KIND:
        return _network_tracker(method)
    if (name := model.settings.get("method")) not in CLASSIC_METHODS:
        raise InputError(f"{method}: its model names the unknown method {name!r}")
    return _classic_tracker(name)


def _classic_tracker(name: str) -> Tracker:
    if name == "map":
        return MapTracker()
    return PairTracker(Open3dMatcher(generalised=name == "gicp"))


def _network_tracker(method: str | Path) -> Tracker:
    if find_spec("torch") is None:
        raise MissingDependencyError(f"the odometry network needs PyTorch: {install_advice('train')}")
    from deadreckon.lidar.network.masked_map import MaskedMapTracker
    from deadreckon.lidar.network.matcher import NetworkMatcher

    if method == "map+network":
        return MaskedMapTracker(NetworkMatcher.load("network"))
    return PairTracker(NetworkMatcher.load(method))
