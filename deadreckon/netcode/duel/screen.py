"""Drawing a scene in ViZDoom."""

import numpy as np

from deadreckon.netcode.arena import Arena
from deadreckon.netcode.duel.body import Body, inside
from deadreckon.netcode.duel.player import Scene

SIZE = (800, 600)


def picture(arena: Arena, scene: Scene) -> np.ndarray:
    """(height, width, 3) uint8."""
    opponent, ghost = (scene.opponent, scene.ghost) if scene.snapshot.opponent_present else (None, None)
    return arena.picture(scene.own.pose, _pose(opponent), _pose(ghost))


def _pose(body: Body | None) -> np.ndarray | None:
    return None if body is None else body._replace(position=inside(body.position)).pose
