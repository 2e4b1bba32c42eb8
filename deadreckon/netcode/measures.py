"""From a scorer's samples to figures, with 95% confidence intervals.

Samples within an episode are far from independent, so the bootstrap draws whole episodes.
"""

import functools

import numpy as np

from deadreckon.jit import kernel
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


@functools.lru_cache(2)
def _draws(episodes: int) -> np.ndarray:
    """(resamples, episodes) how often each is drawn. One episode gives no resamples."""
    rng = np.random.default_rng(0)
    drawn = [np.bincount(rng.integers(episodes, size=episodes), minlength=episodes) for _ in range(_RESAMPLES)]
    return np.array(drawn, dtype=np.int32)[: _RESAMPLES * (episodes > 1)]


def _resampled_means(values: np.ndarray, episode: np.ndarray) -> np.ndarray:
    numbered = np.unique(episode, return_inverse=True)[1]
    sums, sizes = np.bincount(numbered, values), np.bincount(numbered)
    draws = _draws(len(sizes))
    return np.einsum("re,e", draws, sums) / np.einsum("re,e", draws, sizes)


def _resampled_p95(values: np.ndarray, episode: np.ndarray) -> np.ndarray:
    numbered, worst_first = np.unique(episode, return_inverse=True)[1], np.argsort(-values)
    sizes = np.bincount(numbered)
    draws = _draws(len(sizes))
    return values[worst_first[_ranks_at(draws, numbered[worst_first], 0.05 * np.einsum("re,e", draws, sizes))]]


@kernel
def _ranks_at(draws: np.ndarray, owners: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each resample, the first of the samples, by their episodes in `owners`, that brings it to its count."""
    ranks = np.empty(len(draws), np.int64)
    for resample in range(len(draws)):
        rank, seen = 0, draws[resample, owners[0]]
        while seen < counts[resample]:
            rank += 1
            seen += draws[resample, owners[rank]]
        ranks[resample] = rank
    return ranks
