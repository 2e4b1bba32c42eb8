"""Every method that needs no frames, by name or from a model's folder."""

from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

from deadreckon.errors import InputError
from deadreckon.model_folder import SHIPPED, StoredModel, load_model
from deadreckon.netcode.dead_reckoning import DeadReckoning, MotionAwareDeadReckoning
from deadreckon.netcode.forecast.forecaster import FORECASTER_KIND, Forecaster
from deadreckon.netcode.physics import Physics
from deadreckon.netcode.policy import POLICY_KIND, Policy
from deadreckon.netcode.predictor import NoCompensation, Predictor
from deadreckon.netcode.regression import FirstOrder, SecondOrder, SecondOrderCircle
from deadreckon.netcode.remedies import Rewind, Wait

CLIENT_METHODS: dict[str, type[Predictor]] = {
    "nc": NoCompensation,
    "for": FirstOrder,
    "sor": SecondOrder,
    "sor_circle": SecondOrderCircle,
    "dr": DeadReckoning,
    "maadr": MotionAwareDeadReckoning,
    "physics": Physics,
}
SERVER_METHODS: dict[str, type[Predictor]] = {"rewind": Rewind, "wait": Wait}
SHIPPED_METHODS = ("bc-doom", "gail-doom", "forecaster-doom")
_FIXED_KIND = "fixed-compensator"


def make_method(name: str, /, **settings: Any) -> Predictor:
    """A method that does not learn."""
    methods = CLIENT_METHODS | SERVER_METHODS
    if name not in methods:
        raise InputError(f"unknown method {name!r}; choose from {', '.join(methods)}")
    method = methods[name]
    known: list[str] = [field.name for field in fields(method)] if is_dataclass(method) else []
    if unknown := sorted(settings.keys() - set(known)):
        raise InputError(f"{name} has no setting {unknown[0]!r}; it takes {', '.join(known) or 'none'}")
    return method(**settings)


def stored_method(name: str, method: Predictor) -> StoredModel:
    """What `load_method` turns back into this method of `make_method`."""
    return StoredModel(_FIXED_KIND, {"method": name, "settings": asdict(method) if is_dataclass(method) else {}})


def load_method(source: str | Path, /, **settings: Any) -> Predictor:
    """A method for a client: by name, or from a run's folder, whose stored settings `settings` override."""
    if isinstance(source, str) and source in CLIENT_METHODS | SERVER_METHODS:
        name = source
    elif not isinstance(source, str | Path) or not (source in SHIPPED_METHODS or Path(source).expanduser().is_dir()):
        names = ", ".join([*CLIENT_METHODS, *SHIPPED_METHODS])
        raise InputError(f"unknown method {str(source)!r}; choose from {names}, or a run's folder")
    else:
        folder = SHIPPED / source if source in SHIPPED_METHODS else source
        stored = load_model(folder, _FIXED_KIND, POLICY_KIND, FORECASTER_KIND)
        if stored.kind != _FIXED_KIND and settings:
            raise InputError(f"{source}: a trained model takes no settings, but got {', '.join(settings)}")
        try:
            if stored.kind != _FIXED_KIND:
                return Policy(stored.weights) if stored.kind == POLICY_KIND else Forecaster(stored)
            name, settings = str(stored.settings["method"]), {**stored.settings["settings"], **settings}
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{source}: the model is damaged ({error!r})") from error
    if name in SERVER_METHODS:
        raise InputError(f"{name} is a remedy on the server, so a client cannot run it")
    return make_method(name, **settings)
