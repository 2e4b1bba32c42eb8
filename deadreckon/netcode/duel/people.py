"""People at the keyboard and mouse."""

from collections.abc import Sequence

import pygame

from deadreckon.netcode.duel.packets import Mode, Settings
from deadreckon.netcode.duel.player import Keys, Player, Scene
from deadreckon.netcode.movement import RUN_FORWARD, RUN_SIDE, WALK_FORWARD, WALK_SIDE

LATENCIES_MS = (0, 50, 100, 150, 200, 300, 500)
_DEGREES_PER_PIXEL = 0.1
METHOD_KEYS = "1234567890-="


class Person(Player):
    """W, A, S and D, the mouse, and the keys that change the settings."""

    def __init__(self, settings: Settings, methods: Sequence[str]) -> None:
        super().__init__(settings)
        self.methods = list(methods)
        self._turn, self._has_clicked = 0.0, False

    def take(self, event: pygame.event.Event) -> None:
        if event.type == pygame.QUIT:
            self.has_quit = True
        elif event.type == pygame.MOUSEMOTION:
            self._turn -= event.rel[0] * _DEGREES_PER_PIXEL
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self._has_clicked |= event.button == pygame.BUTTON_LEFT
        elif event.type == pygame.KEYDOWN:
            self._has_clicked |= event.key == pygame.K_SPACE
            is_ctrl_c = event.key == pygame.K_c and bool(event.mod & pygame.KMOD_CTRL)
            self.has_quit |= event.key == pygame.K_ESCAPE or is_ctrl_c
            self.settings = self._changed(event.key)

    def act(self, scene: Scene) -> Keys:
        held = pygame.key.get_pressed()
        forward, side = (WALK_FORWARD, WALK_SIDE) if held[pygame.K_LSHIFT] else (RUN_FORWARD, RUN_SIDE)
        fire = self._has_clicked or held[pygame.K_SPACE] or pygame.mouse.get_pressed()[0]
        turn, self._turn, self._has_clicked = self._turn, 0.0, False
        return Keys(
            forward * (held[pygame.K_w] - held[pygame.K_s]), side * (held[pygame.K_d] - held[pygame.K_a]), turn, fire
        )

    def _changed(self, key: int) -> Settings:
        now = self.settings
        if method := dict(zip(map(ord, METHOD_KEYS), self.methods, strict=False)).get(key):
            return now._replace(method=method, remedy=Mode.PLAIN)
        match key:
            case pygame.K_q | pygame.K_e:
                place = self.methods.index(now.method) + (1 if key == pygame.K_e else -1)
                return now._replace(method=self.methods[place % len(self.methods)], remedy=Mode.PLAIN)
            case pygame.K_z:
                return now._replace(latency_ms=max((ms for ms in LATENCIES_MS if ms < now.latency_ms), default=0))
            case pygame.K_x:
                higher = (ms for ms in LATENCIES_MS if ms > now.latency_ms)
                return now._replace(latency_ms=min(higher, default=now.latency_ms))
            case pygame.K_g:
                return now._replace(ghost=not now.ghost)
            case pygame.K_b:
                return now._replace(smooth=not now.smooth)
            case pygame.K_r:
                return now._replace(remedy=(now.remedy + 1) % (Mode.WAIT + 1))
        return now


class ArrowKeys(Player):
    """A second person, who steers the opponent from the first one's keyboard and watches the same screen."""

    def __init__(self, host: Person) -> None:
        super().__init__(Settings(person=True))
        self._host = host

    def act(self, scene: Scene) -> Keys:
        held = pygame.key.get_pressed()
        self.has_quit = self._host.has_quit
        # The opponent starts facing the first person, so its forward is down the screen and its right is the left.
        forward, side = held[pygame.K_DOWN] - held[pygame.K_UP], held[pygame.K_LEFT] - held[pygame.K_RIGHT]
        return Keys(RUN_FORWARD * forward, RUN_SIDE * side)
