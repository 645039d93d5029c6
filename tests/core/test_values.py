"""The numeric route, against known values and at the edges."""

import jax
import numpy as np
import pytest
from random_models import noisy_model, random_agent

import ldlab
from ldlab import literal, sampling, symbolic

MAZE = ldlab.envs.tmaze()
COLOUR = {"blue": 0, "red": 1}


def walk(p):
    return {"*": "right", "junction": {"up": p, "down": 1 - p}}


@pytest.mark.parametrize("length", [0, 5, 500])
def test_closed_form_of_the_tmaze(length):
    gamma, lam, p, n = 0.9, 0.999, 0.8, length + 1
    q = ldlab.q_lambda(ldlab.envs.tmaze(length, gamma), walk(p), lam)
    assert q["blue", "right"] == pytest.approx(
        gamma**n * (39 + 41 * (2 * p - 1) * lam**n) / 20, rel=1e-10, abs=0
    )


@pytest.mark.parametrize(("lam", "value"), [(1, 4), (0, 1.95)])
def test_undiscounted_tmaze_by_every_route(lam, value):
    maze = MAZE.replace(gamma=1)
    for route in (ldlab, literal, symbolic):
        assert float(route.q_lambda(maze, walk(1), lam)[0, 2]) == pytest.approx(value)
    sampled = sampling.td(sampling.rollouts(maze, walk(1), episodes=20_000), lam)
    assert sampled["blue", "right"] == pytest.approx(value, abs=0.06)


@pytest.mark.parametrize(("memory", "value"), [(None, 0.573146), (COLOUR, 0.381285)])
def test_discrepancy_of_the_tmaze_by_every_route(memory, value):
    for route in (ldlab, symbolic):
        found = route.discrepancy(MAZE, walk(2 / 3), memory=memory)
        assert float(found) == pytest.approx(value, abs=5e-7)
    episodes = sampling.rollouts(MAZE, walk(2 / 3), memory, episodes=100_000)
    pi = ldlab.as_policy(MAZE, walk(2 / 3), memory and 2)
    sampled = np.sqrt((pi * (sampling.td(episodes) - sampling.mc(episodes)) ** 2).sum())
    assert sampled == pytest.approx(value, abs=0.02)


def test_the_tiger_controller_by_every_route():
    tiger, memory = ldlab.envs.tiger(), {"hear-left": 1, "hear-right": 2}
    pi = {"*": "listen", ("hear-left", 1): "open-right", ("hear-right", 2): "open-left"}
    for route in (ldlab, symbolic):
        found = route.expected_return(tiger, pi, memory=memory)
        assert float(found) == pytest.approx(1.937234, abs=5e-7)
    returns = sampling.rollouts(tiger, pi, memory, episodes=200_000).returns
    assert abs(returns.mean() - 1.937234) < 4 * returns.std() / len(returns) ** 0.5 < 0.2


def test_td_is_the_exact_value_of_the_effective_model():
    model = noisy_model(3)
    pi, _ = random_agent(model, 3)
    T, R, p0 = ldlab.effective_model(model, pi)
    markov = ldlab.POMDP(T, R, np.eye(3), p0, model.gamma)
    np.testing.assert_allclose(ldlab.q_lambda(markov, pi, 1), ldlab.q_lambda(model, pi, 0))
    assert ldlab.discrepancy(markov, pi) < 1e-12 < ldlab.discrepancy(model, pi)


def test_unreached_observations_are_exactly_zero_and_blank():
    q = ldlab.q_lambda(MAZE, {"*": "right", "corridor": "left"})
    assert q["junction"].tolist() == [0, 0, 0, 0]
    assert "junction\n" in repr(q)


@pytest.mark.parametrize(
    ("model", "rules"),
    [
        (MAZE, {"*": "right", "corridor": "left"}),
        (MAZE.replace(gamma=1), walk(1)),
        (ldlab.envs.tmaze(5, 1e-40), walk(1)),
    ],
)
def test_gradients_stay_finite_where_visits_vanish(model, rules):
    pi = ldlab.as_policy(model, rules).values
    assert np.isfinite(jax.grad(lambda pi: ldlab.discrepancy(model, pi))(pi)).all()


def test_gradients_match_finite_differences():
    model = noisy_model(4)
    start, end = (random_agent(model, seed, 2) for seed in (0, 1))

    def along(x):
        pi, mu = ((1 - x) * a + x * b for a, b in zip(start, end, strict=True))
        return (
            ldlab.discrepancy(model, pi, (x, 1), mu, weighting="occupancy")
            + ldlab.v_lambda(model, pi, x, mu)["o1", 1]
            + ldlab.expected_return(model, pi, mu)
            + ldlab.effective_model(model, pi, mu).T[0, 1, 0, 2, 1]
        )

    slope = (along(0.4 + 1e-5) - along(0.4 - 1e-5)) / 2e-5
    assert jax.jit(jax.grad(along))(0.4) == pytest.approx(slope, rel=1e-6)


def test_gradient_through_a_policy_given_by_label_or_as_a_table():
    slope = jax.grad(lambda p: ldlab.q_lambda(MAZE, walk(p), 1)["blue", "right"])(0.5)
    assert slope == pytest.approx(4.1 * 0.9**6)
    pi = {"*": "right", ("junction", 0): "up", ("junction", 1): "down"}
    slope = jax.grad(lambda q: ldlab.expected_return(MAZE, pi, {"red": [1 - q, q]}))(0.5)
    assert slope == pytest.approx(4.1 * 0.9**6 / 2)
    gradient = jax.grad(lambda pi: ldlab.expected_return(MAZE, pi))(ldlab.as_policy(MAZE, walk(1)))
    assert gradient["junction", "up"] == pytest.approx(1.95 * 0.9**6)


@pytest.mark.parametrize("route", [ldlab, symbolic])
def test_without_discount_an_endless_episode_is_an_error(route):
    with pytest.raises(ldlab.ModelError, match="gamma = 1.*'start-up'.*never"):
        route.q_lambda(MAZE.replace(gamma=1), {"*": "left"})


def test_without_discount_loops_that_are_never_entered_do_no_harm():
    maze, memory = MAZE.replace(gamma=1), {("*", "*", "left"): 1}
    pi = {"*": "right", ("junction", 0): "up", ("*", 1): "left"}
    exact = np.array(symbolic.q_lambda(maze, pi, 1, memory=memory), dtype=float)
    np.testing.assert_allclose(ldlab.q_lambda(maze, pi, 1, memory).reshape(10, 4), exact)
    costly = maze.replace(R=maze.R - np.outer(~maze.terminal, [0, 0, 0, 1]))
    assert ldlab.expected_return(costly, pi, memory) == pytest.approx(1.95)
    with pytest.raises(ldlab.ModelError, match="never takes"):
        ldlab.q_lambda(costly, pi, 1, memory)


def test_only_tracing_compiles(compilations):
    ldlab.discrepancy(ldlab.envs.tmaze(17, gamma=1), walk(0.3), (np.float32(0.25), 1), COLOUR)
    ldlab.gvd(MAZE, walk(1))
    ldlab.value_error(MAZE, walk(1))
    assert not compilations
    jax.grad(lambda p: ldlab.expected_return(ldlab.envs.tmaze(17), walk(p)))(0.5)
    assert compilations
