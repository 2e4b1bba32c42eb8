import json

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from datamodules.epochs import EpochRanges
from datamodules.scan_pairs import ScanPairs, collate_pairs
from deadreckon import Odometry
from deadreckon.cache import Cache
from deadreckon.errors import InputError
from deadreckon.lidar.network import neighbours
from deadreckon.lidar.network.augmentation import Augmentation
from deadreckon.lidar.network.loss import PoseLoss, displacement_m
from deadreckon.lidar.network.matcher import NetworkMatcher
from deadreckon.lidar.network.prepared import PreparedDrive
from deadreckon.lidar.network.stored import build_network, store_network
from deadreckon.lidar.posed_drives import SimulatedDrive
from deadreckon.lidar.simulator import DriveSpec
from deadreckon.model_folder import save_model

DRIVE = SimulatedDrive(DriveSpec(seed=1, scans=5, columns=512, start_speed_mps=10))
SMALL_PATENT = ["model.network.sampling.points=2048", "model.network.pyramid.points=[512,256,64,32]"]
SHAKE = Augmentation(shift_m=(0.5, 0.1, 0.05), turn_deg=(0, 0, 2.25), guess_shift_m=(0.5, 0.3, 0.1))


@pytest.fixture(scope="module")
def settings(pytestconfig):
    def network_settings(*overrides):
        with initialize_config_dir(str(pytestconfig.rootpath / "conf"), version_base="1.3"):
            words = ["+experiment=kitti_odo", "model.network.sampling.segmenter=geometric", *overrides]
            return OmegaConf.to_container(compose("config", words).model.network)

    return network_settings


def seeded(settings):
    torch.manual_seed(0)
    return build_network(settings)


def pairs_for(network, augmentation=SHAKE):
    return ScanPairs([PreparedDrive(DRIVE.prepared(network.sampling, Cache()))], augmentation=augmentation)


def batch_for(network, size=4):
    pairs = pairs_for(network)
    return collate_pairs([pairs[n] for n in range(size)], network.sampling.points)


def test_the_patents_network_overfits_a_few_pairs_and_its_loss_weights_move(settings):
    network, loss = seeded(settings(*SMALL_PATENT)), PoseLoss()
    first, second, truth, guess = batch_for(network)
    optimizer = torch.optim.Adam([*network.parameters(), *loss.parameters()], 1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 120)
    for _ in range(120):
        motions = network(first, second, guess).motions
        optimizer.zero_grad()
        loss(motions, truth).backward()
        optimizer.step()
        schedule.step()
    one_answer_for_all = type(truth)(*(part.mean(0, keepdim=True) for part in truth))
    assert displacement_m(motions[-1], truth).mean() < 0.1 * displacement_m(one_answer_for_all, truth).mean()
    assert abs(loss.s_x.item()) > 0.01 and abs(loss.s_q.item() + 2.5) > 0.01


@pytest.mark.parametrize("overrides", [SMALL_PATENT, ["model=solving"]], ids=["patent", "solving"])
def test_the_loss_reaches_every_layer(settings, overrides):
    network = seeded(settings(*overrides))
    first, second, truth, guess = batch_for(network, 2)
    motions = network(first, second, guess).motions
    PoseLoss([1.0] * len(motions))(motions, truth).backward()
    assert [name for name, value in network.named_parameters() if value.grad is None or not value.grad.any()] == []


@pytest.mark.parametrize("overrides", [SMALL_PATENT, ["model=solving"]], ids=["patent", "solving"])
def test_a_pose_depends_neither_on_its_batch_nor_on_how_neighbours_are_found(settings, overrides, monkeypatch):
    network = seeded(settings(*overrides))
    first, second, _, guess = batch_for(network, 2)
    with torch.no_grad():
        together = network(first, second, guess).motions[-1]
        monkeypatch.setattr(neighbours, "searches_grid", lambda _: False)
        alone = network(first.select(slice(1)), second.select(slice(1)), type(guess)(guess.q[:1], guess.t[:1]))
    torch.testing.assert_close(alone.motions[-1].matrix(), together.matrix()[:1], atol=2e-3, rtol=0)


def test_each_ablation_takes_its_part_out(settings):
    def run(ablation):
        network = seeded(settings(*SMALL_PATENT, f"ablation={ablation}"))
        first, second, _, guess = batch_for(network, 1)
        return " ".join(network.state_dict()), first, network(first, second, guess)

    def low_share(clouds):
        return (clouds.xyz[..., 2] < -1.4).float().mean()

    names, clouds, estimate = run("none")
    assert "kernel_weights" in names and "mask" in names and "upconv" in names
    assert len(estimate.motions) == 3 and estimate.weights.std() > 0
    assert low_share(run("no_ground")[1]) > low_share(clouds) + 0.2
    assert "kernel_weights" not in run("shared_mlp")[0]
    names, _, estimate = run("no_refinement")
    assert "upconv" not in names and len(estimate.motions) == 1
    names, _, estimate = run("no_mask")
    assert "mask" not in names and estimate.weights.std() == 0


def test_along_a_drive_each_pyramid_is_computed_once(settings):
    network, calls = seeded(settings(*SMALL_PATENT)), []
    network.pyramid.register_forward_hook(lambda *_: calls.append(1))
    odometry = Odometry(NetworkMatcher(network))
    for scan in DRIVE.scans():
        odometry.step(scan.points)
    assert len(calls) == DRIVE.length


def test_a_training_pairs_truth_lays_its_first_scan_on_its_second(settings):
    first, second, truth, _ = batch_for(seeded(settings()))

    def median_gap_m(points):
        closest = neighbours.gather(second.xyz, neighbours.nearest(points, second, 1))[:, :, 0]
        return (closest - points).norm(dim=-1).median()

    assert median_gap_m(truth.warp(first.xyz)) < 0.6 * median_gap_m(first.xyz)


def test_every_pass_holds_every_pair_once_and_epochs_go_on_counting(settings):
    pairs, sampler = pairs_for(seeded(settings(*SMALL_PATENT)), None), EpochRanges(4)
    passes = []
    for epoch in range(3):
        sampler.set_epoch(epoch)
        passes.append([pairs[index].second_from_first[0, 3] for index in sampler])
    assert all(sorted(steps) == sorted(passes[0]) and len(set(steps)) == 4 for steps in passes)
    assert len(set(map(tuple, passes))) > 1


@pytest.fixture
def stored(settings, tmp_path):
    network_settings = settings(*SMALL_PATENT)
    network = seeded(network_settings)
    save_model(tmp_path / "model", store_network(network_settings, network))
    return network, tmp_path


def test_a_stored_network_gives_the_same_poses(stored):
    network, folder = stored
    before, after = Odometry(NetworkMatcher(network)), Odometry(folder)
    for scan in DRIVE.scans():
        pose = before.step(scan.points)
        np.testing.assert_allclose(after.step(scan.points), pose, atol=1e-4)
    assert not np.allclose(pose, np.eye(4), atol=1e-2)


@pytest.mark.parametrize(
    ("change", "cause"), [({"width": 8}, "do not fit"), ({"design": "x"}, "design"), ({"depth": 1}, "depth")]
)
def test_a_model_whose_settings_were_changed_is_refused_by_name(stored, change, cause):
    file = stored[1] / "model" / "model.json"
    description = json.loads(file.read_text())
    description["settings"] |= change
    file.write_text(json.dumps(description))
    with pytest.raises(InputError, match=f"{stored[1].name}.*{cause}"):
        Odometry(stored[1])
