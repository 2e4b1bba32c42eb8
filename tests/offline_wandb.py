"""Reading an offline run back with W&B's own tool."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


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
