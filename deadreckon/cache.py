"""The one cache, for recordings, prepared scans and trained models."""

import ast
import functools
import hashlib
import json
import logging
import math
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock, Timeout

from deadreckon.atomic import staged

_OWN_PACKAGES = ("deadreckon", "lightning_modules", "datamodules", "callbacks")
_PATIENCE_S = 10
log = logging.getLogger(__name__)


class Cache:
    """Folders named by a hash of all that shaped them."""

    def __init__(self, root: str | Path | None = None, force: bool = False, started: float | None = None) -> None:
        """With `force`, what was built before `started`, by default now, is built anew.

        The jobs of a sweep share that moment, so between them they rebuild each entry once.
        """
        root = root or os.environ.get("DEADRECKON_CACHE") or platformdirs.user_cache_dir("deadreckon")
        self.root = Path(root).expanduser()
        self._oldest = (started or time.time()) if force else -math.inf

    def is_current(self, path: Path) -> bool:
        """Whether it exists, and `force` does not rule it out."""
        return path.exists() and path.stat().st_mtime >= self._oldest

    def entry(self, kind: str, settings: Mapping[str, Any], code: Iterable[str], build: Callable[[Path], None]) -> Path:
        """The folder for these JSON `settings` and the modules named in `code`; `build` fills it if it is absent.

        Processes that ask together build it once, and an interrupted build is never taken for a whole one.
        """
        folder = self.root / kind / digest({"settings": settings, "code": code_version(*code)})
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_suffix(".lock"))
        try:
            held = lock.acquire(timeout=_PATIENCE_S)
        except Timeout:
            log.info("Waiting for another job, which is making the same %s.", kind)
            held = lock.acquire()
        with held:
            if not self.is_current(folder):
                for abandoned in folder.parent.glob(f".{folder.name}.*"):
                    shutil.rmtree(abandoned)
                with staged(folder) as draft:
                    draft.mkdir()
                    build(draft)
                    os.utime(draft, (time.time(),) * 2)  # A file system's own clock may lag.
        return folder


def digest(value: Any) -> str:
    """A short, stable hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def fingerprint_files(paths: Iterable[Path]) -> str:
    """Changes when any of the files is renamed, resized or rewritten; reads none of them."""
    return digest([(str(path.resolve()), (status := path.stat()).st_size, status.st_mtime_ns) for path in paths])


@functools.cache
def code_version(*modules: str) -> str:
    """A hash of the source of these modules and of all that they import, however indirectly, except libraries."""
    sources: dict[str, str | None] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in sources:
            sources[module], imported = _read_module(module)
            waiting += imported
    return digest({module: source for module, source in sources.items() if source is not None})


@functools.cache
def _read_module(module: str) -> tuple[str | None, list[str]]:
    """Its source and the names that it imports; (None, []) if the name is a library's, or no module."""
    parts = module.split(".")
    stems = [root.joinpath(*parts) for root in _source_roots(parts[0])]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
    if not files:
        return None, []
    source = files[0].read_text(encoding="utf-8")
    imported = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return source, imported


@functools.cache
def _source_roots(top_name: str) -> list[Path]:
    """The folders that hold this package or module, if it is ours or the user's own."""
    spec = None if top_name in sys.stdlib_module_names or top_name == "__main__" else find_spec(top_name)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    roots = [Path(place).parent for place in places]
    return [root for root in roots if top_name in _OWN_PACKAGES or not root.name.endswith("-packages")]
