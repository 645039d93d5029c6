"""The controls and the learners without a model, as methods of the sweep."""

import numpy as np
import pytest

import ldlab
from ldlab import envs
from ldlab.experiments import logged_episodes, sweep, with_model, without_model
from ldlab.experiments.methods import METHODS
from ldlab.experiments.models import UNTUNED, scale

SMALL = {"models": "tiger", "bits": 2, "seeds": [3], "jobs": 1, "progress": False}


@pytest.mark.parametrize("name", ["tiger", "network", "two-rocks"])
def test_the_windows_smaller_model_has_the_same_returns(name):
    model, rng = envs.load(name), np.random.default_rng(0)
    O, M, A = len(model.observations), 3, len(model.actions)
    following, pi = rng.integers(M, size=(O, M, A)), rng.dirichlet(np.ones(A), (O, M))
    smaller = with_model._as_seen_through(model, following)
    expected = ldlab.expected_return(model, pi, np.eye(M)[following])
    assert ldlab.expected_return(smaller, pi.reshape(O * M, A)) == pytest.approx(expected)


def test_a_window_is_run_once_for_all_sizes_and_holds_the_last_step(tmp_path):
    results = sweep(tmp_path, methods="log-td-window", **SMALL | {"bits": [1, 2]})
    assert len(list(tmp_path.rglob("*.json"))) == 1 and results.bits == (1, 2)
    following = results.agent("log-td-window", "tiger", 1, 3).memory.values.argmax(axis=-1)
    assert (following == following[:, :1]).all()
    assert sorted(following[:, 0].ravel()) == list(range(1, 13))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_log_method_is_the_public_learner_on_the_shared_log(tmp_path):
    tiger = envs.tiger()

    def mine(model, bits, seed):
        log = logged_episodes(model, seed)
        return ldlab.learn_from_episodes(log, bits, seed, policy_search="td")

    results = sweep(tmp_path, methods=[mine, "log-td"], **SMALL)
    ours, theirs = (results.run(name, "tiger", 2, 3) for name in results.methods)
    assert ours.tables == theirs.tables
    earned = ldlab.expected_return(tiger, ours.tables["policy"], ours.tables["memory"])
    assert theirs.figures["expected_return"] == earned != theirs.figures["reported_return"]
    assert theirs.figures["reported_error"] > 0


def test_the_quick_route_to_a_td_control_finds_the_learners_agent():
    tiger, arguments = envs.tiger(), METHODS["log-td-random-machine"].full
    quick, _ = without_model.td_on_fixed_memory(tiger, 2, 0, **arguments)
    agent, _ = without_model.from_log(tiger, 2, 0, **arguments)
    earned = ldlab.expected_return(tiger, agent.policy, agent.memory)
    assert ldlab.expected_return(tiger, *quick) == pytest.approx(earned)


@pytest.mark.parametrize("method", ["interaction-window", "interaction-td-best-machine"])
def test_a_control_by_interaction_beats_random_actions(tmp_path, method):
    assert sweep(tmp_path, quick=True, methods=method, **SMALL).scores(method, "tiger", 2) > 0.4


def test_the_busy_corridors_signs_tell_nothing():
    busy, maze = envs.load("busy-corridor"), envs.tmaze(10, 0.95)
    agent = {"*": "right", ("junction", 0): "up", ("junction", 1): "down"}, {"blue": 0, "red": 1}
    assert len(busy.observations) == 10
    assert ldlab.expected_return(busy, *agent) == pytest.approx(4 * 0.95**11)
    assert scale(busy) == pytest.approx(scale(maze), abs=1e-3)


def test_two_untuned_optima_by_hand():
    # A load every eight steps; and a question at each step after the first, with chance 0.2
    by_hand = {"load-unload": 0.95**7 / (1 - 0.95**8), "tally": 0.2 * 0.95 / (1 - 0.8 * 0.95)}
    for name, optimum in by_hand.items():
        assert name in UNTUNED and scale(envs.load(name))[1] == pytest.approx(optimum, abs=1e-3)
