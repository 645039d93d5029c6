"""written.ipynb, the marker's book of written answers, which the marking widget also reads."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ldlab._support.validation import ModelError
from ldlab.course.assignments.master import Master
from ldlab.course.assignments.parameters import with_numbers
from ldlab.course.grading.cells import Cell
from ldlab.course.grading.grades import Grade
from ldlab.course.grading.layouts import Student
from ldlab.course.grading.marks import fingerprint
from ldlab.course.grading.rendering import as_markdown
from ldlab.course.grading.text import joined, number
from ldlab.course.lessons import KERNELSPEC

BOOK, MARKING_NOTEBOOK = "written.ipynb", "mark.ipynb"
_FORMAT = 2
_LOST = "*This answer was not found. Look in the student's own notebook.*"
_OPENER = 'from ldlab.course.grading.marking import Marker\n\nMarker(".")'


class Answer(NamedTuple):
    student: Student
    fingerprint: str
    cells: list[Cell]


@dataclass(eq=False)
class Question:
    """`cells` has its wording, and then the worked solution with its rubric."""

    name: str
    label: str
    out_of: float
    cells: list[Cell] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)


def _notebook(cells: list[dict[str, Any]]) -> str:
    """Built by hand, since nbformat would validate each of a large class's cells."""
    numbered = [{"id": f"cell-{i}", **cell} for i, cell in enumerate(cells)]
    metadata = {"kernelspec": KERNELSPEC, "ldlab": {"format": _FORMAT}}
    notebook = {"cells": numbered, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _text(source: str, pictures: Any = None, **facts: Any) -> dict[str, Any]:
    metadata = {"editable": False, "ldlab": facts}
    return {
        "cell_type": "markdown",
        "source": source,
        "metadata": metadata,
        "attachments": pictures or {},
    }


def _shown(cell: Cell) -> dict[str, Any]:
    shown = as_markdown(cell)
    return _text(shown.source, shown.raw["attachments"])


def _heading(student: Student) -> str:
    label = f"{student.name} ({student.id})" if student.id else student.name
    ticks = "`" * (1 + max(map(len, re.findall("`+", label)), default=0))
    return f"---\n### {ticks} {label} {ticks}"


def _question(master: Master, name: str, label: str) -> list[dict[str, Any]]:
    names, model, most = list(master.cells), master.cells[name], master.written[name]
    wording = master.released[names[names.index(name) - 1]]
    solution = with_numbers(model.source, list(master.cells.values()))
    return [
        _text(f"## {label} ({number(most)} points)", question=[name, label, most]),
        _shown(Cell(wording.cell_type, wording.source, wording)),
        _shown(Cell(model.cell_type, solution, model)),
    ]


def marking_book(grades: Sequence[Grade]) -> str:
    """Question by question: the wording, the solution and rubric, and each student's answer."""
    graded = [grade for grade in grades if grade.script]
    editions = list(dict.fromkeys(grade.master for grade in graded))
    cells = [_text("# Written answers\n\nMark them in `mark.ipynb` or `marks.csv`, beside this.")]
    for master in editions:
        for name in master.written:
            label = f"{name}, edition {master.edition}" if len(editions) > 1 else name
            cells += _question(master, name, label)
            for grade in graded:
                answer = grade.answer(name)
                if grade.master is master and answer != []:
                    facts = [*grade.student, fingerprint(answer)]
                    cells.append(_text(_heading(grade.student), answer=facts))
                    cells += map(_shown, answer) if answer else [_text(_LOST)]
    return _notebook(cells)


def marking_notebook() -> str:
    """One cell, which opens the widget."""
    empty: dict[str, Any] = {"metadata": {}, "outputs": [], "execution_count": None}
    return _notebook([{"cell_type": "code", "source": _OPENER, **empty}])


def read_book(path: Path) -> list[Question]:
    questions: list[Question] = []
    shown: list[Cell] = []  # the cells of the latest question or answer
    try:
        book = json.loads(path.read_bytes())
        if book["metadata"]["ldlab"]["format"] != _FORMAT:
            raise ValueError
        for raw in book["cells"]:
            facts = raw["metadata"].get("ldlab", {})
            if "question" in facts:
                questions.append(Question(*facts["question"]))
                shown = questions[-1].cells
            elif "answer" in facts:
                name, id, digest = facts["answer"]
                shown = []
                questions[-1].answers.append(Answer(Student(name, id), digest, shown))
            else:
                shown.append(Cell("markdown", joined(raw["source"]), raw))
    except (OSError, ValueError, TypeError, LookupError, AttributeError):
        raise ModelError(
            f"{path} is missing, damaged or from another version of ldlab; `ldlab grade` writes it"
        ) from None
    return questions
