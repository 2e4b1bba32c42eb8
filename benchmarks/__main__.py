"""Run every module here that has a `measure()`, or those named, and print their tables."""

import argparse
import pkgutil
import re
from importlib import import_module
from pathlib import Path

from benchmarks.table import Quality, markdown
from deadreckon.atomic import write_text
from deadreckon.errors import DeadreckonError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--write", type=Path, metavar="PAGE", help="also put the timings into this page's sections")
    args = parser.parse_args()
    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__"]
    if unknown := set(args.names) - set(found):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    for name in args.names or found:
        module = import_module(f"benchmarks.{name}")
        if not hasattr(module, "measure"):
            continue
        try:
            rows = list(module.measure())
        except DeadreckonError as error:
            print(f"\n## {name}\n\nNot measured: {error}", flush=True)
            continue
        print(f"\n## {name}\n\n{markdown(rows)}", flush=True)
        if args.write and (timings := [row for row in rows if not isinstance(row, Quality)]):
            _put_section(args.write, name, f"{str(module.__doc__).strip()}\n\n{markdown(timings)}")


def _put_section(page: Path, name: str, text: str) -> None:
    introduction, *parts = re.split(r"^## (.+)\n", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True)) | {name: text}
    written = (f"## {title}\n\n{body.strip()}" for title, body in sections.items())
    write_text(page, "\n\n".join([introduction.strip(), *written]) + "\n")


if __name__ == "__main__":
    main()
