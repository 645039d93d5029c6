import numpy as np
import pytest
from conftest import ROOT

from ldlab import ModelError, plots, studies
from ldlab.cli import main
from ldlab.experiments.runner import Runner
from ldlab.studies import controls, experience, harder
from ldlab.studies.tables import paired_table, run_tables

HEAVEN_HELL, REFINED = "Heaven-Hell, 2 bits", "With both (refined)"
MODULES = {"controls": controls, "experience": experience}


def test_the_harder_study_has_every_run_and_reaches_its_target():
    results = studies.load("harder")
    counts = {name: {m: len(runs) for m, runs in row.items()} for name, row in results.items()}
    assert counts == {
        name: dict.fromkeys(harder.METHODS, problem.seeds)
        for name, problem in harder.PROBLEMS.items()
    }
    assert (np.array(results[HEAVEN_HELL][REFINED]) >= 0.95).sum() >= 27


@pytest.mark.parametrize("method", ["With Λ", REFINED, "Control: holding start"])
def test_a_harder_run_can_be_recomputed(method):
    shipped = studies.load("harder")[HEAVEN_HELL][method][0]
    assert harder.measure(HEAVEN_HELL, method, 0) == pytest.approx(shipped, abs=0.01)


@pytest.mark.parametrize("name", MODULES)
def test_a_shipped_study_has_the_runs_that_it_plans(name):
    results, plans = studies.load(name), MODULES[name].PLANS
    assert list(results) == list(plans)
    for table, plan in zip(results.values(), plans.values(), strict=True):
        assert list(table) == list(plan.rows)
        for runs, entry in zip(table.values(), plan.rows.values(), strict=True):
            seeds = {model: len(found) for model, found in runs.items()}
            assert seeds == dict.fromkeys(plan.models, entry.seeds)


@pytest.mark.parametrize(
    ("name", "table", "title"),
    [
        ("experience", "td", "Two bits learnt by Λ"),
        ("experience", "td", "Control: best of 8 random, by true return"),
        ("experience", "log", "Two bits"),
        ("experience", "interaction", "Two bits"),
        ("controls", "1-bit", "Control: ascent from a holding start"),
        ("controls", "1-bit", "Control: best of several random memories"),
        ("controls", "td", "Control: last observation and action"),
    ],
)
def test_a_shipped_run_can_be_recomputed(tmp_path, name, table, title):
    plan = MODULES[name].PLANS[table]
    one = plan._replace(rows={title: plan.rows[title]._replace(seeds=1)}, models=["tiger"])
    (again,) = run_tables(Runner(tmp_path, 1, False), {table: one})[table][title]["tiger"]
    shipped = studies.load(name)[table][title]["tiger"][0]
    assert again.keys() == shipped.keys()
    for figure in shipped.keys() - {"cpu_seconds"}:
        assert again[figure] == pytest.approx(shipped[figure], abs=0.01, rel=0.01)


def test_learning_without_a_model_reaches_its_targets():
    study = studies.load("experience")
    for way, least in ("log", 0.75), ("interaction", 0.9):
        scores = [[run["score"] for run in runs] for runs in study[way]["Two bits"].values()]
        assert np.shape(scores) == (7, 30) and np.mean(scores) > least
    assert "Two bits learnt by Λ [4]" in plots.comparison(study["td"], models=["cheese"]).svg()


def test_the_docs_show_the_shipped_tables():
    page = (ROOT / "docs" / "experiments.md").read_text("utf-8")
    assert harder.report(studies.load("harder")) in page
    for table, plan in experience.PLANS.items():
        assert paired_table(plan.heading, studies.load("experience")[table]) in page


@pytest.mark.parametrize("name", studies.REPORTED)
def test_the_command_reports_a_shipped_study(name, capsys):
    assert main(["reproduce", "--study", name, "--shipped"]) == 0
    assert capsys.readouterr().out == studies.report(name, studies.load(name)) + "\n"
    assert main(["reproduce", "--study", name, "--seeds", "2"]) == 1


@pytest.mark.parametrize("name", studies.REPORTED)
@pytest.mark.parametrize("results", [{}, None, {"td": 3}, {"a": {"b": None}}])
def test_other_results_are_refused(name, results):
    with pytest.raises(ModelError, match="not results of the study"):
        studies.report(name, results)


def test_an_unknown_study_is_named():
    with pytest.raises(ModelError, match="'nope'"):
        studies.report("nope", {})


def test_the_command_reruns_a_study_and_resumes_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(
        harder, "PROBLEMS", {HEAVEN_HELL: harder.PROBLEMS[HEAVEN_HELL]._replace(seeds=1)}
    )
    monkeypatch.setattr(harder, "METHODS", {REFINED: harder.METHODS[REFINED]})
    command = ["reproduce", "--study", "harder", "--jobs", "1", "--runs", str(tmp_path)]
    assert main(command) == 0
    (run,) = tmp_path.glob("*/*/*.json")
    written = run.stat().st_mtime_ns
    assert main(command) == 0 and run.stat().st_mtime_ns == written
    assert capsys.readouterr().out.count("| 1 of 1 (1.00) |\n") == 2
    assert (tmp_path / "harder.json").exists()
