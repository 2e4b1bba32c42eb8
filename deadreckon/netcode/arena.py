"""The real ViZDoom engine, headless and single-player, in the generated arena."""

import contextlib
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from deadreckon.errors import DeadreckonError, MissingDependencyError, install_advice
from deadreckon.netcode.arena_wad import PLACE_GHOST, PLACE_PLAYER, PLACE_PUPPET, arena_wad
from deadreckon.netcode.movement import to_complex

HALF_WIDTH = 1280
_DEAF_TICS = 10
"""The engine ignores input for an episode's first 7 tics."""


class Arena:
    """One player, who is driven by keys or placed, and one puppet, which is placed. A pose is x, y and yaw."""

    def __init__(self, game: Any) -> None:
        self._game = game

    def play(self, start: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """(T, 3) the player's pose after each of (T, 3) keys, from rest at `start`."""
        self.stand(start)
        return np.array([self.press(pressed) for pressed in keys])

    def stand(self, pose: np.ndarray) -> None:
        self._place(PLACE_PLAYER, pose)
        self._tic()

    def press(self, keys: np.ndarray) -> np.ndarray:
        """The player's pose after a tic of forward, side and turn (degrees, counter-clockwise)."""
        forward, side, turn = keys
        return self._tic(forward, side, -turn).game_variables[:3]

    def view(self, viewer: np.ndarray, opponent: np.ndarray) -> np.ndarray:
        """The (height, width) uint8 depth frame that the viewer sees."""
        self._place(PLACE_PLAYER, viewer)
        self._place(PLACE_PUPPET, opponent)
        return self._tic().depth_buffer

    def picture(self, viewer: np.ndarray, opponent: np.ndarray | None, ghost: np.ndarray | None) -> np.ndarray:
        """The (height, width, 3) uint8 picture that the viewer sees, in an arena opened with `colour`."""
        for script, pose in ((PLACE_PLAYER, viewer), (PLACE_PUPPET, opponent), (PLACE_GHOST, ghost)):
            self._place(script, viewer if pose is None else pose)  # What stands at the eye is not drawn.
        return self._tic().screen_buffer

    def shoot(self, shooter: np.ndarray, aim: np.ndarray, target: np.ndarray) -> np.ndarray:
        """(B,) whether the engine counts a hit, for shots from (B, 2) `shooter` at `aim`, with a player at `target`."""
        yaws = np.degrees(np.angle(to_complex(aim) - to_complex(shooter)))
        hit_counts = []
        # A move takes effect after its tic's shot, so each tic fires one shot and sets up the next.
        for shot, yaw in enumerate(yaws):
            self._place(PLACE_PLAYER, [*shooter[shot, :2], yaw])
            self._place(PLACE_PUPPET, [*target[shot, :2], 0])
            hit_counts.append(self._tic(fire=shot > 0).game_variables[3])
        hit_counts.append(self._tic(fire=True).game_variables[3])
        return np.diff(hit_counts) > 0

    def _place(self, script: int, pose: Any) -> None:
        x, y, yaw = (round(value * 65536) for value in (pose[0], pose[1], pose[2] % 360 / 360))
        self._game.send_game_command(f"puke {script} {x} {y} {yaw}")

    def _tic(self, forward: float = 0, side: float = 0, right_turn: float = 0, fire: bool = False) -> Any:
        self._game.make_action([forward, side, right_turn, fire])
        return self._game.get_state()


@contextlib.contextmanager
def open_arena(
    screen: tuple[int, int] | None = None, half_width: int = HALF_WIDTH, colour: bool = False
) -> Iterator[Arena]:
    """Start the engine, and stop it however the block ends.

    `screen` is the width and height of depth frames or, with `colour`, of pictures, which can also show a ghost.
    """
    try:
        import vizdoom
    except ImportError as error:
        raise MissingDependencyError(f"the arena needs ViZDoom: {install_advice('train')}") from error

    with _exit_on_sigterm(), tempfile.TemporaryDirectory(prefix="deadreckon-arena-") as folder:
        wad = Path(folder, "arena.wad")
        wad.write_bytes(arena_wad(half_width, ghost=colour))
        game = vizdoom.DoomGame()
        game.set_doom_game_path(str(Path(vizdoom.__file__).with_name("freedoom2.wad")))
        game.set_doom_scenario_path(str(wad))
        game.set_doom_config_path(str(Path(folder, "vizdoom.ini")))
        game.set_doom_map("MAP01")
        game.set_seed(0)
        game.set_episode_start_time(_DEAF_TICS)
        game.set_window_visible(False)
        game.set_render_hud(False)
        game.set_render_decals(False)
        game.set_screen_format(vizdoom.ScreenFormat.RGB24 if colour else vizdoom.ScreenFormat.GRAY8)
        game.set_screen_resolution(getattr(vizdoom.ScreenResolution, "RES_{}X{}".format(*screen or (160, 120))))
        game.set_depth_buffer_enabled(screen is not None and not colour)
        buttons = ("MOVE_FORWARD_BACKWARD_DELTA", "MOVE_LEFT_RIGHT_DELTA", "TURN_LEFT_RIGHT_DELTA", "ATTACK")
        game.set_available_buttons([getattr(vizdoom.Button, name) for name in buttons])
        variables = ("POSITION_X", "POSITION_Y", "ANGLE", "HITCOUNT")
        game.set_available_game_variables([getattr(vizdoom.GameVariable, name) for name in variables])
        try:
            with contextlib.chdir(folder):  # The engine leaves _vizdoom/ where it starts.
                game.init()
            yield Arena(game)
        except (vizdoom.ViZDoomErrorException, vizdoom.ViZDoomUnexpectedExitException) as error:
            raise DeadreckonError(f"the ViZDoom engine stopped: {error}") from error
        finally:
            game.close()


@contextlib.contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python at once, which would leave the engine and its shared memory behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def leave(number: int, frame: FrameType | None) -> None:
        raise SystemExit(128 + number)

    previous = signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
