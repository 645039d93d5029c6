"""The cells of a student's notebook, and which of the master's cells each one is."""

import ast
import json
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader.utils import is_solution

from ldlab.course.assignments.catalogue import NAMES
from ldlab.course.assignments.master import Master, is_written
from ldlab.course.grading.text import joined, letters

_MAX_MEGABYTES = 100
# Edited prose is recognised by this many letters at its start. Fewer could confuse two cells, and
# more would allow fewer edits.
_OPENING = 60


class Unusable(Exception):
    """A file that cannot be graded. The message is its status."""


class Cell(NamedTuple):
    kind: str
    source: str
    raw: dict[str, Any]  # as saved, with its outputs and attachments; nothing in it is checked


def _dig(tree: Any, *keys: str) -> str | None:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree if isinstance(tree, str) else None


def _read(path: Path) -> tuple[list[Cell], str | None]:
    """The cells, and the set that the file says it is. Editors break the schema in harmless ways,
    so this asks for less than nbformat does."""
    try:
        if not path.is_file():
            raise Unusable("broken file: not a regular file")
        size = path.stat().st_size
        if size == 0:
            raise Unusable("broken file: empty")
        if size > _MAX_MEGABYTES * 2**20:
            raise Unusable(f"broken file: over {_MAX_MEGABYTES} MB")
        notebook = json.loads(path.read_bytes())
        cells = [Cell(raw["cell_type"], joined(raw["source"]), raw) for raw in notebook["cells"]]
    except OSError as error:
        raise Unusable(f"broken file: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Unusable("broken file: cut short, or not a notebook") from None
    return cells, _dig(notebook, "metadata", "ldlab", "assignment")


def parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@lru_cache(1024)
def _syntax(source: str) -> str | None:
    tree = parsed(source)
    try:
        return ast.dump(tree) if tree and tree.body else None
    except (RecursionError, ValueError):
        return None


def same(first: str, second: str) -> bool:
    """Equal but for layout, which a formatter may change unasked."""
    if first.split() == second.split():
        return True
    return _syntax(second) is not None and _syntax(first) == _syntax(second)


def _by_id_or_text(cells: list[Cell], master: Master) -> list[str | None]:
    texts = Counter(cell.source.strip() for cell in master.released.values())
    by_text = {cell.source.strip(): name for name, cell in master.released.items()}

    def name(cell: Cell) -> str | None:
        for id in _dig(cell.raw, "metadata", "nbgrader", "grade_id"), _dig(cell.raw, "id"):
            if id in master.cells:
                return id
        text = cell.source.strip()
        return by_text[text] if text and texts[text] == 1 else None

    return [name(cell) for cell in cells]


def added_beside(name: str, names: list[str | None], side: int) -> list[int]:
    """Where the student's own cells are, just above (side -1) or below (side 1) the cell `name`."""
    start = end = names.index(name) + side
    while 0 <= end < len(names) and names[end] in (None, name):
        end += side
    return [i for i in sorted(range(start, end, side)) if names[i] is None]


def _resembles(cell: Cell, given: Any) -> bool:
    if given.cell_type == "code":
        return cell.kind == "code" and same(cell.source, given.source)
    opening = letters(given.source[: 4 * _OPENING])[:_OPENING]
    return len(opening) > 20 and letters(cell.source[: 8 * _OPENING]).startswith(opening)


def _identify(cells: list[Cell], master: Master) -> list[str | None]:
    """The master's name for each cell: by its id, else by its text, else by its place."""
    names = _by_id_or_text(cells, master)
    for name, given in master.released.items():
        if name not in names and not is_solution(given):
            like = (i for i, cell in enumerate(cells) if not names[i] and _resembles(cell, given))
            if (found := next(like, None)) is not None:
                names[found] = name
    # An answer that lost its id, or was retyped, is among the cells that follow its question.
    for (question, _), (name, answer) in pairwise(master.released.items()):
        if is_solution(answer) and name not in names and question in names:
            below = added_beside(question, names, 1)
            fitting = [i for i in below if cells[i].kind == answer.cell_type]
            places = fitting or (below if is_written(answer) else [])
            if places:
                names[places[0]] = name
    return names


def read_cells(
    path: Path, editions: Sequence[Master]
) -> tuple[Master, list[Cell], list[str | None]]:
    """The edition that this notebook was made from, its cells, and the master's name for each."""
    cells, claims = _read(path)
    texts = {letters(cell.source[:5000]) for cell in cells}

    def shared(edition: Master) -> int:
        return sum(letters(cell.source) in texts for cell in edition.student_copy.cells)

    master = max(editions, key=shared) if len(editions) > 1 else editions[0]
    names = _identify(cells, master)
    if claims != master.name and claims in NAMES:
        raise Unusable(f"wrong assignment: this is {claims}")
    if claims not in (None, master.name) or not master.questions & set(names):
        raise Unusable(f"wrong assignment: this is not {master.name}")
    return master, cells, names
