"""The one reader of delimited text, as people and spreadsheets save it.

It takes semicolons, tabs, commas or spaces, quotes, decimal commas, any line ends, empty rows, `#` comments, and
titles and units above the table. Whatever it cannot read with certainty is an `InputError` that names the line.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from deadreckon.errors import InputError

MAX_BYTES = 500_000_000
SEPARATORS = (";", "\t", ",", "|", " ")

_SAMPLE_LINES = 200
_CHUNK_ROWS = 20_000
_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_DATE = re.compile(r"(\d{4}[-/]\d\d[-/]\d\d)[ T](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[-+][\d:]+)?)")
_COMMENT = re.compile(r"\s*#(?!N/A|DIV/0!|[A-Z]+[!?](?:[,;\t|]|$))")  # But not a spreadsheet's #VALUE! or the like.
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?\d+([.,\s]\d+)+")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    """A column is given by its lower-case name or its index."""

    path: Path
    names: tuple[str, ...]
    """The header, in lower case; empty if there is none."""
    cells: np.ndarray
    """(rows, columns) text."""
    lines: np.ndarray
    """(rows,) each row's line in the file, for messages."""
    decimal_comma: bool

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    def text(self, column: str | int) -> np.ndarray:
        if isinstance(column, str) and self.names.count(column) > 1:
            raise InputError(f"{self.path}: more than one column is named {column!r}")
        return np.strings.strip(self.cells[:, self.names.index(column) if isinstance(column, str) else column])

    def numbers(self, column: str | int, allow_empty: bool = False) -> np.ndarray:
        """(rows,) finite floats; with `allow_empty`, NaN where a cell is empty."""
        cells = self.text(column)
        empty = (cells == "") & allow_empty
        # Beside decimal commas a point separates thousands, so the cell must not pass as a number.
        plain = np.strings.replace(np.strings.replace(cells, ".", "?"), ",", ".") if self.decimal_comma else cells
        try:
            values = plain.astype(float)
        except ValueError:
            values = np.array([_float_or_nan(cell) for cell in plain])
        if len(wrong := np.flatnonzero(~np.isfinite(values) & ~empty)):
            cell = cells[wrong[0]]
            advice = "; use one decimal mark and no thousands separators" if _GROUPED.fullmatch(cell) else ""
            raise self.error(wrong[0], f"{cell[:40]!r} in {_label(column)} is not a finite number{advice}")
        return values

    def seconds(self, column: str | int) -> np.ndarray:
        """(rows,) numbers as they are, or ISO 8601 dates as Unix time. A date with no zone is taken as UTC."""
        cells = self.text(column)
        if not _DATE.match(cells[0]):
            return self.numbers(column)
        seconds = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                moment = datetime.fromisoformat(cell.replace("/", "-"))
            except ValueError:
                raise self.error(row, f"{cell[:40]!r} in {_label(column)} is not an ISO 8601 date") from None
            seconds[row] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return seconds

    def value_columns(self) -> list[int]:
        """Those of numbers or dates rather than of remarks."""
        sample = np.strings.strip(self.cells[:_SAMPLE_LINES])
        return [column for column in range(self.width) if any(map(_is_value, sample[:, column]))]

    def error(self, row: int | np.integer, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")


def read_table(path: str | Path, required: Sequence[str] = ()) -> Table:
    """With `required` (lower-case names), the table starts at the header that has them all.

    Without, it starts at the first row of numbers, and a row of names above is its header.
    """
    path = Path(path)
    lines = read_lines(path)
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    texts = [text for _, text in sample]
    separator, names, start = _find_header(path, texts, required) if required else _find_values(texts)
    first_rows = [_split(text, separator) for text in texts[start:]]
    if not any(first_rows):
        raise InputError(f"{path}: it holds no rows of {'data' if required else 'numbers or ISO 8601 dates'}")
    width = len(names) or len(first_rows[0])

    rows = _rows(path, itertools.chain(sample[start:], lines), separator, width, may_start_with_hash=bool(required))
    cells, numbers = [], []
    while chunk := list(itertools.islice(rows, _CHUNK_ROWS)):  # Python's strings would take five times the memory.
        numbers.append(np.array([number for number, _ in chunk]))
        cells.append(np.array([row for _, row in chunk], dtype=np.dtypes.StringDType()))
    if not cells:
        raise InputError(f"{path}: it holds no rows of data")
    decimal_comma = any(_has_decimal_comma(cell) for row in first_rows for cell in row)
    return Table(path, tuple(names), np.concatenate(cells), np.concatenate(numbers), decimal_comma)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number and text of each line that holds more than separators."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path}: its {size / 1e6:,.0f} MB are over the limit of {MAX_BYTES / 1e6:,.0f} MB for text")
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip(' \t\n,;|"`'))
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it as UTF-8") from None


def line_numbers(text: str) -> list[float]:
    """The numbers of one line, whatever separates them, without its words."""
    cells = _split(text, _best_separator([text]))
    return [_float_or_nan(cell.replace(",", ".")) for cell in cells if _is_value(cell)]


def as_text_cell(text: str) -> str:
    """Users' text for a CSV that we write, so that a spreadsheet does not run it as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def _find_header(path: Path, texts: list[str], required: Sequence[str]) -> tuple[str, list[str], int]:
    """The separator, the names and the index of the first row of data."""
    missing = list(required)
    for (index, text), separator in itertools.product(enumerate(texts), SEPARATORS):
        names = _names(text, separator)
        missing = min(missing, [name for name in required if name not in names], key=len)
        if not missing:
            has_units = any(not _count_values(_split(below, separator)) for below in texts[index + 1 : index + 2])
            return separator, names, index + 1 + has_units
    raise InputError(f"{path}: it needs a header with the columns {', '.join(required)}; missing: {', '.join(missing)}")


def _find_values(texts: list[str]) -> tuple[str, list[str], int]:
    separator = _best_separator(texts)
    shapes = [() if _COMMENT.match(text) else tuple(map(_is_value, _split(text, separator))) for text in texts]
    usual = [shape for shape, _ in Counter(filter(any, shapes)).most_common(1)]
    for index, shape in enumerate(shapes):
        if 2 * sum(shape) > len(shape) or (shape in usual and shapes.count(shape) > 1):
            above = (_names(text, separator) for text in reversed(texts[:index]))
            # Rows of units and of group names repeat themselves, and the header does not.
            names = max((row for row in above if len(row) == len(shape)), key=lambda row: len(set(row)), default=[])
            return separator, names, index
    return separator, [], len(texts)


def _best_separator(texts: list[str]) -> str:
    if 2 * _count_values(text.strip() for text in texts) > len(texts):  # One column, where a comma is a decimal mark.
        return SEPARATORS[0]
    return max(SEPARATORS, key=lambda separator: sum(_count_values(_split(text, separator)) for text in texts))


def _rows(
    path: Path, lines: Iterable[tuple[int, str]], separator: str, width: int, may_start_with_hash: bool
) -> Iterator[tuple[int, list[str]]]:
    for number, text in lines:
        row = _cells(text, separator)
        if "#" in text and _COMMENT.match(text) and not (may_start_with_hash and len(row) >= width):
            continue  # A whole row under a header is data: a player may be called #1.
        if len(row) != width:
            if len(row) < width or "".join(row[width:]).strip():
                raise InputError(f"{path}, line {number}: it has {len(row)} columns, where the table has {width}")
            del row[width:]
        yield number, row


def _cells(text: str, separator: str) -> list[str]:
    if separator == " ":
        words = (_DATE.sub(r"\1T\2", text) if ":" in text else text).split()
        if '"' not in text:
            return words
        text = " ".join(words)
    if '"' not in text or len(text) > csv.field_size_limit():
        return text.split(separator)
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True))


def _split(text: str, separator: str) -> list[str]:
    """The stripped cells, less the empty ones at the end."""
    cells = [cell.strip() for cell in _cells(text, separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _names(text: str, separator: str) -> list[str]:
    return _split(text.lstrip("#% ").lower(), separator)


def _is_value(cell: str) -> bool:
    return len(cell) < 64 and bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell))


def _count_values(cells: Iterable[str]) -> int:
    return sum(map(_is_value, cells))


def _has_decimal_comma(cell: str) -> bool:
    return bool(_DECIMAL_COMMA.fullmatch(cell)) and not _MAYBE_THOUSANDS.fullmatch(cell)


def _float_or_nan(cell: str) -> float:
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        return np.nan


def _label(column: str | int) -> str:
    return f"column {column!r}" if isinstance(column, str) else f"column {column + 1}"
