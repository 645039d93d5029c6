"""Notebooks as students hand them in, and the `ldlab grade` command as an instructor runs it."""

import copy
import csv
import html
import json
import re
from pathlib import Path

import jsonschema
import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.utils import is_solution

from ldlab.cli import main
from ldlab.course.assignments.master import published
from ldlab.course.grading import record
from ldlab.course.grading.scoring import Result


def _skip_repeated_checks(monkeypatch):
    """nbgrader checks its own schema again for each cell of a master, which takes long."""
    validator = jsonschema.validators.validator_for(MetadataValidator().schema)
    monkeypatch.setattr(validator, "check_schema", lambda *_, **__: None)


@pytest.fixture
def quick_commands(monkeypatch):
    _skip_repeated_checks(monkeypatch)


@pytest.fixture
def no_kernel(monkeypatch):
    """No code is run, and every test counts as passed."""
    _skip_repeated_checks(monkeypatch)
    monkeypatch.setattr(record, "run_script", passes)


def master(name, edition=2):
    return published(name)[-edition]


def blank(name="values", edition=2):
    return copy.deepcopy(master(name, edition).student_copy)


def solved(name="values", edition=2):
    notebook = blank(name, edition)
    for answer in filter(is_solution, notebook.cells):
        lines = master(name, edition).cells[answer.id].source.splitlines()
        answer.source = "\n".join(line for line in lines if " SOLUTION" not in line)
    return notebook


def released_handout(name):
    """The path of a handout of commit 1a4c243, with its code questions solved."""
    path = "class/in/ann.ipynb" if name == "values" else f"handouts/{name}.ipynb"
    return Path(__file__).parent / "released/release-1a4c243" / path


def cell(notebook, name):
    return next(found for found in notebook.cells if found.id == name)


def insert(notebook, after, source, kind="code"):
    new = getattr(nbformat.v4, f"new_{kind}_cell")(source)
    notebook.cells.insert(notebook.cells.index(cell(notebook, after)) + 1, new)
    return new


def save(path, notebook):
    """Unvalidated, since some of these are meant to be faulty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook))
    return path


def rows(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def passes(steps, *_):
    """In place of `run_script`, for tests that need no kernel."""
    return Result({step.name: step.points for step in steps if step.points is not None})


def stripped(notebook):
    """As some editors save it: with no ids and no metadata."""
    cells = [{"cell_type": found.cell_type, "source": found.source} for found in notebook.cells]
    return {"cells": cells}


def feedback(folder, row, name="values"):
    page = (folder / f"grades-{name}/feedback" / row["feedback"]).read_text("utf-8")
    return html.unescape(re.sub("<[^>]+>", "", page.partition("<body")[2]))


def refusal(folder, capsys, *options):
    """The one line with which grading `folder`/in stops."""
    out = str(folder / "grades.csv")
    assert main(["grade", "values", str(folder / "in"), "--out", out, *options]) == 1
    return capsys.readouterr().err.splitlines()[-1]


def grade(folder, *options, name="values"):
    """Grade `folder`/in, and return the rows by student."""
    out = folder / "grades.csv"
    assert main(["grade", str(name), str(folder / "in"), "--out", str(out), *options]) == 0
    return {row["student"]: row for row in rows(out)}
