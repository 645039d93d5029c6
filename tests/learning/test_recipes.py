import json

import numpy as np
import pytest
from random_models import noisy_model
from scipy.special import softmax
from tqdm import tqdm

import ldlab
from ldlab.cli import main
from ldlab.learning import refined
from ldlab.learning.descent import Descent
from ldlab.learning.policy import random_candidates, with_largest_discrepancy

MAZE, TIGER = ldlab.envs.tmaze(), ldlab.envs.tiger()
SHORT = {"memory_steps": 20, "policy_steps": 30}


def test_policy_iteration_solves_an_mdp():
    model = noisy_model(5, O=4).replace(Phi=np.eye(4))
    v = np.zeros(4)
    for _ in range(200):
        v = (model.R + model.gamma * model.T @ v).max(axis=1)
    pi = ldlab.policy_iteration(model, ldlab.uniform_policy(model), epsilon=0)
    assert ldlab.expected_return(model, pi) == pytest.approx(model.p0 @ v)


def test_policy_iteration_uses_a_memory():
    colour = {"blue": 0, "red": 1}
    pi = ldlab.policy_iteration(MAZE, ldlab.uniform_policy(MAZE), colour)
    assert pi["junction", 0, "up"] == pi["junction", 1, "down"] == pytest.approx(0.925)


def test_skipping_round_a_cycle_ends_where_every_step_would():
    model = ldlab.envs.network()
    start = pi = ldlab.uniform_policy(model)
    seen = []
    for steps in range(1, 12):
        greedy = np.asarray(ldlab.q_lambda(model, pi, 0)).round(7).argmax(axis=1)
        pi = 0.9 * np.eye(len(model.actions))[greedy] + 0.1 / len(model.actions)
        np.testing.assert_allclose(ldlab.policy_iteration(model, start, steps=steps), pi)
        seen.append(tuple(greedy))
    assert seen[-1] != seen[-2] and seen[-1] in seen[:-2]


@pytest.mark.parametrize("seed", [100, 101, 102])
def test_refined_solves_the_maze_with_one_bit(seed):
    agent = ldlab.learn(MAZE, seed=seed, recipe="refined")
    assert agent.expected_return == pytest.approx(4 * 0.9**6, rel=0.01)
    assert 1.94 < agent.memoryless_return / 0.9**6 <= 2


def test_joint_ascent_has_the_budget_of_refined_and_never_uses_the_discrepancy(monkeypatch):
    taken, run = [], Descent.run

    def counted(descent, steps, progress=None):
        taken.append((descent._loss.__name__, steps))
        return run(descent, steps, progress)

    monkeypatch.setattr(Descent, "run", counted)
    ldlab.learn(MAZE, recipe="refined", **SHORT)
    ours, taken[:] = list(taken), []
    monkeypatch.delattr(refined, "with_largest_discrepancy")
    ldlab.learn(MAZE, recipe="joint-ascent", **SHORT)
    assert sum(steps for _, steps in taken) == sum(steps for _, steps in ours)
    assert {loss for loss, _ in ours} - {loss for loss, _ in taken} == {"squared_discrepancy"}


def test_a_bars_clock_starts_after_compiling(compilations):
    class Bar(tqdm):
        def unpause(self):
            self.compiled = len(compilations)

    descent = Descent(lambda x, _: x @ x, np.ones(2), None, 0.1)
    with Bar(total=9) as bar:
        descent.run(9, bar)
    assert bar.compiled == len(compilations) > 0
    assert descent.steps == bar.n == 9 and len(descent.losses) == 10


def test_the_bars_of_refined_count_every_step_and_change_nothing(capsys):
    budget = {"recipe": "refined", "memory_steps": 7, "policy_steps": 11, "restarts": 3}
    shown = ldlab.learn(MAZE, progress=True, **budget)
    bars = [line.split("\r")[-1] for line in capsys.readouterr().err.strip().split("\n")]
    # Three starts of 7 + 11 steps, two from experts of 2 + 4 + 4, and 4 × 11 at the end
    assert len(bars) == 2 and "| 44/44 " in bars[0] and "| 118/118 " in bars[1]
    np.testing.assert_array_equal(shown.memory, ldlab.learn(MAZE, **budget).memory)


def test_the_random_memory_is_where_algorithm_1_starts():
    control = ldlab.learn(MAZE, seed=2, recipe="random-memory", policy_steps=30)
    paper = ldlab.learn(MAZE, seed=2, **SHORT)
    assert control.discrepancy_after == pytest.approx(paper.history[0])
    assert paper.discrepancy_after < control.discrepancy_after


def test_the_random_machine_is_deterministic_and_shares_the_probe_of_algorithm_1():
    control = ldlab.learn(MAZE, 2, seed=2, recipe="random-machine", policy_steps=30)
    soft = ldlab.learn(MAZE, 2, seed=2, recipe="random-memory", policy_steps=30)
    np.testing.assert_array_equal(control.memory, np.eye(4)[soft.memory.values.argmax(axis=-1)])
    np.testing.assert_array_equal(control.probe_policy, soft.probe_policy)


def with_costly_hell(model):
    return model.replace(R=np.where(model.R < 0, -10, model.R) - 0.02 * ~model.terminal[:, None])


@pytest.mark.parametrize("recipe", ["refined", "joint-ascent"])
@pytest.mark.parametrize("change", [lambda model: model, with_costly_hell])
def test_experts_find_the_detour_in_heaven_hell(recipe, change):
    model = change(ldlab.envs.heaven_hell())
    agent = ldlab.learn(model, bits=2, seed=100, recipe=recipe)
    assert agent.expected_return == pytest.approx(ldlab.optimal_return(model).upper, rel=0.02)


def test_algorithm_1_with_hill_climbing_and_policy_iteration():
    searches = {"memory_search": "hill-climbing", "policy_search": "iteration"}
    agent = ldlab.learn(TIGER, memory_steps=40, restarts=3, **searches)
    assert set(np.unique(agent.memory)) == {0, 1}
    np.testing.assert_allclose(np.asarray(agent.policy).max(axis=2), 0.9 + 0.1 / 3)
    assert len(agent.history) == 121
    assert agent.discrepancy_after == pytest.approx(agent.history.min())


def test_refined_works_without_discount():
    agent = ldlab.learn(MAZE.replace(gamma=1), recipe="refined")
    assert agent.expected_return > agent.memoryless_return + 1


@pytest.mark.parametrize(
    "settings",
    [
        {"recipe": "best"},
        {"memory_search": "annealing"},
        {"policy_search": "greedy"},
        {"restarts": 3},
        {"objective": "gvd", "memory_search": "hill-climbing"},
        {"policy_search": "iteration", "recipe": "refined"},
        {"candidates": 0, "recipe": "refined"},
        {"memory_steps": 5, "recipe": "random-memory"},
        {"objective": "gvd", "recipe": "joint-ascent"},
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings):
    with pytest.raises(ldlab.ModelError, match=next(iter(settings))):
        ldlab.learn(MAZE, **settings)


def test_the_command_learns_from_a_file(tmp_path, capsys):
    path = tmp_path / "maze.POMDP"
    ldlab.write_pomdp(MAZE, path)
    assert main(["learn", str(path), "--gamma", "0.8", "--recipe", "refined", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["expected_return"] == pytest.approx(4 * 0.8**6, rel=0.01)
    model = ldlab.read_pomdp(path, gamma=0.8)
    again = ldlab.expected_return(model, printed["policy"], printed["memory"])
    assert again == pytest.approx(printed["expected_return"])


def test_the_command_says_when_the_recipe_is_not_the_papers(capsys):
    assert main(["learn", "tmaze", "--recipe", "refined", "--restarts", "1"]) == 0
    assert "not the paper's" in capsys.readouterr().out
    assert main(["learn", "tmaze", "--restarts", "2"]) == 1
    assert "restarts=2 does not go with" in capsys.readouterr().err


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("model", [ldlab.envs.tiger(), ldlab.envs.tmaze(2, gamma=1)])
def test_the_probe_is_the_candidate_with_the_largest_discrepancy(model, compiled):
    logits = random_candidates(model, np.random.default_rng(0), 20)
    gaps = [ldlab.discrepancy(model, pi) for pi in softmax(logits, axis=-1)]
    assert np.array_equal(
        with_largest_discrepancy(model, logits, compiled), logits[np.argmax(gaps)]
    )
