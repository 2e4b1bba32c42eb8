import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from deadreckon.errors import InputError
from deadreckon.lidar.network import neighbours
from deadreckon.lidar.network.augmentation import Augmentation, Pair
from deadreckon.lidar.network.clouds import Clouds, stack_clouds
from deadreckon.lidar.network.kpconv import WidenedKPConv, kpconv
from deadreckon.lidar.network.kpconv_fused import EXTENT, FusedKPConv
from deadreckon.lidar.network.layers import SetUpConv, max_over_neighbours
from deadreckon.lidar.network.least_squares import jacobians, solve
from deadreckon.lidar.network.loss import PoseLoss
from deadreckon.lidar.network.motion import Motion
from deadreckon.lidar.network.sampling import Sampling
from deadreckon.lidar.network.surfaces import local_surfaces

seeds = st.integers(0, 2**32 - 1)


def random_clouds(rng, counts, size, spread_m=5.0, width=1):
    samples = [rng.normal(0, spread_m, (count, 4)).astype(np.float32) for count in counts]
    features = torch.tensor(rng.normal(size=(len(counts), size, width)), dtype=torch.float32)
    return stack_clouds(samples, size)._replace(features=features)


def random_matrices(rng, count):
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = Rotation.random(count, rng=rng).as_matrix()
    matrices[:, :3, 3] = rng.normal(0, 3, (count, 3))
    return matrices


def as_motion(matrices):
    return Motion.from_matrix(torch.from_numpy(matrices))


@pytest.fixture(scope="module", params=["grid", "all pairs"])
def search(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "searches_grid", lambda _: request.param == "grid")
        yield


@given(seed=seeds, spread_m=st.sampled_from([0.01, 5.0, 300.0]), count=st.integers(1, 16))
def test_nearest_agrees_with_a_kd_tree(search, seed, spread_m, count):
    rng = np.random.default_rng(seed)
    clouds = random_clouds(rng, [300, 120, 3], 300, spread_m)
    queries = torch.tensor(rng.normal(0, 2 * spread_m, (3, 40, 3)), dtype=torch.float32)
    rows = neighbours.nearest(queries, clouds, count)
    found = (neighbours.gather(clouds.xyz, rows) - queries[:, :, None]).norm(dim=-1)
    for b, size in enumerate(clouds.counts.tolist()):
        ranks = [min(rank, size) for rank in range(1, count + 1)]
        assert rows[b].max() < size
        np.testing.assert_allclose(found[b], KDTree(clouds.xyz[b, :size]).query(queries[b], ranks)[0], rtol=1e-3)


@given(seed=seeds, radius_m=st.sampled_from([0.5, 2.0, 8.0]))
def test_within_agrees_with_a_kd_tree(search, seed, radius_m):
    clouds = random_clouds(np.random.default_rng(seed), [300, 20], 300)
    rows = neighbours.within(clouds.xyz[:, :40], clouds, radius_m, 8)
    for b, size in enumerate(clouds.counts.tolist()):
        balls = KDTree(clouds.xyz[b, :size]).query_ball_point(clouds.xyz[b, :40], radius_m, return_sorted=True)
        assert rows[b].tolist() == [(ball + [-1] * 8)[:8] for ball in balls]


def test_a_query_that_is_not_a_number_ends_and_stays_in_bounds():
    clouds = random_clouds(np.random.default_rng(0), [50], 50)
    rows = neighbours.nearest(torch.tensor([[[torch.nan, 0, 0], [torch.inf, 0, 0], [1e30, 0, 0]]]), clouds, 4)
    assert rows.min() >= 0 and rows.max() < 50


def test_kpconv_equals_its_formula():
    torch.manual_seed(0)
    clouds = random_clouds(np.random.default_rng(0), [60, 45], 60, spread_m=1.0, width=5)
    layer, centres = WidenedKPConv(5, 32, radius_m=1.5), clouds.xyz[:, :6]
    with torch.no_grad():
        got = layer(centres, clouds, neighbours.within(centres, clouds, 1.5, 60))
        expected = torch.zeros_like(got)
        for b, n in np.ndindex(2, 6):
            for x_k, features in zip(clouds.xyz[b, : clouds.counts[b]], clouds.features[b], strict=False):
                offset = x_k - centres[b, n]
                if offset.norm() < 1.5:
                    f_k = (layer.widen_features(features) + offset / 1.5 @ layer.widen_offsets).relu()
                    g = sum(
                        max(0, 1 - (offset - 1.5 * point).norm() / (1.5 * EXTENT)) * weights
                        for point, weights in zip(layer.kernel_points, layer.kernel_weights, strict=True)
                    )
                    expected[b, n] += g * f_k
    assert expected.abs().mean() > 0.5
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)


@given(seed=seeds)
def test_fused_kpconv_has_the_gradients_of_the_tensor_version(seed):
    torch.manual_seed(seed)
    clouds = random_clouds(np.random.default_rng(seed), [80, 30], 80, spread_m=0.8, width=32)
    layer, centres = WidenedKPConv(32, 32, radius_m=1.0), clouds.xyz[:, :20]
    learned = (clouds.features.requires_grad_(), layer.widen_offsets, layer.kernel_weights)
    inputs = (*learned, layer.kernel_points, centres, clouds.xyz, neighbours.within(centres, clouds, 1.0, 8))
    upstream = torch.randn(2, 20, 32)
    fused, plain = FusedKPConv.apply(*inputs), kpconv(*inputs)
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(out, learned, upstream) for out in (fused, plain)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_set_upconv_is_a_max_of_one_layer_over_offsets_and_features():
    coarse = random_clouds(np.random.default_rng(0), [12], 12, width=4)
    layer, fine = SetUpConv(4, 8, neighbours=3, scale_m=2.0), torch.randn(1, 30, 3)
    rows = torch.cdist(fine[0], coarse.xyz[0]).topk(3, largest=False).indices
    each = layer.features(coarse.features[0, rows]) + layer.offsets((coarse.xyz[0, rows] - fine[0, :, None]) / 2)
    torch.testing.assert_close(layer(fine, coarse)[0], each.relu().amax(1))


def test_pooling_is_the_same_with_and_without_gradients():
    values = torch.randn(2, 5, 4, 3)
    assert torch.equal(max_over_neighbours(values), max_over_neighbours(values.clone().requires_grad_()))


@given(seed=seeds)
def test_composing_and_warping_equal_matrix_products(seed):
    rng = np.random.default_rng(seed)
    later, earlier, points = random_matrices(rng, 4), random_matrices(rng, 4), rng.normal(0, 10, (4, 7, 3))
    np.testing.assert_allclose(as_motion(later).after(as_motion(earlier)).matrix(), later @ earlier, atol=1e-5)
    expected = np.einsum("bij,bnj->bni", later[:, :3, :3], points) + later[:, None, :3, 3]
    np.testing.assert_allclose(as_motion(later).warp(torch.tensor(points).float()), expected, atol=1e-4)


def test_loss_is_the_published_formula_whatever_the_quaternions_sign():
    truth = Motion(torch.tensor([[0.0, 0, 0, 1]]), torch.zeros(1, 3))
    q = torch.tensor([[0.0, 0, 0.6, 0.8]])
    estimates = [Motion(q, torch.tensor([[1.0, -2, 0]])), Motion(-q, torch.zeros(1, 3)), truth]
    q_term = np.hypot(0.6, 0.2) * np.exp(2.5)
    expected = 0.8 * (3 + q_term - 2.5) + 0.4 * (q_term - 2.5) + 0.2 * -2.5
    assert PoseLoss()(estimates, truth).item() == pytest.approx(expected)


@given(seed=seeds, scales=st.tuples(*[st.sampled_from([0, 0.01, 0.3, 1])] * 3))
def test_surfaces_diagonalise_each_patch_even_a_flat_one(seed, scales):
    rng = np.random.default_rng(seed)
    xyz = torch.tensor(Rotation.random(rng=rng).apply(rng.normal(size=(12, 3)) * scales) + 20).float()[None]
    axes, spreads_m = (part[0, 0].numpy() for part in local_surfaces(xyz, Clouds(xyz, xyz, torch.tensor([12])), 12))
    covariance = np.cov(xyz[0].T, bias=True)
    np.testing.assert_allclose(axes @ axes.T, np.eye(3), atol=1e-5)
    np.testing.assert_allclose(spreads_m**2, np.linalg.eigvalsh(covariance), atol=1e-5)
    np.testing.assert_allclose(axes @ covariance @ axes.T, np.diag(spreads_m**2), atol=1e-5)


def test_least_squares_finds_a_small_motion_and_heeds_weights():
    rng = np.random.default_rng(0)
    points, axes = rng.normal(0, 10, (200, 3)), Rotation.random(200, rng=rng).as_matrix()
    turn, step = Rotation.from_rotvec([0.001, -0.002, 0.003]), np.array([0.2, -0.1, 0.05])
    gaps = np.einsum("nij,nj->ni", axes, turn.apply(points) + step - points)
    gaps[:80] += 5
    weights = np.repeat(np.arange(200)[:, None] >= 80, 3, axis=1)
    points, axes, gaps, weights = (torch.tensor(part).float()[None] for part in (points, axes, gaps, weights))
    motion, _ = solve(jacobians(points, axes), gaps, weights, torch.ones_like(gaps))
    np.testing.assert_allclose(motion.t[0], step, atol=1e-4)
    np.testing.assert_allclose(motion.q[0], turn.as_quat(), atol=1e-5)


@given(seed=seeds)
def test_augmentation_keeps_the_true_motion_exact(seed):
    rng = np.random.default_rng(seed)
    truth, first = random_matrices(rng, 1)[0], rng.normal(0, 10, (20, 4)).astype(np.float32)
    second = first.copy()
    second[:, :3] = first[:, :3] @ truth[:3, :3].T + truth[:3, 3]
    augment = Augmentation(shift_m=(1, 1, 1), turn_deg=(5, 5, 5), remount=True)
    a, b, motion, guess = augment(Pair(first, second, truth, np.eye(4)), rng)
    assert not np.allclose(motion, truth, atol=1e-3)
    np.testing.assert_allclose(a[:, :3] @ motion[:3, :3].T + motion[:3, 3], b[:, :3], atol=1e-4)
    np.testing.assert_allclose(motion[:3, :3] @ motion[:3, :3].T, np.eye(3), atol=1e-9)
    np.testing.assert_allclose(guess, motion, atol=1e-9)
    np.testing.assert_array_equal(a[:, 3], first[:, 3])


def test_sampling_gives_each_voxels_centroid_once():
    points = np.random.default_rng(0).uniform(-4, 4, (5000, 3)).round(2).astype(np.float32) + np.float32(0.005)
    kept = points[(np.abs(points) < 3).all(1)]
    _, voxel = np.unique(np.floor(kept / 0.5), axis=0, return_inverse=True)
    expected = np.array([kept[voxel == n].mean(0) for n in range(voxel.max() + 1)])
    sample = Sampling(range_m=3, voxel_m=0.5, ground="keep")(points)
    assert len(sample) == len(expected)
    assert KDTree(sample[:, :3]).query(expected)[0].max() < 1e-5


@pytest.mark.parametrize("prefix", [64, 256, 1024])
def test_every_prefix_covers_the_scene_better_than_a_random_choice(prefix):
    rng = np.random.default_rng(0)
    angles, ranges = rng.uniform(0, 2 * np.pi, 60_000), 3 * 9 ** rng.random(60_000)
    points = np.stack([ranges * np.cos(angles), ranges * np.sin(angles), 0 * ranges + 0.1], axis=1).astype(np.float32)
    sample = Sampling(ground="keep")(points)[:prefix, :3]
    worst_gap_m, random_gap_m = (KDTree(chosen).query(points)[0].max() for chosen in (sample, points[:prefix]))
    assert worst_gap_m < 0.75 * random_gap_m


def test_sampling_refuses_bad_settings():
    with pytest.raises(InputError, match="remove, thin, keep"):
        Sampling(ground="drop")
