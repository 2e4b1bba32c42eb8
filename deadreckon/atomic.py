"""Writing a file or a folder so that nobody ever sees half of it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder. It replaces `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    workshop = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
    try:
        draft = workshop / target.name
        yield draft
        if draft.is_dir() and target.is_dir():  # A rename cannot replace a folder that has contents.
            target.rename(workshop / f"{target.name}.replaced")
        draft.replace(target)
    finally:
        shutil.rmtree(workshop)


def write_text(target: Path, text: str) -> None:
    with staged(target) as draft:
        draft.write_text(text, encoding="utf-8")
