"""Belief updates and the bounds on the optimal return."""

import itertools

import numpy as np
import pytest
from outside_figures import FIGURES
from random_models import noisy_model

import ldlab
from ldlab import ModelError, envs
from ldlab.analysis.belief import first_bounds, graph, problem


def searched(model, weights, depth):
    """The best return of `depth` steps, by trying every action after every observation."""
    total = 0
    for joint in model.Phi.T * weights if depth else []:
        total += max(
            joint @ model.R[:, a] + model.gamma * searched(model, joint @ model.T[:, a], depth - 1)
            for a in range(len(model.actions))
        )
    return total


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a second at each look, so that a time budget is a count of looks."""
    looks = itertools.count()
    monkeypatch.setattr(problem, "monotonic", lambda: next(looks))
    return looks


def test_belief_updates_follow_bayes_rule():
    tiger = envs.tiger()
    belief = ldlab.initial_belief(tiger, "initial")
    for _ in range(2):
        belief = ldlab.update_belief(tiger, belief, "listen", "hear-left")
    assert belief["tiger-left"] == pytest.approx(0.85**2 / (0.85**2 + 0.15**2))
    assert ldlab.update_belief(tiger, {"tiger-left": 1}, "open-left")["terminal"] == 1
    assert ldlab.initial_belief(envs.tmaze(), "red")["start-down"] == 1
    with pytest.raises(ModelError, match="'terminal' cannot be seen after 'listen'"):
        ldlab.update_belief(tiger, belief, "listen", "terminal")


def test_a_labelled_belief_is_matched_by_label():
    tiger = envs.tiger()
    backwards = ldlab.Table([0, 0.25, 0.75, 0, 0], {"state": tiger.states[::-1]})
    assert ldlab.update_belief(tiger, backwards, "listen").tolist() == [0, 0, 0.75, 0.25, 0]


@pytest.mark.parametrize("name", ["tmaze", "tiger", "paint", "cheese", "network", "shuttle", "4x3"])
def test_bounds_agree_with_sarsop(name):
    low, high = FIGURES[name].optimal_return
    found = ldlab.optimal_return(envs.load(name), seconds=500)
    span = low - FIGURES[name].uniform_return
    assert found.stopped_by == "tolerance" and 0 <= found.gap <= 1.001e-4 * span
    assert found.lower <= high + 5e-6 and found.upper >= low - 5e-6  # SARSOP prints five decimals
    assert found.lower >= high - 1e-3 * span


@pytest.mark.parametrize(
    ("model", "optimum"),
    [
        (envs.parity(), 0.81),
        (envs.tmaze(30), 4 * 0.9**31),
        (envs.tmaze(gamma=1), 4),
        (envs.tiger(gamma=0), -1),
        (envs.tiger(accuracy=1, gamma=1), 9),
        (envs.tiger(accuracy=0.5), -20),  # listening for ever beats guessing
        (envs.tiger().replace(R=np.zeros((5, 3))), 0),
    ],
)
def test_bounds_enclose_a_known_optimum(model, optimum):
    found = ldlab.optimal_return(model, tolerance=1e-5, seconds=500)
    assert found.lower <= optimum <= found.upper and found.gap <= 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_bounds_agree_with_exhaustive_search(seed):
    model = noisy_model(seed, S=3, A=2, O=2).replace(gamma=0.25)
    exact, tail = searched(model, model.p0, 6), 0.25**6 / 0.75
    found = ldlab.optimal_return(model, tolerance=1e-6, seconds=500)
    assert found.lower <= exact + tail * model.R.max() + 1e-12
    assert found.upper >= exact + tail * model.R.min() - 1e-12
    assert found.gap <= 1e-6


@pytest.mark.parametrize("solves", [True, False])
def test_bounds_are_true_wherever_the_clock_stops(ticking, monkeypatch, solves):
    if not solves:
        monkeypatch.setattr(first_bounds, "_LARGEST_SOLVE", 0)
    gaps = []
    for looks in np.geomspace(1, 3000, 24).round():
        before = next(ticking)
        found = ldlab.optimal_return(envs.network(), seconds=looks)
        assert found.stopped_by == "time" and next(ticking) - before < looks + 10
        assert found.lower <= 244.28932 and found.upper >= 243.95993  # SARSOP's bounds
        gaps.append(found.gap)
    assert gaps[-1] < gaps[0] / 2


def test_an_mdp_needs_no_search(ticking):
    mdp = noisy_model(0, S=60).replace(Phi=np.eye(60), observations=None)
    v = np.zeros(60)
    for _ in range(200):
        v = (mdp.R + mdp.gamma * mdp.T @ v).max(axis=1)
    found = ldlab.optimal_return(mdp, seconds=50)
    assert found.stopped_by == "tolerance" and found.lower <= mdp.p0 @ v <= found.upper


def test_a_search_that_runs_out_of_room_says_so(monkeypatch):
    for entries in (5, 3000):
        monkeypatch.setattr(graph, "MAX_ENTRIES", entries)
        found = ldlab.optimal_return(envs.network(), seconds=500)
        assert found.stopped_by == "stall" and found.lower < 243.96 < found.upper


def test_without_discount_a_free_wait_leaves_a_true_but_open_gap():
    blind = envs.tmaze(1, gamma=1)
    blind = blind.replace(Phi=np.ones((len(blind.states), 1)), observations=["dark"])
    found = ldlab.optimal_return(blind, seconds=500)
    assert found.lower == pytest.approx(1.95) and found.upper >= 1.95
    assert found.stopped_by == "stall"


def test_without_discount_an_endless_model_is_refused():
    with pytest.raises(ModelError, match="no policy reaches a terminal state"):
        ldlab.optimal_return(envs.cheese(gamma=1))
    paid_to_listen = envs.tiger(gamma=1)
    with pytest.raises(ModelError, match="collect reward for ever"):
        ldlab.optimal_return(paid_to_listen.replace(R=abs(paid_to_listen.R)))


@pytest.mark.parametrize("settings", [{"tolerance": 0}, {"seconds": -1}, {"seconds": "5"}])
def test_bad_settings(settings):
    with pytest.raises(ModelError, match=next(iter(settings))):
        ldlab.optimal_return(envs.tiger(), **settings)


def test_printed_bounds_are_rounded_outwards():
    text = repr(ldlab.analysis.belief.Optimum(1.2349, 1.3401, "time"))
    assert "between 1.23 and 1.35" in text and "time budget" in text
