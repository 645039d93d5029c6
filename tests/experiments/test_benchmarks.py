"""The shipped results, and the figures, tables and widgets of the two lessons around them."""

import re

import numpy as np
import pytest
from outside_figures import FIGURES
from scipy.special import softmax

import ldlab
from ldlab import widgets
from ldlab.cli import main
from ldlab.course import check
from ldlab.experiments import load_results, methods, report
from ldlab.experiments.models import MODELS
from ldlab.experiments.published import PUBLISHED
from ldlab.experiments.statistics import Estimate, correlation, error_points, score, verdict


@pytest.fixture(scope="module")
def results():
    return load_results()


def test_the_shipped_runs_are_those_that_the_code_would_make_today(results):
    assert (results.methods, results.models) == (methods.DEFAULT_METHODS, MODELS)
    assert (results.bits, results.seeds, results.quick) == ((1, 2, 3), tuple(range(30)), False)
    for method in results.methods:
        for model in results.models:
            assert results.run(method, model, 3, 29).task == methods.make_task(method, model, 3, 29)


@pytest.mark.parametrize("method", methods.DEFAULT_METHODS)
@pytest.mark.parametrize(("model", "seed"), [("tmaze", 0), ("tiger", 29)])
def test_a_shipped_run_can_be_recomputed(results, method, model, seed):
    task, figures, _ = results.run(method, model, 1, seed)
    again = methods.perform(task)["figures"]
    # Thousands of Adam steps magnify the last bits, which differ between machines.
    for name in ("expected_return", "memoryless_return"):
        scores = [results.normalise(model, found[name]) for found in (again, figures)]
        assert scores[0] == pytest.approx(scores[1], abs=2e-3)
    if method not in ("refined", "joint-ascent"):  # where equally good starts tie
        for name in ("discrepancy_before", "discrepancy_after", "MC_V_uniform_error"):
            assert again[name] == pytest.approx(figures[name], rel=0.01)
        for name in ("cycle_length", "cycle_return", "memoryless_cycle_return"):
            assert again[name] == pytest.approx(figures[name], rel=0.01, abs=0.01)


def test_figure_5_is_the_mean_over_the_cycle_whatever_the_last_step(results):
    cell, network = ("random-machine", "network", 2), results.pomdp("network")  # not rounded
    lengths = results.values(*cell, "cycle_length")
    seed, length = int(lengths.argmax()), int(lengths.max())
    agent = results.agent(*cell, seed)
    policies = [
        ldlab.policy_iteration(network, agent.probe_policy, agent.memory, steps=10_000 + more)
        for more in range(length + 1)
    ]
    np.testing.assert_array_equal(policies[0], policies[-1])
    returns = [ldlab.expected_return(network, pi, agent.memory) for pi in policies[1:]]
    scores = results.normalise("network", np.array(returns))
    shown = results.scores(*cell, policy_search="iteration")[seed]
    assert np.ptp(scores) > 0.1 and shown == pytest.approx(scores.mean())
    row = re.search(r"random-machine +2 .*", report(results, "cycles"))[0].split()
    assert row[6] == f"{(lengths > 1).mean():.0%}"


def test_scales_and_published_returns_match_their_sources(results):
    for model, facts in FIGURES.items():
        (uniform, optimum), (lower, upper) = results.scales[model], facts.optimal_return
        assert uniform == pytest.approx(facts.uniform_return, rel=1e-6)
        assert lower <= optimum <= upper + 1e-4 * (upper - uniform)
        assert PUBLISHED[model] == facts.published_return


def test_no_run_beats_the_belief_optimum(results):
    for method in results.methods:
        assert (
            max(results.scores(method, m, b).max() for m in results.models for b in (1, 2, 3)) < 1
        )


@pytest.mark.parametrize(
    ("bits", "paper", "ours"), [(1, 0.77, 0.91), (2, 0.85, 0.975), (3, 0.89, 0.99)]
)
def test_the_shipped_scores_reach_their_targets(results, bits, paper, ours):
    assert score(results, "published", None, bits).mean == pytest.approx(paper, abs=0.005)
    assert score(results, "gradient", None, bits).mean >= paper
    assert score(results, "refined", None, bits).mean >= ours
    for model in results.models:
        assert results.returns("refined", model, bits).mean() > PUBLISHED[model][bits][0]
    assert (results.returns("refined", "tmaze", bits) > 0.99 * 4 * 0.9**6).sum() >= 27


def test_a_verdict_needs_a_gap_that_is_both_clear_and_noticeable():
    base = Estimate(0.5, 0.03)
    assert [verdict(Estimate(mean, 0.04), base) for mean in (0.39, 0.41, 0.61)] == [-1, 0, 1]
    assert verdict(Estimate(0.501, 0), Estimate(0.5, 0)) == 0
    assert verdict(Estimate(0.9, np.nan), base) == 0


def test_the_report_holds_the_means_and_errors_of_the_seeds(results):
    scores = results.scores("gradient", "paint", 2)
    line = re.search(r"paint +2 .*", report(results, "published"))[0]
    assert f"{scores.mean():.3f} ± {scores.std(ddof=1) / 30**0.5:.3f}" in line
    points = error_points(results, "tiger", "TD_Q_uniform")
    assert sum(part.shape[1] for part in points.values()) == 270
    row = re.search(r"TD Q uniform.*", report(results, "correlations"))[0].split()
    assert row[4] == f"{correlation(points):.2f}"


def test_figure_6_is_positive_over_policies_and_not_by_the_luck_of_its_seed(results):
    shown = re.search(r"MC V uniform(.*)", report(results, "correlations"))[1].split()
    figure = ldlab.plots.benchmark_figure(results, 6).svg()
    for name, r in zip(results.models, shown, strict=True):
        model = ldlab.envs.load(name)
        shape = 150, len(model.observations), len(model.actions)
        policies = softmax(np.random.default_rng(1).normal(0, 0.5, shape), axis=-1)
        points = [(ldlab.discrepancy(model, pi), ldlab.value_error(model, pi)) for pi in policies]
        assert 0 < float(r) == pytest.approx(np.corrcoef(points, rowvar=False)[0, 1], abs=0.2)
        assert f"{model.name}: r = {r}" in figure


def test_questions_about_runs_that_do_not_exist_are_named(results):
    for ask, message in [
        (lambda: results.scores("refined", "tmaze", 4), "bits=4"),
        (lambda: results.agent("refined", "tmaze", 1, 30), "seed=30"),
        (lambda: results.scores("refined", "tmaze", 1, policy_search="iteration"), "refined runs"),
        (lambda: ldlab.plots.benchmark_figure(results, 3), "figure"),
    ]:
        with pytest.raises(ldlab.ModelError, match=message):
            ask()


def test_the_command_draws_the_shipped_results_without_running(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["reproduce", "--shipped", "--seeds", "2"]) == 1
    assert main(["reproduce", "--shipped"]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["figures"]
    assert len(list(tmp_path.glob("figures/*.png"))) == 6


def moves(widget, control, value):
    before = widget.picture.value
    control.value = value
    return widget.picture.value != before and not widget.message.value


def test_the_browser_shows_every_cell_without_compiling(results, compilations):
    browser = widgets.MemoryBrowser()
    for control in (browser.bits, browser.method, browser.model):
        for option in control.options[1:]:
            assert moves(browser, control, option[1] if isinstance(option, tuple) else option)
    for rank, pick in ((1, max), (30, min)):
        assert moves(browser, browser.rank, rank)
        best = pick(results.scores(browser.method.value, "4x3", 3))
        assert f"score {best:.3f}" in browser.picture.value
    assert not compilations


def test_the_faulty_memory_shows_the_discrepancy_and_the_return():
    widget = widgets.FaultyMemory()
    assert "Λ = 0.381" in widget.picture.value and "return = 2.126" in widget.picture.value
    assert moves(widget, widget.miswrite, 1) and "return = −0.053" in widget.picture.value
    assert moves(widget, widget.flip, 1) and "return = 2.126" in widget.picture.value


def test_the_leak_closes_without_noise_and_for_a_policy_that_ignores_memory():
    widget = widgets.TigerLeak()
    assert "leak = 1.734" in widget.picture.value
    assert moves(widget, widget.accuracy, 1) and "leak = 0.000" in widget.picture.value
    assert moves(widget, widget.accuracy, 0.7) and "leak = 0.000" not in widget.picture.value
    assert moves(widget, widget.agent, widget.agent.options[1])
    assert "leak = 0.000" in widget.picture.value


def test_a_memory_that_leaves_states_pooled_is_told_which():
    assert "cannot tell apart" in check("memory.markov", {"blue": 0, "red": 1}).message
    assert "not a memory" in check("memory.markov", {"green": 1}).message
    assert "Four are enough" in check("memory.markov", {"red": 7}).message


def test_the_shipped_runs_of_a_seed_share_their_probe():
    """Students' copies of the benchmarks lesson assert this."""
    probes = {}
    for run in ldlab.experiments.load_results().runs:
        if run.task.method in ("gradient", "hill-climbing", "random-memory"):
            probe = run.tables["probe_policy"]
            assert np.allclose(probe, probes.setdefault((run.task.model, run.task.seed), probe))
