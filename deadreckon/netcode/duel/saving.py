"""A duel on disk: a recording to train on, and a table of both players for `deadreckon compensate`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from deadreckon.atomic import write_text
from deadreckon.netcode.duel.history import SEATS, History
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.recording import Episode, write_recording

MATCH_FILE = "match.csv"


def save_duel(folder: Path, history: History) -> None:
    """The recording has an episode for each person or, between bots, for the opponent.

    It holds no depth frames: the engine draws them from the poses, at whatever size a network asks for.
    """
    people = [seat for seat, path in enumerate(history.paths) if path.person]
    seats = people or [1]

    def episodes() -> Iterator[Episode]:
        for seat in seats:
            path, beyond = history.paths[seat], history.paths[seat].last_present_tic + 1
            yield Episode(path.poses(0, beyond), np.array(path.keys[:beyond]), history.paths[1 - seat].poses(0, beyond))

    write_recording(folder, episodes(), None, {"duel": [SEATS[seat] for seat in seats], "people": bool(people)})
    lines = ["time,player,x,y,yaw"]
    for name, path in zip(SEATS, history.paths, strict=True):
        for tic, (x, y, yaw) in enumerate(path.poses(0, path.last_present_tic + 1)):
            lines.append(f"{tic / TICS_PER_SECOND:.6f},{name},{x:.4f},{y:.4f},{yaw:.4f}")
    write_text(folder / MATCH_FILE, "\n".join(lines) + "\n")
