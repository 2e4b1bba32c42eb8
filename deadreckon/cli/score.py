"""`deadreckon score`: the drift of an estimated trajectory against the true one."""

import argparse
import json
import sys
from pathlib import Path

from deadreckon.lidar.comparison import ALIGNMENTS, MAX_TIME_DIFFERENCE_S, compare
from deadreckon.lidar.drift import describe_scores, drift_scores
from deadreckon.lidar.pose_files import read_calibration, read_poses


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("estimate", type=Path, help="poses: KITTI's 12 columns, 13 with the frame number first, or TUM")
    parser.add_argument("truth", type=Path, help="poses in any of those forms")
    parser.add_argument("--calib", type=Path, metavar="FILE", help="the transform from LiDAR to camera: calib.txt")
    parser.add_argument("--align", choices=ALIGNMENTS, default="none", help="sim3 also fits the scale (default: none)")
    parser.add_argument(
        "--max-time-difference",
        type=float,
        default=MAX_TIME_DIFFERENCE_S,
        metavar="S",
        help="how far apart two poses' times may be to count as one moment (default: %(default)s s)",
    )
    parser.add_argument("--json", action="store_true", help="print t_rel, r_rel, t_short, r_short and ate as JSON")


def run(args: argparse.Namespace) -> None:
    calibration = read_calibration(args.calib) if args.calib else None
    estimate, truth = read_poses(args.estimate), read_poses(args.truth)
    drive, notes = compare(estimate, truth, calibration, args.align, args.max_time_difference)
    for note in notes:
        print(f"deadreckon score: {note}", file=sys.stderr)
    scores = drift_scores(drive)
    print(json.dumps(scores) if args.json else f"{describe_scores(scores)}\nalignment       {args.align}")
