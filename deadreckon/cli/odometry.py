"""`deadreckon odometry`: poses, statuses and a report for each recording."""

import argparse
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from pathlib import Path

from tqdm import tqdm

from deadreckon.cli.scan_options import add_scan_options, choose_sensor, counted, open_sources
from deadreckon.errors import DeadreckonError, InputError
from deadreckon.lidar.drift import describe_scores, drift_scores
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.point_map import DEFAULT_VOXEL_M, PointMap
from deadreckon.lidar.result_folder import REPORT_FILE, check_free, write_result
from deadreckon.lidar.scans import ScanSource
from deadreckon.lidar.tracking import Track

_INTERRUPTED = "interrupted"
_NOTHING_MEASURED = "no motion could be measured; scans must be 3-D, in metres, and each in the sensor's own frame"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scans",
        nargs="+",
        type=Path,
        help="a KITTI sequence or drive, a folder of .bin, .pcd or .ply scans, or a ROS bag; several run in parallel",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="several recordings get a folder each")
    add_scan_options(parser)
    parser.add_argument("--map", action="store_true", help="also write map.pcd")
    parser.add_argument("--map-voxel", type=float, metavar="M", help=f"implies --map (default: {DEFAULT_VOXEL_M} m)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, metavar="N", help="recordings at a time")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result in DIR")


def run(args: argparse.Namespace) -> None:
    sources = open_sources(args.scans, args.topic)
    voxel_m = DEFAULT_VOXEL_M if args.map and args.map_voxel is None else args.map_voxel
    folders = [args.out] if len(sources) == 1 else [args.out / name for name in _distinct_names(sources)]
    for folder in folders:
        check_free(folder, voxel_m is not None, args.overwrite)
    sensors = [choose_sensor(source, args.sensor) for source in sources]

    failures = []
    # Threads are enough, since registration runs outside the GIL, and they share one start-up.
    with _stop_on_signal() as stop, _progress_bar(sources) as bar, ThreadPoolExecutor(max(args.jobs, 1)) as pool:
        jobs = {
            pool.submit(_follow, source, args.method, sensor, voxel_m, stop, bar): (folder, sensor)
            for source, sensor, folder in zip(sources, sensors, folders, strict=True)
        }
        for job in as_completed(jobs):  # Matplotlib is not safe in threads, so results are written from this one.
            folder, sensor = jobs.pop(job)
            track, stopped_by = job.result()
            if track.poses:
                write_result(folder, track, args.method, sensor, stopped_by)
                _write_report(folder, track, args.method, sensor, stopped_by)
                if sys.stderr.isatty():
                    bar.clear()
                print(_summary(folder, track), flush=True)
            if stopped_by and stopped_by != _INTERRUPTED:
                kept = f"; {folder} has the {counted(len(track.poses), 'pose')} before it" if track.poses else ""
                failures.append(stopped_by + kept)
            elif set(track.statuses[1:] or track.statuses) == {"coasted"}:
                failures.append(f"{track.source.path}: {_NOTHING_MEASURED}")
    if failures:
        raise InputError("\n".join(failures))
    if stop.is_set():
        raise KeyboardInterrupt


def _follow(
    source: ScanSource, method: str, sensor: str, voxel_m: float | None, stop: threading.Event, bar: tqdm
) -> tuple[Track, str | None]:
    """The track, and why it ends early if it does."""
    track = Track(source, None if voxel_m is None else PointMap(voxel_m))
    with closing(track.follow(Odometry(method, sensor))) as poses:
        try:
            while not stop.is_set():
                if next(poses, None) is None:
                    return track, None
                bar.update()
        except (DeadreckonError, OSError) as error:
            return track, str(error)
    return track, _INTERRUPTED


def _write_report(folder: Path, track: Track, method: str, sensor: str, stopped_by: str | None) -> None:
    from deadreckon.report.odometry import add_odometry  # Slow to import, and not needed to refuse bad input.
    from deadreckon.report.page import Page

    source = track.source
    labels = {"data": source.layout, "method": method, "sensor": sensor, "pose files": f"{_frame_name(source)} frame"}
    page = Page(f"Odometry of {source.path.name}", labels)
    if stopped_by:
        page.text(f"Incomplete: it ends after {counted(len(track.poses), 'scan')}. Cause: {stopped_by}.")
    for note in source.notes:
        page.text(f"Note: {note}.")
    add_odometry(page, {source.path.name: track.drive})
    page.write(folder / REPORT_FILE)


def _summary(folder: Path, track: Track) -> str:
    doubts = "".join(f", {count:,} {status}" for status, count in Counter(track.statuses).items() if status != "ok")
    poses = counted(len(track.poses), "pose")
    line = f"{folder}: {poses} in the {_frame_name(track.source)} frame{doubts}; see {REPORT_FILE}"
    return line if track.source.truth is None else f"{line}\n{describe_scores(drift_scores(track.drive))}"


def _frame_name(source: ScanSource) -> str:
    return "LiDAR's" if source.camera_from_lidar is None else "camera's"


def _distinct_names(sources: list[ScanSource]) -> list[str]:
    """Each recording's own name, with as many of the folders above as it takes to tell them apart."""
    for depth in range(1, max(len(source.path.parts) for source in sources)):
        names = ["_".join(source.path.parts[1:][-depth:]) for source in sources]
        if len({name.lower() for name in names}) == len(names):
            return names
    raise InputError(f"{Counter(source.path for source in sources).most_common(1)[0][0]} is given more than once")


def _progress_bar(sources: list[ScanSource]) -> tqdm:
    pause_s = 0.1 if sys.stderr.isatty() else 10.0  # A log gets a line now and then, and none from a short run.
    return tqdm(total=sum(map(len, sources)), unit="scan", mininterval=pause_s, delay=pause_s, leave=False)


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C or `kill` sets the event, so that the poses so far can be written. A second acts as usual."""
    stop = threading.Event()

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def on_signal(*_: object) -> None:
        stop.set()
        restore()

    usual = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        restore()
