"""A made-up game's match, in any units and at any tick rate."""

import numpy as np

HEADER = ("time", "player", "x", "y", "z", "yaw")


def wandering(seconds=6, hz=35, speed=500.0, players=("ann", "bob"), seed=0):
    """Rows of `HEADER`, for players who weave at a steady speed."""
    rng, time, rows = np.random.default_rng(seed), np.arange(round(seconds * hz)) / hz, []
    for player in players:
        heading = rng.uniform(0, 6) + 1.5 * np.sin(rng.uniform(2, 3) * time + rng.uniform(0, 6)) + 0.7 * time
        place = np.cumsum(np.exp(1j * heading)) * speed / hz
        columns = np.column_stack(
            [time, place.real, place.imag, 0.01 * speed * np.sin(time), np.degrees(heading) % 360]
        )
        rows += [(time, player, *rest) for time, *rest in columns.round(5).tolist()]
    return rows


def write_match(path, rows, header=HEADER):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]), encoding="utf-8")
    return path
