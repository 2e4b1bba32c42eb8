"""The forecaster: its features and its network as one module, which is also what `model.onnx` holds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from deadreckon.netcode.forecast.features import FEATURES, Features, coasting_s
from deadreckon.netcode.forecast.inputs import KNOTS_S
from deadreckon.netcode.forecast.layout import Constants, less_the_next, out_of_frame
from deadreckon.netcode.forecast.surroundings import SLIDE_KNOTS
from deadreckon.netcode.forecast.trails import TRAILS_SHAPE

OPTIONAL_INPUTS = ("yaw", "height", "others", "walls", "floors", "trails")
_OUTPUTS_A_KNOT = 8


class Paths(NamedTuple):
    """At each of the K knots, in the game's axes and units."""

    displacement: Tensor
    """(2, K, B)."""
    log_radius: Tensor
    """(K, B), before calibration."""


class ForecastNetwork(nn.Module):
    """Predicts how the player's thrust will change, and rolls that through friction. Untrained, it holds the keys."""

    usual_speed: Tensor
    body_radius: Tensor
    knows: Tensor
    """Which `OPTIONAL_INPUTS` it was trained with. It ignores the others, which would only confuse it."""
    widening: Tensor
    """(K,) the radius's calibration."""

    def __init__(self, width: int, depth: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.features = Features()
        self.entry = nn.Linear(FEATURES, width)
        trails_entry = nn.Linear(int(np.prod(TRAILS_SHAPE)), width, bias=False)
        nn.init.zeros_(trails_entry.weight)
        self.trails_entry: nn.Linear | None = trails_entry
        self.blocks = nn.ModuleList(_GatedBlock(width, dropout) for _ in range(depth))
        self.head = nn.Linear(width, _OUTPUTS_A_KNOT * len(KNOTS_S))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.register_buffer("usual_speed", torch.tensor(1.0))
        self.register_buffer("body_radius", torch.tensor(0.0))
        self.register_buffer("knows", torch.ones(len(OPTIONAL_INPUTS), dtype=torch.bool))
        self.register_buffer("widening", torch.ones(len(KNOTS_S)))

        starts = np.append(0, KNOTS_S[:-1])
        since_start, since_end = (np.maximum(KNOTS_S[:, None] - times, 0) for times in (starts, KNOTS_S))
        between_slides = [np.interp(KNOTS_S, KNOTS_S[SLIDE_KNOTS], one) for one in np.eye(len(SLIDE_KNOTS))]
        self.the = Constants(
            # How far a thrust between two knots has moved the player by each later knot.
            response=since_start - coasting_s(since_start) - since_end + coasting_s(since_end),
            slide_at_knots=np.transpose(between_slides) * KNOTS_S[:, None],
            to_the_left=np.array([-1, 1])[:, None, None, None],
            log_usual_radius=np.log(KNOTS_S**2)[:, None],
            starts=starts[:, None],
            per_interval=1 / (KNOTS_S - starts)[:, None],
            # Past the last knot, the last interval's motion goes on.
            most=np.append(np.ones(len(KNOTS_S) - 1), 1e6)[:, None],
            share_to_weight=less_the_next(len(KNOTS_S), len(KNOTS_S)),
        )

    def forward(
        self,
        offset: Tensor,
        yaw: Tensor,
        others: Tensor,
        clearance: Tensor,
        floor: Tensor,
        trails: Tensor,
        horizon: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """(B, 2) displacements and (B,) radii."""
        paths = self.paths(offset, yaw, others, clearance, floor, trails)
        passed = torch.minimum(((horizon - self.the.starts) * self.the.per_interval).relu(), self.the.most)
        weights = self.the.share_to_weight @ passed
        has_moved = offset[:, 3, -2] < 0  # One update is returned as it is.
        displacement = (paths.displacement * weights).sum(1) * has_moved
        return displacement.T, (paths.log_radius.exp() * self.widening[:, None] * weights).sum(0).relu()

    def paths(
        self, offset: Tensor, yaw: Tensor, others: Tensor, clearance: Tensor, floor: Tensor, trails: Tensor
    ) -> Paths:
        the = self.the
        # Each factor is 1 or NaN.
        of_yaw, _, of_others, of_walls, of_floors, _ = torch.where(self.knows, 1.0, torch.nan).unbind()
        per_speed = 1 / self.usual_speed
        scales = torch.stack([per_speed, per_speed, per_speed * self.knows[1], torch.ones_like(per_speed)])
        offset = offset * scales[:, None]
        optional = yaw * of_yaw, others * of_others, clearance * of_walls, floor * of_floors
        seen = self.features(offset, *optional, self.usual_speed)

        # Scales and shifts go on the weights, where the export folds them in.
        hidden = functional.linear(seen.features.flatten(0, 1).T, self.entry.weight * seen.gains, self.entry.bias)
        if self.trails_entry is not None:
            weight = self.trails_entry.weight * self.knows[-1]
            hidden = hidden + functional.linear(trails.flatten(1), 2 * weight, -weight.sum(1))
        for block in self.blocks:
            hidden = block(hidden)
        outputs = torch.addmm(self.head.bias[:, None] * 0.3, self.head.weight * 0.3, _normalised(hidden).T)
        push, along, left, of_slide, spread = outputs.reshape(_OUTPUTS_A_KNOT, len(KNOTS_S), -1).split([2, 2, 2, 1, 1])
        # The velocity and the thrust each add to the push along themselves, and to their left.
        motion = seen.motion[:, :, None]
        push = push + (along * motion + left * (motion.flip(0) * the.to_the_left)).sum(1)
        path = seen.roll_out + the.response @ push + (of_slide + 0.5) * (the.slide_at_knots @ seen.slide)
        log_radius = (spread[0] * 3).clamp(-8, 8) + (the.log_usual_radius + self.usual_speed.log())
        return Paths(out_of_frame(path * self.usual_speed, seen.cos, seen.sines), log_radius)

    def suit(self, usual_speed: float, body_radius: float, knows: Mapping[str, bool]) -> None:
        """Take on the game that it is about to be trained on."""
        self.usual_speed.fill_(usual_speed)
        self.body_radius.fill_(body_radius)
        self.knows.copy_(torch.tensor([knows[name] for name in OPTIONAL_INPUTS]))


class _GatedBlock(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.gate, self.value, self.out = (nn.Linear(width, width) for _ in range(3))
        self.dropout = nn.Dropout(dropout)

    def forward(self, hidden: Tensor) -> Tensor:
        normalised = _normalised(hidden)
        return hidden + self.out(self.dropout(functional.silu(self.gate(normalised)) * self.value(normalised)))


def _normalised(hidden: Tensor) -> Tensor:
    return functional.layer_norm(hidden, hidden.shape[1:])
