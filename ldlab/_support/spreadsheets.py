"""CSV files as people save them, and users' text in one, which must not run as a formula."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ldlab._support.validation import ModelError

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_LINES_ABOVE = 100  # how far down to look for the header, below a title or notes


class Sheet(NamedTuple):
    """`rows` are by the line on which they begin. `above` is the text before the header."""

    columns: list[str]
    rows: dict[int, list[str]]
    delimiter: str = ","
    above: str = ""


def no_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def find_header(lines: list[str], known: Callable[[str], bool]) -> tuple[int, str]:
    """The first line, and its separator, that gives the most columns whose names are `known`."""

    def count(choice: tuple[int, str]) -> int:
        return sum(known(name.strip('" \n')) for name in lines[choice[0]].split(choice[1]))

    choices = [(i, mark) for i in range(min(len(lines), _LINES_ABOVE)) for mark in ",;\t|"]
    return max(choices, key=count)


def read_sheet(path: Path, known: Callable[[str], bool]) -> Sheet:
    """Every row that is not empty, as wide as the header, or an error that names its line."""
    try:
        lines = list(io.StringIO(path.read_text("utf-8-sig")))
    except UnicodeDecodeError:
        raise ModelError(f'{path} is not UTF-8; save it as "CSV UTF-8"') from None
    if not any(map(str.strip, lines)):
        raise ModelError(f"{path} is empty")
    top, delimiter = find_header(lines, known)
    reader = csv.reader(lines[top:], delimiter=delimiter, strict=True, skipinitialspace=True)
    rows, line = {}, top + 1
    try:
        columns = next(reader)
        line = top + reader.line_num + 1
        for fields in reader:
            if any(map(str.strip, fields[len(columns) :])):
                raise ModelError(
                    f"{path}, line {line} has too many fields: {len(fields)}, where the header has "
                    f"{len(columns)}; put quotes round text that holds {delimiter!r}"
                )
            if any(map(str.strip, fields)):
                rows[line] = (fields + [""] * len(columns))[: len(columns)]
            line = top + reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            fault = f"a field is over {csv.field_size_limit():,} characters, or a quote is unclosed"
        else:
            fault = 'a quote is unclosed, or stands inside a field; write such a quote twice ("")'
        raise ModelError(f"{path}, line {line}: {fault}") from None
    return Sheet(columns, rows, delimiter, "".join(lines[:top]))
