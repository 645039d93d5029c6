"""The numbers that an instructor varies: their ranges, and the worked solutions that quote them."""

import ast
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution

from ldlab._support.validation import ModelError

_RANGE = re.compile(
    r"^(?P<name>\w+) *[=:].*#.*?(?P<whole>whole number )?from (?P<low>-?[\d.]*\d) to "
    r"(?P<high>-?[\d.]*\d)",
    re.MULTILINE,
)
_QUOTED = re.compile(r"\{eval\}`([^`]+)`")  # MyST's notation


def parameter_sources(cells: Iterable[NotebookNode]) -> list[str]:
    return [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])]


def _values(cells: list[NotebookNode]) -> dict[str, Any]:
    names = {"np": np, "math": math}
    try:
        exec("\n".join(parameter_sources(cells)), names)
    except Exception as error:
        raise ModelError(f"the parameters' cell raises {type(error).__name__}: {error}") from None
    return names


def check_ranges(cells: list[NotebookNode], published: list[NotebookNode]) -> None:
    """A parameter's range is in its comment. If that is gone, the published one still holds."""
    sources = "\n".join(parameter_sources([*published, *cells]))
    ranges = {found["name"]: found for found in _RANGE.finditer(sources)}
    whole = {found["name"] for found in _RANGE.finditer(sources) if found["whole"]}
    values = _values(cells) if ranges else {}
    for name, stated in ranges.items():
        if name not in values:
            continue
        value, kind = values[name], int if name in whole else int | float
        if not (isinstance(value, kind) and float(stated["low"]) <= value <= float(stated["high"])):
            noun = "whole number" if name in whole else "number"
            raise ModelError(
                f"{name} = {value!r} is out of range: it must be a {noun} "
                f"from {stated['low']} to {stated['high']}"
            )


def with_numbers(text: str, cells: list[NotebookNode]) -> str:
    """Replace each {eval}`expression`, which may use the parameters and the answers' functions."""
    if not _QUOTED.search(text):
        return text
    names = _values(cells)
    try:
        for cell in cells:
            if cell.cell_type == "code" and is_solution(cell) and not is_grade(cell):
                body = ast.parse(cell.source).body
                functions: list[ast.stmt] = [s for s in body if isinstance(s, ast.FunctionDef)]
                exec(compile(ast.Module(functions, []), "master", "exec"), names)
        return _QUOTED.sub(lambda found: f"{eval(found[1], names):.4g}", text)
    except Exception as error:
        raise ModelError(
            f"an {{eval}} in the answer that begins {text[:40]!r} raises "
            f"{type(error).__name__}: {error}"
        ) from None
