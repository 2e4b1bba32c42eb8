"""What surfaces are made of, and how each answers a laser."""

from enum import IntEnum, auto

import numpy as np


class Material(IntEnum):
    ASPHALT = 0
    PARKING = auto()
    PAVEMENT = auto()
    LAWN = auto()
    MEADOW = auto()
    WALL = auto()
    WINDOW = auto()
    FENCE = auto()
    WIRE_FENCE = auto()
    CONCRETE = auto()
    CLUTTER = auto()
    POLE = auto()
    SIGN = auto()
    TRUNK = auto()
    LEAVES = auto()
    HEDGE = auto()
    CAR = auto()
    CAR_GLASS = auto()
    TYRE = auto()
    TRUCK = auto()
    PERSON = auto()
    CYCLIST = auto()


_PROPERTIES = {
    # SemanticKITTI class at rest and moving; reflectance; share of rays lost; depth (m) that rays sink in;
    # height (m) of what grows on it; share of rays mirrored onward.
    Material.ASPHALT: (40, 40, 0.22, 0.003, 0, 0, 0.00003),
    Material.PARKING: (44, 44, 0.25, 0.003, 0, 0.002, 0),
    Material.PAVEMENT: (48, 48, 0.30, 0.003, 0, 0.002, 0),
    Material.LAWN: (72, 72, 0.38, 0.005, 0, 0.015, 0),
    Material.MEADOW: (72, 72, 0.38, 0.01, 0, 0.045, 0),
    Material.WALL: (50, 50, 0.32, 0.01, 0.003, 0, 0),
    Material.WINDOW: (50, 50, 0.12, 0.55, 0.15, 0, 0.03),
    Material.FENCE: (51, 51, 0.28, 0.03, 0.01, 0, 0),
    Material.WIRE_FENCE: (51, 51, 0.20, 0.05, 0.01, 0, 0),
    Material.CONCRETE: (52, 52, 0.30, 0.01, 0, 0, 0),
    Material.CLUTTER: (99, 99, 0.25, 0.04, 0.02, 0, 0),
    Material.POLE: (80, 80, 0.30, 0.04, 0.01, 0, 0),
    Material.SIGN: (81, 81, 0.90, 0.01, 0, 0, 0),
    Material.TRUNK: (71, 71, 0.30, 0.02, 0.015, 0, 0),
    Material.LEAVES: (70, 70, 0.30, 0.07, 0.16, 0, 0),
    Material.HEDGE: (70, 70, 0.35, 0.02, 0.07, 0, 0),
    Material.CAR: (10, 252, 0.14, 0.08, 0.008, 0, 0.004),
    Material.CAR_GLASS: (10, 252, 0.05, 0.70, 0.25, 0, 0.01),
    Material.TYRE: (10, 252, 0.10, 0.10, 0.015, 0, 0),
    Material.TRUCK: (18, 258, 0.30, 0.04, 0.005, 0, 0.001),
    Material.PERSON: (30, 254, 0.22, 0.04, 0.02, 0, 0),
    Material.CYCLIST: (31, 253, 0.20, 0.10, 0.03, 0, 0),
}
PROPERTIES = np.array([_PROPERTIES[material] for material in Material], dtype=np.float32)
LABEL, MOVING_LABEL, REFLECTANCE, LOST, DEPTH_M, GROWTH_M, MIRRORED = range(7)
OUTLIER_LABEL = 1
