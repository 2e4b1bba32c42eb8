"""docs/extending.md, followed to the letter in an empty folder."""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

from train_runs import REPOSITORY


def test_the_page_adds_a_compensator_and_a_network(tmp_path):
    page = (REPOSITORY / "docs" / "extending.md").read_text(encoding="utf-8")
    for name, contents in re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", page, re.MULTILINE | re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(contents, encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    def metrics(run):
        return json.loads((tmp_path / "outputs" / run / "metrics.json").read_text())

    assert metrics("damped/1")["test/error"] < metrics("damped/0")["test/error"]
    assert "damped" in (tmp_path / "outputs/damped/report.html").read_text()
    assert metrics("one_step")["test/t_short"] > 0
    assert json.loads((tmp_path / "outputs/one_step/model/model.json").read_text())["settings"]["design"] == "one_step"
    position, shape = done.stdout.splitlines()[-2:]
    assert position.startswith(f"[{10 + 10 * (1 - math.exp(-1)):.2f} ") and shape == "(4, 4)"
