"""From a saved duel to a trained method, and back into the duel."""

import numpy as np
import pytest
from virtual_duel import bots_play

from datamodules.duels import Duels
from datamodules.real_matches import matches_or_arena
from deadreckon.cache import Cache
from deadreckon.errors import InputError
from deadreckon.netcode.duel.saving import save_duel
from deadreckon.netcode.movement import facing, to_complex
from deadreckon.netcode.recording import SPLITS, Recording


def saved(folder, opponent, seconds):
    folder.mkdir()
    save_duel(folder, bots_play("nc", opponent, seconds).history)
    return folder


def data_from(root, **batches):
    return matches_or_arena(Cache(), str(root), matches={}, arena={}, link={}, batches=batches)


@pytest.fixture(scope="module")
def duels(tmp_path_factory):
    root = tmp_path_factory.mktemp("duels")
    saved(root / "long", "zigzag", 16)
    saved(root / "short", "circle", 5)
    (root / "notes.txt").write_text("A stray file.")
    return root


@pytest.mark.parametrize(
    "overrides",
    [
        "+experiment=doom_imitation model=bc",
        "+experiment=doom_imitation model=gail",
        "+experiment=doom_latency model=drl",
        "+experiment=forecast",
    ],
)
def test_a_method_trains_on_saved_duels_and_then_plays_in_one(train, duels, overrides):
    run = train(*overrides.split(), "debug=smoke", "trainer=cpu", f"data.root='{duels}'")
    assert run.metrics["data"].startswith("saved duels")
    assert np.isfinite(run.metrics["test/error"])
    opponent = run.folder if "imitation" in overrides else "zigzag"
    duel = bots_play(run.folder, opponent, seconds=2, latency_ms=100)
    assert duel.figures["scoreboard"][0]["method"] == run.folder.name
    assert duel.figures["error"] == pytest.approx(duel.figures["offline_error"], rel=0.01)
    assert np.ptp(duel.history.paths[1].poses()[:, :2], axis=0).max() > 5


def test_the_end_of_a_duel_is_held_out_and_a_short_one_only_trains(duels):
    data = data_from(duels)
    assert isinstance(data, Duels)
    long, short = (Recording(duels / name).tracks.position for name in ("long", "short"))
    expected = np.vstack([long[:280], short[:140]]), long[280:420], long[420:560]
    for split, position in zip(SPLITS, expected, strict=True):
        np.testing.assert_array_equal(data.tracks(split).position, position)
    with pytest.raises(InputError, match="at least 12 s"):
        data_from(duels / "short")


def test_the_depth_frames_show_the_player_where_the_poses_say(duels):
    recording = data_from(duels, frames=4, frame_size=[160, 120]).recording("test")
    tracks, rows = recording.tracks, np.arange(0, 140, 10)
    frames = recording.frames(rows).astype(int)[:, 62]
    nearer = frames < frames.max(axis=0) - 5
    seen = ((to_complex(tracks.position) - to_complex(tracks.shooter)) / facing(tracks.shooter[:, 2]))[rows]
    columns = (nearer * np.arange(160)).sum(axis=1) / nearer.sum(axis=1)
    np.testing.assert_allclose(columns, 80 - 80 * seen.imag / seen.real, atol=3)
