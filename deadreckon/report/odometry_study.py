"""Odometry's methods and ablations, each over its seeds, beside the figures that the patent publishes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from deadreckon.report.odometry import SCORE_TITLES
from deadreckon.report.page import Page
from deadreckon.report.runs import Pool, mean_and_spread

_KITTI_FIGURES = {
    "test/09/t_rel": "09, %",
    "test/09/r_rel": "09, deg/100 m",
    "test/10/t_rel": "10, %",
    "test/10/r_rel": "10, deg/100 m",
}
_LONG_FIGURES = {f"test/{key}": SCORE_TITLES[key] for key in ("t_rel", "r_rel")}
_SHORT_FIGURES = {f"test/{key}": SCORE_TITLES[key] for key in ("t_short", "r_short")}
# By our name for the method, in the order of _KITTI_FIGURES.
_PUBLISHED = {
    "patent": (0.90, 0.36, 0.62, 0.38),
    "patent no_ground": (1.31, 0.43, 1.11, 0.51),
    "patent shared_mlp": (2.83, 0.90, 2.06, 0.98),
    "patent no_refinement": (5.77, 2.08, 8.13, 4.37),
    "patent no_mask": (2.12, 0.68, 2.13, 1.16),
    "icp": (3.95, 1.71, 6.13, 2.60),
    "gicp": (1.97, 0.77, 1.31, 0.62),
}
_PUBLISHED_ONLY = {
    "LOAM without mapping": (8.10, 4.30, 12.67, 8.79),
    "LOAM": (0.77, 0.48, 0.79, 0.57),
    "LO-Net": (1.37, 0.58, 1.80, 0.93),
    "ENCODE": (0.93, 0.36, 0.83, 0.34),
    "DMLO": (1.10, 0.61, 1.12, 0.64),
    "PWCLO-Net": (0.79, 0.35, 1.69, 0.62),
}


def add_odometry_study(page: Page, pools: Sequence[Pool]) -> None:
    """A table and a plot for each kind of data, since only rows on the same data compare."""
    for data in dict.fromkeys(pool.runs[0].metrics["data"] for pool in pools):
        _add_study(page, data, [pool for pool in pools if pool.runs[0].metrics["data"] == data])


def _add_study(page: Page, data: str, pools: Sequence[Pool]) -> None:
    def all_have(figures: dict[str, str]) -> bool:
        return all(pool.values(key) for pool in pools for key in figures)

    is_comparable = data == "KITTI" and all_have(_KITTI_FIGURES)
    figures = _KITTI_FIGURES if is_comparable else _LONG_FIGURES if all_have(_LONG_FIGURES) else _SHORT_FIGURES
    rows = [
        [
            _label(pool),
            *(mean_and_spread(pool.values(key)) for key in figures),
            *_quoted(_PUBLISHED.get(_method(pool))),
            len(pool.runs),
            mean_and_spread(pool.values("budget")),
        ]
        for pool in pools
    ]
    if is_comparable:
        rows += [[name, *[None] * len(figures), *_quoted(each), None, None] for name, each in _PUBLISHED_ONLY.items()]
    page.text(
        f"Measured on {data} data: the mean over seeds ± their standard deviation. The published columns quote the "
        "patent's figures for KITTI's sequences 09 and 10, in % and deg/100 m."
        + ("" if is_comparable else " These runs are not that test, so only the order of the rows compares.")
    )
    page.table(["method", *figures.values(), "published, 09", "published, 10", "seeds", "budget"], rows)
    if all_have(figures):
        page.figure(_study_figure(pools, figures, is_comparable), f"Drift on {data} data. Less is better.")


def _method(pool: Pool) -> str:
    run = pool.runs[0]
    return f"{run.setting('model')} {run.setting('ablation')}".removesuffix(" none")


def _label(pool: Pool) -> str:
    settings = (f"{key}={value}" for key, value in pool.settings.items() if key not in ("model", "ablation"))
    return " ".join([_method(pool), *settings])


def _quoted(figures: Sequence[float] | None) -> list[str | None]:
    return [f"{figures[at]:.2f}, {figures[at + 1]:.2f}" if figures else None for at in (0, 2)]


def _study_figure(pools: Sequence[Pool], figures: dict[str, str], shows_published: bool) -> Figure:
    figure = Figure(figsize=(9.6, 1.2 + 0.3 * len(pools)), layout="constrained")
    panels = figure.subplots(1, len(figures), sharey=True)
    for column, (axes, (key, title)) in enumerate(zip(panels, figures.items(), strict=True)):
        axes.barh(range(len(pools)), [np.mean(pool.values(key)) for pool in pools], alpha=0.4, label="mean")
        seeds = [(value, row) for row, pool in enumerate(pools) for value in pool.values(key)]
        axes.plot(*zip(*seeds, strict=True), ".", color="C0", label="a seed")
        if shows_published:
            quoted = [_PUBLISHED.get(_method(pool), [np.nan] * len(figures))[column] for pool in pools]
            axes.plot(quoted, range(len(pools)), "D", color="C1", markersize=4, label="published")
        axes.set(xlabel=title)
        axes.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(pools)), [_label(pool) for pool in pools], parse_math=False)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure
