"""A user's function as a method: its runs, its edits, its failures, and the paired comparison."""

import dataclasses
import importlib
import os
import re
import subprocess
import sys
import textwrap

import matplotlib.figure
import numpy as np
import pytest
from scipy import stats

import ldlab
from ldlab import ModelError, plots, widgets
from ldlab._support.text_tables import aligned, markdown
from ldlab.experiments import load_results, report, sweep
from ldlab.experiments.fingerprint import fingerprint
from ldlab.experiments.runner import Runner

SMALL = {"models": "tmaze", "bits": 1, "seeds": 4, "jobs": 1, "progress": False}
COLOUR = {"blue": 0, "red": 1}


def guess(model, bits, seed):
    return ldlab.random_policy(model, seed), None


def remember(model, bits, seed):
    sure = 1 - 0.1 * seed
    turns = [{"up": sure, "down": 1 - sure}, {"up": 1 - sure, "down": sure}]
    return {"*": "right", ("junction", 0): turns[0], ("junction", 1): turns[1]}, COLOUR


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("runs"), methods=[guess, remember], **SMALL)


def defined(source, name="mine"):
    """As a notebook's cell would define it."""
    scope = {"__name__": "__main__"}
    exec(textwrap.dedent(source), scope)
    return scope[name]


def test_a_function_is_scored_by_the_model_and_kept_under_its_name(results, tmp_path):
    results.save(tmp_path / "results")
    loaded = load_results(tmp_path / "results")
    by_hand = [0.9**6 * (4 * sure - 0.1 * (1 - sure)) for sure in (1, 0.9, 0.8, 0.7)]
    assert loaded.returns("remember", "tmaze", 1) == pytest.approx(by_hand)
    assert loaded.agent("remember", "tmaze", 1, 0).score == pytest.approx(1, abs=1e-3)
    assert loaded.agent("guess", "tmaze", 1, 0).memory.shape[1] == 1
    assert "remember" in report(loaded) and "remember" in loaded.csv()
    assert "remember" in plots.benchmark_figure(loaded, "controls").svg()
    assert "seed" in widgets.MemoryBrowser(loaded).picture.value


def test_an_agent_is_not_taken_at_its_word(results, tmp_path):
    agent = results.agent("guess", "tmaze", 1, 0)

    def boast(model, bits, seed):
        return dataclasses.replace(agent, expected_return=99)

    found = sweep(tmp_path, methods=[boast], **SMALL | {"seeds": 1})
    assert found.returns("boast", "tmaze", 1) == pytest.approx(agent.expected_return, abs=0.01)
    assert found.values("boast", "tmaze", 1, "reported_return") == 99


SOURCE = """
    import functools, jax, numpy as np
    RATE, TABLE, NAMES = 0.1, np.zeros(3), {"a", "b", "c"}
    class Settings:
        steps = 10
        @property
        def twice(self): return 2 * self.steps
        @staticmethod
        def fixed(): return 11
    options = Settings(); options.depth = 12
    @functools.cache
    def helper(x): return x + 13 if x < 0 else helper(x - 1)
    slope = jax.jit(jax.grad(lambda x: 14.0 * x))
    bound = functools.partial(helper, 15)
    def make(scale):
        def mine(model, bits, seed, shift=16, *, more=17):
            parts = [helper(x) * RATE for x in TABLE], options, slope, bound, NAMES
            return np.sin(scale + 18), parts
        return mine
    mine = make(19)
    UNUSED = 20
"""
EDITS = [(str(number), "99") for number in range(10, 20)]
EDITS += [("0.1", "0.2"), ("zeros", "ones"), ('"c"', '"d"'), ("2 *", "3 *"), ("sin", "cos")]


@pytest.mark.parametrize(("old", "new"), EDITS)
def test_an_edit_to_anything_that_a_function_uses_is_seen(old, new):
    assert fingerprint(defined(SOURCE.replace(old, new))) != fingerprint(defined(SOURCE))


def test_comments_unused_names_and_calls_are_no_edit():
    mine = defined("\n    # moved down" + SOURCE.replace("20", "21"))
    mine(None, 1, 0)
    assert fingerprint(mine) == fingerprint(defined(SOURCE))


@pytest.mark.slow
def test_a_fingerprint_is_the_same_in_another_process():
    code = "from ldlab.experiments.fingerprint import fingerprint; print(fingerprint(mine))"
    command = [sys.executable, "-c", textwrap.dedent(SOURCE) + code]
    output = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONHASHSEED": "1"})
    assert output.strip() == fingerprint(defined(SOURCE))


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_edited_module_is_run_again_and_an_unedited_one_is_not(tmp_path, monkeypatch, jobs):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    name = f"my_helpers_{jobs}"

    def run(action):
        (tmp_path / f"{name}.py").write_text(f"def policy(): return {{'*': {action!r}}}")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module(name))
        mine = defined(f"import {name}\ndef mine(model, bits, seed): return {name}.policy(), None")
        found = sweep(
            tmp_path / "runs", methods=[mine], **SMALL | {"models": "tiger", "jobs": jobs}
        )
        return found.runs

    first = run("listen")
    assert [x.figures["expected_return"] for x in run("open-left")] == pytest.approx([-45] * 4)
    assert run("listen") == first  # with the same CPU times, so from the same runs


def test_a_failure_names_its_run_and_loses_no_other(tmp_path, monkeypatch, capsys):
    def flaky(model, bits, seed):
        print(seed)
        return guess(model, bits, 1 // (seed != int(os.environ["BAD_SEED"])))

    monkeypatch.setenv("BAD_SEED", "1")
    message = r"1 of 8 runs failed:\n +flaky on tmaze with bits=1, seed=1: ZeroDivisionError"
    with pytest.raises(ModelError, match=message) as raised:
        sweep(tmp_path, methods=[flaky, guess], **SMALL)
    assert "in flaky" in str(raised.value) and len(list(tmp_path.rglob("*.json"))) == 7
    monkeypatch.setenv("BAD_SEED", "9")
    sweep(tmp_path, methods=[flaky, guess], **SMALL)
    assert capsys.readouterr().out.split() == ["0", "1", "2", "3", "1"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "an Agent or a pair .* NoneType"),
        ("return {'*': 'jump'}, None", "jump"),
        ("raise SystemExit(3)", "SystemExit"),
    ],
)
def test_a_function_that_gives_no_agent_is_told_so(tmp_path, body, message):
    with pytest.raises(ModelError, match=f"mine on tmaze .*{message}"):
        sweep(tmp_path, methods=defined(f"def mine(model, bits, seed): {body}"), **SMALL)


def test_a_study_resumes_and_keeps_alike_cells_apart(tmp_path, capsys):
    def measure(text, seed):
        print("ran")
        return text, seed

    runner, cells = Runner(tmp_path, 1, progress=False), [("Λ", 0), ("λ", 0), ("../x", 1)]
    assert runner.map(measure, cells[:1]) == {("Λ", 0): ["Λ", 0]}
    assert runner.map(measure, cells, together=1) == {cell: list(cell) for cell in cells}
    assert capsys.readouterr().out.count("ran") == len(list(tmp_path.glob("*/*/*.json"))) == 3


def test_the_report_gives_the_paired_t_interval(results):
    ours, theirs = (results.scores(name, "tmaze", 1) for name in ("remember", "guess"))
    low, high = stats.ttest_rel(ours, theirs).confidence_interval()
    line = re.search(r"^remember .*", report(results, "paired", against=guess), re.M)[0]
    assert line.split()[1:6] == ["2", "4", f"{ours.mean():.3f}", "±", f"{stats.sem(ours):.3f}"]
    assert f"{(ours - theirs).mean():+.3f} ({low:+.3f} to {high:+.3f})" in line and "1, 0" in line
    assert "0, 1" in report(results, "paired", against="remember")


def test_the_picture_has_a_dot_for_every_seed_and_the_same_interval(results):
    ours, theirs = (results.scores(name, "tmaze", 1) for name in ("remember", "guess"))
    left, right = plots.comparison(results, ax=matplotlib.figure.Figure().subplots(1, 2))
    np.testing.assert_allclose(left.collections[2].get_offsets()[:, 0], ours)
    dots, _, bar = right.collections
    np.testing.assert_allclose(dots.get_offsets()[:, 0], ours - theirs)
    interval = stats.ttest_rel(ours, theirs).confidence_interval()
    np.testing.assert_allclose(bar.get_segments()[0][:, 0], interval)
    assert "$x$" in plots.comparison(results, title="$x$").svg()


def test_a_comparison_that_cannot_be_made_is_named(results):
    for ask, message in [
        (lambda: report(results, against="gues"), "did you mean 'guess'"),
        (lambda: report(results, "summary", against="guess"), "'paired'"),
        (lambda: plots.comparison(load_results()), "choose one with bits="),
        (lambda: plots.comparison(results, bits=2), "bits=2"),
        (lambda: plots.comparison(results, models=["tiger"]), "tiger"),
        (lambda: plots.comparison(ldlab.studies.load("harder")), "one table of a study"),
        (lambda: plots.comparison(ldlab.studies.load("experience")), "one table of a study"),
    ]:
        with pytest.raises(ModelError, match=message):
            ask()


def test_text_tables_line_up_and_keep_markup_as_text():
    rows = [["", "n"], ["a|*b*", 10]]
    assert aligned(rows) == "        n\na|*b*  10"
    assert markdown(rows) == "|  | n |\n| --- | --- |\n| a\\|\\*b\\* | 10 |"
