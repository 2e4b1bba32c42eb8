"""A scan with its ground marked."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from deadreckon.lidar.ground.labels import GROUND_CLASSES, IGNORED_CLASSES

_MOST_DRAWN = 200_000
_SLICE_SHARE = 0.04


def ground_figure(points: np.ndarray, is_ground: np.ndarray, title: str, classes: np.ndarray | None = None) -> Figure:
    """From above, and in two upright slices through the sensor. With the true `classes`, mistakes stand out."""
    groups = {"ground": ("#d9a441", is_ground), "not ground": ("#35506b", ~is_ground)}
    if classes is not None:
        truth = np.isin(classes, GROUND_CLASSES)
        groups["wrongly ground"] = "#e0162b", is_ground & ~truth & ~np.isin(classes, IGNORED_CLASSES)
        groups["ground missed"] = "#00c2d1", ~is_ground & truth
    drawn = np.isfinite(points[:, :3]).all(axis=1) & (np.arange(len(points)) % (1 + len(points) // _MOST_DRAWN) == 0)
    reach_m = float(np.clip(np.percentile(np.abs(points[drawn, :2]).max(axis=1), 95), 2, 100)) if drawn.any() else 2
    half_slice_m = _SLICE_SHARE * reach_m

    figure = Figure(figsize=(9, 11), layout="constrained")
    views = [
        ("from above", 0, 1, drawn),
        (f"from the right, within {half_slice_m:.1f} m of y = 0", 0, 2, drawn & (abs(points[:, 1]) < half_slice_m)),
        (f"from ahead, within {half_slice_m:.1f} m of x = 0", 1, 2, drawn & (abs(points[:, 0]) < half_slice_m)),
    ]
    for axes, (view, across, up, shown) in zip(figure.subplots(3, height_ratios=[6, 1, 1]), views, strict=True):
        shown = shown & (abs(points[:, :3]) < reach_m).all(axis=1)
        for colour, members in groups.values():
            axes.plot(*points[shown & members][:, [across, up]].T, ".", color=colour, markersize=1.6, markeredgewidth=0)
        axes.set(title=view, xlabel=f"{'xyz'[across]}, m", ylabel=f"{'xyz'[up]}, m", xlim=(-reach_m, reach_m))
    figure.axes[0].set(ylim=(-reach_m, reach_m), aspect="equal")
    keys = [
        Line2D([], [], marker="o", linestyle="", color=colour, label=f"{name}: {members.sum():,}")
        for name, (colour, members) in groups.items()
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.suptitle(title, parse_math=False)
    return figure
