"""Walls, floors and the level reader."""

import numpy as np
import pytest
from doom_levels import crosses, two_rooms, wad
from hypothesis import given
from hypothesis import strategies as st

from deadreckon.errors import InputError
from deadreckon.netcode import level_files
from deadreckon.netcode.level import BEARINGS, MAX_WALLS, Level
from deadreckon.netcode.level_files import load_level
from deadreckon.netcode.player_files import read_match


def loaded(tmp_path, data):
    (tmp_path / "level.wad").write_bytes(data)
    return load_level(tmp_path / "level.wad")


def slid(level, start, wish):
    return level.slide(np.array([start], dtype=float), np.array([wish], dtype=float))[0]


def test_a_player_slides_along_a_wall_that_it_meets():
    level = load_level([[10, -100, 10, 100]])
    assert slid(level, (0, 0), (30, 30)) == pytest.approx((10, 30), abs=0.1)
    assert slid(level, (0, 0), (9, 30)).tolist() == [9, 30]


@given(st.integers(0, 2**32), st.sampled_from([1e-3, 1, 1e4]))
def test_no_slide_crosses_a_wall(seed, unit):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-10, 10, (40, 2)) * unit
    walls = np.hstack([corners, np.roll(corners, 1, axis=0)])
    start, wish = rng.uniform(-10, 10, (2, 20, 2)) * unit
    assert any(crosses(*ends, walls) for ends in zip(start, wish, strict=True))
    assert not any(crosses(*ends, walls) for ends in zip(start, load_level(walls).slide(start, wish), strict=True))


def test_clearances_are_the_distances_to_a_room_shrunk_by_the_body(tmp_path):
    clearance = loaded(tmp_path, wad(two_rooms())).clearances(np.array([[400.0, 100, 0]]), 16, 300)[0]
    turns = 2 * np.pi * np.arange(BEARINGS) / BEARINGS + 1e-9
    across, along = np.where(np.cos(turns) > 0, 96, -384), np.where(np.sin(turns) > 0, 396, -84)
    assert clearance == pytest.approx(np.minimum(across / np.cos(turns), along / np.sin(turns)).clip(max=300), abs=1)


@pytest.mark.parametrize(
    ("rooms", "start", "wish", "end"),
    [
        (two_rooms(), (450, 200, 0), 600, 496),
        (two_rooms(), (450, 200, 50), 600, 600),
        (two_rooms(), (600, 200, 64), 450, 450),
        (two_rooms(step=24), (450, 200, 0), 600, 600),
        (two_rooms(tag=1), (450, 200, 0), 600, 600),
    ],
    ids=["ledge", "high enough", "down", "stair", "lift"],
)
def test_only_a_ledge_that_never_moves_stops_a_player(tmp_path, rooms, start, wish, end):
    assert slid(loaded(tmp_path, wad(rooms)), start, (wish, *start[1:]))[0] == pytest.approx(end, abs=0.5)


def test_the_floor_drops_once_the_whole_body_is_past_the_edge(tmp_path):
    floors = loaded(tmp_path, wad(two_rooms())).floors
    westwards = np.array([[[540.0, 200, 64], [530, 200, 64]]])
    ahead = floors.ahead(np.array([[-1.0, 0]]), westwards, np.array([0, 3, 4.2, 100]))
    np.testing.assert_equal(ahead[0], [0, 0, -64, np.nan])


def test_real_players_stand_on_the_floors_and_keep_out_of_the_walls(real_data):
    match = real_data / "players/doom/dm_2019-10-09_dm09_3p_8a94c9.csv"
    tracks, level = read_match(match), load_level(match.with_suffix(".wad"))
    steps = np.flatnonzero(tracks.age > 0)
    before, after = tracks.position[steps - 1], tracks.position[steps]
    assert (np.linalg.norm(level.slide(before, after) - after, axis=1) > 1).mean() < 0.002
    under = level.floors.ahead(np.tile([-1.0, 0], (len(steps), 1)), np.stack([before, after], axis=1), np.zeros(1))
    assert (under == 0).mean() > 0.9 > 0.01 > (under > 0).mean()


def test_a_table_of_walls_names_the_horizontal_axes(tmp_path):
    (tmp_path / "walls.csv").write_text("X1;Z1;X2;Z2\n10,5;-100;10,5;100\n")
    by_file, by_array = (load_level(source, "y") for source in (tmp_path / "walls.csv", [[10.5, -100, 10.5, 100]]))
    assert sorted(by_file.walls.tolist()) == sorted(by_array.walls.tolist())
    with pytest.raises(InputError, match="missing: y1, y2"):
        load_level(tmp_path / "walls.csv")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a WAD"),
        (wad(two_rooms())[:-5], "cut short"),
        (wad(two_rooms() * 2), "2 levels"),
        (wad([("MAP01", b""), ("TEXTMAP", b"")]), "UDMF"),
        (wad(two_rooms()[:-1]), "no SECTORS"),
        (wad([*two_rooms()[:-1], ("SECTORS", b"")]), "sector that it lacks"),
        (wad([*two_rooms()[:4], ("VERTEXES", bytes(4 * MAX_WALLS + 4))]), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_wad_is_refused_with_its_name_and_the_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=rf"level\.wad: .*{cause}"):
        loaded(tmp_path, data)


def test_limits_on_size(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="over the limit"):
        Level.of_segments(np.ones((MAX_WALLS + 1, 4)))
    monkeypatch.setattr(level_files, "MAX_WAD_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        loaded(tmp_path, wad(two_rooms()))


@pytest.mark.parametrize("segments", [[1, 2, 3, 4], [[1, 2, 3]], [[0, 0, np.nan, 1]], [["a"] * 4], {"a": 1}])
def test_bad_segments_are_refused(segments):
    with pytest.raises(InputError, match="finite numbers"):
        load_level(segments)


def test_a_fuzzed_wad_is_refused_or_safe_to_use(tmp_path):
    rng, whole, refused = np.random.default_rng(0), np.frombuffer(wad(two_rooms()), np.uint8), 0
    for _ in range(150):
        data, places = whole.copy(), rng.integers(len(whole), size=rng.integers(1, 5))
        data[places] = rng.choice([0, 1, 127, 128, 255], len(places))
        try:
            level = loaded(tmp_path, data.tobytes())
        except InputError:
            refused += 1
            continue
        path = rng.uniform(-100, 1100, (8, 2, 3))
        assert np.isfinite(level.slide(path[:, 0], path[:, 1])).all()
        assert np.isfinite(level.clearances(path[:, 0], 16, 300)).all()
        assert not np.isinf(level.floors.ahead(np.tile([-1.0, 0], (8, 1)), path, np.arange(3.0))).any()
    assert 20 < refused < 130
