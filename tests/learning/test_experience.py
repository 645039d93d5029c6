"""Learning from a log and by interaction."""

import json
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from scipy.special import softmax

import ldlab
from ldlab import envs, sampling
from ldlab.cli import main
from ldlab.experiments.without_model import _control
from ldlab.learning.descent import random_logits
from ldlab.learning.experience.critic import Critic, Evaluation
from ldlab.learning.experience.from_episodes import split
from ldlab.learning.experience.memories import memory_descent
from ldlab.learning.experience.reporting import weighted_gap
from ldlab.learning.experience.td_control import greedy_policy

MAZE, TIGER = envs.tmaze(2), envs.tiger()
WALK = {"*": {"right": 0.85, "left": 0.15}, "junction": {"up": 0.6, "down": 0.4}}
BEST = ldlab.optimal_return(MAZE).upper


def share(agent, model=MAZE, best=BEST):
    return ldlab.expected_return(model, agent.policy, agent.memory) / best


@pytest.fixture(scope="module")
def log():
    return sampling.rollouts(MAZE, WALK, episodes=600)


@pytest.fixture(scope="module")
def agent(log):
    return ldlab.learn_from_episodes(log)


def test_a_log_teaches_the_t_maze(agent):
    assert share(agent) > 0.97 and agent.notes == ()
    assert agent.discrepancy_after < agent.discrepancy_before
    assert agent.expected_return > 1.3 * agent.memoryless_return
    assert agent.history[-1] < agent.history[0]


def test_neither_hidden_states_nor_the_unit_of_reward_matter(log, agent):
    blind = replace(log, states=np.full_like(log.states, -1), rewards=log.rewards * 2.0**-40)
    assert np.allclose(ldlab.learn_from_episodes(blind).policy, agent.policy)


def test_observations_that_never_occur_do_no_harm(log):
    labels = (*(f"unused {i}" for i in range(20)), *MAZE.observations)
    axes = {"observation": labels, "action": MAZE.actions}
    wide = ldlab.learn_from_episodes(replace(log, observations=log.observations + 20, axes=axes))
    earned = ldlab.expected_return(MAZE, wide.policy.values[20:], wide.memory.values[20:])
    assert earned > 0.97 * BEST


def test_too_few_episodes_are_named():
    with pytest.warns(UserWarning, match="20 episodes are too few"):
        few = ldlab.learn_from_episodes(sampling.rollouts(MAZE, WALK, episodes=20), bits=0)
    assert "too few" in repr(few)
    with pytest.raises(ldlab.ModelError, match="too few episodes"):
        ldlab.learn_from_episodes(sampling.rollouts(MAZE, WALK, episodes=2))


@pytest.fixture(scope="module")
def tiger_log():
    pi = {"*": {"listen": 0.7, "open-left": 0.2, "open-right": 0.1}}
    return sampling.rollouts(TIGER, pi, episodes=40_000)


def test_the_critic_judges_an_agent_that_it_never_saw(tiger_log):
    pi = {"*": "listen", ("hear-left", 1): "open-right", ("hear-right", 2): "open-left"}
    mu = ldlab.as_memory(TIGER, {"hear-left": 1, "hear-right": 2}).values
    pi = ldlab.as_policy(TIGER, pi, 3).values
    judged = Critic(tiger_log, cautious=False).expected_return(pi, mu)
    assert judged == pytest.approx(ldlab.expected_return(TIGER, pi, mu), abs=1)


def test_the_critics_gradient_is_that_of_its_return(tiger_log):
    critic, rng = Critic(tiger_log), np.random.default_rng(0)
    pi, other = rng.dirichlet(np.ones(3), (2, 4, 2))
    mu = rng.dirichlet(np.ones(2), (4, 2, 3))
    evaluation = Evaluation(critic, 2)
    evaluation.sweep(pi, mu, 200)
    slope = critic.unit * (evaluation.gradient() * mu * (other - pi)[..., None]).sum()
    low, high = (critic.expected_return(pi + h * (other - pi), mu) for h in (-1e-4, 1e-4))
    assert slope == pytest.approx((high - low) / 2e-4, rel=1e-3)


def test_the_reported_gap_is_lambda_and_no_larger_for_a_memory_that_holds_nothing(log):
    plain = sampling.discrepancy(log)
    assert weighted_gap(log) ** 2 == pytest.approx(plain.value**2 - plain.noise**2)
    coin, large = np.full((5, 2, 4, 2), 0.5), sampling.rollouts(MAZE, WALK, episodes=20_000)
    assert weighted_gap(large, coin) == pytest.approx(ldlab.discrepancy(MAZE, WALK), rel=0.1)


class Counted(gymnasium.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return super().step(action)


def test_interaction_solves_the_t_maze_within_its_budget(capsys):
    env = Counted(envs.to_gymnasium(MAZE))
    agent = ldlab.learn_from_interaction(env, gamma=0.9, steps=60_000)
    assert share(agent) > 0.97 and 30_000 < env.steps <= 60_000
    assert agent.expected_return == pytest.approx(BEST, rel=0.05)
    assert "100%" in capsys.readouterr().err


def test_interaction_solves_an_endless_task_in_a_vector_environment():
    cheese = envs.cheese()
    env = envs.to_gymnasium(cheese, copies=100)
    agent = ldlab.learn_from_interaction(env, steps=400_000, progress=False)
    assert share(agent, cheese, ldlab.optimal_return(cheese).upper) > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"env": MAZE}, "to_gymnasium"),
        ({"steps": 50}, "too few"),
        ({"steps": 10**12}, "limit"),
        ({"bits": 40}, "limit"),
        ({"gamma": "high"}, "gamma"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ldlab.ModelError, match=message):
        ldlab.learn_from_interaction(**{"env": envs.to_gymnasium(MAZE)} | settings)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_commands_take_a_log(log, tmp_path, capsys):
    columns = (
        np.arange(len(log)).repeat(log.lengths),
        np.array(MAZE.observations)[log.observations],
        np.array(MAZE.actions)[log.actions],
        log.rewards,
    )
    rows = [";".join(map(str, row)) for row in zip(*columns, strict=True)]
    path = tmp_path / "log.csv"
    path.write_text("\n".join(["Episode;Observation;Action;Reward", *rows]).replace(".", ","))
    assert main(["check", str(path)]) == 0 and "not Markov" in capsys.readouterr().out
    (tmp_path / "log.txt").write_text(path.read_text())
    assert main(["check", str(tmp_path / "log.txt")]) == 0 and "p = " in capsys.readouterr().out
    assert main(["check", "log.xlsx"]) == 1 and "as CSV" in capsys.readouterr().err
    assert main(["learn", str(path), "--gamma", "0.9", "--bits", "2", "--json"]) == 0
    printed = capsys.readouterr().out
    (tmp_path / "agent.json").write_text(printed)
    loaded, env = ldlab.load_agent(tmp_path / "agent.json"), envs.to_gymnasium(MAZE)
    played = sampling.from_gymnasium(env, loaded.policy, loaded.memory, gamma=0.9, episodes=200)
    assert played.returns.mean() > 0.95 * BEST and json.loads(printed)["gamma"] == 0.9
    options = ["--bits", "2", "--gamma", "0.9", "--objective", "gvd", "--policy-search", "td"]
    assert main(["learn", str(path), *options, "--json"]) == 0
    read = sampling.from_table(path, gamma=0.9)
    direct = ldlab.learn_from_episodes(read, objective="gvd", policy_search="td")
    assert np.allclose(json.loads(capsys.readouterr().out)["memory"], direct.memory)
    assert main(["learn", str(path), "--bits", "0"]) == 0 and " ± " in capsys.readouterr().out
    for arguments, words in (
        ([str(path), "--recipe", "refined"], "--recipe is for a model"),
        ([str(path), "--objective", "algorithm2"], "a log takes lambda or gvd"),
        ([str(path), "--policy-search", "iteration"], "a log takes gradient or td"),
        (["tiger", "--policy-search", "td"], "is for a log"),
    ):
        assert main(["learn", *arguments]) == 1 and words in capsys.readouterr().err


def test_greedy_td_control_finds_the_optimum_only_with_the_right_memory(log):
    rng = np.random.default_rng(0)
    for rules, reached in ({"blue": 0, "red": 1}, 1), ({"*": 1}, 0.49):
        mu = ldlab.as_memory(MAZE, rules).values
        earned = ldlab.expected_return(MAZE, greedy_policy(log, mu, rng), mu)
        assert earned / BEST == pytest.approx(reached, abs=0.01)


COLOUR = {"blue": 0, "red": 1}


@pytest.mark.parametrize("policy_search", ["gradient", "td"])
def test_a_given_memory_is_kept(log, policy_search):
    kept = ldlab.learn_from_episodes(log, memory=COLOUR, policy_search=policy_search)
    assert np.array_equal(kept.memory, ldlab.as_memory(MAZE, COLOUR)) and share(kept) > 0.97
    useless = ldlab.learn_from_episodes(log, memory={"*": 1}, size=3, policy_search=policy_search)
    assert np.array_equal(useless.memory, ldlab.as_memory(MAZE, {"*": 1}, 3))


def test_td_is_the_papers_order_with_nothing_added(log):
    found = ldlab.learn_from_episodes(log, policy_search="td", seed=1)
    rng = np.random.default_rng([1, 5])
    training, _ = split(log, rng)
    descent = memory_descent(training, random_logits(rng, 5, 4, 4, 4), rng, general=False).run(60)
    assert np.allclose(found.memory, softmax(descent.parameters, axis=-1))
    assert np.allclose(found.policy, greedy_policy(training, found.memory.values, rng))


def test_learning_starts_from_init(log):
    swapped = ldlab.as_memory(MAZE, {"blue": 3, "red": 2}, 4)
    for policy_search in "gradient", "td":
        found = ldlab.learn_from_episodes(log, init=swapped, policy_search=policy_search)
        written = [found.memory[colour, 0, "right"].argmax() for colour in ("blue", "red")]
        assert written == [3, 2] and share(found) > 0.9

    def distance(_, memory):
        return abs(memory - swapped.values).sum()

    found = ldlab.learn_from_episodes(log, init=swapped, objective=distance, policy_search="td")
    assert found.history[0] < 0.01


def test_an_own_objective_is_what_shrinks(log):
    wanted, seen = ldlab.as_memory(MAZE, COLOUR).values, []

    def distance(episodes, memory):
        seen.append(episodes)
        return ((memory - wanted) ** 2).sum()

    found = ldlab.learn_from_episodes(log, bits=1, objective=distance, policy_search="td")
    assert np.allclose(found.memory, wanted, atol=0.02) and found.history[-1] < 0.01
    assert all(isinstance(episodes, sampling.Episodes) for episodes in seen)
    assert share(ldlab.learn_from_episodes(log, bits=1, objective=distance)) > 0.97
    env = envs.to_gymnasium(MAZE, copies=20)
    options = {"objective": distance, "policy_search": "td", "progress": False}
    played = ldlab.learn_from_interaction(env, 1, gamma=0.9, steps=60_000, **options)
    assert np.allclose(played.memory, wanted, atol=0.02) and share(played) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bits": 3, "size": 2}, "bits=3 means 8 memory states, but size=2"),
        ({"bits": 3, "memory": np.ones((5, 1, 4, 1))}, "memory has 1 memory states, but 8"),
        ({"memory": COLOUR, "init": COLOUR}, "memory= keeps one"),
        ({"memory": COLOUR, "objective": "lambda"}, "memory= keeps one"),
        ({"bits": 0, "objective": "gvd"}, "holds nothing"),
        ({"objective": "algorithm2"}, "objective"),
        ({"policy_search": "iteration"}, "policy_search"),
        ({"objective": lambda model, pi, memory: 0}, r"takes \(episodes, memory\)"),
        ({"objective": lambda episodes, memory: float(memory.sum())}, "cannot differentiate"),
        ({"objective": lambda episodes, memory: memory}, "one number"),
        ({"objective": lambda episodes, memory: memory.sum() * np.nan}, "must be finite"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(log, options, message):
    with pytest.raises(ldlab.ModelError, match=message):
        ldlab.learn_from_episodes(log, **options)


@pytest.mark.parametrize("name", ["last-observation", "window"])
def test_a_window_holds_the_last_step(log, name):
    method = _control(name, log.axes, 4, by_td=True)
    (start,) = method.starts(log, method.size, np.random.default_rng(0))
    following = start.mu.argmax(axis=-1)
    assert (following == following[:, :1]).all()
    expected = np.arange(20).reshape(5, 4) // (4 if name == "last-observation" else 1)
    assert np.array_equal(following[:, 0], 1 + expected) and method.size == 2 + expected.max()
