"""The real engine: its movement, its hits, its recordings, and that it never outlives us."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from scripted_tracks import scripted

from datamodules import arena_recordings
from datamodules.arena_recordings import ArenaRecordings
from deadreckon.cache import Cache
from deadreckon.errors import InputError
from deadreckon.netcode.arena import Arena, open_arena
from deadreckon.netcode.hits import fire_at_estimates, geometric_hits, hit_curves
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import make_method
from deadreckon.netcode.movement import follow_keys, to_complex, to_points, wrap_degrees
from deadreckon.netcode.patterns import PATTERNS, draw_script
from deadreckon.netcode.recording import SPLITS, Recording, record_patterns
from deadreckon.netcode.scoring import score


@pytest.fixture(scope="module")
def arena():
    with open_arena() as opened:
        yield opened


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    record_patterns(folder, list(PATTERNS), "test", episodes=1, tics=40, seed=0, frame_size=(240, 180))
    return folder


def arena_data(cache):
    episodes = dict.fromkeys(SPLITS, 2)
    return ArenaRecordings(Cache(cache), {}, {}, "circle", episodes, 1, seed=0, shots_per_episode=9, engine_hits=True)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_engine_moves_as_the_movement_model_does(arena, pattern):
    script = draw_script(pattern, 100, np.random.default_rng(3))
    poses, (path, yaw) = arena.play(script.start, script.keys), follow_keys(script.keys, script.start[2])
    # The engine turns in steps of 1/65536 of a circle, so the two part slowly on a circle.
    assert np.abs(np.diff(poses[:, :2] - to_points(path), axis=0)).max() < (0.25 if pattern == "circle" else 0.02)
    assert np.abs(wrap_degrees(poses[:, 2] - yaw)).max() < 1


@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_episode_differs_and_stays_in_view(pattern):
    tracks = scripted(pattern, episodes=30, tics=140)
    seen = (to_complex(tracks.position) - to_complex(tracks.shooter)) / np.exp(1j * np.radians(tracks.shooter[:, 2]))
    assert np.abs(np.angle(seen, deg=True)).max() < 45 and np.abs(seen).min() > 100
    keys = tracks.keys.reshape(30, -1)
    assert len(np.unique(keys, axis=0)) == 30 and len(np.unique(np.abs(keys).max(axis=1))) >= 2


def test_the_geometric_hit_test_agrees_with_the_engine(arena):
    tracks = scripted("zigzag", episodes=15)
    outcome = score(tracks, Link(200), make_method("for"))
    engine, geometry = (fire_at_estimates(shoot, tracks, outcome)[0] for shoot in (arena.shoot, geometric_hits))
    assert 0.2 < engine.mean() < 0.9 and np.mean(engine == geometry) >= 0.99


def test_the_hit_curve_follows_the_targets_box_and_depth_does_not_matter(arena):
    curves = {name: dict(curve) for name, curve in hit_curves(arena, shots=25).items()}
    assert curves["sideways"][15] == 1 > curves["sideways"][20] > curves["sideways"][23] == 0
    assert set(curves["depth"].values()) == {1}


def test_each_frame_shows_the_opponent_where_its_row_has_it(recorded):
    recording = Recording(recorded)
    tracks = recording.tracks
    frames = recording.frames(np.arange(len(tracks)))
    assert frames.shape == (120, 180, 240) and frames.dtype == np.uint8
    seen = (to_complex(tracks.position) - to_complex(tracks.shooter)) / np.exp(1j * np.radians(tracks.shooter[:, 2]))
    horizon = frames[:, 90].astype(float)
    nearest = horizon <= horizon.min(axis=1, keepdims=True) + 1
    column = (nearest * (np.arange(240) + 0.5)).sum(axis=1) / nearest.sum(axis=1)
    assert np.abs((120 - column) / 120 * seen.real - seen.imag).max() < 16
    assert np.corrcoef(horizon.min(axis=1), seen.real)[0, 1] > 0.99
    # A frame that lagged by a tic would be off in proportion to the speed.
    off, step = ((120 - column) / 120 * seen.real - seen.imag)[1:40], np.diff(seen.imag[:40])
    assert abs(np.polyfit(step, off, 1)[0]) < 0.5


def test_a_recording_repeats_bit_for_bit(recorded, tmp_path):
    record_patterns(tmp_path, list(PATTERNS), "test", episodes=1, tics=40, seed=0, frame_size=(240, 180))
    assert all(file.read_bytes() == (tmp_path / file.name).read_bytes() for file in recorded.iterdir())


@pytest.mark.parametrize("damage", ["depth.u8", "states.npy", "recording.json", "no description", "newer", "pickle"])
def test_a_damaged_recording_is_refused(recorded, tmp_path, damage):
    folder = shutil.copytree(recorded, tmp_path / "copy")
    description = folder / "recording.json"
    if damage == "no description":
        description.unlink()
    elif damage == "newer":
        description.write_text(json.dumps(json.loads(description.read_text()) | {"format_version": 2}))
    elif damage == "pickle":
        np.save(folder / "states.npy", np.full((120, 9), None))
    else:
        os.truncate(folder / damage, (folder / damage).stat().st_size // 2)
    with pytest.raises(InputError, match="copy: not a whole recording"):
        Recording(folder)


def test_the_splits_share_no_episode_and_are_recorded_once(tmp_path, monkeypatch):
    data = arena_data(tmp_path)
    starts = np.concatenate([(tracks := data.tracks(split)).position[tracks.age == 0] for split in SPLITS])
    assert len(np.unique(starts, axis=0)) == len(starts) == 6 + 6 + 2
    monkeypatch.setattr(Arena, "play", None)
    assert np.array_equal(arena_data(tmp_path).tracks("test").position, data.tracks("test").position)


def test_an_interrupted_recording_is_made_again(tmp_path, monkeypatch):
    def interrupted(folder, **settings):
        record_patterns(folder, **settings | {"episodes": 1})
        raise KeyboardInterrupt

    interrupted.__module__ = record_patterns.__module__  # The same cache key.
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(arena_recordings, "record_patterns", interrupted)
        arena_data(tmp_path).tracks("test")
    assert len(arena_data(tmp_path).tracks("test").lengths) == 2


_PLAYS_FOR_EVER = """
from deadreckon.netcode.arena import open_arena
with open_arena() as arena:
    print(flush=True)
    while True:
        arena.press((0, 0, 1))
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["process", "group"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_engine_and_no_files(stop, send, tmp_path):
    python = subprocess.Popen(
        [sys.executable, "-c", _PLAYS_FOR_EVER],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    )
    python.stdout.readline()
    (engine,) = psutil.Process(python.pid).children()
    shared = [Path(area.path) for area in engine.memory_maps() if area.path.startswith("/dev/shm/")]
    send(python.pid, stop)
    assert python.wait(60) in (-stop, 128 + stop)
    assert not engine.is_running()
    assert shared and not any(file.exists() for file in shared) and not list(tmp_path.iterdir())
