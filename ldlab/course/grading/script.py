"""A student's notebook laid against the master: what to run, what to read, and what is amiss."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from ldlab.course.assignments.master import Master, is_test, is_written
from ldlab.course.assignments.parameters import parameter_sources
from ldlab.course.grading.cells import Cell, added_beside, parsed, read_cells, same
from ldlab.course.grading.copying import copying_notes
from ldlab.course.grading.inside import RETRY
from ldlab.course.grading.text import listed

_INSTALL_CELL = 'importlib.util.find_spec("ldlab")'  # known by its text, as editors drop ids


class Step(NamedTuple):
    """Code to run. Only a test has points. A second test of the same name is a second try."""

    name: str
    code: str
    points: float | None = None


class PartialCredit(Step):
    """A test in which an answer that is partly right earns part of the points."""


@dataclass
class Script:
    master: Master
    steps: list[Step] = field(default_factory=list)
    # The cells of each answer: none if it was left blank, and no entry if it is lost.
    answers: dict[str, list[Cell]] = field(default_factory=dict)
    tested: dict[str, list[Cell]] = field(default_factory=dict)  # the same cells, by their test
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    answered: bool = False


def _audit(master: Master, found: dict[str | None, list[Cell]]) -> list[str]:
    amiss = defaultdict(list)
    for name, released in master.released.items():
        if released.cell_type != "code" and not is_solution(released):
            continue  # What happens to the prose changes no grade.
        copies, ours = found.get(name, []), (released.source, master.cells[name].source)
        if len(copies) != 1:
            amiss["duplicated cell" if copies else "deleted cell"].append(name)
        if is_solution(released):
            if not is_written(released) and any(cell.kind != "code" for cell in copies):
                amiss["not a code cell"].append(name)
        elif not all(any(same(cell.source, source) for source in ours) for cell in copies):
            amiss["edited test" if is_test(released) else "edited cell"].append(name)
    return [f"{problem}: {listed(names)}" for problem, names in amiss.items()]


def _changed(master: Master, name: str, copies: list[Cell]) -> list[Cell]:
    given = [master.released[name].source]
    if master.cells[name].cell_type == "markdown" and not is_solution(master.cells[name]):
        given.append(master.cells[name].source)  # Older handouts kept the header's stale points.
    return [cell for cell in copies if not any(same(cell.source, source) for source in given)]


def _defined(source: str) -> set[str]:
    return set(map("".join, re.findall(r"^(?:def|class) (\w+)|^(\w+) *=", source, re.MULTILINE)))


def _used(source: str) -> set[str]:
    if tree := parsed(source):
        return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return set(re.findall(r"\w+", source))


def _tests(master: Master, name: str, earlier: list[str], words: dict[str, set[str]]) -> list[Step]:
    """The test; then, if the student's code calls earlier answers, a second try with the master's.

    `earlier` names the answers above this test. `words` has the names that each cell so far uses.
    """
    # A test first restores what it relies on, in case the student has reused one of the names.
    imports = "import ldlab\nfrom ldlab.course.assignments import self_check"
    test = master.cells[name].source
    code = "\n".join([imports, *parameter_sources(master.cells.values()), test])
    if master.edition == 1:
        return [Step(name, code, master.tests[name])]
    lent = []
    for answer in earlier[:-1]:
        solution = master.cells[answer].source
        used = set().union(*(found for cell, found in words.items() if cell != answer))
        if _defined(solution) & used and not _defined(solution) & _used(test):
            lent.append(solution)
    tries = [code, f"{RETRY}({lent!r}, {code!r})"] if lent else [code]
    return [PartialCredit(name, source, master.tests[name]) for source in tries]


def _code_to_run(released: NotebookNode, theirs: list[Cell]) -> list[str]:
    """An edited locked cell runs, for the sake of any added import, and then the original does."""
    sources = [cell.source for cell in theirs if cell.kind == "code"]
    is_replaced = is_solution(released) and bool(sources)
    if is_replaced or "illustration" in released.metadata.get("tags", []):
        return sources
    return [*sources, released.source]


def _added_code(
    cells: list[Cell], names: list[str | None], unrun: set[str]
) -> dict[str | None, list[Step]]:
    """The student's own code cells, by the master's cell that follows them (None at the end)."""
    steps: dict[str | None, list[Step]] = defaultdict(list)
    above = None
    for number, (name, cell) in enumerate(zip(names, cells, strict=True), 1):
        if name is not None:
            above = name
            steps[name] += steps.pop(None, [])
        elif cell.kind == "code" and cell.source.strip() and above not in unrun:
            steps[None].append(Step(f"cell {number}", cell.source))
    return steps


def _steps(
    master: Master, cells: list[Cell], names: list[str | None], changed: dict[str, list[Cell]]
) -> list[Step]:
    """Steps follow the master's order; a cell that the student added stays before its neighbour."""
    # A person marks these from their saved outputs, and an experiment may take long.
    unrun = {name for name in master.written if master.cells[name].cell_type == "code"}
    added = _added_code(cells, names, unrun)
    steps: list[Step] = []
    answers: list[str] = []
    words: dict[str, set[str]] = defaultdict(set)
    for name, released in master.released.items():
        new = added[name]
        if released.cell_type == "code" and not is_test(released) and name not in unrun:
            new += [Step(name, source) for source in _code_to_run(released, changed[name])]
            if is_solution(released):
                answers.append(name)
        for step in new:
            words[step.name] |= _used(step.code)
        steps += new + (_tests(master, name, answers, words) if is_test(released) else [])
    return steps + added[None]


def _answers(
    master: Master, cells: list[Cell], names: list[str | None], changed: dict[str, list[Cell]]
) -> dict[str, list[Cell]]:
    """An answer is its own cell, any that were added around it, and an edited question."""

    def beside(name: str | None, side: int) -> list[Cell]:
        return [cells[i] for i in added_beside(name, names, side)] if name else []

    answers, last_present = {}, None
    typed_into_question: list[Cell] = []
    for name, released in master.released.items():
        if is_solution(released):
            if name in names:
                around = [*beside(name, -1), *changed[name], *beside(name, 1)]
            else:
                around = beside(last_present, 1)
            answer = [cell for cell in [*typed_into_question, *around] if cell.source.strip()]
            if answer or name in names:
                answers[name] = answer
        typed_into_question = changed[name] if released.cell_type == "markdown" else []
        last_present = name if name in names else last_present
    return answers


def read_script(path: Path, editions: Sequence[Master]) -> Script:
    master, cells, names = read_cells(path, editions)
    found: dict[str | None, list[Cell]] = defaultdict(list)
    for name, cell in zip(names, cells, strict=True):
        found[name].append(cell)
    changed = {name: _changed(master, name, found[name]) for name in master.cells}
    answers = _answers(master, cells, names, changed)
    script = Script(master, _steps(master, cells, names, changed), answers)
    latest: list[Cell] = []
    for name, released in master.released.items():
        if is_solution(released):
            latest = answers.get(name, [])
        elif is_test(released):
            script.tested[name] = latest
    script.problems = _audit(master, found)
    own = [cell for cell in found[None] if _INSTALL_CELL not in cell.source]
    script.answered = any(answers.values()) or any(cell.source.strip() for cell in own)
    if any(re.search("BEGIN (SOLUTION|HIDDEN TESTS)", cell.source) for cell in cells):
        script.notes.append("holds cells of the published master")
    script.notes += copying_notes(master, answers)
    return script
