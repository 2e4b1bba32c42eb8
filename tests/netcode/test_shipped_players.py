"""The shipped DRL, BC and GAIL weights, on episodes and levels that they never saw."""

import numpy as np
import pytest
import torch

from datamodules.real_matches import RealMatches
from deadreckon.model_folder import SHIPPED, load_model
from deadreckon.netcode.action_guess import ActionHolder, guess_at, judge_guesses
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import load_method
from deadreckon.netcode.patterns import PATTERNS, WARM_UP_S
from deadreckon.netcode.q_network import QNetwork
from deadreckon.netcode.recording import Recording, record_patterns
from deadreckon.netcode.scoring import score


def test_drl_names_actions_better_than_the_commonest_and_beats_no_compensation(tmp_path):
    stored = load_model(SHIPPED / "drl-arena")
    network, frames = QNetwork(**stored.settings).requires_grad_(False), stored.settings["frames"]
    network.load_state_dict({name: torch.from_numpy(values) for name, values in stored.weights.items()})
    record_patterns(tmp_path, list(PATTERNS), "test", 4, 100, seed=1, frame_size=tuple(stored.settings["frame_size"]))
    recording = Recording(tmp_path)
    tracks = recording.tracks

    def guess(shown):
        return network(torch.from_numpy(shown)).argmax(dim=1).numpy()

    ours, late = (
        score(tracks, Link(200), each, WARM_UP_S)
        for each in (ActionHolder(recording, guess, frames), load_method("nc"))
    )
    assert ours.errors.mean() < 0.5 * late.errors.mean()
    figures = judge_guesses(tracks, ours.rows, guess_at(recording, guess, tracks.rows_up_to(ours.rows, frames)))
    for occasion in ("", "_at_change", "_after_change"):
        assert figures[f"action_accuracy{occasion}"] > 2 * figures[f"commonest_action{occasion}"]


@pytest.mark.parametrize("name", ["bc-doom", "gail-doom"])
def test_the_policies_beat_a_straight_line_on_real_players(real_data, name):
    tracks = RealMatches({}, {}, real_data / "players" / "doom", fold=0, hit_radius=16).tracks("test")
    ours, linear = (score(tracks, Link(200), load_method(each)).errors for each in (name, "for"))
    assert np.mean(ours) < 0.9 * np.mean(linear)
