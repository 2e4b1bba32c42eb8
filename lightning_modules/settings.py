"""Refusing a mistyped or unsuitable setting by name, before any work is done."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.utils import get_object
from omegaconf import DictConfig, OmegaConf

from deadreckon.errors import InputError


def check_settings(cfg: DictConfig) -> None:
    if "data" not in cfg or "model" not in cfg:
        names = sorted(file.stem for file in (Path(__file__).parents[1] / "conf" / "experiment").glob("*.yaml"))
        raise InputError(f"choose an experiment with +experiment=NAME, from: {', '.join(names)}")
    if cfg.budget.name not in cfg.budgets:
        raise InputError(f"{cfg.name} has no budget {cfg.budget.name!r}; choose from {', '.join(cfg.budgets)}")
    _check_kinds(cfg)
    if not isinstance(cfg.seed, int) or not 0 <= cfg.seed < 2**32:
        raise InputError(f"seed must be a whole number from 0 to {2**32 - 1}; got {cfg.seed}")
    for group in ("data", "model", "trainer"):
        _check_names(cfg, group)


def import_extensions(cfg: DictConfig) -> None:
    for module in cfg.imports:
        try:
            import_module(module)
        except ModuleNotFoundError as error:
            raise InputError(f"imports names {module}, which fails: {error}. Is its folder in PYTHONPATH?") from error


def _check_kinds(cfg: DictConfig) -> None:
    """A value from the command line must be of its default's kind. Otherwise `allow_overlap=no` would mean yes."""
    hydra = HydraConfig.get()
    overrides = OverridesParser.create().parse_overrides(list(hydra.overrides.task))
    choices = [override for override in overrides if override.key_or_group in hydra.runtime.choices]
    if len(choices) == len(overrides):
        return
    defaults = compose(hydra.job.config_name, [str(override.input_line) for override in choices])
    for override in overrides:
        if override not in choices and not override.is_delete():
            key = override.key_or_group
            default = OmegaConf.select(defaults, key, throw_on_resolution_failure=False)
            default, value = _plain(default), _plain(OmegaConf.select(cfg, key))
            if wanted := _unmet_kind(value, default):
                raise InputError(f"{key} must be {wanted}; got {value!r}")


def _plain(value: Any) -> Any:
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


def _unmet_kind(value: Any, default: Any) -> str | None:
    if value is None:
        return None
    if isinstance(default, bool):
        return None if isinstance(value, bool) else "true or false"
    if isinstance(default, int | float):
        return None if isinstance(value, int | float) and not isinstance(value, bool) else "a number"
    if isinstance(default, list) and default and isinstance(default[0], int | float):
        # Hydra reads KITTI's `09` as text.
        items = [
            int(item) if str(item).isdecimal() else item for item in (value if isinstance(value, list) else [value])
        ]
        return "a list of numbers" if any(_unmet_kind(item, default[0]) for item in items) else None
    if isinstance(default, dict) and not isinstance(value, dict):
        return f"set through its parts: {', '.join(default)}"
    return None


def _check_names(cfg: DictConfig, group: str) -> None:
    choices = HydraConfig.get().runtime.choices
    parameters = inspect.signature(get_object(cfg[group]._target_)).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for key in cfg[group]:
        if key not in parameters and not key.startswith("_"):
            ablation = choices.get("ablation")
            hint = (
                f", so ablation={ablation} does not apply"
                if group == "model" and ablation not in (None, "none")
                else ""
            )
            raise InputError(f"{group}={choices.get(group)} has no setting {group}.{key}{hint}")
