"""`deadreckon ground`: one scan's labelled cloud, and a picture of it."""

import argparse
import os
from pathlib import Path

from deadreckon.atomic import staged
from deadreckon.errors import InputError
from deadreckon.lidar.ground import segment_ground
from deadreckon.lidar.ground.cloud_files import WRITERS
from deadreckon.lidar.ground.labels import ground_scores, mean_scores, read_labels
from deadreckon.lidar.scans import read_scan


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scan", type=Path, help="a .bin, .pcd or .ply file: metres in the sensor's frame, z up")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help=f"{', '.join(WRITERS)}: x, y, z and a label, 1 for ground; the picture goes beside it, as .png",
    )
    parser.add_argument("--method", default="geometric", help="geometric (the default), network, or a run's folder")
    parser.add_argument("--labels", type=Path, metavar="FILE", help="a SemanticKITTI .label file to score against")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE and its picture")


def run(args: argparse.Namespace) -> None:
    if args.scan.is_dir():
        raise InputError(f"{args.scan} is a folder: give one scan file")
    points = read_scan(args.scan).points[:, :3]
    if not len(points):
        raise InputError(f"{args.scan}: it has no points")
    classes = read_labels(args.labels, args.scan, len(points)) if args.labels else None
    if (write := WRITERS.get(args.out.suffix.lower())) is None:
        raise InputError(f"{args.out}: --out must end in {', '.join(WRITERS)}; the picture is written beside it")
    picture = args.out.with_suffix(".png")
    for target in (args.out, picture):
        _check_free(target, args.scan, args.overwrite)

    from deadreckon.report.ground import ground_figure  # Slow to import, and not needed to refuse bad input.

    is_ground = segment_ground(points, args.method)
    with staged(args.out) as cloud_draft, staged(picture) as picture_draft:
        write(cloud_draft, points, is_ground)
        ground_figure(points, is_ground, f"{args.scan.name}, by {args.method}", classes).savefig(picture_draft, dpi=120)
    print(f"{args.out}: {is_ground.sum():,} of {len(points):,} points are ground; see {picture}")
    if not is_ground.any():
        print("No ground was found. Points must be in metres in the sensor's frame, with z within 30° of up.")
    if classes is not None:
        scores = mean_scores([ground_scores(is_ground, classes)])
        print(", ".join(f"{name} {'undefined' if v is None else f'{v:.2f}%'}" for name, v in scores.items()))


def _check_free(target: Path, scan: Path, overwrite: bool) -> None:
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder")
    if target.exists() and target.samefile(scan):
        raise InputError(f"{target} is the scan itself: choose another --out")
    if os.path.lexists(target) and not overwrite:
        raise InputError(f"{target} exists: choose another --out, or add --overwrite")
