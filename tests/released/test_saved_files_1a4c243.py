"""The second promise. release-1a4c243/ holds a file of each kind, as that commit wrote it.

To keep them small, the studies have two seeds, and the site has three short files.
tests/course/test_grading.py grades the handouts, in one class with those of the other editions.
"""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from test_saved_files import rows

import ldlab
from ldlab.cli import main
from ldlab.course.grading.marking import Marker
from ldlab.course.site.folder import publish
from ldlab.experiments.methods import Task
from ldlab.experiments.store import load_run

RELEASE = Path(__file__).with_name("release-1a4c243")
TABLES = ("memory", "policy", "probe_policy")


def copy_of(name, tmp_path):
    return Path(shutil.copytree(RELEASE / name, tmp_path / name))


@pytest.mark.parametrize("name", ["saved", "saved-gvd", "learn-model", "learn-log"])
def test_an_agent_opens_whole_and_can_be_saved_over(name, tmp_path):
    path = copy_of("agents", tmp_path) / f"{name}.json"
    record = json.loads(path.read_bytes())
    settings = list(record)[: list(record).index("format")]  # of `ldlab learn`, for people to read
    ldlab.load_agent(path).save(path)
    for agent in map(ldlab.load_agent, (RELEASE / "agents" / path.name, path)):
        assert list(agent.policy.axes["observation"]) == record["observations"]
        assert list(agent.policy.axes["action"]) == record["actions"]
        assert list(agent.notes) == record["notes"]
        for field in record.keys() - {*settings, "format", "observations", "actions", "notes"}:
            if record[field] is None:
                assert getattr(agent, field) is None
            else:
                np.testing.assert_allclose(getattr(agent, field), record[field], rtol=1e-12)


def test_results_open_with_their_own_model_and_every_figure_and_table():
    path = RELEASE / "runs/results.json.gz"
    results = ldlab.experiments.load_results(path)
    record = json.loads(gzip.decompress(path.read_bytes()))
    ((name, model),) = record["own_models"].items()
    for field, value in model.items():
        assert np.asarray(getattr(results.pomdp(name), field)).tolist() == value
    for row, run in zip(rows(RELEASE / "runs/results.csv"), record["runs"], strict=True):
        for figure in list(row)[5:]:
            assert results.values(row["method"], name, 1, figure) == float(row[figure])
        agent = results.agent(row["method"], name, 1, 0)
        assert agent.score == float(row["score"])
        for table in TABLES:
            np.testing.assert_allclose(getattr(agent, table), run["tables"][table], atol=2e-3)
    assert results.quick and name in ldlab.experiments.report(results)


@pytest.mark.parametrize("method", ["gradient", "random-machine"])
def test_a_saved_run_on_an_own_model_opens(method):
    (path,) = (RELEASE / "runs" / method).rglob("*.json")
    record = json.loads(path.read_bytes())
    assert load_run(RELEASE / "runs", Task(**record["task"])) == record["result"]


@pytest.mark.parametrize("name", ["experience", "harder", "networks"])
def test_a_study_is_reported_with_every_figure_that_it_was(name):
    results = json.loads((RELEASE / f"studies/{name}.json").read_bytes())["results"]
    figures = re.compile(r"-?\d+\.\d+").findall
    released = set(figures((RELEASE / f"studies/{name}.md").read_text("utf-8")))
    assert released and released <= set(figures(ldlab.studies.report(name, results)))


def test_a_site_is_updated_and_keeps_its_edits(tmp_path):
    site = copy_of("site", tmp_path)
    (site / "_static/site.css").write_text("my work")
    with pytest.raises(ldlab.ModelError, match="site.css"):
        publish(site, {"index.html": b"new", "_static/site.css": b"new"})
    publish(site, {"index.html": b"new"})
    assert (site / "index.html").read_bytes() == b"new"
    assert not (site / "70_benchmarks.html").exists()
    assert (site / "_static/site.css").read_text() == "my work"


def test_the_marker_opens_every_answer_with_its_mark_and_comment(tmp_path):
    folder = copy_of("class", tmp_path) / "grades-values"
    written = [row for row in rows(folder / "marks.csv") if not row["question"].endswith("-test")]
    marker = Marker(folder)
    assert len(marker.question.options) == len(written) == 4
    for i, row in enumerate(written):
        marker.question.index = i
        assert (marker.mark.value, marker.comment.value) == (row["mark"], row["comment"])
        assert f"Answer {i + 1}:" in marker.answer.value and "Rubric" in marker.rubric.value


@pytest.mark.slow
def test_a_class_is_graded_and_marked_as_it_was(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(copy_of("class", tmp_path))
    names = "grades.csv", "grades-values/marks.csv", "grades-values/canvas.csv"
    before = [rows(Path(name)) for name in names]
    assert main(["grade", "values", "in", "--roster", "roster.csv", "--rerun"]) == 0
    assert "seed 5" in capsys.readouterr().out  # from the grader's record
    assert list(Path("grades-values").glob("*-kept-*")) == []  # It knows its own files.
    for name, table in zip(names, before, strict=True):
        assert [{column: row[column] for column in table[0]} for row in rows(Path(name))] == table
