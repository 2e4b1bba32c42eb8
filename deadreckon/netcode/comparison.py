"""Methods side by side on one match, guarded as `Compensator` runs them, against unguarded linear extrapolation."""

from collections.abc import Mapping, Sequence

import numpy as np

from deadreckon.errors import InputError
from deadreckon.netcode.dead_reckoning import DeadReckoning
from deadreckon.netcode.forecast.forecaster import Forecaster
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.level import Level
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import CLIENT_METHODS, SHIPPED_METHODS, load_method
from deadreckon.netcode.movement import RUNNING_SPEED
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.regression import FirstOrder
from deadreckon.netcode.scale import check_scale, usual_speed
from deadreckon.netcode.scoring import Outcome, score
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

LINEAR = "linear"


def contenders(
    tracks: Tracks, names: Sequence[str], level: Level | None, max_horizon_ms: float
) -> tuple[dict[str, Predictor], dict[str, str]]:
    """The baseline and the named methods; with no names, all that suit the tracks, and why any other does not."""
    speed = usual_speed(tracks)
    drift = {"threshold": DeadReckoning.threshold * speed / RUNNING_SPEED}
    in_these_units = {"sor_circle": {"speed": speed}, "dr": drift, "maadr": drift}
    methods: dict[str, Predictor] = {LINEAR: FirstOrder()}
    left_out = {}
    for name in [name for name in names or [*CLIENT_METHODS, *SHIPPED_METHODS] if name != LINEAR]:
        method = load_method(name, **in_these_units.get(name, {}))
        try:
            check_scale(method, tracks)
            if method.needs_yaw and np.isnan(tracks.yaw).any():
                raise InputError("it needs a yaw in every row")
        except InputError as error:
            if names:
                raise InputError(f"{name}: {error}") from None
            left_out[name] = str(error)
        else:
            methods[name] = Guarded(method, max_horizon_ms, level=level)
    return methods, left_out


def score_with_radii(
    tracks: Tracks, link: Link, method: Predictor, warm_up_s: float = 0.0
) -> tuple[Outcome, np.ndarray | None]:
    """As `score`, with each sample's radius if the method is a guarded forecaster."""
    if not (isinstance(method, Guarded) and isinstance(method.method, Forecaster)):
        return score(tracks, link, method, warm_up_s), None
    keeper = _RadiusKeeper(method)
    return score(tracks, link, keeper, warm_up_s), np.concatenate(keeper.radii)


class _RadiusKeeper(Predictor):
    def __init__(self, guarded: Guarded) -> None:
        self._guarded, self.history = guarded, guarded.history
        self.radii: list[np.ndarray] = []

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        estimate, radius = self._guarded.with_radii(window, horizon)
        self.radii.append(radius)
        return estimate

    def receive(self, tracks: Tracks, rows: np.ndarray) -> Tracks:
        return self._guarded.receive(tracks, rows)


def best_method(errors: Mapping[str, Sequence[float]]) -> str:
    """From each method's errors at the same latencies: the least on average, as a share of that latency's total."""
    table = np.array(list(errors.values()))
    shares = table / np.maximum(table.sum(axis=0), 1e-300)
    return list(errors)[int(shares.mean(axis=1).round(9).argmin())]
