"""The parts of the web edition that can be tested without building all of it."""

import json
import re

import nbformat
import pytest
from instructor import LIVE, PANEL, PNG, code, prose, save
from nbformat.v4 import new_notebook, new_output

from ldlab import ModelError, widgets
from ldlab.cli import main
from ldlab.course import ledger
from ldlab.course.lessons import START_PAGE
from ldlab.course.site.baking import Baker, bake, plan_for
from ldlab.course.site.folder import publish
from ldlab.course.site.outline import read_course
from ldlab.course.site.pages import Site
from ldlab.course.site.plans import PLANS, Plan
from ldlab.course.site.running import runner
from ldlab.course.site.subjects import as_subject

RECORD = ".ldlab-site.json"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_second_export_replaces_and_removes_only_its_own_files(tmp_path):
    publish(tmp_path, {"index.html": b"1", "a/old.js": b"1", "a/edited.js": b"1"})
    (tmp_path / "CNAME").write_bytes(b"mine")
    (tmp_path / "a/edited.js").write_bytes(b"mine")
    publish(tmp_path, {"index.html": b"2"})
    assert contents(tmp_path) == {"index.html": b"2", "CNAME": b"mine", "a/edited.js": b"mine"}


def test_pages_of_the_first_release_are_replaced(tmp_path):
    head = '<!doctype html><html lang="en"><head><meta charset="utf-8">'
    (tmp_path / "index.html").write_text(f'{head}<meta name="generator" content="ldlab export">')
    publish(tmp_path, {"index.html": b"new"})
    assert contents(tmp_path) == {"index.html": b"new"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("lesson.ipynb", "changed after"), ("new.html", "not written by"), ("_static", "is a file")],
)
def test_a_file_of_the_users_stops_the_whole_export(name, cause, tmp_path):
    publish(tmp_path, {"index.html": b"1", "lesson.ipynb": b"1"})
    (tmp_path / name).write_bytes(b"my work")
    before = contents(tmp_path)
    names = "index.html", "lesson.ipynb", "new.html", "_static/site.css"
    with pytest.raises(ModelError, match=f"{name}.* {cause}"):
        publish(tmp_path, dict.fromkeys(names, b"2"))
    assert contents(tmp_path) == before


def test_a_users_file_that_equals_ours_stays_the_users(tmp_path):
    (tmp_path / "lesson.ipynb").write_bytes(b"same")
    publish(tmp_path, {"lesson.ipynb": b"same"})
    with pytest.raises(ModelError, match="not written by"):
        publish(tmp_path, {"lesson.ipynb": b"other"})


def test_an_interrupted_export_can_be_run_again(tmp_path, monkeypatch):
    publish(tmp_path, {"a": b"1", "b": b"1"})
    write = ledger.write_atomically

    def interrupted(path, content):
        if path.name == "b":
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ledger, "write_atomically", interrupted)
        publish(tmp_path, {"a": b"2", "b": b"2"})
    publish(tmp_path, {"a": b"3", "b": b"3"})
    assert contents(tmp_path) == {"a": b"3", "b": b"3"}


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("index.html", "my home page", [], "not written by ldlab"),
        (RECORD, json.dumps({"format": 2}), [], "newer ldlab"),
        (RECORD, "[", [], "damaged"),
        ("notes.txt", "", ["--repository", "my course"], "public address"),
        ("notes.txt", "", ["--from", "notes.txt"], "not a folder"),
        ("notes.txt", "", ["--from", "."], "holds no lessons"),
        ("week1.ipynb", "<<<<<<< HEAD", ["--from", "."], "week1.ipynb is not a valid notebook"),
        ("week1.ipynb", "[]", ["--from", "."], "week1.ipynb is not a valid notebook"),
    ],
)
def test_the_command_refuses_before_it_builds(
    name, text, options, cause, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(text)
    assert main(["export", str(tmp_path), *options]) == 1
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def outline(folder):
    warnings = []
    course = read_course(folder, warnings.append)
    paths = {title: [path.stem for path in lessons] for title, lessons in course.paths.items()}
    return course.title, paths, "\n".join(warnings)


def test_the_start_page_gives_the_title_the_paths_and_the_order(tmp_path):
    for name in ("a", "b", "my notes", "unlisted", "week 2/d"):
        save(tmp_path / f"{name}.ipynb", "Text.")
    save(tmp_path / "slides.ipynb", "# Slides", ldlab={"lecture": True})
    master = code("### BEGIN SOLUTION")
    master.metadata.nbgrader = {}
    save(tmp_path / "master.ipynb", master)
    save(
        tmp_path / START_PAGE,
        "# CS 101\n\nIn a hurry? Read [a](a.ipynb).\n\n```\n## Code\n```",
        "## Main: all take it\n\n1. [b](./B.ipynb#Top), after [a](a.ipynb)\n2. [x](gone.ipynb)",
        "* [notes](my%20notes.ipynb)\n<!--\n* [later](unlisted.ipynb)\n-->",
        "## Theory\n\n| L |\n|---|\n| [d](<week 2/d.ipynb>) |\n| [a](a.ipynb) |\n| [b](b.ipynb) |",
    )
    title, paths, warnings = outline(tmp_path)
    assert title == "CS 101"
    assert list(paths.items()) == [
        ("Main", ["b", "my notes"]),
        ("Theory", ["d", "a"]),
        ("More lessons", ["unlisted"]),
    ]
    assert "unlisted.ipynb is not listed" in warnings and "master.ipynb holds" in warnings
    assert "slides" not in warnings
    assert read_course(tmp_path, print).sequels == {tmp_path / "a.ipynb": tmp_path / "b.ipynb"}


def test_a_failing_or_unrun_notebook_is_named(tmp_path):
    error = [new_output("error", ename="KeyError", evalue="'up'", traceback=[])]
    save(tmp_path / "fails.ipynb", code("1"), code("pi['up']", outputs=error))
    save(tmp_path / "unrun.ipynb", code("1"), code("2", execution_count=None))
    meant = code("pi['up']", "raises-exception", outputs=error)
    save(tmp_path / "fine.ipynb", meant, code("", execution_count=None))
    title, paths, warnings = outline(tmp_path)
    assert (title, paths) == (tmp_path.name, {"Lessons": ["fails", "fine", "unrun"]})
    assert "fails.ipynb fails in code cell 2, with KeyError" in warnings
    assert "unrun.ipynb has not been run (1 of 2" in warnings and "fine" not in warnings


def page_of(folder, name):
    """The Markdown that Sphinx is given for a page, the site's other files, and the warnings."""
    warnings = []
    site = Site(read_course(folder, lambda _: None), None, warnings.append)
    with runner(folder) as running:
        documents = site.sources(running, lambda _: None)
    cells = nbformat.reads(documents[f"{name}.ipynb"], as_version=4).cells
    return "\n".join(cell.source for cell in cells), site.assets.files, warnings


def test_links_follow_their_files_onto_the_site(tmp_path):
    folder = tmp_path / "course"
    for name in ("api", "Search", "Übung #1"):  # two of these are the names of other pages
        save(folder / f"{name}.ipynb", "Text.")
    for name in ("log 1.csv", ".env", "../outside.txt"):
        (folder / name).write_text("1")
    untouched = "`steps[0](x)` $[a](b)$ [web](https://example.org/a.ipynb)\n```\nf[0](x)\n```"
    save(
        folder / "a.ipynb",
        "[1](api.ipynb#My-Part) [2](Search.ipynb) [3](%C3%9Cbung%20%231.ipynb) [4](gone.ipynb)",
        '<a href="log 1.csv">5</a> [6](.env) [7](../outside.txt)',
        prose("![8](attachment:p.png)", attachments={"p.png": {"image/png": PNG}}),
        untouched,
    )
    page, files, warnings = page_of(folder, "a")
    assert "[1](api-2.ipynb#my-part) [2](Search-2.ipynb) [3](Übung-1.ipynb) 4\n" in page
    assert '<a href="notebooks/log%201.csv">5</a> 6 7\n' in page and untouched in page
    assert re.search(r'src="(.*?)" alt="8"', page)[1] in files
    assert [name for name in files if name.endswith(("csv", "env", "txt"))] == [
        "notebooks/log 1.csv"
    ]
    gone = [re.match(r"a.ipynb links to (\S+),", warning)[1] for warning in warnings]
    assert gone == ["gone.ipynb", ".env", "../outside.txt"]


@pytest.mark.slow
def test_widgets_are_made_by_the_cells_that_the_tags_name(tmp_path):
    (tmp_path / "size.txt").write_text("3")
    reads = "%matplotlib inline\nn = int(open('size.txt').read())"
    writes = "open('size.txt', 'w').write('5')"
    widget = "import ipywidgets\nipywidgets.interact(lambda k=1: print(n * k), k=(1, 2));"
    live = code(widget, shows=LIVE)

    def record(*cells):
        recordings, faults = running.record(tmp_path / "a.ipynb", new_notebook(cells=list(cells)))
        found = recordings.get(len(cells) - 1, [])
        return [[re.sub("<.*?>|\n", "", mark) for mark in each.marks] for each in found], faults

    with runner(tmp_path) as running:
        assert record(code(reads), live) == ([["3", "6"]], [])
        assert record(code(reads, "setup"), code("1 / 0"), live) == ([["3", "6"]], [])
        assert record(code(reads), code(widget, "still", shows=LIVE)) == ([["3"]], [])
        assert "`1 / 0` fails with ZeroDivisionError" in record(code("1 / 0"), live)[1][0]
        assert "NameError" in record(live)[1][0], "another notebook's names are gone"
        assert "'kk'" in record(code(reads), code(widget, "move:kk", shows=LIVE))[1][0]
        record(code(writes), live)
        assert record(code("import os\nos._exit(1)", shows=PANEL))[1] == ["its code ended Python"]
    assert (tmp_path / "size.txt").read_text() == "3"


def test_every_plan_is_for_a_widget():
    assert set(PLANS) <= set(widgets.__all__)


def test_a_widget_with_no_plan_gets_its_first_slider():
    class Newcomer(widgets.FaultyMemory):
        pass

    widget = Newcomer()
    baker = Baker(as_subject(widget), plan_for(as_subject(widget)))
    assert [control.label for control in baker.recording.controls] == [widget.miswrite.description]
    assert len({tuple(state.marks) for state in baker.recording.states}) == 21
    assert baker.recording.left_out == [widget.flip.description]


def test_tags_say_what_moves():
    widget = widgets.FaultyMemory()
    recording = bake(widget, "widget", ["move:miswrite=0.5|1", "move:flip=0.25"])
    options = [control.options for control in recording.controls]
    assert options == [["0.00", "0.25"], ["0.00", "0.50", "1.00"]]
    assert widget.flip.value == widget.miswrite.value == 0, "later cells may use the widget"
    assert bake(widget, "widget", ["still"]) is None
    for tag in ("move:flip=2", "move:flip=often"):
        with pytest.raises(ModelError, match="cannot be set to"):
            bake(widget, "widget", [tag])
    many = "|".join(str(n / 100) for n in range(100))
    with pytest.raises(ModelError, match="10000 pictures"):
        bake(widget, "widget", [f"move:flip={many}", f"move:miswrite={many}"])


def test_each_recorded_picture_is_the_widgets_own_at_the_labelled_setting():
    plan = Plan({"flip": [0.5, 1], "miswrite": [0.25]})
    recording, fresh = (
        Baker(as_subject(widgets.FaultyMemory()), plan).recording,
        widgets.FaultyMemory(),
    )
    marks = list(recording.marks)
    assert recording.first_picture() == fresh.scene().widget_svg()
    assert len(recording.states) == 6  # the values that it opens with are added
    for state in recording.states:
        labels = (c.options[i] for c, i in zip(recording.controls, state.at, strict=True))
        fresh.flip.value, fresh.miswrite.value = map(float, labels)
        assert "".join(marks[i] for i in state.marks) == fresh.scene().widget_svg()
