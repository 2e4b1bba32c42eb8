"""`make reproduce`, and its table of drift beside the published figures."""

import re
import shlex
import subprocess

from hydra import compose, initialize_config_dir
from train_runs import REPOSITORY

from deadreckon.report.odometry_study import add_odometry_study
from deadreckon.report.page import Page
from deadreckon.report.runs import Run, pool_seeds


def test_every_sweep_is_of_real_options_and_one_that_fails_stops_neither_the_rest_nor_the_report(tmp_path):
    for name, status in {"python": 1, "deadreckon": 0}.items():
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$KITTI_ROOT $*"\nexit {status}\n')
        (tmp_path / name).chmod(0o755)
    command = ["make", "-s", "-o", "setup", "reproduce", f"BIN={tmp_path}", "KITTI_ROOT=/kitti", "OUT=out"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    *sweeps, report = map(shlex.split, done.stdout.splitlines())
    assert done.returncode != 0 and report == ["/kitti", "report", "out"] and len(sweeps) == 5
    with initialize_config_dir(str(REPOSITORY / "conf"), version_base="1.3"):
        for sweep in sweeps:
            options = dict(word.split("=") for word in sweep[3:])
            firsts = {key: values.split(",")[0] for key, values in options.items()}
            assert compose("config", list(map("=".join, firsts.items()))).budget.name == "full"
            for group in {"model", "ablation"} & set(options):
                assert all((REPOSITORY / f"conf/{group}/{name}.yaml").is_file() for name in options[group].split(","))


def study(folder, data):
    """The table's rows by method, and the whole page."""
    runs = []
    for ablation, seed, drift in [("none", 0, 1.0), ("none", 1, 3.0), ("no_mask", 0, 5.0)]:
        metrics = {f"test/{drive}{key}": drift for drive in ("", "09/", "10/") for key in ("t_rel", "r_rel")}
        choices = {"model": "patent", "ablation": ablation}
        runs.append(Run(folder, choices, None, choices, {"seed": seed}, metrics | {"data": data, "budget": "full"}))
    (folder / "metrics.json").touch()
    page = Page("study")
    add_odometry_study(page, pool_seeds(runs))
    page.write(folder / "report.html")
    html = (folder / "report.html").read_text()
    rows = [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in html.split("<tr")[1:]]
    return {row[0]: row[1:] for row in rows}, html


def test_each_ablations_mean_and_spread_stand_beside_its_own_published_figures(tmp_path):
    rows, html = study(tmp_path, "KITTI")
    assert rows["patent"] == [*["2 ± 1.4"] * 4, "0.90, 0.36", "0.62, 0.38", "2", "full"]
    assert rows["patent no_mask"] == [*["5"] * 4, "2.12, 0.68", "2.13, 1.16", "1", "full"]
    assert rows["LOAM"][5] == "0.79, 0.57" and "not that test" not in html


def test_runs_on_overlapping_splits_are_not_passed_off_as_the_published_test(tmp_path):
    rows, html = study(tmp_path, "KITTI, overlapping splits")
    assert "09, %" not in rows["method"] and "not that test" in html
