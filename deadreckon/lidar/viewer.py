"""An Open3D window with the map in grey, the latest scan coloured by height, and the path in red."""

import io
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from deadreckon.atomic import staged
from deadreckon.errors import DeadreckonError
from deadreckon.lidar.open3d_library import import_open3d

_MIN_VIEW_M = 10.0
_IDLE_S = 0.02


class Viewer:
    def __init__(self, title: str, visible: bool = True) -> None:
        self._open3d = open3d = import_open3d("the viewer")
        self._window = open3d.visualization.VisualizerWithKeyCallback()
        # With no display, Open3D reports success and draws off screen, which only its log tells.
        with redirect_stdout(io.StringIO()) as log:
            opened = self._window.create_window(title, width=1280, height=800, visible=visible)
        if not opened or (visible and "offscreen" in log.getvalue()):
            raise DeadreckonError("cannot open a window: it needs a display with OpenGL; --picture may do without one")
        self._window.get_render_option().line_width = 4.0
        self._window.get_render_option().point_size = 1.5
        self._window.get_render_option().background_color = (0.07, 0.08, 0.1)
        self._window.register_key_callback(ord(" "), self._toggle_pause)
        self._layers: dict[str, Any] = {}
        self._paused = False
        self._is_framed = False

    def show_scan(self, points: np.ndarray) -> None:
        """(N, 3) in the world's frame, as are the map and the path."""
        from matplotlib import colormaps

        if len(points):
            heights = np.interp(points[:, 2], np.percentile(points[:, 2], [2, 98]), [0.15, 0.8])
            self._show("scan", self._cloud(points, colormaps["turbo"](heights)[:, :3]))

    def show_map(self, points: np.ndarray) -> None:
        if len(points):
            shades = np.interp(points[:, 2], np.percentile(points[:, 2], [2, 98]), [0.25, 0.85])
            self._show("map", self._cloud(points, np.repeat(shades[:, None], 3, axis=1)))

    def show_path(self, positions: np.ndarray) -> None:
        if len(positions) > 1:
            steps = np.arange(len(positions) - 1, dtype=np.int32)[:, None] + np.array([0, 1], np.int32)
            line = self._open3d.geometry.LineSet(self._vectors(positions), self._open3d.utility.Vector2iVector(steps))
            self._show("path", line.paint_uniform_color((1.0, 0.15, 0.15)))

    def frame(self, points: np.ndarray) -> None:
        """Look down at (N, 3) points from behind, close enough for most of them to fill the window."""
        if not self._layers or not len(points):
            return
        low, high = np.percentile(points, [1, 99], axis=0)
        self._window.reset_view_point(True)
        view = self._window.get_view_control()
        view.set_front((-0.6, 0.0, 0.8))
        view.set_up((0.0, 0.0, 1.0))
        view.set_lookat((low + high) / 2)
        # Open3D's zoom is a share of the extent of all that is shown, stray points included.
        extent = max(layer.get_axis_aligned_bounding_box().get_max_extent() for layer in self._layers.values())
        view.set_zoom(0.55 * max((high - low).max(), _MIN_VIEW_M) / max(extent, 1e-3))
        self._is_framed = True

    def follow(self, position: np.ndarray, surroundings: np.ndarray) -> None:
        """Keep `position` in the middle. The first surroundings set the distance; after that, the mouse does."""
        if not self._is_framed:
            self.frame(surroundings)
        self._window.get_view_control().set_lookat(position)

    def draw(self) -> bool:
        """Waits while paused. False once the window is closed."""
        while (is_open := self._poll()) and self._paused:
            time.sleep(_IDLE_S)
        return is_open

    def wait_until_closed(self) -> None:
        while self._poll():  # Open3D's own loop would not let Ctrl-C through.
            time.sleep(_IDLE_S)

    def save_picture(self, path: Path) -> None:
        with staged(path) as draft:
            self._window.capture_screen_image(str(draft), do_render=True)

    def close(self) -> None:
        self._window.destroy_window()

    def _poll(self) -> bool:
        return bool(self._window.poll_events())

    def _toggle_pause(self, _window: Any) -> bool:
        self._paused = not self._paused
        return False

    def _show(self, layer: str, geometry: Any) -> None:
        if layer in self._layers:
            self._window.remove_geometry(self._layers[layer], reset_bounding_box=False)
        self._window.add_geometry(geometry, reset_bounding_box=False)
        self._layers[layer] = geometry

    def _cloud(self, points: np.ndarray, colours: np.ndarray) -> Any:
        cloud = self._open3d.geometry.PointCloud(self._vectors(points))
        cloud.colors = self._vectors(colours)
        return cloud

    def _vectors(self, rows: np.ndarray) -> Any:
        return self._open3d.utility.Vector3dVector(np.ascontiguousarray(rows, dtype=np.float64))
