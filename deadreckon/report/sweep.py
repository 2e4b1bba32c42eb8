"""Any runs or sweeps as one page."""

from collections.abc import Sequence
from pathlib import Path

from deadreckon.report.latency import add_comparison
from deadreckon.report.latency_runs import is_latency_run, pooled_results
from deadreckon.report.odometry_study import add_odometry_study
from deadreckon.report.page import Page
from deadreckon.report.runs import Pool, Run, find_runs, mean_and_spread, pool_seeds


def write_sweep_report(paths: Sequence[Path], out: Path) -> list[Run]:
    """One page for all the runs in or below these folders, which it returns."""
    runs = find_runs(paths)
    finished, failed = [run for run in runs if not run.failure], [run for run in runs if run.failure]
    page = Page(
        "deadreckon: " + ", ".join(path.resolve().name for path in paths), {"runs": len(runs), "failed": len(failed)}
    )
    if failed:
        rows = ([run.folder, " ".join(map("=".join, run.overrides.items())), run.failure] for run in failed)
        page.heading("Failed jobs").table(["folder", "command", "cause"], rows)
    if latency_runs := [run for run in finished if is_latency_run(run)]:
        add_comparison(page, pooled_results(latency_runs))
    others = [run for run in finished if run not in latency_runs]
    for experiment in dict.fromkeys(run.experiment for run in others):
        pools = pool_seeds([run for run in others if run.experiment == experiment])
        page.heading(experiment)
        if "test/t_rel" in pools[0].runs[0].metrics:
            add_odometry_study(page, pools)
        _add_experiment(page, pools)
    page.write(out)
    return runs


def _add_experiment(page: Page, pools: Sequence[Pool]) -> None:
    """A row for each pool. Figures of a single drive or match, such as `test/09/t_rel`, get tables of their own."""
    keys = dict.fromkeys(key for pool in pools for run in pool.runs for key in run.metrics)
    labels = [key for key in keys if "/" not in key]
    for group in sorted({key.rpartition("/")[0] for key in keys} - {""}, key=lambda group: (group != "test", group)):
        figures = [key for key in keys if key.rpartition("/")[0] == group and any(pool.values(key) for pool in pools)]
        header = [*pools[0].settings, "seeds", *(key.rpartition("/")[2] for key in figures), *labels]
        rows = [
            [*pool.settings.values(), len(pool.runs), *(mean_and_spread(pool.values(key)) for key in figures + labels)]
            for pool in pools
            if any(map(pool.values, figures))
        ]
        if rows:
            page.text(f"{group}: the mean over seeds ± their standard deviation.").table(header, rows)
