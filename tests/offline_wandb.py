"""Reading an offline run back with W&B's own tool."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch


@dataclass
class OfflineRun:
    description: dict
    history: list
    summary: dict
    files: Path

    @property
    def config(self):
        return self.description["config"]["update"]

    def curve(self, name):
        return [row[name] for row in self.history if name in row]

    def media(self, name):
        return json.loads((self.files / self.summary[f"{name}.path"]).read_text())


def read_offline_run(folder):
    (file,) = folder.glob("wandb/offline-run-*/*.wandb")
    command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", str(file)]
    environment = os.environ | {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    lines = subprocess.run(command, env=environment, capture_output=True, check=True).stdout.splitlines()
    records = [json.loads(line) for line in lines]

    def all_of(kind):
        return [record[kind] for record in records if record["type"] == kind]

    summary = {key: value for record in all_of("summary") for key, value in record.get("update", {}).items()}
    return OfflineRun(all_of("run")[0], [row["item"] for row in all_of("history")], summary, file.parent / "files")


def unlogged_panels(dashboard, run):
    """What a dashboard's spec, as it would be sent, asks for that this run does not give."""
    from callbacks.dashboard import import_wandb

    with patch.dict(os.environ):
        import_wandb(online=False)
        from callbacks.workspaces import workspaces

        (workspace,) = (each for each in workspaces("team", "deadreckon") if each.name == dashboard)
        spec = json.loads(workspace._to_model().spec.model_dump_json(by_alias=True, exclude_none=True))["section"]
    assert repr(run.config["name"]) in str(spec["runSets"][0]["filters"])
    panels = [panel["config"] for section in spec["panelBankConfig"]["sections"] for panel in section["panels"]]
    assert {panel["groupBy"].removesuffix(".value") for panel in panels if "metrics" in panel} <= set(run.config)
    asked = {name for panel in panels for name in (*panel.get("metrics", ()), *panel.get("mediaKeys", ()))}
    asked |= {panel["xAxis"] for panel in panels if "xAxis" in panel}
    return asked - {name.partition(".")[0] for row in run.history for name in row}
