"""The cache, atomic writing, and the `model/` format."""

import json
import multiprocessing
import os
import signal
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deadreckon import cache as cache_module
from deadreckon.atomic import staged, write_text
from deadreckon.cache import Cache, code_version, digest, fingerprint_files
from deadreckon.errors import InputError
from deadreckon.model_folder import StoredModel, load_model, save_model


def entry(cache, settings=None, text="made"):
    return cache.entry("things", settings or {}, [], lambda folder: (folder / "file").write_text(text))


def build_slowly(root, barrier):
    def build(folder):
        with (root / "builds").open("a") as builds:
            builds.write("x")
        (folder / "file").write_text("half")
        time.sleep(0.2)
        (folder / "file").write_text("whole")

    barrier.wait()
    assert (Cache(root).entry("things", {}, [], build) / "file").read_text() == "whole"


def die_building(root):
    def build(folder):
        (folder / "file").write_text("half")
        os.kill(os.getpid(), signal.SIGKILL)

    Cache(root).entry("things", {}, [], build)


def exit_codes(target, count, *arguments):
    processes = [multiprocessing.get_context("forkserver").Process(target=target, args=arguments) for _ in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def test_an_entry_is_built_once_for_its_settings(tmp_path):
    cache = Cache(tmp_path)
    first = entry(cache, {"a": 1, "b": 2})
    assert entry(cache, {"b": 2, "a": 1}, "again") == first and (first / "file").read_text() == "made"
    assert entry(cache, {"a": 1, "b": 3}) != first


def test_processes_that_ask_together_build_once_and_see_it_whole(tmp_path):
    assert exit_codes(build_slowly, 4, tmp_path, multiprocessing.get_context("forkserver").Barrier(4)) == [0] * 4
    assert (tmp_path / "builds").read_text() == "x"


def test_a_killed_build_is_never_used_and_is_cleared_away(tmp_path):
    assert exit_codes(die_building, 1, tmp_path) == [-signal.SIGKILL]
    entry(Cache(tmp_path))
    assert [file.read_text() for file in tmp_path.rglob("file")] == ["made"]


def test_force_rebuilds_once_for_all_who_started_together(tmp_path):
    entry(Cache(tmp_path))
    started = time.time()
    entry(Cache(tmp_path, True, started), text="forced")
    assert (entry(Cache(tmp_path, True, started), text="forced twice") / "file").read_text() == "forced"


def test_the_codes_version_follows_a_users_imports_and_no_library(tmp_path, monkeypatch):
    def version(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
        for function in (code_version, cache_module._read_module):
            function.cache_clear()
        return code_version("my_model")

    monkeypatch.syspath_prepend(tmp_path)
    first = version(my_model="import json, numpy\ndef f():\n    from my_layer import A", my_layer="A = 1", my_other="")
    assert version(my_other="B = 1") == first != version(my_layer="A = 2")
    assert code_version("numpy", "json") == code_version() != code_version("callbacks.history")


def test_a_fingerprint_sees_a_file_rewritten_at_the_same_size(tmp_path):
    file = tmp_path / "scan.bin"
    file.write_text("a")
    os.utime(file, (0, 0))
    before = fingerprint_files([file])
    assert fingerprint_files([file]) == before
    file.write_text("b")
    assert fingerprint_files([file]) != before


@given(st.dictionaries(st.text(), st.integers()))
def test_a_digest_ignores_the_order_of_settings(settings):
    assert digest(settings) == digest(dict(reversed(settings.items()))) != digest([settings])


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "file", "old")
    with pytest.raises(ZeroDivisionError), staged(tmp_path / "file") as draft:
        draft.write_text("new")
        raise ZeroDivisionError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def run(tmp_path):
    weights = {"transposed": np.arange(6, dtype=np.float32).reshape(2, 3).T, "scalar": np.array(2.5)}
    save_model(tmp_path / "model", StoredModel("toy", {"width": [1, 2]}, weights, {"data": "simulated"}, b"graph"))
    return tmp_path


def test_a_model_comes_back_as_saved_from_the_run_or_its_folder(run):
    for path in (run, run / "model"):
        model = load_model(path, "toy")
        assert (model.settings, model.provenance, model.onnx) == ({"width": [1, 2]}, {"data": "simulated"}, b"graph")
        assert model.weights["transposed"].tolist() == [[0, 3], [1, 4], [2, 5]] and model.weights["scalar"].shape == ()
    save_model(run / "model", StoredModel("plain", {}))
    assert load_model(run) == StoredModel("plain", {})


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("model.json", None, "no model.json there"),
        ("model.json", "{", "not a deadreckon model"),
        ("model.json", "[]", "not a deadreckon model"),
        ("model.json", json.dumps({"format_version": 2, "kind": "toy"}), "version 2 is newer"),
        ("weights.safetensors", None, "cannot read the weights"),
        ("weights.safetensors", "cut", "cannot read the weights"),
    ],
)
def test_a_damaged_model_is_refused_by_name(run, name, contents, message):
    file = run / "model" / name
    file.unlink() if contents is None else file.write_text(contents)
    with pytest.raises(InputError, match=message) as refusal:
        load_model(run)
    assert str(run) in str(refusal.value)


def test_a_model_of_another_kind_is_refused(run):
    with pytest.raises(InputError, match="kind 'toy', where policy is needed"):
        load_model(run, "policy")
