"""`deadreckon compensate`, and the tracks that it reads."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest
from game_files import HEADER, wandering, write_match

from deadreckon.cli import main
from deadreckon.errors import InputError
from deadreckon.netcode import player_files
from deadreckon.netcode.methods import CLIENT_METHODS, SHIPPED_METHODS
from deadreckon.netcode.player_files import read_match


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def figures(capsys):
    def run(*words):
        assert main(["compensate", *map(str, words), "--json", "--latency-ms", "200"]) == 0
        printed = json.loads(capsys.readouterr().out)
        return printed | {"results": {row["method"]: row for row in printed["results"]}}

    return run


def test_every_method_is_scored_and_linear_is_what_numpy_gives(tmp_path, figures):
    rows = wandering(players=["ann"])
    printed = figures(write_match(tmp_path / "match.csv", rows), "--hit-radius", 0)
    assert list(printed["results"]) == ["linear", *CLIENT_METHODS, *SHIPPED_METHODS]
    assert printed["best"] == min(printed["results"], key=lambda name: printed["results"][name]["error"])
    path = np.array([complex(*row[2:4]) for row in rows])
    missed = np.abs((path + 7 * np.diff(path, prepend=path[0]))[:-7] - path[7:])
    assert printed["results"]["linear"]["error"] == pytest.approx(missed.mean(), rel=0.01)
    assert printed["results"]["linear"]["hit_rate"] == 0
    assert list(tmp_path.iterdir()) == [tmp_path / "match.csv"]


def test_other_units_give_the_same_ratios_and_leave_out_trained_models(tmp_path, figures, capsys):
    in_units, in_metres = (
        figures(write_match(tmp_path / "match.csv", wandering(hz=60, speed=speed))) for speed in (500, 5)
    )
    assert list(in_metres["left_out"]) == list(SHIPPED_METHODS)
    for name in ("nc", "for", "sor", "sor_circle", "dr", "maadr"):
        assert in_metres["results"][name]["ratio"] == pytest.approx(in_units["results"][name]["ratio"], rel=0.05)
    assert main(["compensate", "match.csv", "--method", "forecaster-doom"]) == 1
    assert "+experiment=forecast" in capsys.readouterr().err


def test_the_report_names_the_best_shows_smoothing_and_holds_no_users_markup(tmp_path, capsys):
    match = write_match(tmp_path / "<b>é 1.csv", wandering(players=["<script>", "=1+1"]))
    assert main(["compensate", str(match), "--method", "sor", "--latency-ms", "50"]) == 0
    page = (tmp_path / "<b>é 1-report.html").read_text(encoding="utf-8")
    assert "Best: sor" in capsys.readouterr().out
    assert "Best: sor" in page and "jerkiness" in page and "&lt;b&gt;é" in page
    assert "<script>" not in page and "<b>é" not in page


def test_no_other_file_is_overwritten(tmp_path, capsys):
    (tmp_path / "match-report.html").write_text("mine")
    assert main(["compensate", str(write_match(tmp_path / "match.csv", wandering()))]) == 1
    assert "another --out" in capsys.readouterr().err
    assert (tmp_path / "match-report.html").read_text() == "mine"


def test_a_game_with_y_up_is_told_so_and_then_scores_the_same(tmp_path, figures, capsys):
    write_match(tmp_path / "z.csv", wandering())
    write_match(tmp_path / "y.csv", wandering(), ("time", "player", "z", "x", "y", "yaw"))
    assert main(["compensate", "y.csv"]) == 1
    assert "--up y" in capsys.readouterr().err
    method = "--method", "forecaster-doom"
    assert figures("y.csv", "--up", "y", *method) == figures("z.csv", *method)


def test_a_file_as_a_spreadsheet_saves_it_reads_as_the_clean_one(tmp_path):
    rows = wandering(hz=50)
    lines = ["Match of Monday", "", "Yaw;TIME;Player;X;Y;Z;Team"]
    for time, player, *numbers in np.random.default_rng(0).permutation(np.array(rows + rows[:5], dtype=object)):
        x, y, z, yaw = (str(number).replace(".", ",") for number in numbers)
        lines += [f"{yaw};{datetime.fromtimestamp(1.7e9 + time, UTC).isoformat()};{player};{x};{y};{z};red", ";;;"]
    (tmp_path / "saved.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    clean, saved = read_match(write_match(tmp_path / "clean.csv", rows)), read_match(tmp_path / "saved.csv")
    np.testing.assert_equal((saved.position, saved.yaw, saved.lengths), (clean.position, clean.yaw, clean.lengths))
    assert saved.age == pytest.approx(clean.age, abs=1e-6)


def test_an_accent_encoded_in_two_ways_is_one_player(tmp_path):
    rows = [(0, "Zo\u00eb", 0, 0), (0.1, "Zoe\u0308", 1, 0), (0.2, "Zo\u00eb", 2, 0)]
    assert read_match(write_match(tmp_path / "match.csv", rows, HEADER[:4])).lengths.tolist() == [3]


def test_without_a_segment_column_a_teleport_still_ends_a_track(tmp_path):
    rows = [(time, player, x + 900 * (time >= 2), *rest) for time, player, x, *rest in wandering(players=["ann"])]
    assert read_match(write_match(tmp_path / "match.csv", rows)).lengths.tolist() == [70, 140]


def test_a_row_sees_no_other_players_future(tmp_path):
    rows = [(0, "ann", 0, 0), (0.2, "ann", 1, 0), (0.1, "bob", 5, 5), (0.3, "bob", 9, 9)]
    others = read_match(write_match(tmp_path / "match.csv", rows, HEADER[:4])).others
    np.testing.assert_equal(others[:2, 0], [[np.nan] * 4, [4, 5, 0, 0]])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, "ann", 0, "nan")], "line 2: 'nan' in column 'y'"),
        ([(0, "ann", 0, 0), (0, "ann", 1, 0)], "same time in another place"),
        ([(16 * tick, "ann", tick, 0) for tick in range(9)], "time must be in seconds"),
        ([(0, player, 0, 0) for player in range(1001)], "1,001 players are over the limit"),
        ([(0, "ann", 0, 0), (0.01, "ann", 1, 0)], "no track is long enough"),
    ],
)
def test_bad_tracks_are_refused_with_the_file_and_the_cause(tmp_path, capsys, rows, cause):
    assert main(["compensate", str(write_match(tmp_path / "match.csv", rows, HEADER[:4])), "--method", "nc"]) == 1
    message = capsys.readouterr().err
    assert "match.csv" in message and cause in message


def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(player_files, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="over the limit of 100"):
        read_match(write_match(tmp_path / "match.csv", [("ragged",), *wandering()]))
