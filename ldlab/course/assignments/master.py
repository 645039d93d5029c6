"""A master notebook, and the student's copy that nbgrader makes of it."""

import copy
import logging
import re
import warnings
import zipfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.nbgraderformat import MetadataValidator, ValidationError
from nbgrader.utils import is_grade, is_solution

from ldlab._support.validation import ModelError
from ldlab.course.assignments.catalogue import FIRST_EDITION, NAMES, master_path
from ldlab.course.lessons import KERNELSPEC

# A question's header, such as **2a (8 points).**, and the sum at the top of a set
HEADER = re.compile(r"\*\*(?P<label>[\w.]+(?: [\w.]+)?) \((?P<points>[\d.]+ points?)\)")
_TOTALS = re.compile(r"([\d.]+) points: ([\d.]+) tested automatically.*?(?=\.(?!\d))")

_RELEASE = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ClearOutput,
    preprocessors.ComputeChecksums,
)


def cell_name(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id") or cell.id


def points(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.points) if is_grade(cell) else 0.0


def is_test(cell: NotebookNode) -> bool:
    return is_grade(cell) and not is_solution(cell)


def is_written(cell: NotebookNode) -> bool:
    """Is this an answer that a person marks?"""
    return is_grade(cell) and is_solution(cell)


def describe(position: int, cell: NotebookNode) -> str:
    opening = cell.source.strip().partition("\n")[0][:40]
    return f"cell {position + 1} ({cell_name(cell)}, which begins {opening!r})"


@dataclass(frozen=True, eq=False)
class Master:
    """`cells` and `released` hold the same cells by name, with and without the solutions.

    A master of the first edition promised all of a question's points or none, and is graded so.
    """

    name: str
    edition: int
    cells: dict[str, NotebookNode]
    student_copy: NotebookNode

    @cached_property
    def released(self) -> dict[str, NotebookNode]:
        return dict(zip(self.cells, self.student_copy.cells, strict=True))

    @property
    def questions(self) -> set[str]:
        return {name for name, cell in self.cells.items() if is_grade(cell) or is_solution(cell)}

    @cached_property
    def tests(self) -> dict[str, float]:
        return {name: points(cell) for name, cell in self.cells.items() if is_test(cell)}

    @cached_property
    def written(self) -> dict[str, float]:
        return {name: points(cell) for name, cell in self.cells.items() if is_written(cell)}

    @cached_property
    def out_of(self) -> dict[str, float]:
        """The points of every test and written answer, in the order of the notebook."""
        return {name: points(cell) for name, cell in self.cells.items() if is_grade(cell)}

    @cached_property
    def labels(self) -> dict[str, str]:
        """What students call each test and written answer, such as "2a"."""
        labels, label = {}, None
        for name, cell in self.cells.items():
            if not is_solution(cell) and (header := HEADER.search(cell.source)):
                label = header["label"]
            if is_grade(cell):
                labels[name], label = label or name, None
        return labels


def _state_points(cells: list[NotebookNode]) -> None:
    """Make the points in the text follow those of the tests and answers."""
    total = sum(map(points, cells))
    tested = sum(map(points, filter(is_test, cells)))

    def totals(stated: re.Match[str]) -> str:
        if stated.groups() == (f"{total:g}", f"{tested:g}"):
            return stated[0]
        return f"{total:g} points: {tested:g} tested automatically and {total - tested:g} written"

    below = 0.0  # the points between this cell and the next header
    for cell in reversed(cells):
        below += points(cell)
        if cell.cell_type != "markdown" or is_solution(cell):
            continue
        cell.source = _TOTALS.sub(totals, cell.source)
        headers = len(HEADER.findall(cell.source))
        if headers == 1:
            worth = "1 point" if below == 1 else f"{below:g} points"
            cell.source = HEADER.sub(rf"**\g<label> ({worth})", cell.source)
        if headers:
            below = 0


def _student_copy(master: NotebookNode, stamp: dict[str, object]) -> NotebookNode:
    notebook = copy.deepcopy(master)
    _state_points(notebook.cells)
    silent = logging.Logger(__name__, logging.CRITICAL)
    steps = [step(log=silent) for step in _RELEASE]
    for position, cell in enumerate(notebook.cells):
        # One cell at a time, since nbgrader's errors do not say which is at fault.
        alone = NotebookNode(cells=[cell], metadata=notebook.metadata)
        try:
            for step in steps:
                step.preprocess(alone, {})
        except RuntimeError as error:
            raise RuntimeError(f"{describe(position, master.cells[position])}: {error}") from None
        cell.metadata.pop("execution", None)
        if is_solution(cell):
            cell.pop("attachments", None)
    notebook.metadata = nbformat.from_dict(
        {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}, "ldlab": stamp}
    )
    return notebook


def read_master(path: Path | zipfile.Path) -> Master:
    try:
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.v4.upgrade(nbformat.reads(path.read_text("utf-8"), as_version=4))
        MetadataValidator().validate_nb(notebook)
        stamp = {"format": 1} | notebook.metadata.get("ldlab", {})
        name, edition = stamp.setdefault("assignment", path.stem), int(stamp.get("edition", 1))
        cells = {cell_name(cell): cell for cell in notebook.cells}
        master = Master(name, edition, cells, _student_copy(notebook, stamp))
    except (ValueError, TypeError, RuntimeError, AttributeError, ValidationError) as error:
        reason = str(error).partition("\n")[0]
        raise ModelError(f"{path} is not a valid master notebook: {reason}") from None
    marked = [cell.metadata.get("nbgrader", {}) for cell in notebook.cells]
    if any(marks.get("task") for marks in marked):
        raise ModelError(f"{path} has a task cell; use a manually graded answer cell instead")
    # Only the copy for students has checksums.
    if not master.questions or any("checksum" in marks for marks in marked):
        raise ModelError(
            f"{path} holds no solutions, so it is no master; `ldlab assign --master` writes one"
        )
    return master


@cache
def published(name: str) -> tuple[Master, ...]:
    """Every edition of a built-in set, the newest first; none for any other name."""
    if name not in NAMES:
        return ()
    return read_master(master_path(name)), read_master(zipfile.Path(FIRST_EDITION, f"{name}.ipynb"))
