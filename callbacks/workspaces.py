"""The project's W&B dashboards. Every line and bar is the mean of one `series`: runs that differ only in seed."""

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as views

from deadreckon.report.odometry import SCORE_TITLES

_STEP = "trainer/global_step"
_MOST_SERIES = 50
_LATENCY_TITLES = {
    "error": "mean error, map units",
    "error_p95": "95th percentile of the error, map units",
    "hit_rate": "hit rate",
}


def workspaces(entity: str, project: str) -> list[views.Workspace]:
    def workspace(name: str, experiments: list[str], sections: dict[str, list]) -> views.Workspace:
        return views.Workspace(
            entity=entity,
            project=project,
            name=name,
            sections=[views.Section(name=title, panels=shown, is_open=True) for title, shown in sections.items()],
            settings=views.WorkspaceSettings(x_axis=_STEP, max_runs=_MOST_SERIES),
            runset_settings=views.RunsetSettings(
                filters=views.And(views.Config("name").isin(experiments), views.Metric("State") == "finished"),
                groupby=[views.Config("series")],
            ),
        )

    latency: dict[str, list] = {
        "By latency and method": [_lines(title, f"test/{key}", "latency_ms") for key, title in _LATENCY_TITLES.items()],
        "Training": [_lines(name, name, _STEP) for name in ("train/loss", "val/error", "val/reward")],
        "Replays": [panels.MediaBrowser(title="true, late and compensated", media_keys=["replay"])],
    }
    odometry: dict[str, list] = {
        "Drift by ablation": [_bars(title, f"test/{key}") for key, title in SCORE_TITLES.items()],
        "Training": [_lines(name, name, _STEP) for name in ("train/loss", "val/error_m", "s_x", "s_q")],
        "Pictures": [
            panels.MediaBrowser(title="drift by length and speed", media_keys=["drift"]),
            panels.MediaBrowser(title="points coloured by the mask", media_keys=["mask"]),
        ],
    }
    return [
        workspace("Latency compensation", ["doom_latency", "doom_imitation", "forecast"], latency),
        workspace("LiDAR odometry", ["kitti_odo"], odometry),
    ]


def _lines(title: str, metric: str, x: str) -> panels.LinePlot:
    return panels.LinePlot(
        title=title,
        x=x,
        y=[metric],
        groupby=panels.Config("series"),
        groupby_aggfunc="mean",
        groupby_rangefunc="stddev",
    )


def _bars(title: str, metric: str) -> panels.BarPlot:
    return panels.BarPlot(
        title=title,
        metrics=[metric],
        groupby=panels.Config("series"),
        groupby_aggfunc="mean",
        groupby_rangefunc="stddev",
        max_bars_to_show=_MOST_SERIES,
    )
