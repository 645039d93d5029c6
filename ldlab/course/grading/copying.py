"""Noticing that a notebook's answers are the published ones. It leads to a note, and no penalty."""

import ast
import re
from collections.abc import Mapping
from functools import lru_cache

from nbgrader.utils import is_solution

from ldlab.course.assignments.master import Master, is_written, published
from ldlab.course.grading.cells import Cell, parsed

_SHARE = 0.75  # that must match: less would flag chance agreement, and more would miss an edit
_WORDS = 5  # in a phrase: fewer would match by chance, and more would miss a light rewording


@lru_cache(256)
def _bodies(source: str) -> frozenset[str]:
    """The functions in some code, without comments, docstrings, layout or local names."""
    tree, bodies = parsed(source), set()
    for function in tree.body if tree else []:
        if isinstance(function, ast.FunctionDef):
            if ast.get_docstring(function) is not None:
                del function.body[0]
            variables = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
            assigned = [node.id for node in variables if isinstance(node.ctx, ast.Store)]
            for node in variables:
                node.id = str(assigned.index(node.id)) if node.id in assigned else node.id
            try:
                bodies.add(str([ast.dump(statement) for statement in function.body]))
            except (RecursionError, ValueError):
                continue
    return frozenset(bodies)


@lru_cache(256)
def _phrases(source: str) -> frozenset[tuple[str, ...]]:
    """The runs of words in an answer, up to its numbers and rubric."""
    worked = re.split(r"\*With this class's|\*\*Rubric|# Rubric", source)[0]
    words = re.findall(r"\w+", worked.casefold())
    return frozenset(zip(*(words[i:] for i in range(_WORDS)), strict=False))


def _is_copy(source: str, solution: str, written: bool) -> bool:
    if written:
        return len(_phrases(source) & _phrases(solution)) > _SHARE * len(_phrases(solution))
    return bool(_bodies(solution)) and _bodies(solution) <= _bodies(source)


def copying_notes(master: Master, answers: Mapping[str, list[Cell]]) -> list[str]:
    notes = []
    for kind, written in (("code", False), ("written", True)):
        names = [
            name
            for name, cell in master.cells.items()
            if is_solution(cell) and is_written(cell) == written
        ]
        copies = sum(
            any(
                _is_copy(cell.source, edition.cells[name].source, written)
                for edition in (master, *published(master.name))
                for cell in answers.get(name, [])
                if name in edition.cells
            )
            for name in names
        )
        # In the first edition, every answer must match.
        if copies >= max(2, len(names) * (_SHARE if master.edition > 1 else 1)):
            notes.append(f"{copies} of {len(names)} {kind} answers match the published solutions")
    return notes
