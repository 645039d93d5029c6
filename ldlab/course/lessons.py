"""Where the notebooks are, and how they reach a user's folder without harming edits."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ldlab._support.validation import ModelError
from ldlab.course.ledger import DamagedLedger, Ledger

START_PAGE = "00_start.ipynb"
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}

_PACKAGE = Path(__file__).resolve().parent.parent
_LEDGER = ".ldlab-course.json"


def checkout() -> Path | None:
    """The repository that ldlab runs from, or None if it was installed from a wheel."""
    return None if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent


def notebooks() -> list[Path]:
    """The lessons and the lectures that come with ldlab."""
    return sorted(((checkout() or _PACKAGE) / "notebooks").glob("*.ipynb"))


def is_lecture(notebook: Mapping[str, Any]) -> bool:
    settings = notebook.get("metadata", {}).get("ldlab")
    return isinstance(settings, Mapping) and bool(settings.get("lecture"))


def lessons() -> list[Path]:
    """The start page and the lessons, in the order of their file names."""
    return [path for path in notebooks() if not is_lecture(json.loads(path.read_bytes()))]


def _dropped(lesson: Path, folder: Path) -> bool:
    """Whether the user has taken a lesson off their start page, and so out of their course."""
    start = folder / START_PAGE
    if not start.is_file() or lesson.name.encode() in start.read_bytes():
        return False
    return lesson in lessons()


def copy_course(folder: Path) -> list[str]:
    """Add missing notebooks and update untouched ones. Returns the edited, outdated ones."""
    if folder.exists() and not folder.is_dir():
        raise ModelError(f"{folder} is a file; the course needs a folder")
    try:
        ledger = Ledger.load(folder / _LEDGER)
    except DamagedLedger:
        ledger = Ledger(folder)  # every notebook then counts as edited
    outdated = []
    for original in notebooks():
        copy, content = folder / original.name, original.read_bytes()
        if not copy.exists():
            if not (copy in ledger and _dropped(original, folder)):
                ledger.write(copy, content)
        elif ledger.owns(copy) or copy.read_bytes() == content:
            ledger.write(copy, content)
        elif not ledger.wrote(copy, content):
            outdated.append(copy.name)
    ledger.save(folder / _LEDGER)
    return outdated
