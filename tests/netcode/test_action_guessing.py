"""DRL: the actions, the multi-tic prediction, the network and its update rule."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scripted_tracks import scripted

from datamodules.player_batches import Batches
from deadreckon.errors import InputError
from deadreckon.netcode.action_guess import ACTIONS, ActionHolder, judge_guesses, mirrored, past_actions
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import make_method
from deadreckon.netcode.q_network import QNetwork
from deadreckon.netcode.scoring import score
from deadreckon.netcode.tracks import Tracks
from lightning_modules.drl import DeepQLearning

SETTINGS = {
    "frame_size": [16, 8],
    "frames": 2,
    "gaze": None,
    "convolutions": [[8, 3, 2]] * 3,
    "hidden": 32,
    "reward": {"right_on_change": 10.0, "right": 0.0, "wrong": -1.0},
    "discount": 0.5,
    "target_every": 10,
    "learning_rate": 1e-2,
}


def showing_rows(tracks):
    """A recording whose frames hold the number of their row."""
    return SimpleNamespace(tracks=tracks, frames=lambda rows: rows[..., None, None] * np.array([1, -1]))


def pressing(keys, yaw=180.0):
    """An opponent before a shooter who looks along x."""
    keys, tics = np.array(keys, dtype=float), len(keys)
    return Tracks(
        np.arange(tics) / 35, np.zeros((tics, 2)), np.full(tics, yaw), np.array([tics]), keys, np.zeros((tics, 3))
    )


def test_actions_are_in_the_shooters_frame_and_mirror_with_it():
    tracks = pressing([(-50, 0, 0), (0, 40, 0), (50, 0, 0), (0, -40, 0), (50, 40, 0), (0, 0, 5)])
    assert past_actions(tracks).tolist() == [0, 2, 4, 6, 3, 8]  # Away, left, closer, right, closer and left, none.
    assert np.array_equal(mirrored(past_actions(tracks)), past_actions(replace(tracks, keys=tracks.keys * [1, -1, -1])))


def test_holding_the_right_action_matches_physics_and_a_wrong_one_does_harm():
    tracks = scripted("left_right")
    actions = past_actions(tracks)

    def error(guess):
        method = ActionHolder(showing_rows(tracks), lambda frames: guess(actions[frames[:, -1, 0, 0]]), frames=4)
        return score(tracks, Link(200), method, warm_up_s=0.25).errors

    physics = score(tracks, Link(200), make_method("physics"), warm_up_s=0.25).errors
    assert error(lambda right: right) == pytest.approx(physics, abs=1e-6)
    assert error(mirrored).mean() > 5 * physics.mean()


def test_the_network_is_shown_only_frames_that_have_arrived():
    tracks, link, shown = scripted("circle", episodes=1), Link(100, jitter_ms=40, loss=0.3), []

    def guess(frames):
        shown.extend(frames[:, :, 0, 0])
        return np.zeros(len(frames), dtype=int)

    outcome = score(tracks, link, ActionHolder(showing_rows(tracks), guess, frames=4), warm_up_s=0.25)
    delivery, arrival = link.carry(tracks, link.due(tracks)), np.full(len(tracks), np.inf)
    arrival[delivery.rows] = delivery.arrival
    assert (arrival[np.array(shown)] <= tracks.time[outcome.rows, None] + 0.1 + 1e-9).all()


def test_guesses_are_judged_against_the_next_action():
    tracks = pressing([(0, 40, 0)] * 16 + [(0, -40, 0)] * 5)
    rows = np.arange(20)
    figures = judge_guesses(tracks, rows, past_actions(tracks)[rows])  # Always the last action again.
    assert (figures["action_accuracy"], figures["commonest_action"]) == (19 / 20, 15 / 20)
    assert (figures["action_accuracy_at_change"], figures["action_accuracy_after_change"]) == (0, 4 / 5)


def test_replay_holds_whole_transitions_whose_weights_undo_their_priority():
    torch.manual_seed(0)
    tracks = scripted("left_right", episodes=4)
    actions = past_actions(tracks)
    batch = next(iter(Batches(size=40_000, frames=4).transitions(showing_rows(tracks))))
    rows = batch["frames"][:, :, 0, 0].abs().numpy()
    assert (np.diff(rows) == 1).all() and (tracks.segment[rows[:, 0]] == tracks.segment[rows[:, -1]]).all()
    flipped = batch["frames"][:, -1, 0, 0].numpy() < 0
    assert flipped.mean() == 0.5
    assert np.array_equal(batch["action"], np.where(flipped, mirrored(actions[rows[:, -1]]), actions[rows[:, -1]]))
    changes, usable = (batch["action"] != batch["previous_action"]).float(), np.unique(rows[:, -1])
    natural = np.mean(actions[usable] != actions[usable - 1])
    assert changes.mean() > 4 * natural and (changes * batch["weight"]).mean() == pytest.approx(natural, rel=0.05)


def test_the_network_takes_the_papers_frames_and_its_q_values_average_to_the_state_value():
    network, values = QNetwork([240, 180], 4, [[4, 8, 4], [4, 4, 2], [4, 3, 2]], 8), []
    network.value.register_forward_hook(lambda _, __, value: values.append(value))
    q = network(torch.randint(256, (3, 4, 180, 240), dtype=torch.uint8))
    assert q.shape == (3, ACTIONS)
    torch.testing.assert_close(q.mean(dim=1, keepdim=True), values[0])


def test_the_gaze_follows_the_opponent_and_not_a_nearer_wall():
    network, seen = QNetwork([320, 20], 2, [[4, 3, 2]] * 3, 8, gaze=0.15), []
    network.trunk.register_forward_pre_hook(lambda _, planes: seen.append(planes[0]))
    frames = torch.linspace(20, 200, 320).to(torch.uint8).repeat(2, 2, 20, 1)
    frames[0, :, 9:12, 148:153] = frames[1, :, 9:12, 268:273] = 60
    network(frames)
    newest, bearing = seen[0][:, -2, :, 24], seen[0][:, -1, 0, 24]
    assert (newest == 60 / 128 - 0.5).all() and (160 * (bearing + 1)).tolist() == pytest.approx([150.5, 270.5])


@pytest.mark.parametrize(("chance", "guesses_a_change"), [(1 / 20, False), (1 / 8, True)])
def test_q_values_reach_bellmans_and_the_papers_reward_bets_on_a_change_above_one_in_twelve(chance, guesses_a_change):
    class Untrainered(DeepQLearning):
        global_step = 0

        def log(self, *_, **__):
            pass

    torch.manual_seed(0)
    method, frames = Untrainered(**SETTINGS), torch.full((2, 3, 8, 16), 100, dtype=torch.uint8)
    batch = {"frames": frames, "action": torch.tensor([2, 6]), "previous_action": torch.tensor([2, 2])}
    optimizer = torch.optim.Adam(method.network.parameters(), 1e-2)
    for method.global_step in range(250):
        optimizer.zero_grad()
        method.training_step(batch | {"weight": torch.tensor([1 - chance, chance])}, 0).backward()
        optimizer.step()
    rewards = np.full(ACTIONS, -1.0)
    rewards[[2, 6]] = -chance, 10 * chance - (1 - chance)
    q = method.network(frames[:1, 1:])[0].detach().numpy()
    assert q == pytest.approx(rewards + rewards.max(), abs=0.02)  # A discount of a half doubles the best reward.
    assert (q.argmax() == 6) == guesses_a_change


@pytest.mark.parametrize(
    "settings",
    [
        {"frame_size": [4000, 180]},
        {"frame_size": 80},
        {"frames": 0},
        {"gaze": 48},
        {"discount": 1},
        {"target_every": 0},
    ],
)
def test_a_wrong_setting_is_refused_by_name(settings):
    with pytest.raises(InputError, match=f"model.{next(iter(settings))}"):
        DeepQLearning(**SETTINGS | settings)
