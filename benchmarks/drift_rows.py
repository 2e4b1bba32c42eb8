"""One method's short drift beside another's, as rows."""

from collections.abc import Iterator, Mapping

import numpy as np

from benchmarks.table import Quality, Row

Scores = Mapping[str, float | None]


def short_drift_rows(what: str, ours: Scores, peer: Scores, peer_name: str, most: float | None) -> Iterator[Row]:
    """In translation and in rotation. `most` is the largest ratio that meets the target, if there is one."""
    for key, unit in (("t_short", "%"), ("r_short", "deg/100 m")):
        drift, peer_drift = (float(scores[key] or np.nan) for scores in (ours, peer))
        target, met = ("", None) if most is None else (f"at most {most:g}×", drift <= most * peer_drift)
        yield Quality(f"{what}, {unit}", drift, peer_drift, peer_name, target, met)
