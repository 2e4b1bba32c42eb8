"""Players that need no person. Each fires when the opponent, as its client draws it, is in its sights."""

from abc import abstractmethod
from collections import deque

import numpy as np

from deadreckon.errors import InputError
from deadreckon.model_folder import load_model
from deadreckon.netcode.duel.body import SPAWNS, Body
from deadreckon.netcode.duel.menu import BUILT_IN, named_sources
from deadreckon.netcode.duel.packets import Settings
from deadreckon.netcode.duel.player import Keys, Player, Scene
from deadreckon.netcode.hits import geometric_hits
from deadreckon.netcode.methods import load_method
from deadreckon.netcode.movement import (
    RUN_FORWARD,
    RUN_SIDE,
    TICS_PER_SECOND,
    WALK_FORWARD,
    WALK_SIDE,
    facing,
    follow_keys,
    to_points,
    wrap_degrees,
)
from deadreckon.netcode.patterns import PATTERNS
from deadreckon.netcode.policy import POLICY_KIND, Motion, Policy, chosen_keys

_HOME = SPAWNS[1].position
_SPELL_TICS, _CANDIDATES = 4 * TICS_PER_SECOND, 8
_LEASH, _TURN_BACK_DEG = 400, 5 * 360 / 256


def opponent_bot(choice: str, settings: Settings, seed: int) -> Player:
    """A pattern, or an imitation agent: `bc`, `gail` or a run's folder."""
    rng = np.random.default_rng(seed)
    if choice in PATTERNS:
        return PatternBot(settings, choice, rng)
    try:
        (source,) = named_sources([choice]).values()
        if choice in BUILT_IN and choice not in ("bc", "gail"):
            raise InputError(f"{choice} cannot play")
        load_model(source, POLICY_KIND)
    except InputError as error:
        known = f"{', '.join(PATTERNS)}, bc, gail, arrows, guest, or the folder of a bc or gail run"
        cause = "" if str(error).startswith("unknown method") else f" ({error})"
        raise InputError(f"{choice!r} is no opponent{cause}; choose from {known}") from None
    policy = load_method(source)
    assert isinstance(policy, Policy)
    return PolicyBot(settings, policy, rng)


class Marksman(Player):
    """Stands still and aims exactly at what is drawn, so its hit rate is the method's."""

    def act(self, scene: Scene) -> Keys:
        return Keys(turn=_turn_towards(scene.own, scene.opponent.position), fire=True)


class _Runner(Player):
    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(settings)
        self._rng = rng

    @abstractmethod
    def _move(self, scene: Scene) -> np.ndarray:
        """Forward, side and turn."""

    def act(self, scene: Scene) -> Keys:
        forward, side, turn = self._move(scene).tolist()
        own = scene.own.position
        shot = to_points(np.array([[own], [own + facing(scene.own.yaw + turn)], [scene.opponent.position]]))
        return Keys(forward, side, turn, fire=bool(geometric_hits(*shot)[0]))


class PatternBot(_Runner):
    """Runs a pattern that is drawn anew every four seconds. It takes the first draw that keeps it near home."""

    def __init__(self, settings: Settings, pattern: str, rng: np.random.Generator) -> None:
        super().__init__(settings, rng)
        self._pattern, self._spell, self._keys = PATTERNS[pattern], -1, np.empty((0, 3))

    def _move(self, scene: Scene) -> np.ndarray:
        spell, tic = divmod(scene.tic, _SPELL_TICS)
        if spell != self._spell:
            speeds = (RUN_FORWARD, RUN_SIDE) if self._rng.random() < 0.5 else (WALK_FORWARD, WALK_SIDE)
            draws = [self._pattern(_SPELL_TICS, *speeds, self._rng) for _ in range(_CANDIDATES)]
            offset, yaw = scene.own.position - _HOME, scene.own.yaw
            strays = [max(np.abs(offset + follow_keys(keys, yaw)[0]).max(), _LEASH) for keys in draws]
            self._spell, self._keys = spell, draws[np.argmin(strays)]
        return self._keys[tic]


class PolicyBot(_Runner):
    """An imitation agent. It sees no walls, so it is turned back whenever it strays far from where it began."""

    def __init__(self, settings: Settings, policy: Policy, rng: np.random.Generator) -> None:
        super().__init__(settings, rng)
        self._policy = policy
        self._bodies = deque([SPAWNS[1]._replace(position=0j)] * policy.history, maxlen=policy.history)

    def _move(self, scene: Scene) -> np.ndarray:
        own = scene.own
        # A path made of its steps, which a correction from the server does not make jump.
        self._bodies.append(own._replace(position=self._bodies[-1].position + own.step))
        positions, yaws, _ = zip(*self._bodies, strict=True)
        motion = Motion.of_path(np.array([positions]), np.array([yaws]))
        keys = chosen_keys(self._policy.draw_choices(motion, self._rng))[0]
        if abs(own.position - _HOME) > _LEASH and own.step:
            off_course = np.angle((_HOME - own.position) / own.step, deg=True)
            if abs(off_course) > 60:
                keys[2] = np.sign(off_course) * _TURN_BACK_DEG
        return keys


def _turn_towards(body: Body, target: complex) -> float:
    return float(wrap_degrees(np.angle(target - body.position, deg=True) - np.asarray(body.yaw)))
