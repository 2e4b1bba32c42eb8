"""`make demo`: both jobs on built-in data, as one page. It is also a tour of the library."""

import tempfile
from pathlib import Path

import numpy as np
from tqdm import tqdm

from deadreckon import Odometry
from deadreckon.lidar import drift, simulator
from deadreckon.netcode.arena import open_arena
from deadreckon.netcode.hits import fire_at_estimates
from deadreckon.netcode.link import Link
from deadreckon.netcode.measures import summarise
from deadreckon.netcode.methods import make_method
from deadreckon.netcode.patterns import WARM_UP_S
from deadreckon.netcode.recording import Recording, record_patterns
from deadreckon.netcode.scoring import score
from deadreckon.report.latency import Result, add_comparison
from deadreckon.report.odometry import add_odometry
from deadreckon.report.page import Page
from deadreckon.report.replay import Clip

REPORT = Path(__file__).parent / "outputs" / "demo" / "report.html"


def track_a_drive(scans: int) -> dict[str, drift.Drive]:
    drive = simulator.Drive(simulator.DriveSpec(seed=9008, scene="town", scans=scans, deskewed=False))
    methods = {name: Odometry(name) for name in ("map", "network")}
    poses: dict[str, list[np.ndarray]] = {name: [] for name in methods}
    for number, time in enumerate(tqdm(drive.times, "Tracking a simulated drive", unit="scan")):
        scan = drive.scan(number)
        for name, odometry in methods.items():
            poses[name].append(odometry.step(scan.points, time, scan.point_times))
    return {name: drift.Drive(np.array(found), drive.world_from_sensor, drive.times) for name, found in poses.items()}


def shoot_at_a_late_opponent(episodes: int) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        record_patterns(Path(folder), ["zigzag"], "test", episodes=episodes, tics=140, seed=0, frame_size=None)
        tracks = Recording(Path(folder)).tracks
    labels = {"data": "simulated (scripted opponent in ViZDoom)", "hits": "engine"}
    trials = [(name, latency_ms) for name in ("nc", "for", "sor", "physics") for latency_ms in (50, 100, 200, 300)]
    results = []
    with open_arena() as arena:
        for name, latency_ms in tqdm(trials, "Shooting in ViZDoom", unit="trial"):
            outcome = score(tracks, Link(latency_ms), make_method(name), WARM_UP_S)
            figures = summarise(outcome, *fire_at_estimates(arena.shoot, tracks, outcome, 30))
            results.append(Result(name, "zigzag", latency_ms, [figures], Clip.of(outcome), labels))
    return results


def main(report: Path = REPORT, scans: int = 400, episodes: int = 10) -> None:
    page = Page("deadreckon", {"data": "simulated"})
    add_comparison(page, shoot_at_a_late_opponent(episodes))
    add_odometry(page, track_a_drive(scans), pooled=False)
    page.write(report)
    print(f"Open {report}")


if __name__ == "__main__":
    main()
