"""`deadreckon report` on folders as train.py leaves them."""

import base64
import html
import io
import json
import os
import re

import numpy as np
import pytest
import yaml
from PIL import Image
from scripted_tracks import scripted

from deadreckon.cli import main
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import make_method
from deadreckon.netcode.scoring import score
from deadreckon.report.latency import Result
from deadreckon.report.latency_runs import save_result
from deadreckon.report.replay import Clip, replay_gif

CLIP = Clip.of(score(scripted("circle", episodes=1, tics=20), Link(200), make_method("for")))


def job(folder, metrics, typed, name="study", **defaults):
    (folder / ".hydra").mkdir(parents=True)
    config = {"name": name, "seed": 0, **defaults, **typed}
    files = {
        ".hydra/overrides.yaml": [f"+experiment={name}", *(f"{key}={value}" for key, value in typed.items())],
        ".hydra/hydra.yaml": {"hydra": {"runtime": {"choices": {"model": config.pop("model", None)}}}},
        "config.yaml": config,
    }
    for file, contents in files.items():
        (folder / file).write_text(yaml.safe_dump(contents))
    if metrics is not None:
        (folder / "metrics.json").write_text(json.dumps({"format_version": 1, "data": "simulated", **metrics}))
    return folder


def latency_job(folder, error, **typed):
    metrics = {f"test/{name}": error for name in ("error", "error_p95", "hit_rate")}
    job(folder, metrics | {"test/error_low": error - 1, "test/error_high": error + 1}, typed, loss=0)
    save_result(folder, Result(typed["model"], "circle", 200, [], CLIP, {"data": "simulated"}))


def rows(page):
    found = re.findall(r"<tr>(.*?)</tr>", page.read_text())
    return [[html.unescape(cell) for cell in re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row)] for row in found]


def report(*words):
    return main(["report", *map(str, words)])


def test_seeds_are_pooled_over_several_sweeps_and_a_default_counts_as_typed(tmp_path):
    for seed, f1 in enumerate([1.0, 2.0, 6.0]):
        job(tmp_path / "a" / str(seed), {"test/f1": f1, "test/09/f1": 10 * f1}, {"model": "big", "seed": seed})
    job(tmp_path / "a" / "3", {"test/f1": 7.0}, {"model": "small", "seed": 1})
    job(tmp_path / "b", {"test/f1": 9.0}, {"logger": "none"}, model="small")
    assert report(tmp_path) == 0
    assert rows(tmp_path / "report.html") == [
        ["model", "seeds", "f1", "data"],
        ["big", "3", "3 ± 2.6", "simulated"],
        ["small", "2", "8 ± 1.4", "simulated"],
        ["model", "seeds", "f1", "data"],
        ["big", "3", "30 ± 26", "simulated"],
    ]


def test_a_repeated_run_counts_once_and_other_data_is_never_pooled(tmp_path):
    os.utime(job(tmp_path / "9", {"test/f1": 1.0}, {}) / "metrics.json", (0, 0))
    job(tmp_path / "1", {"test/f1": 2.0}, {})
    job(tmp_path / "2", {"test/f1": 3.0, "data": "real"}, {"seed": 1})
    report(tmp_path, tmp_path / "1")
    assert rows(tmp_path / "report.html")[1:] == [["1", "2", "simulated"], ["1", "3", "real"]]


def test_failed_unfinished_and_damaged_jobs_are_named_and_their_text_stays_text(tmp_path, capsys):
    job(tmp_path / "0", {"test/f1": 1.0}, {"model": "fine"})
    (job(tmp_path / "1", None, {"model": "<script>"}) / "error.txt").write_text("no <b>memory</b>\n\nTraceback")
    job(tmp_path / "2", None, {"model": "killed"})
    (job(tmp_path / "3", {}, {"model": "cut"}) / "metrics.json").write_text('{"format')
    job(tmp_path / "4", {"format_version": 2}, {"model": "newer"})
    assert report(tmp_path, "--out", page := tmp_path / "new" / "page.html") == 0
    assert rows(page)[1] == [str(tmp_path / "1"), "experiment=study model=<script>", "no <b>memory</b>"]
    causes = ["did not finish", "metrics.json cannot be read", "format version 2"]
    assert all(cause in row[2] for cause, row in zip(causes, rows(page)[2:5], strict=True))
    assert "<script>" not in page.read_text() and rows(page)[-1] == ["1", "1", "simulated"]
    said = capsys.readouterr()
    assert said.err.count("Failed: ") == 4 and "1 of 5 runs finished" in said.out


def test_methods_share_a_table_and_a_replay_only_on_the_same_link(tmp_path):
    latency_job(tmp_path / "0", 10.0, model="for")
    latency_job(tmp_path / "1", 14.0, model="for", seed=1)
    latency_job(tmp_path / "2", 5.0, model="sor")
    latency_job(tmp_path / "3", 7.0, model="sor", loss=0.1)
    report(tmp_path)
    table = [[row[0], row[3]] for row in rows(tmp_path / "report.html") if row[0] != "method"]
    assert table == [["for", "12 ± 2.8"], ["sor", "5 (4–6)"], ["sor", "7 (6–8)"]]
    text = (tmp_path / "report.html").read_text()
    assert re.findall("<h2>Latency compensation: (.*)</h2>", text) == ["circle; loss=0", "circle; loss=0.1"]
    gifs = [Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall('image/gif;base64,(.*?)"', text)]
    assert [gif.width // gif.height for gif in gifs] == [2, 1] and gifs[0].n_frames == len(CLIP.true)


def test_the_replay_draws_each_position_where_it_is():
    true = np.array([[0.0, 0.0], [100.0, 0.0]])
    gif = Image.open(io.BytesIO(replay_gif({"": Clip(true, true + np.array([0, 50]), true - np.array([0, 25]))})))
    red, _, blue = np.asarray(gif.convert("RGB"), dtype=int).transpose(2, 0, 1)
    late, estimate = (np.argwhere(found).mean(axis=0) for found in (red > blue + 100, blue > red + 100))
    assert late[0] < estimate[0] and late[1] == pytest.approx(estimate[1], abs=1) and late[1] < gif.width / 2


def test_nothing_of_a_run_is_overwritten(tmp_path, capsys):
    run = job(tmp_path / "run", {"test/f1": 1.0}, {})
    (run / "report.html").write_text("its own")
    assert report(run) == 0 and (run / "comparison.html").is_file()
    assert report(run, "--out", run / "metrics.json") == 1 and "must name an .html file" in capsys.readouterr().err
    assert (run / "report.html").read_text() == "its own" and json.loads((run / "metrics.json").read_text())


@pytest.mark.parametrize(("name", "message"), [("missing", "no such folder"), ("", "holds no run")])
def test_a_folder_without_runs_is_an_error(tmp_path, capsys, name, message):
    assert report(tmp_path / name) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())
