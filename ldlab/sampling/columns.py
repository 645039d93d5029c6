"""A log's columns, from a CSV file or a data frame, and what the text in their cells means."""

import math
import os
import re
import unicodedata
import warnings
from collections.abc import Sequence, Sized
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ldlab._support.limits import check_room
from ldlab._support.spreadsheets import find_header, read_sheet
from ldlab._support.validation import ModelError, as_label

_NEEDED = ("episode", "observation", "action", "reward")
ENDINGS = ("ended", "done", "truncated")
_SPELLINGS = {
    "episode": "episode episodes episodeid episodeindex",
    "observation": "observation observations obs",
    "action": "action actions",
    "reward": "reward rewards",
    "step": "step t timestep",
    "ended": "ended terminated termination terminations terminal terminals isterminal",
    "done": "done dones",  # in the old Gym API, this is also true at a time limit
    "truncated": "truncated truncation truncations timeout timeouts timelimittruncated",
}
_COLUMNS = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_MISSING = re.compile(r"(?i:na|#?n/a|[-+]?nan|<na>)|NULL|\\N|#[A-Z/0]+[!?]")
PERHAPS_MISSING = re.compile(r"none|null", re.IGNORECASE)  # these may also be names
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_WHOLE = re.compile(r"([-+]?\d+)[.,]0*")
_DECIMAL = re.compile(r"[-+−]?(\d*[.,]\d+|\d+\.)([eE][-+]?\d+)?|[-+−]?\d+[eE]-\d+")
_VECTOR = re.compile(r"[\w.]*(\(.*\)|\[.*\]|\{.*\})", re.DOTALL)  # a bin, (0, 0.5], is not one
_FRACTION = re.compile(r"\.\d*[1-9]")
_BYTES_PER_BYTE = 40  # of a file, once each of its cells is a string in a list


def letters(header: Any) -> str:
    """The header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(header)).casefold()


def _meaning(header: Any) -> str | None:
    return _COLUMNS.get(letters(header))


def _is_known(header: Any) -> bool:
    return _meaning(header) is not None


def _check_header(header: Sequence[Any]) -> None:
    names = [_meaning(cell) for cell in header]
    for name in _SPELLINGS:
        if names.count(name) > 1:
            twins = [cell for cell, found in zip(header, names, strict=True) if found == name]
            raise ModelError(f"the columns {twins} all mean {name!r}; keep one")
    flagged = not set(ENDINGS).isdisjoint(names)  # flags can tell the episodes apart
    for name in _NEEDED:
        if name not in names and not (name == "episode" and flagged):
            raise ModelError(
                f"no column is headed {name!r}; a log needs the columns {', '.join(_NEEDED)}, "
                f"and this one has {', '.join(map(str, header)):.200}"
            )


def looks_like_log(path: Path) -> bool:
    """Does one of the file's first lines name all the needed columns?"""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            lines = file.read(10_000).splitlines() or [""]
    except (OSError, ValueError):
        return False
    top, separator = find_header(lines, _is_known)
    is_comment = lines[top].lstrip().startswith("#")  # as in a .POMDP file
    return not is_comment and set(_NEEDED) <= set(map(_meaning, lines[top].split(separator)))


def _plain(text: str) -> str:
    """A mark of a missing value becomes "", and a label saved as 3.0 or 3.0e+00 becomes "3"."""
    text = text.strip()
    if _MISSING.fullmatch(text):
        return ""
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    if re.fullmatch(r"[-+]?\d\.\d+[eE]\+\d\d", text) and float(text) == round(float(text)) < 2**53:
        return str(round(float(text)))
    return text


def _float(text: str) -> float:
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


class Column:
    """`typed[row]` is a cell's text, and `cells[row]` what that stands for: "" if it is missing."""

    def __init__(self, header: Any, typed: list[str], places: list[str]) -> None:
        self.header, self.typed, self._places = str(header).strip(), typed, places
        plain = {text: _plain(text) for text in set(typed)}
        if any(text.isdigit() for text in plain):
            # Beside a plain 999, the label 1,000 or 1.000 is not another spelling of 1.
            plain |= {text: text for text in plain if re.fullmatch(r"[1-9]\d{0,2}[.,]000", text)}
        self.cells = np.array([plain[text] for text in typed], dtype=object)

    def fault(self, row: int, words: str) -> ModelError:
        return ModelError(f"{self._places[row]}{words}")

    def require(self, rows: np.ndarray, name: str) -> None:
        """Refuse a cell among `rows` that is missing."""
        for row in rows[self.cells[rows] == ""]:
            typed = self.typed[row].strip()
            mark = f": {typed!r} marks a missing value" if typed else ""
            raise self.fault(row, f" has no {name}{mark}")

    def holds_flags(self) -> bool:
        return all(cell.casefold() in _FLAGS for cell in set(self.cells))

    def flags(self) -> np.ndarray:
        for row, cell in enumerate(self.cells):
            if cell.casefold() not in _FLAGS and not PERHAPS_MISSING.fullmatch(cell):
                raise self.fault(row, f": {self.header} must be true or false, not {cell!r}")
        return np.array([_FLAGS.get(cell.casefold(), False) for cell in self.cells])

    def _check_commas(self) -> None:
        """A comma is read as a decimal point, if it can be nothing else."""
        commas = [(row, text.strip()) for row, text in enumerate(self.typed) if "," in text]
        commas.sort(key=lambda found: "." not in found[1])  # blame one that has both marks
        points = any("." in text for text in self.typed)
        if commas and (points or all(_THOUSANDS.fullmatch(text) for _, text in commas)):
            row, text = commas[0]
            raise self.fault(
                row,
                f": the comma in the {self.header} {text!r} may mark decimals or thousands; "
                "write numbers with a decimal point and no other mark",
            )

    def numbers(self, rows: np.ndarray, name: str) -> np.ndarray:
        self._check_commas()
        numbers = np.array([_float(cell) for cell in self.cells[rows]])
        for row in rows[~np.isfinite(numbers)]:
            typed = self.typed[row].strip()
            raise self.fault(row, f": the {name} must be a finite number, not {typed!r}")
        return numbers

    def warn_of_twins(self, name: str) -> None:
        """Two spellings of one label would pass for two labels."""
        spellings: dict[str, str] = {}
        for cell in filter(None, dict.fromkeys(self.cells)):
            folded = unicodedata.normalize("NFKC", cell).casefold().rstrip(".\0")
            if (twin := spellings.setdefault(folded, cell)) != cell:
                message = f"{twin!a} and {cell!a} look alike, but are read as two {name}s"
                warnings.warn(message, stacklevel=4)

    def labels(self, rows: np.ndarray, name: str) -> np.ndarray:
        """Whole numbers if all the cells of `rows` are, and otherwise names."""
        self.require(rows, name)
        cells = self.cells[rows]
        distinct = dict(zip(cells[::-1], rows[::-1], strict=True))  # with the first row of each
        seldom_repeat = len(distinct) > len(rows) / 2
        for cell, row in sorted(distinct.items(), key=lambda item: item[1]):
            is_vector = _VECTOR.fullmatch(cell) and _FRACTION.search(cell)
            if _DECIMAL.fullmatch(cell) or (is_vector and seldom_repeat):
                raise self.fault(
                    row,
                    f": the {name} {cell:.60} is continuous; put each number into bins, as with "
                    f"pandas.qcut(log[{self.header!r}], 5, labels=False)",
                )
            if cell == "None":
                message = f"{self._places[row]}: 'None' is read as a name, not as a missing {name}"
                warnings.warn(message, stacklevel=3)
        self.warn_of_twins(name)
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", cell) for cell in distinct):
            return cells.astype(int)
        return cells


def _check_no_rows_inside(path: Path, line: int, cell: str, separator: str) -> None:
    """Two stray quotes make valid CSV, in which the rows between them are one cell."""
    for text in cell.splitlines():
        parts = text.split(separator)
        if len(parts) >= len(_NEEDED) and any(math.isfinite(_float(part)) for part in parts):
            raise ModelError(
                f"{path}, line {line}: a quote is unclosed, and swallows the rows after it"
            )


def _from_file(path: Path) -> tuple[list[Any], list[list[str]], list[str]]:
    try:
        needed = _BYTES_PER_BYTE * path.stat().st_size
        check_room(needed, f"the rows of {path.name}", "keep fewer episodes, or fewer columns")
        sheet = read_sheet(path, _is_known)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from None
    _check_header(sheet.columns)
    # Logs that were joined repeat the header.
    rows = {line: cells for line, cells in sheet.rows.items() if cells != sheet.columns}
    for line, cells in rows.items():
        for cell in cells:
            if "\n" in cell:
                _check_no_rows_inside(path, line, cell, sheet.delimiter)
    typed = [[cells[i] for cells in rows.values()] for i in range(len(sheet.columns))]
    return sheet.columns, typed, [f"line {line}" for line in rows]


def _text(value: Any, needed: bool) -> str:
    """Other columns may hold anything, such as pictures. Only their plain values are looked at."""
    return "" if value is None or not (needed or np.isscalar(value)) else as_label(value)


def _from_frame(frame: Any) -> tuple[list[Any], list[list[str]], list[str]]:
    try:
        # A pandas frame may keep a column, such as the episode, in its index.
        names = getattr(getattr(frame, "index", None), "names", [])
        if moved := [name for name in names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(moved)
        header = list(frame.columns if hasattr(frame, "columns") else frame.keys())
        _check_header(header)
        lengths = {len(frame[key]) for key in header if _meaning(key)}
    except (AttributeError, TypeError):
        raise ModelError(
            f"expected a CSV file's path, a data frame or a dict of columns, not {frame!r:.60}"
        ) from None
    if len(lengths) > 1:
        raise ModelError("the columns differ in length")
    (count,) = lengths
    header = [key for key in header if isinstance(frame[key], Sized) and len(frame[key]) == count]
    typed = [[_text(value, _is_known(key)) for value in frame[key]] for key in header]
    return header, typed, [f"row {i}" for i in range(count)]


def read_columns(table: Any) -> tuple[dict[str, Column], list[Column]]:
    """The columns that a log is known to have, by what they mean, and the others."""
    is_file = isinstance(table, str | os.PathLike)
    header, typed, places = _from_file(Path(table)) if is_file else _from_frame(table)
    named = [cells for key, cells in zip(header, typed, strict=True) if _meaning(key)]
    filled = [any(map(_plain, row)) for row in zip(*named, strict=True)]
    if not any(filled):
        raise ModelError("the table has a header, but no steps")
    places = list(compress(places, filled))
    columns = [
        Column(key, list(compress(cells, filled)), places)
        for key, cells in zip(header, typed, strict=True)
    ]
    known = {name: column for column in columns if (name := _meaning(column.header))}
    return known, [column for column in columns if not _meaning(column.header)]
