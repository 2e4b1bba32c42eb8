"""Runs that take on weights from elsewhere. Nothing is trained here."""

from unittest.mock import Mock

import pytest
import torch
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from train_runs import REPOSITORY, SMALL_ODOMETRY

import lightning_modules.resolvers  # noqa: F401
from callbacks.checkpoints import FORMAT_VERSION, Checkpoints
from deadreckon.cache import Cache
from deadreckon.model_folder import save_model
from lightning_modules.fitting import fit_or_reuse


def parts(*overrides):
    with initialize_config_dir(str(REPOSITORY / "conf"), version_base="1.3"):
        cfg = compose("config", [*SMALL_ODOMETRY, *overrides])
    data = instantiate(cfg.data, _convert_="all", _partial_=True)(cache=Cache())
    return cfg, instantiate(cfg.model, _convert_="all"), data


def origin_of(run, *overrides):
    """What its checkpoints would say of their training, which is stopped as it starts."""
    cfg, method, data = parts(*overrides)
    trainer = Mock(default_root_dir=run, checkpoint_callback=Checkpoints(), fit=Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        fit_or_reuse(cfg, trainer, method, data, Cache())
    return trainer.checkpoint_callback.origin


def test_fine_tuning_is_a_new_training_once_its_first_weights_have_changed(tmp_path):
    keys = []
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        save_model(tmp_path / "start", parts()[1].export())
        keys.append(origin_of(tmp_path, f"model.start_from={tmp_path / 'start'}")["key"])
    assert keys[0] == keys[1] != keys[2]


def test_fine_tuning_is_labelled_since_its_first_weights_may_have_seen_the_test(tmp_path):
    save_model(tmp_path / "start", parts()[1].export())
    cfg, method, data = parts(f"model.start_from={tmp_path / 'start'}")
    trainer = Mock(default_root_dir=tmp_path, checkpoint_callback=Checkpoints(), fit=Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        fit_or_reuse(cfg, trainer, method, data, Cache())
    assert method.results["overlap"].startswith("unchecked")


@pytest.mark.parametrize(("split", "is_labelled"), [("test", False), ("train", True)])
def test_a_checkpoint_that_was_trained_on_other_splits_is_labelled(tmp_path, split, is_labelled):
    cfg, method, data = parts(f"checkpoint={tmp_path / 'a.ckpt'}", f"data.simulated.scans.{split}=7")
    checkpoint = {"origin": origin_of(tmp_path), "state_dict": method.state_dict(), "epoch": 0, "global_step": 1}
    torch.save(checkpoint | {"format_version": FORMAT_VERSION}, tmp_path / "a.ckpt")
    fit_or_reuse(cfg, Mock(default_root_dir=tmp_path), method, data, Cache())
    assert ("overlap" in method.results) == is_labelled
