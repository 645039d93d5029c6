"""Handouts and marks from the releases, graded by the name of their set. No code is run."""

import hashlib
import shutil
import zipfile

import pytest
from conftest import ROOT
from submitted import (
    blank,
    cell,
    grade,
    insert,
    master,
    no_kernel,
    released_handout,
    rows,
    save,
    solved,
    stripped,
)

from ldlab.cli import main
from ldlab.course.assignments.catalogue import FIRST_EDITION, NAMES
from ldlab.course.grading import record
from ldlab.course.grading.script import read_script

pytestmark = pytest.mark.usefixtures(no_kernel.__name__)


def test_the_masters_are_those_of_the_release():
    with zipfile.ZipFile(FIRST_EDITION) as archive:
        content = b"".join(archive.read(f"{name}.ipynb") for name in NAMES)
    assert hashlib.sha256(content).hexdigest()[:16] == "7c28373c18efd702"


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_known_by_its_edition_even_without_metadata(name, tmp_path):
    editions = [master(name, 2), master(name, 1)]
    for edition in (1, 2):
        for notebook in (solved(name, edition), stripped(blank(name, edition))):
            script = read_script(save(tmp_path / "a.ipynb", notebook), editions)
            assert (script.master.edition, script.problems) == (edition, [])


@pytest.mark.parametrize("name", NAMES)
def test_no_question_has_been_reworded_since_it_was_handed_out(name):
    """Other words above an answer would count as a part of it, and so cut it off from its mark."""
    script = read_script(released_handout(name), [master(name, 2), master(name, 1)])
    assert (script.master.edition, script.problems) == (2, [])
    assert {len(cells) for cells in script.answers.values()} == {1}


def test_a_released_record_still_spares_a_second_run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/released/format-1/class", tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(record, "version", lambda _: "0.1.0")
    monkeypatch.setattr(record, "run_script", None)
    assert grade(tmp_path, name=tmp_path / "values-master.ipynb")["ann"]["total"] == "68"


def test_marks_follow_students_whose_files_were_misread(tmp_path):
    notebook = solved(edition=1)
    notebook.cells.remove(cell(notebook, "values-5"))
    insert(notebook, "values-text14", "Retyped, so the release called it missing.", "markdown")
    as_released = {
        "aa_42_9001_values": "aa_42_9001_values,",
        "LATE_anon_q7RtK_9003_values": "LATE_anon_q7RtK_9003_values,",
        "doe_ann1234_question_555_9002_values": "doe_ann1234_question,555",
    }
    for name in as_released:
        save(tmp_path / f"in/{name}.ipynb", solved(edition=1) if "555" in name else notebook)
    grade(tmp_path)
    sheet = tmp_path / "grades-values/marks.csv"
    digests = {row["question"]: row["answer"] for row in rows(sheet) if row["id"] == "1234"}
    lines = ["student,id,question,out_of,mark,comment,answer"]
    for mark, who in enumerate(as_released.values(), 1):
        lost = {} if "555" in who else {"values-5": "missing"}
        lines += [f"{who},{name},10,{mark},,{digest}" for name, digest in (digests | lost).items()]
    sheet.write_text("\n".join(lines))
    totals = {row["id"]: row["total"] for row in grade(tmp_path).values()}
    assert totals == {"42": "64", "q7RtK": "68", "1234": "72"} and len(rows(sheet)) == 12


def test_a_header_with_stale_points_is_no_part_of_an_answer(tmp_path):
    with zipfile.ZipFile(FIRST_EDITION) as archive:
        text = archive.read("values.ipynb").decode().replace('"points": 10', '"points": 12')
    (mine := tmp_path / "values-master.ipynb").write_text(text, "utf-8")
    save(tmp_path / "in/al.ipynb", blank(edition=1))
    assert grade(tmp_path, name=mine)["al"]["written_score"] == "0"
    assert main(["assign", str(mine), str(tmp_path)]) == 0
    assert "**1b (12 points).**" in (tmp_path / "values.ipynb").read_text("utf-8")
