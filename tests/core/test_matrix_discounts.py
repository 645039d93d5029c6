"""Matrices as discounts: both routes against the definition, and the theorem in theory.md."""

from itertools import product

import jax
import numpy as np
import pytest
import sympy
from random_models import noisy_model, random_agent

import ldlab
from ldlab import envs, sampling, symbolic
from ldlab.envs import examples

GO, ROOMS = {"*": "go"}, examples.two_rooms()
ORDER = {"b0": 1, "c0": 0, "b1": [[0, 1], [0, 0]], "c1": [[0, 0], [1, 0]]}
ENDING = {"d": [1, 0], "e": [-1, 0]}
ROUTES = pytest.mark.parametrize("route", [ldlab, symbolic])


def question(seed, *views, d=2):
    rng = np.random.default_rng(seed)
    return rng.integers(-4, 5, (*views, d)) / 2, rng.integers(-4, 5, (*views, d, d)) / (5 * d)


def numbers(values):
    return np.array(values, dtype=float).ravel()


@pytest.mark.parametrize("size", [None, 2])
def test_both_routes_agree_with_returns_summed_over_episodes(size):
    model = noisy_model(0).replace(gamma=0.5)
    pi, memory = random_agent(model, 0, size)
    f, G = question(0, 3, size or 1)
    given = (f, G) if size else (f[:, 0], G[:, 0])
    numeric = ldlab.gvf(model, pi, *given, memory)
    for one, other in zip(numeric, symbolic.gvf(model, pi, *given, memory=memory), strict=True):
        assert np.allclose(numbers(one), numbers(other), atol=1e-12)

    log = sampling.rollouts(model, pi, memory, episodes=8000, horizon=20)
    o, m = (np.reshape(column, (8000, 20)) for column in (log.observations, log.memories))
    later, totals, visits = np.zeros((8000, 2)), np.zeros(f.shape), np.zeros(f.shape)
    for t in reversed(range(20)):
        view = o[:, t], m[:, t]
        later = f[view] + np.einsum("eij,ej->ei", G[view], later)
        np.add.at(totals, view, 0.5**t * later)
        np.add.at(visits, view, 0.5**t)
    assert np.allclose(numbers(numeric.mc), numbers(totals / visits), atol=0.03)


@ROUTES
def test_diagonal_matrices_ask_separate_questions(route):
    model = noisy_model(1)
    pi, memory = random_agent(model, 1, 2)
    f, g = question(1, 3)[0], np.array([[0.1, 0.9], [0.5, 0], [0.7, 0.3]])
    together = route.gvf(model, pi, f, [np.diag(row) for row in g], memory=memory)
    for i in range(2):
        apart = ldlab.gvf(model, pi, f[:, i], g[:, i], memory)
        for both, one in zip(together, apart, strict=True):
            assert np.allclose(numbers(both)[i::2], numbers(one))


def test_two_rooms_is_repaired():
    gamma = sympy.Symbol("gamma")
    mc, td = symbolic.gvf(ROOMS, GO, ENDING, ORDER, gamma)
    assert td[0] == 0 and sympy.expand(mc[0] + gamma * (2 - gamma) / 64) == 0
    assert ldlab.gvf(ROOMS, GO, ENDING, ORDER).mc["b0", 0] == pytest.approx(-0.9 * 1.1 / 64)
    assert ldlab.gvd(ROOMS, GO, ENDING, ORDER) == pytest.approx(0.9 * 1.1 / 64)
    x = sympy.Symbol("x")  # the lesson's last exercise
    mc, _ = symbolic.gvf(ROOMS, GO, ENDING, ORDER | {"c0": x}, gamma)
    assert sympy.expand(mc[0] - (1 - gamma / 2) * (x - gamma) / 32) == 0
    commuting = ORDER | {"c1": sympy.Matrix([[0.5, x], [0, 0.5]])}
    assert symbolic.gvd(ROOMS, GO, {"d": sympy.Matrix(sympy.symbols("y z"))}, commuting) == 0


@ROUTES
def test_without_f_every_observation_and_coordinate_counts(route):
    each = [ldlab.gvd(ROOMS, GO, f.reshape(7, 2), ORDER) for f in np.eye(14)]
    assert float(route.gvd(ROOMS, GO, discount=ORDER)) == pytest.approx(np.linalg.norm(each))


def test_a_word_picks_out_its_chance_for_mc_and_the_product_of_one_step_chances_for_td():
    model, pi = noisy_model(2), np.full((3, 2), 0.5)
    P, c = model.T.mean(axis=1), np.array(ldlab.occupancy(model, pi))

    def weight(*word):
        belief = c
        for o in word:
            belief = (belief * model.Phi[:, o]) @ P
        return belief.sum()

    for x, y, z in product(range(3), repeat=3):
        G, f = np.zeros((3, 3, 3)), np.zeros((3, 3))
        G[x, 0, 1] = G[y, 1, 2] = f[z, 2] = 1
        mc, td = ldlab.gvf(model, pi, f, G)
        assert mc[x, 0] == pytest.approx(weight(x, y, z) / weight(x))
        assert td[x, 0] == pytest.approx(weight(x, y) / weight(x) * weight(y, z) / weight(y))


def sparse_case(seed):
    """Few branches, so that many are Markov, often with aliased, unreached or terminal states."""
    rng = np.random.default_rng(seed)

    def choices(*shape):
        return np.eye(shape[-1])[rng.integers(shape[-1], size=(rng.integers(1, 3), *shape[:-1]))]

    T, Phi, p0 = (choices(*shape).mean(axis=0) for shape in [(4, 2, 4), (4, 3), (4,)])
    gamma = [0.3, 0.9, 1][seed % 3]
    Phi = np.column_stack([Phi, np.zeros(4)])
    if gamma == 1:  # every step may end the episode, which has an observation of its own
        T, Phi[3] = (T + np.eye(4)[3]) / 2, np.eye(4)[3]
        T[3], p0 = np.eye(4)[3], np.eye(4)[0]
    model = ldlab.POMDP(T, np.ones((4, 2)) * (gamma < 1), Phi, p0, gamma)
    if seed % 4:
        return model, choices(4, 2).mean(axis=0), None
    return model, choices(4, 2, 2).mean(axis=0), choices(4, 2, 2, 2)[0]


def test_random_matrices_find_a_gap_just_where_the_markov_test_fails():
    verdicts = []
    for seed in range(120):
        model, pi, memory = sparse_case(seed)
        rng, views = np.random.default_rng(seed), pi.shape[:-1]
        f, G = rng.normal(size=(*views, 2)), rng.uniform(-0.5, 0.5, (*views, 2, 2))
        gap = ldlab.gvd(model, pi, f, G, memory)
        verdicts.append(bool(symbolic.markov_test(model, pi, memory, definition="poster")))
        assert gap < 1e-13 if verdicts[-1] else gap > 1e-7, seed
    assert 20 < sum(verdicts) < 100


def test_the_verdict_is_about_one_policy():
    parity = ldlab.observe_rewards(envs.parity()).model
    assert ldlab.gvd(parity, ldlab.uniform_policy(parity), *question(0, 8)) < 1e-13
    assert ldlab.gvd(parity, {"*": "match"}, *question(0, 8)) > 1e-4


def test_a_process_whose_kernel_changes_with_time_has_a_gap():
    # a, a, b, b, ...: at each time the last observation predicts the next, but not by one rule.
    T, Phi = np.eye(3)[[1, 2, 2], None], np.eye(2)[[0, 0, 1]]
    model, pi = ldlab.POMDP(T, np.zeros((3, 1)), Phi, [1, 0, 0], 0.9), np.ones((2, 1))
    assert not symbolic.markov_test(model, pi, definition="poster")
    assert ldlab.gvd(model, pi, *question(0, 2)) > 1e-3


@ROUTES
def test_the_sum_need_converge_only_where_the_agent_goes(route):
    maze, stay = envs.tmaze(1), {"*": "left"}
    turning = [[1, -0.5], [1, 0]]  # its powers shrink, though elimination meets a zero pivot
    discount = {"blue": turning, "corridor": 3, "terminal": 1}
    for values in route.gvf(maze, stay, {"blue": [1, 2]}, discount):
        assert np.allclose(numbers(values)[:2], np.linalg.solve(np.eye(2) - turning, [1, 2]))
        assert not numbers(values)[2:].any()


@ROUTES
@pytest.mark.parametrize(
    ("f", "discount", "message"),
    [
        (None, np.zeros((7, 2, 3)), "square and of one size, not 2 × 3"),
        (None, ORDER | {"d": np.eye(3)}, "not 2 × 2 and 3 × 3"),
        (None, np.zeros((6, 2, 2)), r"discount\[observation, i, j\] needs \(7, 2, 2\)"),
        (None, ORDER | {"d": [1, 2]}, r"'d' has shape \(2,\), but needs \(2, 2\)"),
        (None, ORDER | {"b2": 1}, "unknown observation 'b2'"),
        (None, ORDER | {"d": [[0, np.nan], [0, 0]]}, "NaN"),
        (None, ORDER | {"d": "half"}, "numbers"),
        (None, {"d": np.zeros((500, 500))}, "limit"),
        (np.ones(7), ORDER, r"f\[observation, i\] needs \(7, 2\)"),
        ({"d": [1, 0, 0]}, ORDER, r"'d' has shape \(3,\)"),
        (ENDING, ORDER | {"terminal": 1}, "does not converge"),
        (ENDING, ORDER | {"terminal": [[0, -1], [1, 0]]}, "does not converge"),
        (ENDING, ORDER | {"b1": [[0, 3], [0, 0]], "c1": [[0, 0], [3, 0]]}, "does not converge"),
    ],
)
def test_bad_matrices_are_refused(route, f, discount, message):
    with pytest.raises(ldlab.ModelError, match=message):
        route.gvd(ROOMS, GO, f, discount)


@ROUTES
def test_a_sum_that_diverges_for_td_alone_is_refused(route):
    # The corridor has two cells, but TD believes that it may go on for ever.
    with pytest.raises(ldlab.ModelError, match="does not converge"):
        route.gvd(envs.tmaze(2), {"*": "right", "junction": "up"}, None, {"corridor": [[3]]})


def test_gradients_reach_the_matrices_and_a_traced_sum_that_diverges_is_nan():
    def gvd(x):
        return ldlab.gvd(ROOMS, GO, ENDING, ORDER | {"b1": [[0, x], [0, 0]]})

    both = jax.jit(jax.value_and_grad(gvd))
    assert both(1.0)[1] == pytest.approx((gvd(1 + 1e-6) - gvd(1 - 1e-6)) / 2e-6, rel=1e-5)
    assert np.isnan(both(9.0)).all()
