"""Names and other text from users' files, made safe to compare and to save."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from ldlab._support.spreadsheets import no_formula

_CONVERTED = re.compile(r"\s*([\d.][\d\s.,:/%e+-]*|true|false)", re.IGNORECASE)


def joined(text: Any) -> str:
    """Notebooks save text whole or as a list of lines."""
    text = "".join(text).replace("\r\n", "\n")
    return text.encode(errors="replace").decode()


def readable(text: str) -> str:
    """One line that can be saved as UTF-8, with accents composed as on every system but macOS."""
    text = unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def letters(text: str) -> str:
    """Only the letters and digits, without case or accents: "O'Neil, Zoë" gives "oneilzoe"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("_.-")[:50] or "unnamed"


def number(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def listed(names: list[str], most: int = 4) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def as_text(text: str) -> str:
    """Put ' before whatever a spreadsheet would run, or change as it does 007, 1e5 and 3-4."""
    converted = _CONVERTED.fullmatch(text) and not re.fullmatch(r"[1-9]\d{0,10}", text)
    return f"'{text}" if converted else no_formula(text)


def as_typed(field: str) -> str:
    """A name or an id, less what saving adds: spaces, the ' of `as_text`, and the .0 of pandas."""
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(readable(field).split()).lstrip("'"))


def csv_text(rows: Iterable[Iterable[str]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()
