"""`deadreckon duel` itself, in real time. Nothing here expects the machine to keep pace."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from PIL import ImageGrab

from deadreckon.cli import main
from deadreckon.netcode.recording import Recording


class Command:
    def __init__(self, *arguments, display=None, cwd=None):
        environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "deadreckon", "duel", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd=cwd,
            env=environment | ({"DISPLAY": display} if display else {}),
            start_new_session=True,
        )
        self.said, self.family = "", []

    def until(self, words):
        while words not in self.said:
            line = self.process.stderr.readline()
            assert line, self.said
            self.said += line
        self.family = psutil.Process(self.process.pid).children(recursive=True)
        return self

    def worker(self, name):
        (worker,) = (member for member in self.family if name in member.cmdline())
        return worker

    def finish(self):
        self.output, said = self.process.communicate(timeout=300)
        self.said += said
        assert "Traceback" not in self.said, self.said
        eventually(lambda: not any(map(is_alive, self.family)))
        return self.process.returncode


@pytest.fixture
def duel():
    started = []
    yield lambda *arguments, **options: started.append(Command(*arguments, **options)) or started[-1]
    for command in started:
        command.process.kill()
        command.process.wait()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_two_bots_play_headless(duel, tmp_path):
    command = duel("--headless", "--seconds", 5, "--method", "nc", "--latency-ms", 200, "--json", cwd=tmp_path)
    assert sum(member.name() == "vizdoom" for member in command.until("has begun").family) == 3
    assert command.finish() == 0
    figures = json.loads(command.output)
    # A busy machine can only add to these. How closely they agree is tested on a virtual clock.
    assert figures["measured_latency_ms"] > 195
    assert figures["error"] > 0.7 * figures["offline_error"] > 10
    assert 0 <= figures["hit_rate"] < 1
    assert 0 < figures["tics_per_second"] < 35.1
    (folder,) = (tmp_path / "outputs" / "duels").iterdir()
    assert json.loads((folder / "scoreboard.json").read_text()) == figures
    assert "Scoreboard" in (folder / "report.html").read_text()
    assert len(Recording(folder).tracks) == 1 + 5 * 35


def test_a_killed_client_does_not_stop_the_duel_and_ctrl_c_keeps_it(duel, tmp_path):
    command = duel("--headless", "--seconds", 600, "--remedy", "rewind", "--out", tmp_path).until("has begun")
    time.sleep(2)
    server = command.worker("server")
    command.worker("opponent").kill()
    command.until("The opponent has dropped out")
    assert is_alive(server)
    os.killpg(command.process.pid, signal.SIGINT)  # As a terminal does.
    assert command.finish() == 130
    assert 1 < len(Recording(tmp_path).tracks) < 600 * 35
    assert "report.html" in command.output


def test_no_engine_outlives_a_command_that_is_killed(duel, tmp_path):
    command = duel("--headless", "--seconds", 600, "--out", tmp_path).until("has begun")
    assert len(command.family) == 6
    command.process.kill()
    assert command.finish() == -signal.SIGKILL


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_with_no_display_it_names_the_headless_option(duel, tmp_path):
    command = duel(cwd=tmp_path)
    assert command.finish() == 1
    assert re.search("no display.*--headless", command.said)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--latency-ms -1", "--latency-ms must be a number from 0 to 1000"),
        ("--jitter-ms nan", "--jitter-ms must be"),
        ("--loss 10", "--loss must be a number from 0 to 0.9"),
        ("--seconds 0", "--seconds must be"),
        ("--seconds 1e9", "--seconds must be a number from 1 to 3600"),
        ("--method magic", "unknown method 'magic'; choose from nc, for"),
        ("--method kept", "no model.json there"),
        ("--opponent magic", "'magic' is no opponent; choose from left_right"),
        ("--opponent sor", "'sor' is no opponent"),
        ("--headless --opponent guest", "need a window"),
        ("--join 80", "not a code to join with"),
        ("--headless --out kept", "new or empty folder"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "notes.txt").write_text("mine")
    assert main(["duel", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["kept", "notes.txt"]


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    arguments = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_two_people_play_with_real_keys_and_the_mouse(duel, display, tmp_path):
    def press(words):
        subprocess.run(["xdotool", *words.split()], env=os.environ | {"DISPLAY": display}, check=True)

    def on_screen(is_wanted):
        red, green, blue = np.asarray(ImageGrab.grab(xdisplay=display), dtype=int).transpose(2, 0, 1)
        return is_wanted(red, green, blue)[260:400, 200:600].sum() > 20

    def opponent(red, green, blue):
        return green > np.maximum(red, blue) + 20

    def ghost(red, green, blue):
        return (blue > 230) & (red < 200)

    command = duel("--opponent", "arrows", "--method", "nc", "--json", "--out", tmp_path, display=display)
    command.until("has begun")
    eventually(lambda: on_screen(opponent))
    assert not on_screen(ghost)
    press("key 3 z g keydown Left sleep 0.2 keyup Left")
    eventually(lambda: on_screen(ghost))
    press("mousedown 1 keydown w sleep 0.5 keyup w sleep 2 mousemove_relative 600 0 mousemove_relative 600 0")
    eventually(lambda: not on_screen(opponent))
    press("mouseup 1 sleep 1 key Escape")
    assert command.finish() == 0

    row = json.loads(command.output)["scoreboard"][-1]
    assert (row["method"], row["latency_ms"]) == ("sor", 150)
    assert row["shots"] > 0
    tracks = Recording(tmp_path).tracks
    host, second = np.split(tracks.keys, tracks.lengths[:1])
    assert host[:, 0].max() == 50
    assert host[:, 2].sum() == pytest.approx(-120)
    assert second[:, 1].max() == 40
