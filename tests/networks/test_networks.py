"""The PPO agent's parts, each against an independent route, and then the whole."""

import signal
import subprocess
import sys
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import ROOT

import ldlab
from ldlab import networks
from ldlab.experiments.runner import Runner
from ldlab.networks import ppo
from ldlab.networks.agent import Network, Stacked
from ldlab.networks.tasks import tabular
from ldlab.studies import networks as study

KEY = jax.random.key(0)
MAZE = ldlab.envs.tmaze(2)
# Noisy observations. With γ = 1, ldlab weighs the visits to a state as PPO does: all alike.
BLUR = np.array([[0.9, 0.1, 0], [0.1, 0.9, 0], [0.1, 0.1, 0.8], [0.1, 0.1, 0.8]])
NOISY = ldlab.POMDP(
    T=np.stack([np.eye(5)[[2, 3, 4, 4, 4]], np.eye(5)[[2, 0, 4, 4, 4]]], axis=1),
    R=[[0, 0.2], [0, -0.2], [2, 1], [-2, -1], [0, 0]],
    Phi=np.block([[BLUR, np.zeros((4, 1))], [np.eye(4)[3:]]]),
    p0=[0.4, 0.6, 0, 0, 0],
    gamma=1,
)
PI = np.array([[0.6, 0.4], [0.9, 0.1], [0.7, 0.3], [0.5, 0.5]])


class NoMemory:
    def start(self):
        return ()

    def __call__(self, state, observation, last_action):
        return state, observation


class Fixed(eqx.Module):
    """No memory, and the policy PI. Each critic is a table, since observations are one-hot."""

    tables: jax.Array  # [observation, critic, question]

    @property
    def memory(self):
        return NoMemory()

    def log_policy(self, features, allowed):
        return features @ np.log(PI).astype("float32")

    def values(self, features):
        return jnp.tensordot(features, self.tables, 1)


FIXED = Fixed(jnp.zeros((4, 2, 1), jnp.float32))


@partial(jax.jit, static_argnums=2)
def play(network, task, count):
    return jax.vmap(partial(ppo.play, network, task))(jax.random.split(KEY, count))


def assert_mean(samples, expected):
    assert abs(samples.mean() - expected) < 4 * samples.std() / np.sqrt(len(samples))


@pytest.mark.parametrize("lam", [0, 0.3, 1])
def test_lambda_returns_are_the_weighted_mean_of_n_step_returns(lam):
    rewards, discounts, following = np.random.default_rng(0).random((3, 7))
    discounts[3] = 0  # an episode ends here; the last is cut short
    expected = np.zeros(7)
    for t in range(7):
        earned, discount = 0, 1
        for k in range(t, 7):
            earned, discount = earned + discount * rewards[k], discount * discounts[k]
            share = lam ** (k - t) * (1 - lam if k < 6 else 1)
            expected[t] += share * (earned + discount * following[k])
    assert np.allclose(ppo.lambda_returns(rewards, discounts, following, lam), expected)


def test_simulated_returns_agree_with_the_exact_ones_for_the_task_and_a_general_question():
    model = NOISY.replace(gamma=0.8)
    task = tabular(model)
    batch = play(FIXED, task, 20_000)
    # The end pays no pseudo-reward, and the last row, for the reward, is left out as in ldlab.gvf.
    random = np.array([[-2, 0, 1, 0, 0], [3, -1, 4, 0, 0]], "float32")[..., None]
    ask = partial(ppo.rewards_and_discounts, gamma=task.gamma, random=random)
    rewards, discounts = map(np.array, jax.vmap(ask)(batch))
    returns = rewards[:, 0] + (rewards[:, 1:] * discounts.cumprod(axis=1)[:, :-1]).sum(axis=1)
    assert_mean(task.scale * returns[:, 0], ldlab.expected_return(model, PI))

    g = 1 / (1 + np.exp(-random[0, :4, 0] - 1.5))
    f = (1 - g) * random[1, :4, 0]
    first = np.array(batch.observation[:, 0].argmax(axis=1))
    # With γ near 0, W counts only the first step of each episode.
    from_start = np.array(ldlab.gvf(model.replace(gamma=1e-9), PI, f, g).mc)
    for o in (0, 1):
        assert_mean(f[o] + g[o] * returns[first == o, 1], from_start[o])


def test_critics_tend_to_the_exact_values_and_the_extra_loss_pulls_them_together():
    task = tabular(NOISY)

    def learnt(weight):
        settings = ppo.Settings(*(jnp.float32(x) for x in (0.01, 0, [1, 0.2], [weight])))
        *_, (network, _) = ppo.optimise(FIXED, task, settings, KEY, 6000)
        return task.scale * np.array(network.tables)[:3, :, 0].T

    exact = np.array([(PI * np.array(ldlab.q_lambda(NOISY, PI, x))).sum(1)[:3] for x in (1, 0.2)])
    gap = np.linalg.norm(exact[0] - exact[1])
    assert gap > 0.5
    assert np.allclose(learnt(0), exact, atol=0.06)
    assert np.linalg.norm(np.subtract(*learnt(0.5))) < 0.5 * gap


def test_a_stack_holds_the_last_frames_and_the_actions_between_them():
    task = tabular(MAZE)
    seen, did = np.eye(5, dtype="float32"), np.eye(4, dtype="float32")
    for frames, expected in [(1, [seen[2]]), (2, [seen[2], did[2], seen[1]])]:
        memory = Stacked(task, 3, frames, KEY)
        state = memory.start()
        for t in range(3):
            state, _ = memory(state, seen[t], did[t])
        assert np.array_equal(state, np.concatenate(expected))


def test_episodes_are_as_long_as_they_need_to_be():
    assert tabular(ldlab.envs.parity()).horizon == 3
    assert tabular(MAZE).horizon == np.ceil(np.log(0.01) / np.log(MAZE.gamma))
    assert tabular(MAZE.replace(gamma=1)).horizon == 200


def test_battleship_keeps_its_rules_and_replay_repeats_what_was_played():
    task = networks.battleship()
    assert set(np.sum(task.layouts, axis=1).tolist()) == {7}
    network = eqx.filter_jit(Network)(task, 4, None, 1, KEY)
    batch = jax.tree.map(np.array, play(network, task, 2000))
    for shots, running, rewards, seen in zip(
        batch.action, batch.running, batch.reward, batch.observation, strict=True
    ):
        length = running.sum()
        assert len(set(shots[:length])) == length and rewards.sum() == 7
        assert rewards[length - 1] == 1
        signs = 2 * rewards[:length, None] - 1
        assert np.array_equal(seen[1 : length + 1], np.eye(25)[shots[:length]] * signs)
    # A new network shoots at random, so each shot hits with the same chance.
    discounting = task.gamma ** np.arange(25)
    assert_mean(batch.reward[:, :25] @ discounting, 7 / 25 * discounting.sum())

    rng = np.random.default_rng(0)
    shaken = jax.tree.map(lambda x: rng.normal(size=x.shape).astype("float32"), network)
    batch = play(shaken, task, 2000)
    log_policy, _ = jax.jit(jax.vmap(ppo.replay, (None, 0)))(shaken, batch)
    taken = np.take_along_axis(np.array(log_policy), np.array(batch.action)[:, :-1, None], 2)
    assert np.allclose(taken[..., 0], batch.log_probability[:, :-1], atol=1e-3)


train = partial(networks.train, MAZE, loss="gvd", updates=150, horizon=10, width=16)


def test_a_gru_learns_the_maze_in_float32_and_new_settings_compile_nothing(compilations):
    # Each of seeds 0 to 19 learns in 150 updates. In 60, only half of them do.
    run, best = train(), 4 * MAZE.gamma**3
    assert 0.9 * best < run.final_return < best + 1e-5  # without memory, about half
    assert {leaf.dtype.name for leaf in jax.tree.leaves(run.network)} == {"float32"}
    compilations.clear()
    assert np.array_equal(train().returns, run.returns)
    for change in [{"seed": 1}, {"weight": 0}, {"lams": (0, 1)}, {"rate": 0.1}, {"entropy": 1}]:
        assert not np.array_equal(train(**change).gaps, run.gaps)
    assert not compilations


def test_ctrl_c_stops_a_run_after_the_update_that_it_is_in(monkeypatch):
    update, made = ppo._update, []

    def interrupted(*arguments):
        made.append(update(*arguments))
        if len(made) == 3:
            signal.raise_signal(signal.SIGINT)
        return made[-1]

    monkeypatch.setattr(ppo, "_update", interrupted)
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            train()
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(made) == 3


def test_only_a_long_run_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(ppo, "_update", lambda network, moments, *_: (network, moments, [0, 0]))
    for quiet_for, progress, shown in [(1e9, True, False), (0, False, False), (0, True, True)]:
        monkeypatch.setattr(networks.training, "_QUIET_SECONDS", quiet_for)
        train(progress=progress)
        assert ("150/150" in capsys.readouterr().err) == shown


def test_a_gymnasium_environment_is_sent_elsewhere():
    with pytest.raises(ldlab.ModelError, match=r"Gymnasium.*ldlab\.learn_from_interaction"):
        networks.train(ldlab.envs.to_gymnasium(MAZE))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"task": "tmaze"}, "ldlab.POMDP or ldlab.networks.battleship"),
        ({"loss": "lamda"}, "did you mean 'lambda'"),
        ({"frames": 0}, "frames must be a whole number, at least 1"),
        ({"lams": (0.5, 2)}, "each of lams must be between 0 and 1"),
        ({"entropy": -1}, "entropy must be"),
        ({"width": 1024, "horizon": 10_000}, "lower horizon, width or frames"),
    ],
)
def test_the_error_names_the_cause(arguments, words):
    with pytest.raises(ldlab.ModelError, match=words):
        networks.train(**{"task": MAZE} | arguments)


@pytest.mark.slow
def test_equinox_loads_only_when_it_is_needed():
    code = "import sys; from ldlab import *; assert 'equinox' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_study_measures_the_setting_that_won_on_other_seeds(monkeypatch, tmp_path):
    calls = []

    def train(task, updates, seed, rate, weight, **_):
        calls.append(seed)
        returns = np.full(updates, rate * weight if seed not in study.SEEDS else -weight)
        return networks.training.Run(returns, returns, None)

    monkeypatch.setattr(networks, "train", train)
    run = partial(study.run, Runner(tmp_path, 1, progress=False), ["Parity Check"])
    results = run()
    assert (
        calls
        == [*study.TUNING_SEEDS["Parity Check"]] * len(study.CANDIDATES) * 5 + [*study.SEEDS] * 5
    )
    assert all(set(seeds).isdisjoint(study.SEEDS) for seeds in study.TUNING_SEEDS.values())
    for cell in results["Parity Check"].values():
        assert (cell["settings"]["rate"], cell["runs"][0]["final"]) == (0.03, -0.5)
    calls.clear()
    assert run() == results and not calls


def test_the_baselines_in_the_maze_earn_what_a_guess_does():
    maze, results = study.problems()["T-Maze"].task, ldlab.studies.load("networks")["T-Maze"]
    guess = ldlab.expected_return(maze, {"*": "right", "junction": "up"})
    for title in ("No memory", "Frame stacking"):
        finals = [run["final"] for run in results[title]["runs"]]
        assert np.mean(finals) > 0.97 * guess  # the mean of ten runs has an error of about 1%


def test_the_shipped_study_is_the_one_in_the_code_and_in_the_manual():
    results = ldlab.studies.load("networks")
    for name, problem in study.problems().items():
        assert len(problem.candidates) == len(study.CANDIDATES)
        for title in study.agents(problem):
            cell = results[name][title]
            assert cell["settings"] == study.settings_of(name, title, np.argmax(cell["tuning"]))
            assert len(cell["runs"]) == len(study.SEEDS)
    assert study.report(results) in (ROOT / "docs" / "networks.md").read_text(encoding="utf-8")
