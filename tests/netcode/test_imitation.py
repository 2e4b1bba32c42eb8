"""BC and GAIL: what a policy sees, that it learns, and how it plays in the engine."""

from dataclasses import replace

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from scripted_tracks import named_method, policy_of, scripted

from datamodules.player_batches import Batches
from datamodules.players import PlayerData
from datamodules.real_matches import FOLDS, RealMatches, matches_or_arena
from deadreckon.cache import Cache
from deadreckon.errors import InputError
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import make_method
from deadreckon.netcode.movement import facing, to_complex, to_points
from deadreckon.netcode.player_files import read_match
from deadreckon.netcode.policy import CHOICES, REMEMBERED_TICS, Motion, Policy, chosen_keys, nearest_choices
from deadreckon.netcode.policy_network import PolicyNetwork
from deadreckon.netcode.policy_play import compare_movement, play
from deadreckon.netcode.scoring import score
from deadreckon.netcode.window import Window
from lightning_modules.gail import AdversarialImitation
from lightning_modules.imitation import BehaviouralCloning


class Circles(PlayerData):
    label = fingerprint = None

    def tracks(self, split):
        return scripted("circle", episodes=30, seed=len(split))


def motion_at(tracks, rows):
    return Motion.of_window(Window.of_rows(tracks, tracks.rows_up_to(rows, Policy.history)))


def test_a_policy_infers_the_keys_from_positions_and_yaw_alone():
    tracks, rows = scripted("zigzag", episodes=1), np.arange(20, 90)
    motion = motion_at(replace(tracks, keys=None), rows)
    assert motion.keys == pytest.approx(tracks.keys[tracks.rows_up_to(rows, REMEMBERED_TICS)], abs=1e-6)
    assert motion.after(tracks.keys[rows + 1]).features() == pytest.approx(
        motion_at(tracks, rows + 1).features(), abs=1e-5
    )


def test_real_players_recorded_keys_are_the_ones_inferred(real_data):
    tracks = read_match(min(real_data.glob("players/doom/*.csv")))
    rows = np.flatnonzero(tracks.age > 1)
    matches = (np.abs(motion_at(tracks, rows).keys[:, -1] - tracks.keys[rows]) < [2, 2, 0.1]).all(axis=1)
    assert matches[tracks.keys[rows].all(axis=1)].mean() > 0.6  # The rest met a wall, a ledge or a blow.


def test_turning_and_moving_the_world_turns_and_moves_the_prediction():
    tracks, policy = scripted("circle"), named_method("policy")
    moved = replace(
        tracks, position=to_points(to_complex(tracks.position) * facing(70) + 900), yaw=(tracks.yaw + 70) % 360
    )
    one, other = (to_complex(score(each, Link(300), policy).estimate) for each in (tracks, moved))
    assert other == pytest.approx(one * facing(70) + 900, abs=1e-3)


def test_numpy_draws_choices_with_the_torch_networks_odds():
    torch.manual_seed(1)
    network, motion = PolicyNetwork(16), motion_at(scripted("circle"), np.full(20_000, 50))
    network[-1].bias.data.normal_()
    drawn = policy_of(network).draw_choices(motion, np.random.default_rng(0))
    for key, head in enumerate(network.heads(torch.from_numpy(motion.features()[0]))):
        shares = np.bincount(drawn[:, key], minlength=len(CHOICES[key])) / len(drawn)
        assert shares == pytest.approx(head.softmax(0).detach().numpy(), abs=0.012)


def test_keys_between_two_choices_keep_their_mean():
    choices = nearest_choices(np.tile([30.0, -40.0, 2.0], (20_000, 1)), np.random.default_rng(0))
    assert chosen_keys(choices).mean(axis=0) == pytest.approx([30, -40, 2], rel=0.01)


@pytest.mark.filterwarnings("ignore::Warning:pytorch_lightning", "ignore:The `srun`")
@pytest.mark.parametrize("name", ["bc", "gail"])
def test_a_policy_learns_to_compensate_and_to_play_like_the_recordings(name, tmp_path):
    torch.manual_seed(0)
    if name == "bc":
        method, batches = BehaviouralCloning(32, 1e-2, 1), {"size": 128, "per_epoch": 250}
    else:
        method = AdversarialImitation(32, 3e-3, 1, 6e-3, discount=0.5, trace_decay=0.5, clip_ratio=0.2, minibatches=2)
        batches = {"size": 128, "per_epoch": 250, "clip_tics": 4}
    data, untrained = Circles({}, batches), method.predictor("test")
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    pl.Trainer(accelerator="cpu", max_epochs=1, default_root_dir=tmp_path, **quiet).fit(method, datamodule=data)

    tracks, trained = data.tracks("test"), method.predictor("test")
    errors = [score(tracks, Link(200), each, 0.5).errors.mean() for each in (trained, make_method("for"))]
    assert errors[0] < 0.5 * errors[1]
    after, before = (compare_movement(play(each, 3, np.random.default_rng(0)), tracks) for each in (trained, untrained))
    assert all(after[rate]["distance"] < 0.5 * before[rate]["distance"] for rate in ("speed", "turn"))


def test_imitation_refuses_tracks_without_keys_or_at_another_rate():
    tracks = scripted("circle")
    with pytest.raises(InputError, match="needs the columns yaw, forward, side and turn"):
        Batches().clips(replace(tracks, keys=None))
    with pytest.raises(InputError, match="35 rows a second, and these tracks have 70"):
        Batches().clips(replace(tracks, time=tracks.time / 2))


def test_no_level_is_in_two_splits_and_the_folds_test_each_once(tmp_path):
    for number, level in enumerate([0, 1, 2, 3, 3, 4, 5]):
        rows = "".join(f"{tic / 35},ann,{level},{tic}\n" for tic in range(5))
        (tmp_path / f"dm_2020-01-01_map{level}_2p_{number:06x}.csv").write_text("time,player,x,y\n" + rows)
    tested = []
    for fold in range(FOLDS):
        data = RealMatches({}, {}, str(tmp_path), fold, 16)
        train, val, test = (np.unique(data.tracks(split).position[:, 0]).tolist() for split in ("train", "val", "test"))
        assert sorted(train + val + test) == list(range(6))
        tested += test
    assert sorted(tested) == list(range(6))


def test_matches_with_y_up_are_read_once_the_axis_is_named(tmp_path):
    for level in range(FOLDS):
        rows = "".join(f"{tic / 35},ann,{tic},7,{2 * tic}\n" for tic in range(5))
        (tmp_path / f"map{level}.csv").write_text("time,player,x,y,z\n" + rows)
    settings = {"matches": {"fold": 0, "hit_radius": 16}, "arena": {}, "link": {}, "batches": {}}
    with pytest.raises(InputError, match=r"data\.up=y"):
        matches_or_arena(Cache(), str(tmp_path), **settings).tracks("test")
    tracks = matches_or_arena(Cache(), str(tmp_path), up="y", **settings).tracks("test")
    assert tracks.position[-1].tolist() == [8, 4, 7]
