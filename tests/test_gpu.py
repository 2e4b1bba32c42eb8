"""CUDA against the CPU. Without a GPU, the GPU's code still runs: on the CPU, and on torch's meta device."""

import copy

import pytest
import torch
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from pytorch_lightning.utilities import move_data_to_device
from train_runs import REPOSITORY, SMALL_ODOMETRY

import lightning_modules.resolvers  # noqa: F401
from benchmarks import gpu
from datamodules.scan_pairs import ScanPairs, collate_pairs
from deadreckon.cache import Cache
from deadreckon.lidar.network import kpconv, neighbours
from deadreckon.lidar.network.loss import displacement_m
from deadreckon.lidar.network.prepared import PreparedDrive
from deadreckon.lidar.posed_drives import SimulatedDrive
from deadreckon.lidar.simulator import DriveSpec

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DRIVE = SimulatedDrive(DriveSpec(seed=1, scans=3, columns=512, start_speed_mps=10))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_cuda)])
def device(request):
    return request.param


@pytest.fixture(scope="module", params=["model=patent", "ablation=shared_mlp", "model=solving"])
def case(request):
    """A method, a batch, and what the CPU's own code makes of them in float32."""
    with initialize_config_dir(str(REPOSITORY / "conf"), version_base="1.3"):
        cfg = compose("config", ["+experiment=kitti_odo", request.param])
    torch.manual_seed(0)
    method = instantiate(cfg.model, _convert_="all")
    sampling = method.network.sampling
    batch = collate_pairs([ScanPairs([PreparedDrive(DRIVE.prepared(sampling, Cache()))])[0]], sampling.points)
    return method, batch, step(method, batch, "cpu", mixed=False)


@pytest.fixture
def gpu_code(case, monkeypatch):
    monkeypatch.setattr(neighbours, "searches_grid", lambda _: False)
    monkeypatch.setattr(kpconv.FusedKPConv, "apply", kpconv.kpconv)


def step(method, batch, device, mixed):
    """The final pose and the gradient."""
    method, batch = copy.deepcopy(method).to(device), move_data_to_device(batch, device)
    with torch.autocast(device, torch.bfloat16, enabled=mixed):
        motions = method.network(batch.first, batch.second, batch.guess).motions
        method.loss(motions, batch.truth).backward()
    gradient = torch.cat([weights.grad.flatten() for weights in method.network.parameters()])
    return move_data_to_device((motions[-1].detach(), gradient), "cpu")


@pytest.mark.parametrize(("mixed", "tolerance_m", "least_cosine"), [(False, 0.002, 0.99), (True, 0.01, 0.9)])
def test_poses_and_gradients_agree_with_the_cpus(case, gpu_code, device, mixed, tolerance_m, least_cosine):
    method, batch, (cpu_motion, cpu_gradient) = case
    motion, gradient = step(method, batch, device, mixed)
    assert motion.q.dtype == motion.t.dtype == torch.float32
    assert displacement_m(motion, cpu_motion).max() < tolerance_m
    assert torch.cosine_similarity(gradient, cpu_gradient, dim=0) > least_cosine


def test_a_step_never_leaves_its_device(case, monkeypatch):
    """A meta tensor has no values, so reading one on the host fails, and so does mixing it with the CPU's."""
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, **settings: autocast("cpu", **settings))  # Meta has none.
    method, batch = copy.deepcopy(case[0]).to("meta"), move_data_to_device(case[1], "meta")
    method.batch_loss(batch)[0].backward()
    assert all(weights.grad.is_meta for weights in method.parameters())


@needs_cuda
@pytest.mark.parametrize(
    "choice",
    [
        "+experiment=kitti_odo",
        "+experiment=kitti_odo model=solving",
        "+experiment=ground_seg",
        "+experiment=forecast",
        *(f"+experiment=doom_latency model={model}" for model in ("drl", "bc", "gail")),
    ],
)
def test_a_network_trained_on_cuda_tests_alike_on_the_cpu(train, choice):
    command = (*choice.split(), "debug=smoke", "logger=none")
    on_gpu = train(*command, "trainer=gpu")
    on_cpu = train(*command, "trainer=cpu", f"checkpoint={on_gpu.folder}/checkpoints/last.ckpt")
    again_on_gpu = train(*command, "trainer=gpu", f"checkpoint={on_gpu.folder}/checkpoints/last.ckpt")
    assert on_cpu.metrics == pytest.approx(again_on_gpu.metrics, rel=0.05, abs=0.02)


def test_the_benchmark_runs_and_projects_from_its_steps():
    sizes = [line for line in SMALL_ODOMETRY if line.startswith(("data.", "debug", "trainer"))]
    speed, hours, *scans = gpu.measure_on("the CPU", [*sizes, "data.batch_size=2", "data.pairs_per_epoch=2"])
    assert hours.ours > 60 * 19_300 / speed.ours / 3600 > 0 and len(scans) == 2
