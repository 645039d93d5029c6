"""What `ldlab grade` reads and writes. No code is run: every test counts as passed."""

import copy
import json
import os
import re
from html.parser import HTMLParser

import nbformat
import pytest
from bs4 import BeautifulSoup
from submitted import (
    blank,
    cell,
    feedback,
    grade,
    insert,
    master,
    no_kernel,
    refusal,
    rows,
    save,
    solved,
    stripped,
)

from ldlab.cli import main
from ldlab.course.assignments.catalogue import NAMES
from ldlab.course.grading.cells import Cell
from ldlab.course.grading.rendering import cell_html, prose_html
from ldlab.course.grading.script import read_script
from ldlab.course.grading.text import as_text

pytestmark = pytest.mark.usefixtures(no_kernel.__name__)


def test_unusable_files_get_a_row_that_says_why(tmp_path, capsys):
    folder = tmp_path / "in"
    text = save(folder / "good.ipynb", solved()).read_text()
    (folder / "cut.ipynb").write_text(text[:5000])
    (folder / "empty.ipynb").touch()
    (folder / "binary.ipynb").write_bytes(bytes(range(256)))
    (folder / "bom.ipynb").write_text(text.replace("\\n", "\\r\\n"), "utf-8-sig")
    (folder / "paper.pdf").touch()
    (folder / "README.txt").touch()
    (folder / "nothing").mkdir()
    save(folder / "odd.ipynb", {"cells": [None]})
    save(folder / "other.ipynb", solved("memory"))
    save(folder / "lesson.ipynb", nbformat.v4.new_notebook())
    save(folder / "roe_111_222_values.ipynb", solved())
    save(folder / "roe_111_333_values.ipynb", blank())
    save(folder / "doe_LATE_444_555_values.ipynb", solved())
    graded = grade(tmp_path)
    broken = "broken file: cut short, or not a notebook"
    assert {student: (row["score"], row["status"]) for student, row in graded.items()} == {
        **dict.fromkeys(["good", "bom", "doe"], ("60", "ok")),
        **dict.fromkeys(["cut", "binary", "odd"], ("0", broken)),
        "empty": ("0", "broken file: empty"),
        "paper": ("0", "no notebook: found paper.pdf"),
        "nothing": ("0", "no notebook: found no files"),
        "other": ("0", "wrong assignment: this is memory"),
        "lesson": ("0", "wrong assignment: this is not values"),
        "roe": ("60", "2 notebooks: took roe_111_222_values.ipynb (the latest: no answers)"),
    }
    assert graded["doe"]["notes"].startswith("late;") and graded["cut"]["total"] == ""
    assert "Ignored README.txt" in capsys.readouterr().out


def test_editors_that_drop_metadata_or_reformat_do_no_harm(tmp_path):
    def script(notebook):
        return read_script(save(tmp_path / "a.ipynb", notebook), [master("values")])

    usual, notebook = script(solved()), solved()
    notebook.metadata = {}
    for found in notebook.cells:
        found.metadata = {}
    cell(notebook, "values-3a-test").source = "self_check(\n  'values.chain', state_chain\n)\n"
    assert script(notebook).steps == usual.steps and not script(notebook).problems
    bare = script(stripped(notebook))
    assert bare.steps == usual.steps and not bare.problems


def test_a_blank_duplicate_does_not_undo_an_answer(tmp_path):
    notebook = solved()
    notebook.cells.append(copy.deepcopy(cell(blank(), "values-3a")))
    script = read_script(save(tmp_path / "a.ipynb", notebook), [master("values")])
    assert script.problems == ["duplicated cell: values-3a"]
    assert "NotImplementedError" not in str(script.steps)


def test_the_project_is_read_but_not_run(tmp_path):
    notebook = solved("gvd")
    picture = nbformat.v4.new_output(
        "display_data", {"image/png": "cGljdHVyZQ==", "text/html": "<b>"}
    )
    insert(notebook, "gvd-6a", "an_hour_of_work()").outputs = [picture]
    script = read_script(save(tmp_path / "in/a.ipynb", notebook), [master("gvd")])
    assert "an_hour_of_work" not in str(script.steps)
    grade(tmp_path, name="gvd")
    book = nbformat.read(tmp_path / "grades-gvd/written.ipynb", as_version=4)
    nbformat.validate(book)
    (shown,) = (found for found in book.cells if "an_hour_of_work" in found.source)
    assert shown.attachments == {"0.png": {"image/png": "cGljdHVyZQ=="}}
    assert {found.cell_type for found in book.cells} == {"markdown"}


def test_names_stay_text(tmp_path):
    names = ["=1+1", "+cmd", "-2", "@SUM(A1)", "007", "1e5", "3-4", "TRUE", "=1-1"]
    for name in [*names, "Zoë, O'Neil", "12345"]:
        save(tmp_path / f"in/{name}.ipynb", solved())
    expected = {f"'{name}" for name in names} | {"Zoë, O'Neil", "12345"}
    graded = grade(tmp_path)
    assert set(graded) == expected and graded["'=1+1"]["file"] == "'=1+1.ipynb"
    assert {row["student"] for row in rows(tmp_path / "grades-values/marks.csv")} == expected
    assert len(list((tmp_path / "grades-values/feedback").iterdir())) == len(expected)
    assert as_text(" \t=x") == "' \t=x"


def test_an_edited_grades_file_is_kept(tmp_path, capsys):
    save(tmp_path / "in/al.ipynb", solved())
    (tmp_path / "grades.csv").write_text("student,bonus\nal,5\n")
    grade(tmp_path)
    assert "grades-kept-1.csv" in capsys.readouterr().out
    book = tmp_path / "grades-values/written.ipynb"
    save(book, json.loads(book.read_bytes()) | {"metadata": {}})  # as if opened and autosaved
    save(tmp_path / "in/bo.ipynb", solved())
    grade(tmp_path)
    (kept,) = (tmp_path / "grades-values").glob("*kept*")
    assert kept.read_text() == "student,bonus\nal,5\n"


def test_results_among_the_submissions_are_nobodys(tmp_path, monkeypatch):
    save(tmp_path / "al.ipynb", solved())
    monkeypatch.chdir(tmp_path)
    assert main(["grade", "values", "."]) == main(["grade", "values", "."]) == 0
    assert [row["student"] for row in rows(tmp_path / "grades.csv")] == ["al"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent"], "not a folder"),
        (["in/al.ipynb.zip"], "not a folder"),
        (["cut.zip"], "cannot unzip"),
        (["in", "--jobs", "0"], "--jobs"),
        (["in", "--roster", "absent.csv"], "absent.csv"),
        (["empty"], "no submissions"),
        (["in", "--out", "in/al.ipynb"], "must name a .csv"),
        (["in", "--timeout", "nan"], "positive"),
        (["in", "--seed", "-1"], "--seed"),
        (["in", "--out", "newer.csv"], "newer ldlab"),
    ],
)
def test_bad_commands_are_explained(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in/al.ipynb", solved())
    os.mkdir("empty")
    (tmp_path / "cut.zip").write_bytes(b"PK")
    os.mkdir("newer-values")
    (tmp_path / "newer-values/.ldlab-grades.json").write_text(json.dumps({"format": 2}))
    assert main(["grade", "values", *words]) == 1
    assert message in capsys.readouterr().err


def written_answers(tmp_path, notebook, name="values"):
    script = read_script(save(tmp_path / "a.ipynb", notebook), [master(name)])
    answers = {question: script.answers.get(question) for question in master(name).written}
    return {q: cells and [found.source for found in cells] for q, cells in answers.items()}


@pytest.mark.parametrize("name", NAMES)
def test_every_answer_is_found_without_ids(name, tmp_path):
    for notebook, cells in (solved(name), 1), (blank(name), 0):
        usual = written_answers(tmp_path, notebook, name)
        assert {len(answer) for answer in usual.values()} == {cells}
        assert written_answers(tmp_path, stripped(notebook), name) == usual


@pytest.mark.parametrize("editor", [lambda notebook: notebook, stripped])
def test_the_cells_after_a_question_count_as_its_answer(editor, tmp_path):
    notebook = blank()
    for name in ("values-1b", "values-2b", "values-5", "values-text14"):
        notebook.cells.remove(cell(notebook, name))
    insert(notebook, "values-text4", "And the rest.", "markdown")
    insert(notebook, "values-text4", "Retyped.", "markdown")
    insert(notebook, "values-text6", "# in a code cell")
    insert(notebook, "values-4d-test", "The question is gone too.", "markdown")
    cell(notebook, "values-text16").source += "\n\nTyped into the question."
    assert written_answers(tmp_path, editor(notebook)) == {
        "values-1b": ["Retyped.", "And the rest."],
        "values-2b": ["# in a code cell"],
        "values-5": ["The question is gone too."],
        "values-6": [cell(notebook, "values-text16").source],
    }


def test_a_handout_with_an_install_cell_is_like_any_other(tmp_path):
    address = "https://example.org/course/ldlab"
    assert main(["assign", "values", str(tmp_path / "in"), "--repository", address]) == 0
    notebook = nbformat.read(tmp_path / "in/values.ipynb", as_version=4)
    assert address in notebook.cells[1].source
    save(tmp_path / "in/bare.ipynb", stripped(notebook))
    assert [(r["status"], r["notes"]) for r in grade(tmp_path).values()] == [("no answers", "")] * 2


def test_published_answers_are_noted_and_cost_nothing(tmp_path):
    disguised, honest = solved(), solved()
    for found in disguised.cells:
        if found.cell_type == "code" and found.id not in master("values").tests:
            found.source = re.sub(r"\bjoint\b", "mine", re.sub(r"    # .*\n", "", found.source))
    assert "mine" in cell(disguised, "values-3c").source
    for question in ("1b", "2b", "5", "6"):
        cell(honest, f"values-{question}").source = "In my own words."
    for question in ("1a", "2a", "4a"):
        cell(honest, f"values-{question}").source += "\n    pass"
    save(tmp_path / "in/disguised.ipynb", disguised)
    save(tmp_path / "in/honest.ipynb", honest)
    graded = grade(tmp_path)
    row = graded["disguised"]
    assert (row["score"], row["status"], graded["honest"]["notes"]) == ("60", "ok", "")
    assert "9 of 9 code answers match" in row["notes"] and "4 of 4 written" in row["notes"]
    assert "published" not in feedback(tmp_path, row)


def test_feedback_is_one_page_on_which_a_students_text_stays_text(tmp_path):
    notebook = blank()
    answer = cell(notebook, "values-1b")
    answer.source = (
        "<script>x</script>\n\n"
        r"$\text{<img src=x onerror=y>}$ $\href{javascript:z}{a}$ $\frac{1}{$ "
        r"$\gamma^2$ [a](javascript:z) ![far](https://example.org/a.png) ![near](attachment:a.png) "
        "![pasted](data:image/gif;base64,R0lG)"
    )
    answer.attachments = {"a.png": {"image/png": '"><b>'}, "b.png": {"image/jpeg": "AAAA"}}
    save(tmp_path / "in/<b>al.ipynb", notebook)
    (row,) = grade(tmp_path).values()
    page = (tmp_path / "grades-values/feedback" / row["feedback"]).read_text("utf-8")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not {"script", "link"} & {tag for tag, _ in tags}
    assert [a["src"][:15] for tag, a in tags if tag == "img"] == [
        "data:image/png;",
        "data:image/gif;",
        "data:image/jpeg",
    ]
    assert all(a.get("href", "#").startswith("#") and "onerror" not in a for _, a in tags)
    assert "<msup><mi>γ</mi><mn>2</mn></msup>" in page
    text = feedback(tmp_path, row)
    assert "<b>al" in text and "Derive your three answers" in text and "2b: 0 of 10" in text
    assert not re.search("Rubric|self_check|How this works|YOUR ANSWER", text)


@pytest.mark.parametrize(
    ("table", "cells"),
    [
        ("| a | b |\n|---|---|\n| $P(s|o)$ | 1 |", ["P(s|o)", "1"]),
        ("| a | b |\n|---|---|\n| $ |x| $ | $$\\|y\\|$$ |", ["|x|", "‖y‖"]),
        ("| a | b |\n|---|---|\n| \\\\(p|q\\\\) | $a*b$, $c*d$", ["p|q", "a*b, c*d"]),
        ("| a | b |\n|---|---|\n| $5 | $6 |", ["$5", "$6"]),
        ("| a | b |\n|---|---|\n| `$x$` | \\$y\\$ |", ["$x$", "$y$"]),
        ("Text\n| a | b |\n|---|---|\n| 1 |", ["1", ""]),
        ("- x\n\n  | a | b |\n  |---|---|\n  | 1 | 2 |", ["1", "2"]),
        ("> | a | b |\n> |---|---|\n> | 1 | 2 |", ["1", "2"]),
    ],
)
def test_a_table_keeps_its_cells(table, cells):
    found = BeautifulSoup(prose_html(table), "html.parser").find_all("td")
    assert [td.get_text() for td in found] == cells


@pytest.mark.parametrize("text", ["&#xE000;7&#xE000;", "[a](b '&#xE000;7&#xE000;')"])
def test_text_that_looks_like_a_formulas_placeholder_stays_text(text):
    page = prose_html(f"$x$ {text}")
    assert "\ue0007\ue000" in page and page.count("<math") == 1


@pytest.mark.parametrize("name", NAMES)
def test_every_formula_of_a_master_is_drawn_and_its_code_is_left_alone(name):
    for found in master(name).cells.values():
        page = BeautifulSoup(cell_html(Cell(found.cell_type, found.source, {})), "html.parser")
        if found.cell_type == "code":
            assert page.get_text().strip() == found.source.strip()
        else:
            drawn = page.get_text().replace("$LaTeX$", "")  # which the instructions have as code
            assert not set(drawn) & set("$\\"), found.id


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: "[" * 10**5,
        lambda saved: [],
        lambda saved: saved | {"seed": float("inf")},
        lambda saved: saved | {"results": {"a": {"earned": None}}},
        lambda saved: saved | {"results": {"a": {"earned": {"b": "8"}}}},
        lambda saved: saved | {"results": {"a": {"problems": [3]}}},
    ],
)
def test_a_damaged_record_is_named(damage, tmp_path, capsys):
    save(tmp_path / "in/al.ipynb", solved())
    grade(tmp_path)
    path = tmp_path / "grades-values/.ldlab-grades.json"
    damaged = damage(json.loads(path.read_bytes()))
    path.write_text(damaged if isinstance(damaged, str) else json.dumps(damaged))
    assert "is damaged; delete it" in refusal(tmp_path, capsys)


def test_a_result_that_has_lost_a_question_is_run_again(tmp_path):
    save(tmp_path / "in/al.ipynb", solved())
    grade(tmp_path)
    path = tmp_path / "grades-values/.ldlab-grades.json"
    saved = json.loads(path.read_bytes())
    (result,) = saved["results"].values()
    del result["earned"]["values-1a-test"]
    path.write_text(json.dumps(saved))
    assert grade(tmp_path)["al"]["score"] == "60"
