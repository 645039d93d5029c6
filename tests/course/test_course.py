"""Copying the course, rebuilding it, and checking exercises."""

import importlib
import json
import pkgutil

import nbformat
import numpy as np
import pytest
import sympy

from ldlab import ModelError
from ldlab._support.files import write_atomically
from ldlab.cli import main
from ldlab.cli.rebuild import rebuild
from ldlab.course import check, exercises, lessons
from ldlab.course.checks import Exercise

EXERCISES = {
    f"{module.name}.{name}": exercise
    for module in pkgutil.iter_modules(exercises.__path__)
    for name, exercise in importlib.import_module(
        f"{exercises.__name__}.{module.name}"
    ).EXERCISES.items()
}


@pytest.mark.parametrize("name", [n for n, e in EXERCISES.items() if isinstance(e, Exercise)])
def test_each_misconception_gets_its_own_hint(name):
    exercise = EXERCISES[name]
    for hint, mistake in exercise.mistakes.items():
        verdict = check(name, mistake() if callable(mistake) and not exercise.cases else mistake)
        assert not verdict and verdict.message == hint


@pytest.mark.parametrize("name", EXERCISES)
def test_nonsense_gets_a_verdict_not_a_traceback(name):
    for answer in ("nonsense", np.full((2, 7), np.nan), sympy.Symbol("z"), lambda *_: 1 / 0, ...):
        assert not check(name, answer)


def test_copying_updates_untouched_lessons_and_never_edited_ones(tmp_path, monkeypatch, capsys):
    shipped, mine = [tmp_path / f"{name}.ipynb" for name in "abc"], tmp_path / "my course"
    monkeypatch.setattr(lessons, "notebooks", lambda: shipped)

    def release(text):
        for lesson in shipped:
            lesson.write_text(text)
        assert main(["lab", str(mine), "--copy-only"]) == 0
        return [(mine / lesson.name).read_text() for lesson in shipped]

    assert release("first") == ["first"] * 3
    (mine / "a.ipynb").write_text("my notes")
    (mine / "b.ipynb").unlink()
    assert release("first") == ["my notes", "first", "first"]
    assert "Kept" not in capsys.readouterr().out
    assert release("second") == ["my notes", "second", "second"]
    assert "Kept your a.ipynb" in capsys.readouterr().out
    (mine / ".ldlab-course.json").write_text("damaged")
    assert release("third") == ["my notes", "second", "second"]


def test_a_lesson_taken_off_the_start_page_stays_deleted(tmp_path):
    lessons.copy_course(tmp_path)
    start, kept, dropped = (tmp_path / path.name for path in lessons.lessons()[:3])
    start.write_text(f"- [Our one lesson]({kept.name})")
    for path in set(tmp_path.glob("*.ipynb")) - {start}:
        path.unlink()
    lessons.copy_course(tmp_path)
    lectures = {path.name for path in set(lessons.notebooks()) - set(lessons.lessons())}
    assert {path.name for path in tmp_path.glob("*.ipynb")} == {start.name, kept.name, *lectures}
    start.write_text(f"- [Back again]({dropped.name})")
    lessons.copy_course(tmp_path)
    assert dropped.exists()


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_atomically(tmp_path / "file", "old")
    with pytest.raises(UnicodeError):
        write_atomically(tmp_path / "file", "\ud800")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.slow
def test_rebuild_saves_tagged_pictures_and_leaves_a_failing_notebook_alone(tmp_path):
    path = tmp_path / "lesson.ipynb"
    cell = nbformat.v4.new_code_cell("import ldlab\nldlab.widgets.MazeValues()")
    cell.metadata.tags = ["figure:maze"]
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata={"ldlab": {"lecture": True}}), path
    )
    assert rebuild(path, tmp_path) == ["maze.png"]
    assert (tmp_path / "maze.png").read_bytes().startswith(b"\x89PNG")
    assert "widget-view" not in path.read_text()
    assert lessons.is_lecture(json.loads(path.read_bytes()))
    for source, cause in {"1 / 0": "ZeroDivisionError", "1": "figure:maze has no picture"}.items():
        cell.source = source
        path.write_text(broken := nbformat.writes(nbformat.v4.new_notebook(cells=[cell])))
        with pytest.raises(ModelError, match=cause):
            rebuild(path, tmp_path)
        assert path.read_text() == broken


def test_learn_prints_one_json_object_and_progress_apart(capsys):
    assert main(["learn", "tmaze", "--bits", "1", "--seed", "0", "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert result["discrepancy_after"] < result["discrepancy_before"]
    assert 1 < result["expected_return"] <= 4 * 0.9**6
    assert "100%" in printed.err


def test_a_mistake_on_the_command_line_is_one_message(capsys):
    assert main(["learn", "tmaze", "--bits", "-1"]) == 1
    assert capsys.readouterr().err.startswith("ldlab: bits must be")
