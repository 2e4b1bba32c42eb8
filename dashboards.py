"""Build the project's W&B dashboards. Without --online, only list them."""

import argparse
import sys

from deadreckon.errors import DeadreckonError


def build(online: bool, entity: str | None, project: str) -> None:
    from callbacks.dashboard import import_wandb

    wandb = import_wandb(online)
    from callbacks.workspaces import workspaces  # It imports W&B, which must have its mode by now.

    if not online:
        for workspace in workspaces(entity or "", project):
            print(workspace.name)
            for section in workspace.sections:
                titles = (getattr(panel, "title", "") for panel in section.panels)
                print(f"  {section.name}: {'; '.join(titles)}")
        print(f"Nothing was uploaded. --online saves these in the W&B project {project}.")
        return
    try:
        for workspace in workspaces(entity or wandb.Api().default_entity, project):
            print(f"{workspace.name}: {workspace.save().url}")
    except wandb.Error as error:
        raise DeadreckonError(f"W&B did not save the dashboards in {project}: {error}") from error


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="deadreckon dashboards", description=__doc__)
    parser.add_argument("--online", action="store_true", help="save them in W&B as new views")
    parser.add_argument("--entity", help="the W&B user or team (default: your default one)")
    parser.add_argument("--project", default="deadreckon", help="as in logger.project (default: %(default)s)")
    try:
        build(**vars(parser.parse_args()))
    except DeadreckonError as error:
        sys.exit(f"{parser.prog}: error: {error}")
