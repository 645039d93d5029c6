"""A memory replayed over a log."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from random_models import noisy_model, random_agent

import ldlab
from ldlab import envs, sampling
from ldlab.sampling.episodes import select

WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}
TIGER = envs.tiger()
LISTEN = {"*": {"listen": 0.6, "open-left": 0.3, "open-right": 0.1}}


def soft_memory(model, seed=0):
    shape = len(model.observations), 2, len(model.actions)
    return np.random.default_rng(seed).dirichlet([0.5, 0.5], shape)


@pytest.mark.parametrize(
    ("model", "pi", "horizon", "lams"),
    [
        (TIGER, LISTEN, None, (0, 1)),
        (envs.tmaze(1), WALK, None, (0.3, 0.8)),
        (envs.network(0.6), None, 14, (0, 1)),
    ],
)
def test_the_gap_tends_to_equation_11s(model, pi, horizon, lams):
    pi, mu = pi or ldlab.uniform_policy(model), soft_memory(model)
    log = sampling.rollouts(model, pi, episodes=20_000, horizon=horizon)
    estimate = sampling.discrepancy(log, lams, memory=mu)
    first, second = (ldlab.q_lambda(model, pi, lam, mu).values for lam in lams)
    exact, known = ldlab.discrepancy(model, pi, lams, mu), ~estimate.gap.blank
    assert abs(estimate.gap.values - (second - first))[known].max() < 0.25 * exact
    assert estimate.value == pytest.approx(exact, rel=0.1) and estimate.p_value < 0.01


@pytest.mark.parametrize("discount", [None, {("hear-left", 0): 0.3, ("hear-right", 1): 0.6}])
def test_the_gvd_tends_to_the_models(discount):
    mu, log = soft_memory(TIGER), sampling.rollouts(TIGER, LISTEN, episodes=40_000)
    f = {"hear-left": 1, "hear-right": -1}
    exact = ldlab.gvd(TIGER, LISTEN, f, discount, memory=mu)
    assert sampling.gvd(log, f, discount, memory=mu).value == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize("estimator", [sampling.discrepancy, sampling.gvd])
def test_replay_agrees_with_an_agent_that_carried_the_memory_when_episodes_are_cut(estimator):
    model = noisy_model(0)
    pi, mu = random_agent(model, 0, None)[0], np.eye(2)[soft_memory(model).argmax(axis=-1)]
    carried = sampling.rollouts(model, pi, mu, episodes=50, horizon=6)
    axes = {axis: carried.axes[axis] for axis in ("observation", "action")}
    log = replace(carried, memories=0 * carried.memories, axes=axes)
    expected = estimator(carried, lams=(0.2, 0.9))
    assert np.allclose(estimator(log, memory=mu, lams=(0.2, 0.9)).gap, expected.gap)
    traced = jax.jit(lambda mu: estimator(log, memory=mu, lams=(0.2, 0.9)).value)(mu)
    assert traced == pytest.approx(expected.value)


def test_the_gradient_is_that_of_finite_differences():
    log = sampling.rollouts(TIGER, LISTEN, episodes=80, horizon=4)
    logits, direction = np.random.default_rng(0).normal(size=(2, 4, 2, 3, 2))

    def gap(step):
        return sampling.discrepancy(log, memory=jax.nn.softmax(logits + step * direction)).value

    assert jax.grad(gap)(0.0) == pytest.approx((gap(1e-5) - gap(-1e-5)) / 2e-5, rel=1e-5)


def test_td_and_mc_with_a_memory_tend_to_the_models():
    mu, log = soft_memory(TIGER), sampling.rollouts(TIGER, LISTEN, episodes=20_000)
    for lam, found in (0, sampling.td(log, memory=mu)), (1, sampling.mc(log, memory=mu)):
        exact = ldlab.q_lambda(TIGER, LISTEN, lam, mu)
        assert found.axes == exact.axes and abs(found - exact).values[~found.blank].max() < 6


def test_ones_own_objective_has_the_gradient_of_finite_differences():
    log = sampling.rollouts(TIGER, LISTEN, episodes=80, horizon=4)
    logits, direction = np.random.default_rng(0).normal(size=(2, 4, 2, 3, 2))

    def mine(step):
        mu = jax.nn.softmax(logits + step * direction)
        return ((sampling.mc(log, memory=mu) - sampling.td(log, 0.5, memory=mu)) ** 2).sum()

    slope = (mine(1e-5) - mine(-1e-5)) / 2e-5
    assert jax.jit(jax.grad(mine))(0.0) == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("weighted", [True, False])
def test_a_memory_that_never_moves_changes_no_value(weighted):
    log = sampling.rollouts(TIGER, LISTEN, episodes=80, horizon=4)
    unused = np.broadcast_to([1 - 1e-12, 1e-12], (4, 2, 3, 2))
    replayed = sampling.td(log, 0.5, unused, weighted=weighted)
    assert np.allclose(replayed[:, 0], sampling.td(log, 0.5, weighted=weighted))


@pytest.mark.parametrize("memory", [None, {"hear-left": 1}])
def test_without_flips_there_is_a_value_but_no_test(memory):
    log = sampling.rollouts(TIGER, LISTEN, episodes=80, horizon=4)
    bare, tested = (sampling.gvd(log, memory=memory, flips=flips) for flips in (0, 9))
    assert bare.value == pytest.approx(tested.value) and np.isnan(bare.p_value)


def test_a_memory_is_matched_by_label():
    maze = envs.tmaze(1)
    log = sampling.rollouts(maze, WALK, episodes=300)
    ends = log.lengths.cumsum()[:-1]
    seen, done = np.array(maze.observations)[log.observations], np.array(maze.actions)[log.actions]
    columns = (np.split(column, ends) for column in (seen, done, log.rewards))
    named = sampling.from_arrays(*columns, ended=True, gamma=0.9)
    colour = {"blue": 0, "red": 1}
    values = [
        sampling.discrepancy(episodes, memory=memory).value
        for episodes in (log, named)
        for memory in (colour, ldlab.as_memory(maze, colour))
    ]
    assert np.allclose(values, 0) and sampling.discrepancy(named).value > 0.3


def test_a_policy_that_used_a_memory_cannot_be_replayed():
    maze, colour = envs.tmaze(1), {"blue": 0, "red": 1}
    with pytest.raises(ldlab.ModelError, match="memory of its own"):
        sampling.discrepancy(sampling.rollouts(maze, WALK, colour), memory=colour)


def test_selected_episodes_keep_their_steps():
    log = sampling.rollouts(TIGER, LISTEN, episodes=30)
    chosen = np.array([7, 2, 20])
    assert np.allclose(select(log, chosen).returns, log.returns[chosen])
    assert (select(log, np.arange(30), 2).ended == (log.lengths <= 2)).all()
