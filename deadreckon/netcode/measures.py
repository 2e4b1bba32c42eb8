"""From a scorer's samples to figures, with 95% confidence intervals.

Samples within an episode are far from independent, so the bootstrap draws whole episodes.
"""

import numpy as np

from deadreckon.netcode.scoring import Outcome, horizontal_distance

_RESAMPLES = 1000


def summarise(outcome: Outcome, hits: np.ndarray, shots: np.ndarray) -> dict[str, float | None]:
    """`hits` is the share that hit, for each of the samples numbered in `shots`."""
    errors = outcome.errors
    return {
        **_with_interval("error", float(errors.mean()), _resampled_means(errors, outcome.episode)),
        **_with_interval("error_p95", float(np.quantile(errors, 0.95)), _resampled_p95(errors, outcome.episode)),
        **_with_interval("hit_rate", float(hits.mean()), _resampled_means(hits, outcome.episode[shots])),
        "rewind_distance": float(horizontal_distance(outcome.judged, outcome.true).mean()),
        "added_delay_ms": outcome.added_delay_ms,
        "messages_per_s": outcome.messages_per_s,
        "episodes": len(np.unique(outcome.episode)),
        "samples": len(errors),
        "shots": len(shots),
    }


def _with_interval(name: str, value: float, resampled: np.ndarray) -> dict[str, float | None]:
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist() if len(resampled) else (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _draws(episode: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Episodes numbered from 0, and for each resample how often each is drawn. One episode gives no resamples."""
    names, numbered = np.unique(episode, return_inverse=True)
    rng, count = np.random.default_rng(0), len(names)
    resamples = _RESAMPLES if count > 1 else 0
    return numbered, [np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(resamples)]


def _resampled_means(values: np.ndarray, episode: np.ndarray) -> np.ndarray:
    numbered, draws = _draws(episode)
    sums, sizes = np.bincount(numbered, values), np.bincount(numbered)
    return np.array([(drawn @ sums) / (drawn @ sizes) for drawn in draws])


def _resampled_p95(values: np.ndarray, episode: np.ndarray) -> np.ndarray:
    numbered, draws = _draws(episode)
    worst_first = np.argsort(-values)
    sizes, owners = np.bincount(numbered), numbered[worst_first]
    percentiles = []
    for drawn in draws:
        above = 0.05 * (drawn @ sizes)
        tail = np.cumsum(drawn[owners[: len(owners) // 10 + 1]])  # Nearly always, the worst tenth holds the answer.
        if tail[-1] < above:
            tail = np.cumsum(drawn[owners])
        percentiles.append(values[worst_first[np.searchsorted(tail, above)]])
    return np.array(percentiles)
