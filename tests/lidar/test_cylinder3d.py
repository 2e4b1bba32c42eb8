"""The ground network's parts, against torch's dense operations and against their definitions."""

import numpy as np
import pytest
import torch
from ground_scenes import ROAD, block, yard
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from deadreckon import segment_ground
from deadreckon.errors import InputError
from deadreckon.lidar.ground import segmenter_fingerprint
from deadreckon.lidar.ground.augmentation import training_example
from deadreckon.lidar.ground.cylinder import KERNELS, Cylinder
from deadreckon.lidar.ground.cylinder3d import Cylinder3D, Logits
from deadreckon.lidar.ground.loss import lovasz_loss, segmentation_loss
from deadreckon.lidar.ground.sparse import Convolution, Down, Up
from deadreckon.lidar.ground.stored import store_network
from deadreckon.lidar.network.sampling import Sampling
from deadreckon.model_folder import save_model

SHAPE = (2, 6, 8, 4)  # Scans, rings, sectors and layers.
SMALL = {
    "cylinder": {"rings": 30, "sectors": 25, "layers": 16, "radius_m": 40, "half_height_m": 4},
    "point_widths": [8],
    "widths": [8, 8, 8],
}


@pytest.fixture
def sparse():
    """Levels, the (4, V) places of the finest voxels, and (V, 3) values on them."""
    torch.manual_seed(0)
    places = (torch.rand(SHAPE) < 0.4).nonzero().T
    scan, ring, sector, layer = places.numpy() + np.array([[0], [0.5], [0.5], [0.5]])
    bearing = (sector / 8 - 0.5) * 2 * np.pi
    points = np.column_stack([ring * np.cos(bearing), ring * np.sin(bearing), layer - 2]).astype(np.float32)
    voxels = Cylinder(*SHAPE[1:], radius_m=6, half_height_m=2).partition([points[scan == 0], points[scan == 1]], 2)
    assert voxels.voxel_of_point.tolist() == list(range(len(points)))
    return voxels.levels, places, torch.randn(len(points), 3, requires_grad=True)


def dense(values, places, shape=SHAPE):
    return values.new_zeros(*shape, values.shape[1]).index_put(tuple(places), values).movedim(-1, 1)


def at(grid, places):
    return grid.movedim(1, -1)[tuple(places)]


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_convolution_and_its_gradients_equal_a_dense_one_that_wraps_round(sparse, kernel):
    levels, places, values = sparse
    convolution, (rings, sectors, layers) = Convolution(3, kernel).eval(), map(int, kernel)
    weight = convolution.weight.view(rings, sectors, layers, 3, 3).permute(4, 3, 0, 1, 2)
    wrapped = functional.pad(dense(values, places), (0, 0, sectors // 2, sectors // 2, 0, 0), mode="circular")
    expected = convolution.norm(at(functional.conv3d(wrapped, weight, padding=(rings // 2, 0, layers // 2)), places))
    found, upstream = convolution(values, levels[0]), torch.randn_like(values)
    torch.testing.assert_close(found, expected)
    gradients = (torch.autograd.grad(output, (values, convolution.weight), upstream) for output in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_down_and_up_equal_strided_dense_convolutions(sparse):
    levels, places, values = sparse
    parents = (places // torch.tensor([[1], [2], [2], [2]])).unique(dim=1)
    down, up = Down(3, 5).eval(), Up(3, 5).eval()
    weight = down.mix[0].weight.view(5, 2, 2, 2, 3).movedim(-1, 1)
    coarse = down(values, *levels)
    expected = at(functional.conv3d(dense(values, places), weight, stride=2), parents)
    torch.testing.assert_close(coarse, down.mix[1](expected))
    weight = up.spread.weight.view(2, 2, 2, 3, 5).permute(4, 3, 0, 1, 2)
    expected = at(functional.conv_transpose3d(dense(coarse, parents, (2, 3, 4, 2)), weight, stride=2), places)
    torch.testing.assert_close(up(coarse, levels[0]), up.norm(expected))


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_lovasz_loss_of_certain_answers_is_one_minus_iou(pairs):
    found, truth = torch.tensor(pairs).T
    ious = [(a & b).sum() / (a | b).sum() for a, b in ((found, truth), (~found, ~truth)) if b.any()]
    assert lovasz_loss(found.float(), truth) == pytest.approx(1 - np.mean(ious), abs=1e-6)


@pytest.mark.parametrize("is_labelled", [[True, True, False], [False, False, False]])
def test_unlabelled_points_teach_nothing(is_labelled):
    logits = Logits(torch.zeros(3, requires_grad=True), torch.zeros(2, requires_grad=True))
    truth = torch.tensor([True, False, True])
    segmentation_loss(logits, torch.tensor([0, 0, 1]), truth, torch.tensor(is_labelled)).backward()
    assert (logits.points.grad != 0).tolist() == is_labelled
    assert logits.voxels.grad[1] == 0


def test_scans_in_a_batch_do_not_see_each_other():
    network, scans = Cylinder3D(**SMALL).eval(), [block((-50, -50, -5), (50, 50, 5)), yard()[0][:, :3]]
    apart = torch.cat([network(network.partition([scan])).points for scan in scans])
    torch.testing.assert_close(network(network.partition(scans)).points, apart)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("mixed", [False, True])
def test_it_learns_and_every_weight_takes_part(device, mixed):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    torch.manual_seed(0)
    points, classes = (values[::4] for values in yard())
    network, truth = Cylinder3D(**SMALL).to(device), torch.tensor(classes == ROAD, device=device)
    voxels = network.partition([points[:, :3]]).to(torch.device(device))
    optimizer = torch.optim.Adam(network.parameters(), 0.03)
    for _ in range(12):
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=mixed):
            logits = network(voxels)
            loss = segmentation_loss(logits, voxels.voxel_of_point, truth, torch.ones_like(truth))
        loss.backward()
        optimizer.step()
    assert ((logits.points > 0) == truth).float().mean() > 0.98
    assert [name for name, weight in network.named_parameters() if not weight.grad.any()] == []


@given(st.integers(0, 1000))
def test_an_augmented_wall_still_stands_on_its_ground(seed):
    points, classes = yard()
    points, classes = training_example(points[:, :3].copy(), classes, 360, np.random.default_rng(seed))
    assert points.dtype == np.float32
    assert points.shape == (len(classes), 3)
    if (classes == ROAD).any():
        wall, ground = points[classes == 50], points[classes == ROAD]
        beside = np.linalg.norm(ground[:, :2] - wall[:, :2].mean(axis=0), axis=1) < 3
        assert np.median(wall[:, 2]) - np.median(ground[beside, 2]) == pytest.approx(2.05, abs=0.9)


def test_answers_and_cache_keys_follow_the_weights_in_a_folder(tmp_path):
    network, points, keys = Cylinder3D(**SMALL), yard()[0], []
    for bias in (50, -50, 50):
        network.point_head[1].bias.data.fill_(bias)
        save_model(tmp_path / "model", store_network(SMALL, network))
        assert segment_ground(points, tmp_path).mean() == (bias > 0)
        keys.append((segmenter_fingerprint(tmp_path), Sampling(segmenter=str(tmp_path)).identity()))
    assert keys[0] == keys[2]
    assert all(first != second for first, second in zip(keys[0], keys[1], strict=True))

    save_model(tmp_path / "model", store_network(SMALL | {"widths": [4]}, network))
    with pytest.raises(InputError, match=f"{tmp_path}.*make no ground network"):
        segment_ground(points, tmp_path)
