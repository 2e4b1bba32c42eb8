"""One self-contained HTML page: it opens offline, and all text in it is escaped."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import jinja2

from deadreckon.atomic import write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Page:
    """Blocks in the order added. `labels`, such as what data it was measured on, stand under the title."""

    def __init__(self, title: str, labels: Mapping[str, Any] | None = None) -> None:
        self._title = title
        self._labels = dict(labels or {})
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> Self:
        return self._add(kind="heading", text=text)

    def text(self, text: str) -> Self:
        return self._add(kind="text", text=text)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Self:
        return self._add(kind="table", header=header, rows=[[cell(value) for value in row] for row in rows])

    def figure(self, figure: "Figure", caption: str) -> Self:
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=110, pil_kwargs={"compress_level": 3})
        return self.image(picture.getvalue(), "image/png", caption)

    def image(self, data: bytes, media_type: str, caption: str) -> Self:
        """Embed a picture, still or animated: PNG, GIF, WebP or SVG."""
        return self._add(kind="image", url=f"data:{media_type};base64,{base64.b64encode(data).decode()}", text=caption)

    def write(self, path: Path) -> None:
        environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        template = environment.get_template("page.html")
        write_text(path, template.render(title=self._title, labels=self._labels, blocks=self._blocks))

    def _add(self, **block: Any) -> Self:
        self._blocks.append(block)
        return self


def cell(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)
