"""An animated view from above of where a player was, where it was last seen, and where each method drew it."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from deadreckon.netcode.scoring import Outcome

CAPTION = "From above, in slow motion. Black: the true position. Orange: the last one received. Blue: the estimate."
_SAMPLES, _FRAME_MS, _TRAIL = 140, 50, 12
_PANEL, _MARGIN, _COLUMNS = 250, 26, 4
_PALETTE = (255, 255, 255, 222, 226, 232, 28, 36, 48, 255, 127, 14, 31, 119, 180)
_PAPER, _FAINT, _TRUE, _LATE, _ESTIMATE = range(5)


@dataclass(frozen=True, eq=False)
class Clip:
    """(T, 2) positions at the same T moments."""

    true: np.ndarray
    late: np.ndarray
    estimate: np.ndarray

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        """The middle of the longest episode: the same for every method, however well it did there."""
        samples = np.flatnonzero(outcome.episode == np.bincount(outcome.episode).argmax())
        samples = samples[max(len(samples) - _SAMPLES, 0) // 2 :][:_SAMPLES]
        return cls(outcome.true[samples, :2], outcome.late[samples, :2], outcome.estimate[samples, :2])


def replay_gif(clips: Mapping[str, Clip]) -> bytes:
    """A panel for each named clip, all to one scale."""
    points = np.concatenate([path for clip in clips.values() for path in (clip.true, clip.late)])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    span = 1.2 * float(np.ptp(points, axis=0).max()) or 1.0
    pixels_per_unit = (_PANEL - 2 * _MARGIN) / span
    ruler = 10.0 ** np.floor(np.log10(span / 2))

    columns, font = min(len(clips), _COLUMNS), ImageFont.load_default(14)
    stage = Image.new("P", (columns * _PANEL, -(-len(clips) // columns) * _PANEL), _PAPER)
    stage.putpalette(_PALETTE)
    pen, actors = ImageDraw.Draw(stage), []
    for number, (name, clip) in enumerate(clips.items()):
        left, top = number % columns * _PANEL, number // columns * _PANEL
        true, late, estimate = (
            np.clip((path - centre) * [pixels_per_unit, -pixels_per_unit] + _PANEL / 2, 6, _PANEL - 6)
            + np.array([left, top])
            for path in (clip.true, clip.late, clip.estimate)
        )
        actors += [(late, _LATE, 6), (true, _TRUE, 8), (estimate, _ESTIMATE, 5)]
        pen.rectangle((left, top, left + _PANEL - 1, top + _PANEL - 1), outline=_FAINT)
        pen.line(true.ravel().tolist(), _FAINT, 2)
        pen.text((left + 8, top + 5), name, _TRUE, font)
        ruler_end, base = left + 8 + ruler * pixels_per_unit, top + _PANEL - 12
        pen.line((left + 8, base, ruler_end, base), _TRUE, 2)
        pen.text((ruler_end + 6, base - 9), f"{ruler:g} units", _TRUE, font)

    frames = [stage.copy() for _ in range(min(len(clip.true) for clip in clips.values()))]
    for moment, frame in enumerate(frames):
        pen = ImageDraw.Draw(frame)
        for path, colour, radius in actors:
            pen.line(path[max(moment - _TRAIL, 0) : moment + 1].ravel().tolist(), colour)
            pen.circle(path[moment].tolist(), radius, None if colour == _TRUE else colour, colour, 2)
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=_FRAME_MS, loop=0, optimize=False)
    return gif.getvalue()
