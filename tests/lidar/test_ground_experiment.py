"""`+experiment=ground_seg`, and its network as odometry's first stage."""

import shutil

import pytest
from ground_scenes import write_labelled
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from train_runs import REPOSITORY, SMALL_ODOMETRY

from deadreckon import segment_ground
from deadreckon.cache import Cache
from deadreckon.errors import InputError
from deadreckon.lidar.ground.labelled import semantic_kitti_scans
from deadreckon.lidar.ground.labels import ground_scores

SMOKE = ("+experiment=ground_seg", "debug=smoke", "trainer=cpu", "logger=none")


def settings(*overrides):
    with initialize_config_dir(str(REPOSITORY / "conf"), version_base="1.3"):
        return compose("config", [*SMOKE, *overrides])


def data(*overrides):
    return instantiate(settings(*overrides).data, _convert_="all", _partial_=True)(cache=Cache())


@pytest.fixture
def root(tmp_path):
    """SemanticKITTI as its archives unpack, with one scan a sequence."""
    for number in range(11):
        sequence = tmp_path / f"dataset/sequences/{number:02}"
        write_labelled(sequence / "velodyne/000000.bin", sequence / "labels/000000.label")
    return tmp_path


def test_it_runs_on_simulated_scans_and_feeds_odometry(train):
    run = train(*SMOKE, "data.simulated.scans={train:1,val:1,test:1}", "data.simulated.beams=[16]")
    assert run.metrics["data"] == "simulated"
    assert run.metrics["test/geometric_f1"] > 90
    assert (run.folder / "report.html").read_text().count("data:image/png") == 3

    odometry = train(*SMALL_ODOMETRY, "logger=none", "trainer.max_epochs=1", "model.network.sampling.segmenter=network")
    assert odometry.metrics["ground_segmenter"] == "network"


def test_it_learns_from_semantic_kitti_and_users_get_the_model_that_was_scored(train, root):
    run = train(*SMOKE, f"data.root={root}", "data.examples_per_epoch=30", "data.batch_size=2")
    points, classes = semantic_kitti_scans(root, "09")[0].read()
    assert run.metrics["data"] == "SemanticKITTI"
    assert run.metrics["test/f1"] > 97
    assert run.metrics["test/f1"] == pytest.approx(ground_scores(segment_ground(points, run.folder), classes).f1)


def test_08_validates_and_09_and_10_only_test(root):
    source = data(f"data.root={root}")
    sequences = [[int(scan.scan_path.parts[-3]) for scan in source.scans(split)] for split in ("train", "val", "test")]
    assert sequences == [list(range(8)), [8], [9, 10]]


def test_the_fingerprint_follows_the_labels(root):
    before = data(f"data.root={root}").fingerprint()
    (root / "dataset/sequences/03/labels/000000.label").write_bytes(bytes(20_000))
    assert data(f"data.root={root}").fingerprint() != before


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("data.train=[0,9]", "odometry's test"),
        ("data.val=[10]", "odometry's test"),
        ("data.train=[0,8]", "data.train has 08"),
        ("data.test=[8]", "data.val has 08"),
        ("data.test=[11]", "sequence 11 is missing"),
        ("data.wedge_deg=0", "wedge_deg"),
        ("model.network.cylinder.rings=100000", "voxels at most"),
    ],
)
def test_wrong_settings_are_refused(root, override, cause):
    with pytest.raises(InputError, match=cause):
        data(f"data.root={root}", override)


def test_wrong_labels_are_refused_before_any_training(root):
    labels = root / "dataset/sequences/10/labels"
    (labels / "000000.label").write_bytes(bytes(400))
    with pytest.raises(InputError, match=r"000000\.label does not match .*000000\.bin"):
        data(f"data.root={root}")
    shutil.rmtree(labels)
    with pytest.raises(InputError, match=r"data_odometry_labels\.zip"):
        data(f"data.root={root}")


def test_the_config_scales_to_the_published_grid(root):
    network = instantiate(settings("model=cylinder3d_published").model, _convert_="all").network.eval()
    points, _ = semantic_kitti_scans(root, "00")[0].read()
    assert (network.cylinder.rings, network.cylinder.sectors, network.cylinder.layers) == (480, 360, 32)
    assert network.segment(points[::10].copy()).shape == (500,)
