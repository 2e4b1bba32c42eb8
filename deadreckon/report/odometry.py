"""Odometry's part of a report: tables, trajectories and drift. Poses are in the LiDAR's frame, with z up."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deadreckon.lidar.drift import DEFAULT_PERIOD_S, KITTI, SHORT, Drive, drift_scores, segment_errors
from deadreckon.lidar.poses import path_distances
from deadreckon.report.page import Page

SCORE_TITLES = {
    "t_rel": "KITTI metric, %",
    "r_rel": "KITTI metric, deg/100 m",
    "t_short": "short drift, %",
    "r_short": "short drift, deg/100 m",
    "ate": "absolute error, m",
}
_STATUS_MARKS = {"degenerate": ("C1", "s"), "coasted": ("C3", "x")}
_SPEED_BIN_M_S = 2.0


def add_odometry(page: Page, drives: Mapping[str, Drive], pooled: bool = True) -> dict[str, Figure]:
    """Add the tables and figures of these named drives. Returns the figures by name, for a dashboard."""
    page.heading("Trajectory")
    add_drift_table(page, drives, pooled)
    figures = {}
    for name, drive in drives.items():
        figures[f"trajectory/{name}"] = figure = trajectory_figure(drive)
        page.figure(figure, f"{name}: the path from above, its height and its speed.")
        if drive.statuses and set(drive.statuses) != {"ok"}:
            page.text(
                "Marked poses are less certain. Degenerate: the scene left some of the motion open, as in a tunnel. "
                "Coasted: the scan could not be used, and the last motion was carried on."
            )
    if drift := drift_figure(drives):
        figures["drift"] = drift
        page.heading("Drift").figure(drift, "The mean error of segments, by their length and by the speed along them.")
    return figures


def add_drift_table(page: Page, drives: Mapping[str, Drive], pooled: bool = True) -> None:
    """A row for each drive, with its drift if its truth is known, and if `pooled` one for all of those together."""
    scored = _with_truth(drives)
    has_statuses = any(drive.statuses for drive in drives.values())

    def row(name: str, group: list[Drive]) -> list[Any]:
        paths = [drive.estimate if drive.truth is None else drive.truth for drive in group]
        statuses = Counter(status for drive in group for status in drive.statuses or ())
        scores = drift_scores(*group) if group[0].truth is not None else {}
        return [
            name,
            sum(map(len, paths)),
            float(sum(path_distances(path)[-1] for path in paths)),
            *(statuses[status] for status in _STATUS_MARKS if has_statuses),
            *(scores.get(key) for key in SCORE_TITLES if scored),
        ]

    rows = [row(name, [drive]) for name, drive in drives.items()]
    if pooled and len(scored) > 1:
        rows.append(row("segments pooled", list(scored.values())))
    extra_titles = [*(_STATUS_MARKS if has_statuses else ()), *(SCORE_TITLES.values() if scored else ())]
    page.table(["drive", "poses", "length, m", *extra_titles], rows)
    if scored:
        page.text(
            "The KITTI metric takes segments of 100 to 800 m, and short drift of 20 to 100 m. They do not compare."
        )


def trajectory_figure(drive: Drive) -> Figure:
    # Fixed margins: a layout engine draws everything twice, which a short run of the command would feel.
    figure = Figure(figsize=(9.6, 4.8))
    grid = figure.add_gridspec(2, 2, left=0.075, right=0.985, bottom=0.1, top=0.975, wspace=0.2, hspace=0.3)
    above, height, speed = (figure.add_subplot(cell) for cell in (grid[:, 0], grid[0, 1], grid[1, 1]))
    frames = np.arange(len(drive.estimate)) if drive.frames is None else drive.frames
    times = frames * DEFAULT_PERIOD_S if drive.times is None else np.asarray(drive.times) - drive.times[0]

    for label, poses, colour, line in (("estimate", drive.estimate, "C0", "-"), ("truth", drive.truth, "0.15", "--")):
        if poses is not None:
            style: dict[str, Any] = {"color": colour, "linestyle": line, "linewidth": 1.6 if line == "-" else 1.0}
            above.plot(poses[:, 0, 3], poses[:, 1, 3], label=label, **style)
            height.plot(times, poses[:, 2, 3], **style)
            speed.plot(times[1:], np.diff(path_distances(poses)) / np.diff(times), **style)
    x, y, z = drive.estimate[:, :3, 3].T
    above.plot(x[0], y[0], "o", color="C2", label="start")
    for status, (colour, marker) in _STATUS_MARKS.items():
        if (marked := np.flatnonzero([found == status for found in drive.statuses or ()])).size:
            above.plot(x[marked], y[marked], marker, color=colour, markersize=4, label=status)
            height.plot(times[marked], z[marked], marker, color=colour, markersize=4)

    above.set_aspect("equal", adjustable="datalim")
    above.legend()
    _label(above, "x, m", "y, m")
    _label(height, "time, s", "z, m")
    _label(speed, "time, s", "speed, m/s")
    speed.set_ylim(0, 1.1 * max(speed.get_ylim()[1], 0.1))
    return figure


def drift_figure(drives: Mapping[str, Drive]) -> Figure | None:
    """By the KITTI metric if every drive is over 200 m, or else by short drift. None if all are too short."""
    scored = _with_truth(drives)
    is_long = all(
        drive.truth is None or path_distances(drive.truth)[-1] > KITTI.lengths_m[1] for drive in drives.values()
    )
    by_drive = {name: segment_errors([drive], KITTI if is_long else SHORT) for name, drive in scored.items()}
    by_drive = {name: segments for name, segments in by_drive.items() if len(segments)}
    if not by_drive:
        return None

    figure = Figure(figsize=(9.6, 5.4))
    margins = {"left": 0.075, "right": 0.985, "bottom": 0.09, "top": 0.92, "wspace": 0.2, "hspace": 0.3}
    figure.suptitle("KITTI metric" if is_long else "Short drift")
    panels = figure.subplots(2, 2, gridspec_kw=margins)
    for row, (error, title) in enumerate((("translation", "translation, %"), ("rotation", "rotation, deg/100 m"))):
        for segments in by_drive.values():
            speeds = np.round(segments["speed_m_s"] / _SPEED_BIN_M_S) * _SPEED_BIN_M_S
            for axes, bins in zip(panels[row], (segments["length_m"], speeds), strict=True):
                centres, members = np.unique(bins, return_inverse=True)
                axes.plot(centres, np.bincount(members, segments[error]) / np.bincount(members), "o-", markersize=4)
        for axes, across in zip(panels[row], ("segment length, m", "speed, m/s"), strict=True):
            _label(axes, across, title)
            axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
            axes.locator_params("x", integer=True)
    for text in panels[0, 0].legend(panels[0, 0].lines, list(by_drive), ncols=1 + len(by_drive) // 5).get_texts():
        text.set_parse_math(False)  # A drive's name may hold dollar signs.
    return figure


def _with_truth(drives: Mapping[str, Drive]) -> dict[str, Drive]:
    return {name: drive for name, drive in drives.items() if drive.truth is not None}


def _label(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
