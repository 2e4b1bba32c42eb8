"""The person's window: the engine's picture, with the settings and the score written over it."""

import cmath
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import pygame

from deadreckon.errors import DeadreckonError
from deadreckon.netcode.arena import Arena, open_arena
from deadreckon.netcode.duel.packets import Mode
from deadreckon.netcode.duel.people import METHOD_KEYS, Person
from deadreckon.netcode.duel.player import Scene
from deadreckon.netcode.duel.screen import SIZE, picture

_HELP = (
    "W A S D move    mouse aims    click fires    Esc ends",
    "Q E or digits: method    Z X: latency    G: ghost    B: blend    R: rewind, wait",
)
_WIDTH, _HEIGHT = SIZE
_CENTRE = complex(_WIDTH, _HEIGHT) / 2
_MARK_FRAMES, _HALF_VIEW_DEG = 4, 45


class Window:
    def __init__(self, surface: pygame.Surface, arena: Arena, person: Person) -> None:
        self._surface, self._arena, self._person = surface, arena, person
        self._hits = self._hits_taken = self._hit_frames = self._hurt_frames = 0

    def take_mouse(self) -> None:
        """Not before the game can be ended, since the pointer is then held in the window."""
        pygame.mouse.set_relative_mode(True)

    def show(self, scene: Scene) -> None:
        self._surface.blit(pygame.image.frombuffer(picture(self._arena, scene).data, SIZE, "RGB"))
        self._draw_sights(scene)
        self._draw_texts(scene)
        pygame.display.flip()
        for event in pygame.event.get():
            self._person.take(event)

    def _draw_sights(self, scene: Scene) -> None:
        snapshot = scene.snapshot
        self._hit_frames = _MARK_FRAMES if snapshot.hits > self._hits else self._hit_frames - 1
        self._hurt_frames = _MARK_FRAMES if snapshot.hits_taken > self._hits_taken else self._hurt_frames - 1
        self._hits, self._hits_taken = snapshot.hits, snapshot.hits_taken
        for arm in (1, 1j, -1, -1j):
            self._line("yellow" if scene.fired else "white", 4 * arm, (18 if scene.fired else 11) * arm)
            if self._hit_frames > 0:
                self._line("red", (6 + 6j) * arm, (15 + 15j) * arm)
        if self._hurt_frames > 0:
            pygame.draw.rect(self._surface, "darkred", (0, 0, *SIZE), width=6)

        bearing = math.degrees(cmath.phase(scene.opponent.position - scene.own.position))
        to_the_left = math.remainder(bearing - scene.own.yaw, 360)
        if snapshot.opponent_present and abs(to_the_left) > _HALF_VIEW_DEG:
            way = -math.copysign(1, to_the_left)
            for wing in (12j, -12j):
                self._line("green", way * (_WIDTH / 2 - 14), way * (_WIDTH / 2 - 28) + wing)

    def _draw_texts(self, scene: Scene) -> None:
        snapshot, settings = scene.snapshot, self._person.settings
        remedy = Mode(snapshot.mode) if snapshot.mode in (Mode.REWIND, Mode.WAIT) else None
        method = f"{remedy.name.lower()} (on the server)" if remedy else settings.method
        extras = [name for name, is_on in (("blended", settings.smooth), ("ghost", settings.ghost)) if is_on]
        self._write(", ".join([method, *extras]), 34, topleft=(12, 10))
        link = f"latency {settings.latency_ms:g} ms, measured {scene.measured_latency_ms:.0f}"
        self._write(link, 24, topleft=(12, 42))
        self._write(f"hit {snapshot.hits} of {snapshot.shots}", 34, topright=(_WIDTH - 12, 10))
        self._write(f"was hit {snapshot.hits_taken}", 24, topright=(_WIDTH - 12, 42))
        for number, name in enumerate(self._person.methods):
            colour = "yellow" if name == settings.method and not remedy else "grey70"
            self._write(f"{METHOD_KEYS[number : number + 1]}  {name}", 20, colour, topleft=(12, 76 + 16 * number))
        for number, line in enumerate(_HELP):
            self._write(line, 22, midtop=(_WIDTH // 2, _HEIGHT - 46 + 20 * number))
        if not snapshot.opponent_present:
            notice = "Waiting for the opponent" if snapshot.mode == Mode.LOBBY else "The opponent has left"
            self._write(notice, 34, center=(_WIDTH // 2, _HEIGHT // 3))

    def _line(self, colour: str, start: complex, end: complex) -> None:
        start, end = _CENTRE + start, _CENTRE + end
        pygame.draw.line(self._surface, colour, (start.real, start.imag), (end.real, end.imag), width=2)

    def _write(self, text: str, size: int, colour: str = "white", **place: tuple[int, int]) -> None:
        letters = _lettering(text, size, colour)
        self._surface.blit(letters, letters.get_rect(**place))


@lru_cache(maxsize=256)
def _lettering(text: str, size: int, colour: str) -> pygame.Surface:
    return pygame.font.Font(size=size).render(text, True, colour)


@contextmanager
def open_window(person: Person) -> Iterator[Window]:
    try:
        _start_display()
        pygame.font.init()
        pygame.display.set_caption("deadreckon duel")
        surface = pygame.display.set_mode(SIZE)
        with open_arena(SIZE, colour=True) as arena:
            yield Window(surface, arena, person)
    finally:
        pygame.quit()


def _start_display() -> None:
    try:
        pygame.display.init()
        has_display = pygame.display.get_driver() not in ("offscreen", "dummy")  # What SDL falls back on.
    except pygame.error:
        has_display = False
    if not has_display:
        raise DeadreckonError("there is no display to open a window on; with --headless, two bots play without one")
    if pygame.display.get_driver() == "x11":  # With no graphics card, going through OpenGL costs 5 ms a frame.
        os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
