"""The methods that a duel offers: those that need no training, the shipped models, and runs' folders."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import numpy as np

from deadreckon.errors import InputError
from deadreckon.model_folder import SHIPPED, load_model
from deadreckon.netcode.action_guess import Q_NETWORK_KIND
from deadreckon.netcode.arena import Arena, open_arena
from deadreckon.netcode.compensator import Compensator
from deadreckon.netcode.dead_reckoning import DeadReckoning
from deadreckon.netcode.duel.body import MAX_SPEED, WALLS
from deadreckon.netcode.duel.packets import NAME_BYTES
from deadreckon.netcode.methods import CLIENT_METHODS, SERVER_METHODS, load_method
from deadreckon.netcode.movement import to_complex
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.recording import SCREEN
from deadreckon.netcode.window import Window

Source = str | Path
"""A name in `CLIENT_METHODS`, or a model's folder."""

_SHIPPED = {"forecaster": "forecaster-doom", "drl": "drl-arena", "bc": "bc-doom", "gail": "gail-doom"}
BUILT_IN: dict[str, Source] = {name: name for name in CLIENT_METHODS} | {
    name: SHIPPED / folder for name, folder in _SHIPPED.items()
}


def named_sources(choices: Sequence[str]) -> dict[str, Source]:
    """Built-in names as they are, and each run's folder under a name that fits a packet and is no other's."""
    short_names = {folder: name for name, folder in _SHIPPED.items()}
    sources: dict[str, Source] = {}
    for choice in (short_names.get(choice, choice) for choice in choices):
        if choice in BUILT_IN:
            sources[choice] = BUILT_IN[choice]
            continue
        folder = Path(choice).expanduser().resolve()
        if not (choice and folder.is_dir()):
            raise InputError(f"unknown method {choice!r}; choose from {', '.join(BUILT_IN)}, or a run's folder")
        load_model(folder)
        title = "".join(filter(str.isprintable, (folder.parent if folder.name == "model" else folder).name))
        name = stem = title.encode()[: NAME_BYTES - 8].decode(errors="ignore") or "run"
        while name in BUILT_IN or name in SERVER_METHODS or name in sources:
            name = f"{stem} ({len(sources) + 1})" if name == stem else f"{name}'"
        sources[name] = folder
    return sources


def senders(sources: Mapping[str, Source]) -> dict[str, Predictor]:
    """Those with a part for the server to play."""
    methods = {name: load_method(source) for name, source in sources.items() if _has_no_weights(source)}
    return {name: method for name, method in methods.items() if isinstance(method, DeadReckoning)}


def _has_no_weights(source: Source) -> bool:
    return isinstance(source, str) or not ((stored := load_model(source)).weights or stored.onnx)


class Menu(ExitStack):
    """A compensator for each name, made on first use. Leaving its block stops the engine that DRL looks through."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        super().__init__()
        self._sources = {"nc": "nc", **sources}
        self._made: dict[str, Compensator] = {}
        self.viewer = 0j
        """Where the lagging player stands."""
        self.recorded_viewers = np.empty((0, 2))
        """The same for each row of the tracks, when the offline scorer runs a method."""

    def __contains__(self, name: str) -> bool:
        return name in self._sources

    def compensator(self, name: str) -> Compensator:
        if name not in self._made:
            self._made[name] = Compensator(self._method(self._sources[name]), level=WALLS, max_speed=1.1 * MAX_SPEED)
        return self._made[name]

    def _method(self, source: Source) -> Source | Predictor:
        if isinstance(source, str) or (stored := load_model(source)).kind != Q_NETWORK_KIND:
            return source
        from deadreckon.netcode.duel.depth_watcher import DepthWatcher  # Only this method needs torch.

        try:
            return DepthWatcher(stored, self._depth_arena, self._viewers)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{source}: the model is damaged ({error!r})") from error

    @cached_property
    def _depth_arena(self) -> Arena:
        return self.enter_context(open_arena(SCREEN))

    def _viewers(self, window: Window) -> np.ndarray:
        if window.rows is None:
            return np.full(len(window.count), self.viewer)
        return to_complex(self.recorded_viewers[window.rows[:, -1]])
