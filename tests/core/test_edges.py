"""Where floating point is hardest: long episodes, γ near 1, odd scales, and JAX's transforms."""

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import noisy_model, random_agent

import ldlab
from ldlab import envs, literal, symbolic
from ldlab.analysis.zeros import gap_and_error
from ldlab.cli import main
from ldlab.envs import examples

MAZE = envs.tmaze()
WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}


def rescaled(model, times=1, plus=0):
    return model.replace(R=times * model.R + plus)


def edge_case(kind, seed):
    """A model, a policy and a memory, in simple fractions that both routes read alike."""
    rng = np.random.default_rng(seed)
    if kind == "long episodes":
        # Up to 25 corridor cells, which is past one block of the solver, and a drift to the left.
        model = envs.tmaze(int(rng.integers(1, 26)), gamma=1)
        counts = rng.integers(1, 9, (5, 4)) * [1, 1, 1, 30]
        return model, counts / counts.sum(axis=1, keepdims=True), None
    model = noisy_model(seed)
    pi, memory = random_agent(model, seed, rng.choice([None, 2]))
    changed = {
        "gamma near 1": model.replace(gamma=1 - 2.0 ** -rng.integers(8, 19)),
        "gamma near 0": model.replace(gamma=2.0 ** -rng.integers(8, 19)),
        "scaled rewards": rescaled(model, 10.0 ** rng.choice([-200, -5, 9, 99])),
    }
    return changed[kind], pi, memory


@pytest.mark.parametrize(
    "kind", ["long episodes", "gamma near 1", "gamma near 0", "scaled rewards"]
)
@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 1]))
def test_numeric_equals_exact_at_the_edges(kind, seed, lam):
    model, pi, memory = edge_case(kind, seed)
    q = np.array(symbolic.q_lambda(model, pi, lam, memory=memory), float).ravel()
    tolerance = {"rtol": 0, "atol": 1e-12 * abs(q).max()}
    np.testing.assert_allclose(ldlab.q_lambda(model, pi, lam, memory).ravel(), q, **tolerance)
    for name in ("expected_return", "discrepancy"):
        numeric, exact = (getattr(r, name)(model, pi, memory=memory) for r in (ldlab, symbolic))
        np.testing.assert_allclose(numeric, float(exact), **tolerance)
    visits = np.array(symbolic.occupancy(model, pi, memory=memory), float).ravel()
    np.testing.assert_allclose(ldlab.occupancy(model, pi, memory).ravel(), visits, rtol=1e-12)
    if memory is None:
        mc, td = (symbolic.q_lambda(model, pi, lam) for lam in (1, 0))
        gap, error = gap_and_error(model, pi)
        assert (abs(gap - np.array(mc - td, float)) <= error).all()


@pytest.mark.parametrize("length", [10, 30])
def test_very_long_episodes_eagerly_and_under_jit(length):
    maze = envs.tmaze(length, gamma=1)
    pi = ldlab.random_policy(maze, 55).values

    def figures(pi):
        return (
            ldlab.expected_return(maze, pi),
            ldlab.discrepancy(maze, pi),
            ldlab.gvd(maze, pi, {"junction": 1}),
        )

    exact = [
        float(symbolic.expected_return(maze, pi)),
        float(symbolic.discrepancy(maze, pi)),
        float(symbolic.gvd(maze, pi, {"junction": 1})),
    ]
    for found in (figures(pi), jax.jit(figures)(pi)):
        np.testing.assert_allclose(found, exact, rtol=1e-11, atol=1e-12)
    with pytest.raises(ldlab.ModelError, match="too long"):
        literal.q_lambda(maze, pi)


def test_the_gradient_is_right_though_episodes_are_very_long():
    maze = envs.tmaze(10, gamma=1)
    logits = np.log(ldlab.random_policy(maze, 55).values)
    direction = np.random.default_rng(0).normal(size=logits.shape)

    def along(x):
        return ldlab.discrepancy(maze, jax.nn.softmax(logits + x * direction))

    assert jax.grad(along)(0.0) == pytest.approx((along(1e-5) - along(-1e-5)) / 2e-5, rel=1e-6)


def test_a_general_discount_near_1_keeps_its_digits():
    model, g = noisy_model(1), 1 - 2.0**-19
    pi, _ = random_agent(model, 1)
    exact = np.array(symbolic.gvf(model, pi, discount=g).td, float)
    np.testing.assert_allclose(ldlab.gvf(model, pi, discount=g).td, exact, rtol=1e-13)


def test_episodes_too_long_to_count_are_refused():
    with pytest.raises(ldlab.ModelError, match="overflows"):
        ldlab.expected_return(envs.tmaze(200, 1), {"*": [0.01, 0.01, 0.001, 0.979]})


def test_what_would_be_an_error_is_nan_under_jit():
    costly = MAZE.replace(gamma=1, R=MAZE.R - ~MAZE.terminal[:, None])
    ends, endless = (ldlab.as_policy(MAZE, pi).values for pi in (WALK, {"*": "left"}))

    @jax.jit
    def figures(pi, lam=0.0, g=0.5):
        functions = ldlab.expected_return, ldlab.occupancy, ldlab.value_error
        others = ldlab.discrepancy(costly, pi, (lam, 1)), ldlab.gvd(costly, pi, discount=g)
        return jax.numpy.array([*(f(costly, pi).sum() for f in functions), *others])

    assert np.isfinite(figures(ends, 0.0, 0.5)).all()
    assert np.isnan(figures(endless, 0.0, 0.5)).all()
    assert np.isnan(figures(2 * ends, 0.0, 0.5)).all()
    assert np.isnan(figures(ends, 2.0, 1.5)[3:]).all()
    assert np.isnan(jax.grad(lambda pi: ldlab.expected_return(costly, pi))(endless)).all()


@pytest.mark.parametrize("route", [ldlab, literal], ids=["fast", "literal"])
def test_a_batch_of_memories_finishes(route):
    logits = np.random.default_rng(0).normal(size=(400 if route is ldlab else 24, 5, 4, 4, 4))

    def gap(logits):
        return route.discrepancy(MAZE, WALK, memory=jax.nn.softmax(logits))

    values, slopes = jax.jit(jax.vmap(jax.value_and_grad(gap)))(logits)
    assert values[-1] == pytest.approx(
        ldlab.discrepancy(MAZE, WALK, memory=jax.nn.softmax(logits[-1]))
    )
    step = 1e-5 * slopes[-1]
    rise = (gap(logits[-1] + step) - gap(logits[-1] - step)) / 2
    assert rise == pytest.approx(float((slopes[-1] * step).sum()), rel=1e-4)


@pytest.mark.parametrize("values", ["V", "Q"])
def test_value_error_has_a_gradient(values):
    def error(p):
        pi = {"*": "right", "junction": {"up": p, "down": 1 - p}}
        return ldlab.value_error(MAZE, pi, {"red": [p, 1 - p]}, lam=0.5, values=values)

    slope = (error(0.70001) - error(0.69999)) / 2e-5
    assert jax.jit(jax.grad(error))(0.7) == pytest.approx(slope, rel=1e-6)


@pytest.mark.parametrize(
    ("model", "pi"),
    [
        (envs.tmaze(40, 0.5), WALK),
        (rescaled(envs.tmaze(40, 0.5), plus=1e9), WALK),
        (rescaled(MAZE, 1e-200), WALK),
        (envs.tmaze(3, 1e-200), WALK),
        (examples.blurred(envs.tmaze(1), 1e-13), np.full((7, 4), 0.25) + [0.125, -0.125, 0, 0]),
        (envs.tiger(gamma=1 - 1e-12), np.tile([0.5, 0.375, 0.125], (4, 1))),
    ],
)
def test_a_tiny_discrepancy_is_not_called_zero(model, pi):
    assert ldlab.why_zero(model, pi).verdict == "Λ > 0"


@pytest.mark.parametrize("way", "TWR")
def test_rounding_is_not_called_a_discrepancy(way):
    model = rescaled(envs.load(f"lost-through-{way.lower()}", gamma=1 - 1e-9), 1e-7)
    verdict = ldlab.why_zero(model, ldlab.random_policy(model)).verdict
    assert verdict == f"Λ = 0: the difference is lost through {way}"


def test_without_the_exact_route_zero_is_not_claimed(monkeypatch, capsys):
    monkeypatch.setattr(symbolic.field, "MAX_SECONDS", -1)
    coin = examples.lost_through_w()
    verdict = ldlab.why_zero(coin, ldlab.random_policy(coin)).verdict
    assert "too small to tell from 0" in verdict and verdict.endswith("lost through W")
    assert main(["check", "parity"]) == 0
    assert "within rounding error" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "gamma", "words"),
    [
        ("block-mdp", "0.99999", "greatest 0\nTD and MC agree."),
        ("lost-through-w", "0.99999999", "greatest 0\nTD and MC agree."),
        ("cheese", "0.99999999", "not Markov"),
        ("tmaze", "0.001", "not Markov"),
    ],
)
def test_check_gives_the_right_verdict_at_any_discount(model, gamma, words, capsys):
    assert main(["check", model, "--gamma", gamma]) == 0
    assert words in capsys.readouterr().out


def test_a_table_of_small_numbers_shows_their_digits():
    assert "1.399e-05" in repr(ldlab.q_lambda(rescaled(MAZE, 1e-5), WALK, 1)["blue"])


def test_a_label_named_star_is_that_label_in_every_kind_of_rule():
    model = ldlab.build_model(
        states={"a": "*", "b": "dot"},
        actions=["x", "y"],
        moves={"*": ["a", "b"]},
        rewards={},
        start="a",
        gamma=0.5,
    )
    pi = ldlab.as_policy(model, {"dot": "y", "*": "x"})
    assert pi.tolist() == [[1, 0], [0, 1]]
    assert ldlab.as_memory(model, {"*": 1})[:, 0, 0, 1].tolist() == [1, 0]
    for route in (ldlab, symbolic):
        assert np.array(route.gvf(model, pi, {"*": 1}, 0).mc).ravel().tolist() == [1, 0]
