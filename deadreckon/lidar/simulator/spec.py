"""The settings that decide a simulated drive."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from deadreckon.errors import InputError

SCENES = ("town", "highway", "country")
SWEEP_S = 0.1
MAX_SPEED_MPS = 35.0


@dataclass(frozen=True)
class DriveSpec:
    seed: int = 0
    scene: str = "town"
    beams: int = 64
    """64 is an HDL-64E, 32 an HDL-32E and 16 a VLP-16."""
    scans: int = 100
    traffic: float = 1.0
    """0: nothing else moves; 1: usual; 3: heavy."""
    deskewed: bool = True
    """True: points are moved to the mid-sweep pose. False: each is in the frame of its own instant."""
    start_speed_mps: float | None = None
    """None: whatever suits the road there. Speeds are over the map, whatever the slope."""
    top_speed_mps: float = MAX_SPEED_MPS
    """0 stands still throughout."""
    columns: int | None = None
    """Azimuths cast in a sweep. None: as many as the real sensor has."""

    def __post_init__(self) -> None:
        if self.scene not in SCENES:
            raise InputError(f"A drive's scene must be one of {', '.join(SCENES)}, not {self.scene!r}")
        if not isinstance(self.beams, Integral) or self.beams not in (64, 32, 16):
            raise InputError(f"A drive's beams must be 64, 32 or 16, not {self.beams!r}")
        if not isinstance(self.deskewed, bool):
            raise InputError(f"A drive's deskewed must be true or false, not {self.deskewed!r}")
        self._require("seed", 0, 2**64 - 1, whole=True)
        self._require("scans", 1, 100_000, whole=True)
        self._require("traffic", 0, 10)
        self._require("top_speed_mps", 0, MAX_SPEED_MPS)
        if self.start_speed_mps is not None:
            self._require("start_speed_mps", 0, self.top_speed_mps)
        if self.columns is not None:
            self._require("columns", 16, 8192, whole=True)

    def _require(self, name: str, low: float, high: float, whole: bool = False) -> None:
        value = getattr(self, name)
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and low <= value <= high):
            kind = "a whole number" if whole else "a number"
            raise InputError(f"A drive's {name} must be {kind} from {low} to {high}, not {value!r}")

    def random(self, purpose: str, index: int = 0) -> np.random.Generator:
        """A stream of its own for each purpose, so that parts of a drive can be made in any order."""
        return np.random.default_rng([self.seed, SCENES.index(self.scene), index, *purpose.encode()])
