"""Which of a folder's files are its scans, in what order, and when each was taken."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from natsort import natsorted

from deadreckon.errors import InputError
from deadreckon.lidar.pose_files import LONGEST_PERIOD_S, read_times, unix_seconds
from deadreckon.lidar.scans.files import SCAN_SUFFIXES, read_scans
from deadreckon.lidar.scans.scan import ScanSource

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_AFTER_DOT = re.compile(r"(?<=\d\.)\d+")
_MOST_DECIMALS = 20


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """In natural order, less hidden files, such as the `._` twins that macOS leaves."""
    found = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith("."))
    return in_natural_order(path for path in found if not path.is_dir())


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """2 before 10, and 1.05 before 1.1."""
    paths = list(paths)
    width = 0 if _counts_after_dots(paths) else _MOST_DECIMALS
    return natsorted(paths, key=lambda path: _AFTER_DOT.sub(lambda run: run[0].ljust(width, "0"), str(path).lower()))


def _counts_after_dots(paths: Sequence[Path]) -> bool:
    """As in 1.9 and 1.10, or seconds and unpadded nanoseconds. Decimals have a fixed width, or no zeros at the end."""
    runs = [run for path in paths for run in _AFTER_DOT.findall(path.name)[-1:]]
    return len(set(map(len, runs))) > 1 and any(run[1:].endswith("0") for run in runs)


def scan_series(folder: Path) -> tuple[list[Path], list[Path]]:
    """The scans, which are named alike but for their numbers, and the other clouds there, such as a map or a copy."""
    files = files_in(folder, SCAN_SUFFIXES)
    by_pattern = defaultdict(list)
    for path in files:
        by_pattern[_NUMBER.sub("0", path.name.lower())].append(path)
    if not files:
        raise InputError(f"{folder}: it holds no scans ({', '.join(SCAN_SUFFIXES)})")
    series = max(by_pattern.values(), key=len)
    if 2 * len(series) > len(files):
        return series, [path for group in by_pattern.values() if group is not series for path in group]
    if len(series) == 1 and len({path.suffix.lower() for path in files}) == 1:
        return files, []
    examples = name_some(group[0] for group in by_pattern.values())
    raise InputError(f"{folder}: it holds several series of scans ({examples}); name the files of one, as in a*.pcd")


def open_files(files: list[Path], strays: Sequence[Path] = (), times_file: Path | None = None) -> ScanSource:
    """Times come from `times_file`, or else from the files' names if those are Unix times."""
    if times_file is None:
        files, times = _timed_by_name(files)
    else:
        times = rows_for(files, read_times(times_file), times_file)
    return ScanSource(
        path=files[0].parent,
        layout=f"{files[0].suffix.lower()} files",
        length=len(files),
        read=partial(read_scans, files, times),
        notes=(f"left out, as named unlike the scans: {name_some(strays)}",) if strays else (),
    )


def rows_for(files: Sequence[Path], rows: np.ndarray, rows_file: Path) -> np.ndarray:
    """Each scan's row: in turn, or by the number in its name where the folder holds only some of the scans."""
    if len(rows) == len(files):
        return rows
    if all(path.stem.isdecimal() and int(path.stem) < len(rows) for path in files):
        return rows[[int(path.stem) for path in files]]
    raise InputError(f"{rows_file}: it has {len(rows):,} rows, but {files[0].parent} has {len(files):,} scans")


def name_some(paths: Iterable[Path], inside: Path | None = None) -> str:
    names = [str(path.relative_to(inside)) if inside else path.name for path in paths]
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _timed_by_name(files: list[Path]) -> tuple[list[Path], np.ndarray | None]:
    stamps = {_time_in_name(path): path for path in files}
    if len(stamps) < len(files) or None in stamps or _counts_after_dots(files):
        return files, None
    times = np.sort(np.array(list(stamps)))
    if len(times) > 1 and np.median(np.diff(times)) > LONGEST_PERIOD_S:  # A clock that did not start in 1970.
        return files, None
    return [stamps[time] for time in times], times


def _time_in_name(path: Path) -> float | None:
    numbers = _NUMBER.findall(path.name)
    return unix_seconds(float(numbers[-1])) if numbers else None
