"""`python -m benchmarks [NAME ...]`: run every module here that has a `measure()`, or those named."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.table import markdown
from deadreckon.errors import DeadreckonError


def main(names: list[str]) -> None:
    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__"]
    for name in names or found:
        module = import_module(f"benchmarks.{name}")
        if hasattr(module, "measure"):
            try:
                print(f"\n## {name}\n\n{markdown(module.measure())}", flush=True)
            except DeadreckonError as error:
                print(f"\n## {name}\n\nNot measured: {error}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
