"""Which points an odometry network's mask lets count."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

_HALF_VIEW_M = (45.0, 18.0)


def mask_figure(xyz: np.ndarray, weights: np.ndarray, moving: np.ndarray) -> Figure:
    """(N, 3) points from above, coloured by their (N,) weights, over the (M, 3) points that truly move."""
    figure = Figure(figsize=(9.6, 4.2), layout="constrained")
    axes = figure.subplots()
    if len(moving):
        axes.scatter(moving[:, 0], moving[:, 1], s=70, color="#ffc9c2", linewidths=0, label="truly moving")
        axes.legend(loc="upper right")
    shares = np.maximum(weights / weights.mean(), 1e-6)
    dots = axes.scatter(xyz[:, 0], xyz[:, 1], c=shares, s=13, cmap="viridis", norm=LogNorm(0.01, 10), linewidths=0)
    axes.plot(0, 0, "k>")
    ahead_m, aside_m = _HALF_VIEW_M
    axes.set(xlabel="x, m", ylabel="y, m", xlim=(-ahead_m, ahead_m), ylim=(-aside_m, aside_m), aspect="equal")
    figure.colorbar(dots, label="weight ÷ mean weight", extend="both", shrink=0.85)
    return figure
