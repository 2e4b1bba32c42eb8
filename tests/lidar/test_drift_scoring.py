import json

import numpy as np
import pytest
from evo.core import metrics, sync
from evo.core.trajectory import PosePath3D
from evo.tools import file_interface
from scipy.spatial.transform import Rotation

from deadreckon.cli import main
from deadreckon.errors import InputError
from deadreckon.lidar import poses as geometry
from deadreckon.lidar.drift import KITTI, SHORT, Drive, drift_scores, segment_errors
from deadreckon.lidar.pose_files import read_calibration, read_poses, read_times, write_kitti, write_tum

CAMERA_FROM_LIDAR = np.array([[0, -1, 0, 0.1], [0, 0, -1, -0.1], [1, 0, 0, -0.3], [0, 0, 0, 1.0]])
CALIBRATION = " ".join(map(str, CAMERA_FROM_LIDAR[:3].ravel()))


def wander(count, turn=0.02, forward=1.0, shake=0.02, seed=0):
    random = np.random.default_rng(seed)
    turns = Rotation.from_rotvec(random.normal(0, turn, (count - 1, 3))).as_matrix()
    return geometry.make_poses(turns, random.normal((forward, 0, 0), shake, (count - 1, 3)))


TRUTH = geometry.accumulate(wander(300))
ESTIMATE = geometry.accumulate(wander(300) @ wander(300, turn=0.001, forward=0.01, shake=0.005, seed=1))
TIMES = 1.7e9 + 0.1 * np.arange(300)
EXPECTED = pytest.approx(drift_scores((ESTIMATE, TRUTH)), rel=1e-4)


def numbered(poses, frames):
    return np.column_stack([frames, poses[frames, :3].reshape(-1, 12)])


@pytest.fixture
def score(tmp_path, capsys):
    """Runs the command on files, poses, (poses, times) or rows of numbers. Gives the scores, or the error's text."""

    def as_file(name, data):
        path = tmp_path / name
        if isinstance(data, tuple):
            write_tum(path, *data)
        elif isinstance(data, np.ndarray):
            write_kitti(path, data) if data.ndim == 3 else np.savetxt(path, data)
        else:
            path = data
        return str(path)

    def run(estimate, truth, *options):
        code = main(["score", as_file("estimate.txt", estimate), as_file("truth.txt", truth), "--json", *options])
        output = capsys.readouterr()
        run.notes = output.err
        return output.err if code else json.loads(output.out)

    return run


@pytest.mark.parametrize(
    ("name", "alignment", "t_rel", "r_rel", "digits"),
    [
        ("a/09", "none", 0.7780, 0.38, 2),
        ("a/10", "none", 0.9580, 0.41, 2),
        ("b/09", "sim3", 2.8841, 0.2491, 4),
        ("b/10", "sim3", 3.2978, 0.3046, 4),
    ],
)
def test_published_scores(score, real_data, name, alignment, t_rel, r_rel, digits):
    truth = real_data / f"kitti_poses/poses/{name[2:]}.txt"
    scores = score(real_data / f"estimates/{name}.txt", truth, "--align", alignment)
    assert (round(scores["t_rel"], 4), round(scores["r_rel"], digits)) == (t_rel, r_rel)


@pytest.mark.parametrize("alignment", ["none", "se3", "sim3"])
def test_absolute_error_agrees_with_evo(score, tmp_path, alignment):
    scores = score((ESTIMATE[::2], TIMES[::2] + 0.003), (TRUTH, TIMES), "--align", alignment)
    files = (file_interface.read_tum_trajectory_file(tmp_path / name) for name in ("truth.txt", "estimate.txt"))
    truth, estimate = sync.associate_trajectories(*files)
    if alignment != "none":
        estimate.align(truth, correct_scale=alignment == "sim3")
    ape = metrics.APE(metrics.PoseRelation.translation_part)
    ape.process_data((truth, estimate))
    assert scores["ate"] == pytest.approx(ape.get_statistic(metrics.StatisticsType.rmse), rel=1e-6)


@pytest.mark.parametrize(
    ("field", "relation"),
    [("translation", metrics.PoseRelation.translation_part), ("rotation", metrics.PoseRelation.rotation_angle_deg)],
)
def test_segment_errors_agree_with_evo(field, relation):
    truth = geometry.accumulate(wander(300, forward=1.02, shake=0))  # So that 20 m always end at the 20th frame.
    segments = segment_errors([Drive(ESTIMATE, truth)], SHORT)
    rpe = metrics.RPE(relation, delta=20, delta_unit=metrics.Unit.frames, all_pairs=True)
    rpe.process_data((PosePath3D(poses_se3=list(truth)), PosePath3D(poses_se3=list(ESTIMATE))))
    np.testing.assert_allclose(segments[segments["length_m"] == 20][field] * 20 / 100, rpe.error, rtol=1e-6)
    np.testing.assert_allclose(segments["speed_m_s"], 10.2)


def test_a_segment_ends_strictly_beyond_its_length():
    truth = geometry.accumulate(wander(112, turn=0, shake=0))
    estimate = geometry.accumulate(wander(112, turn=0, forward=1.01, shake=0))
    assert segment_errors([Drive(estimate, truth)], KITTI)["translation"] == pytest.approx([1.01, 1.01])
    assert drift_scores((estimate[:101], truth[:101]))["t_rel"] is None


def test_drives_pool_their_segments():
    counts = [len(segment_errors([Drive(truth, truth)], SHORT)) for truth in (TRUTH, TRUTH[:50])]
    pooled = drift_scores((ESTIMATE, TRUTH), (TRUTH[:50], TRUTH[:50]))["t_short"]
    assert pooled == pytest.approx(drift_scores((ESTIMATE, TRUTH))["t_short"] * counts[0] / sum(counts))


def test_pose_identities():
    np.testing.assert_allclose(geometry.accumulate(geometry.relative_motions(TRUTH)), TRUTH, atol=1e-9)
    np.testing.assert_allclose(geometry.rotation_angles(TRUTH), Rotation.from_matrix(TRUTH[:, :3, :3]).magnitude())
    elsewhere = CAMERA_FROM_LIDAR @ TRUTH
    elsewhere[:, :3, 3] *= 0.3
    np.testing.assert_allclose(geometry.align(elsewhere, TRUTH, with_scale=True), TRUTH, atol=1e-9)


def test_every_format_and_order_scores_alike(score):
    shuffled = np.random.default_rng(0).permutation(300)
    assert score(ESTIMATE, TRUTH) == EXPECTED
    assert score(numbered(ESTIMATE, shuffled), TRUTH) == EXPECTED
    assert score(ESTIMATE, numbered(TRUTH, shuffled)) == EXPECTED
    assert score((ESTIMATE[shuffled], TIMES[shuffled]), (TRUTH, TIMES * 1e9)) == EXPECTED
    assert score((ESTIMATE, TIMES), TRUTH) == EXPECTED
    assert score(ESTIMATE, TRUTH[100] @ TRUTH) == EXPECTED


def test_a_part_is_scored_against_its_own_frames_and_said_to_be_one(score):
    assert score(numbered(TRUTH, np.arange(40, 200, 3)), TRUTH)["t_short"] == pytest.approx(0, abs=1e-6)
    assert "scored 54 poses" in score.notes


def test_rows_that_cannot_be_paired_are_refused(score):
    assert "299 poses" in score(ESTIMATE[1:], TRUTH)
    assert "299 poses" in score((ESTIMATE[1:], TIMES[1:]), TRUTH)
    assert "frames 0 to 299" in score(numbered(ESTIMATE, np.arange(300)), TRUTH[:200])
    assert "share a clock" in score((ESTIMATE, TIMES - 1e6), (TRUTH, TIMES))
    assert "share a clock" in score((ESTIMATE, 0.1 * np.arange(300)), (TRUTH, 0.1036 * np.arange(300)))
    assert score((ESTIMATE, TIMES + 0.03), (TRUTH, TIMES), "--max-time-difference", "0.04") == EXPECTED
    with pytest.raises(InputError, match="299 estimated"):
        drift_scores((ESTIMATE[1:], TRUTH))


def test_lidar_against_camera_needs_the_calibration(score, tmp_path):
    (tmp_path / "calib.txt").write_text(f"Tr: {CALIBRATION}\n")
    calib = ("--calib", str(tmp_path / "calib.txt"))
    estimate, truth = (geometry.change_frame(poses, CAMERA_FROM_LIDAR) for poses in (ESTIMATE, TRUTH))
    for alignment in ("none", "sim3"):
        assert "--calib" in score(ESTIMATE, truth, "--align", alignment)
    assert "--calib" in score(estimate, TRUTH)
    assert score(ESTIMATE, truth, *calib) == pytest.approx(score(estimate, truth), rel=1e-6)
    assert score(estimate, truth, *calib) == score(estimate, truth)
    assert score(estimate, TRUTH, *calib) == EXPECTED


def test_a_useless_estimate_gets_its_score(score):
    assert score(geometry.accumulate(wander(300, forward=0, shake=1, seed=2)), TRUTH)["t_rel"] > 50
    assert score(np.tile(np.eye(4), (300, 1, 1)), TRUTH, "--align", "sim3")["t_rel"] > 50


def test_named_columns_may_put_w_first(tmp_path):
    header = "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z [], v"
    (tmp_path / "p.csv").write_text(f"{header}\n1403636580838555648,1,2,3,0,0,0,1,9\n")
    found = read_poses(tmp_path / "p.csv")
    np.testing.assert_allclose(found.poses[0, :3], [[-1, 0, 0, 1], [0, -1, 0, 2], [0, 0, 1, 3]], atol=1e-12)
    assert found.times[0] == pytest.approx(1403636580.838555, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 3\n", "3 columns"),
        ("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0 0 1 0\n", "line 2"),
        ("1 0 0 0 0 1 0 0 0 0 1 nan\n", "line 1"),
        ("1 0 0 0 1 0 0 0 1 5 6 7\n", "no rotation"),
        ("0 0 0 0 0 0 0 0\n", "quaternion"),
        ("5 0 0 0 0 0 0 1\n5 1 0 0 0 0 0 1\n", "line 2.*line 1"),
    ],
)
def test_wrong_pose_files(tmp_path, text, message):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(InputError, match=rf"p\.txt.*{message}"):
        read_poses(tmp_path / "p.txt")


@pytest.mark.parametrize(
    "text",
    [
        f"Sequence 4\r\n\r\nP0: {'7 ' * 12}\r\nTR:\t{CALIBRATION}\r\n",
        f"Tr;{CALIBRATION.replace(' ', ';').replace('.', ',')}",
        f"Tr_velo_to_cam = {CALIBRATION.replace(' ', ', ')}, checked",
        "calib_time: 15-Mar-2012 11:37:16\nR: 0 -1 0 0 0 -1 1 0 0\nT: 0.1 -0.1 -0.3\n",
        "# camera from LiDAR\n" + "\n".join(" ".join(map(str, row)) for row in CAMERA_FROM_LIDAR),
    ],
)
def test_calibration_files(tmp_path, text):
    (tmp_path / "calib.txt").write_text(text)
    np.testing.assert_array_equal(read_calibration(tmp_path / "calib.txt"), CAMERA_FROM_LIDAR)


@pytest.mark.parametrize(
    "text",
    [
        "0\n0.5\n",
        "time\n0,0\n0,5\n",
        "Run 3\n0.0,checked\n0.5,checked\n",
        "frame,time\n7,0\n8,0.5\n",
        "1970-01-01 00:00:00.000000000\n1970-01-01 00:00:00.5",
        "1970-01-01 00:00:00.0,\n1970-01-01 00:00:00.5,\n",
    ],
)
def test_times_files(tmp_path, text):
    (tmp_path / "times.txt").write_text(text)
    assert read_times(tmp_path / "times.txt").tolist() == [0, 0.5]
