"""The GVD by three routes, the poster's claims, and memory learning with it."""

import jax
import numpy as np
import pytest
import sympy
from random_models import noisy_model, random_agent, rows

import ldlab
from ldlab import envs, sampling, studies, symbolic
from ldlab._support.table import Table
from ldlab.envs import examples
from ldlab.learning.general import gvd_objective
from ldlab.studies import gvd_memory

WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}
MATCH, GO = {"*": "match"}, {"*": "go"}


def question(model, seed, size=None):
    rng, shape = np.random.default_rng(seed), (len(model.observations), size)[: 2 if size else 1]
    return rng.integers(-4, 5, shape) / 2, rng.integers(1, 8, shape) / 10


@pytest.mark.parametrize("size", [None, 2])
@pytest.mark.parametrize("seed", range(3))
def test_numeric_symbolic_and_sampled_values_agree(seed, size):
    model = noisy_model(seed)
    pi, memory = random_agent(model, seed, size)
    f, g = question(model, seed, size)
    numeric = ldlab.gvf(model, pi, f, g, memory)
    exact = symbolic.gvf(model, pi, f, g, memory=memory)
    sampled = sampling.gvf(sampling.rollouts(model, pi, memory, episodes=6000, horizon=30), f, g)
    for number, formula, estimate in zip(numeric, exact, sampled, strict=True):
        assert np.allclose(number.ravel(), np.array(formula, dtype=float).ravel(), atol=1e-12)
        assert np.allclose(number, estimate, atol=0.05)
    expected = float(symbolic.gvd(model, pi, f, g, memory=memory))
    assert expected > 1e-5
    assert ldlab.gvd(model, pi, f=f, discount=g, memory=memory) == pytest.approx(expected)


def test_one_noisy_observation_decides_both_discount_and_action():
    # Listening goes on only after hear-left, the observation with the large discount.
    tiger, pi = envs.tiger(), {"*": "listen", "hear-right": "open-left"}
    f, g = {"hear-left": 1}, {"hear-left": 0.9, "hear-right": 0.1, "initial": 0.5}
    by_hand = 0.5 * np.mean([p / (1 - 0.9 * p) for p in (0.85, 0.15)])
    assert ldlab.gvf(tiger, pi, f, g).mc["initial"] == pytest.approx(by_hand)


@pytest.mark.parametrize("size", [None, 2])
def test_lambda_on_v_is_the_special_case(size):
    model = noisy_model(0)
    f = np.array([1.0, -2, 0.5])
    pi, memory = random_agent(model, 0, size)
    # Where the reward is a function of the observation already, the values are the same.
    certain = model.replace(Phi=np.eye(3)[[0, 1, 1, 2]], R=f[[0, 1, 1, 2], None].repeat(2, axis=1))
    for general, lam in zip(ldlab.gvf(certain, pi, f, memory=memory), (1, 0), strict=True):
        assert np.allclose(general, ldlab.v_lambda(certain, pi, lam, memory))

    observed = ldlab.observe_rewards(model)
    pi, memory = observed.policy(pi, size), memory if memory is None else observed.memory(memory)
    gap = np.subtract(*(ldlab.v_lambda(observed.model, pi, lam, memory) for lam in (1, 0)))
    found = ldlab.gvd(observed.model, pi, f=observed.reward, memory=memory)
    assert found == pytest.approx(model.gamma * np.linalg.norm(gap)) and found > 1e-4


@pytest.mark.parametrize("model", [noisy_model(1), envs.tiger(), envs.tmaze(1, gamma=1)])
def test_observing_rewards_keeps_returns_and_shows_the_last_reward(model):
    observed, (pi, memory) = ldlab.observe_rewards(model), random_agent(model, 0, 2)
    lifted = observed.policy(pi, 2), observed.memory(memory)
    expected = ldlab.expected_return(model, pi, memory)
    assert ldlab.expected_return(observed.model, *lifted) == pytest.approx(expected)
    data = sampling.rollouts(observed.model, *lifted, episodes=50, horizon=20)
    before = np.where(data.times == 0, 0, np.roll(data.rewards, 1))
    assert (observed.reward.values[data.observations] == before).all()


def test_observed_rewards_keep_names_apart():
    model = ldlab.POMDP([[[1]]], [[1]], [[0.5, 0.5]], [1], 0.5, observations=["o", "o+1"])
    assert len(set(ldlab.observe_rewards(model).model.observations)) == 4


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_without_f_every_indicator_counts(gamma):
    maze = envs.tmaze(2, gamma)
    each = [ldlab.gvd(maze, WALK, {o: 1}) for o in maze.observations]
    assert ldlab.gvd(maze, WALK) == pytest.approx(np.linalg.norm(each))
    assert float(symbolic.gvd(maze, WALK)) == pytest.approx(np.linalg.norm(each))
    sampled = sampling.gvd(sampling.rollouts(maze, WALK, episodes=2000))
    assert sampled.value == pytest.approx(np.linalg.norm(each), abs=1e-9)


def test_unreached_observations_are_blank():
    mc, td = ldlab.gvf(envs.tmaze(2), {"*": "left"}, f=1)
    assert mc.blank.tolist() == td.blank.tolist() == [False, False, True, True, True]
    assert ldlab.gvd(envs.tmaze(2), {"*": "left"}, f=1) < 1e-12


def test_gradients_reach_f_and_the_discount():
    def gvd(x):
        return ldlab.gvd(envs.tmaze(2), WALK, {"junction": x, "*": 0.1}, {"corridor": x / 2})

    slope = (gvd(1 + 1e-6) - gvd(1 - 1e-6)) / 2e-6
    assert jax.jit(jax.grad(gvd))(1.0) == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("route", [ldlab.gvd, symbolic.gvd])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"discount": 1}, "below 1"),
        ({"discount": {"red": -0.1}}, "at observation 'red'"),
        ({"f": {"bleu": 1}}, "did you mean 'blue'"),
        ({"f": [1, 2]}, "has shape"),
        ({"f": {"blue": [1, 2]}}, "one number"),
        ({"f": np.nan}, "NaN"),
        ({"f": "reward"}, "numbers"),
    ],
)
def test_bad_questions_are_refused(route, arguments, message):
    with pytest.raises(ldlab.ModelError, match=message):
        route(envs.tmaze(2), WALK, **arguments)


def test_a_labelled_policy_is_read_by_its_labels():
    maze = envs.tmaze(1)
    pi = ldlab.as_policy(maze, WALK)
    turned = Table(pi.values[::-1, ::-1], {axis: names[::-1] for axis, names in pi.axes.items()})
    assert symbolic.gvd(maze, turned) == symbolic.gvd(maze, WALK)


def test_a_model_large_enough_to_be_held_sparse():
    maze, g = envs.tmaze(100, gamma=0.99), np.array([0.5, 0.9, 0.99, 0.8, 0.3])
    by_matrices = ldlab.gvd(maze, WALK, discount=g[:, None, None])  # this route is dense
    assert ldlab.gvd(maze, WALK, discount=g) == pytest.approx(by_matrices) and by_matrices > 1


def test_gamma_zero_is_refused():
    with pytest.raises(ldlab.ModelError, match="gamma > 0"):
        ldlab.gvd(envs.tmaze(2, gamma=0), WALK, discount=0.5)


def test_markov_observations_have_no_gvd():
    for seed, model in enumerate([examples.block_mdp(), envs.parity(), examples.two_bets()]):
        pi = rows(np.random.default_rng(seed), len(model.observations), 2)
        assert symbolic.markov_test(model, pi, definition="poster")
        assert ldlab.gvd(model, pi, *question(model, seed)) < 1e-12


def test_almost_all_questions_detect_parity():
    observed, rng = ldlab.observe_rewards(envs.parity()), np.random.default_rng(0)
    for f, g in rng.uniform(0.1, 0.9, (20, 2, 8)):
        assert ldlab.gvd(observed.model, MATCH, f, g) > 1e-7


def test_the_three_ablations():
    observed, g = ldlab.observe_rewards(envs.parity()), sympy.Symbol("g")
    assert not symbolic.markov_test(observed.model, MATCH, definition="poster")
    assert symbolic.gvd(observed.model, MATCH, observed.reward, g) == 0
    assert symbolic.gvd(observed.model, MATCH, sympy.symbols("f:8"), g) == 0
    assert symbolic.gvd(observed.model, MATCH, observed.reward, sympy.symbols("g:8")) != 0

    unpaid = ldlab.observe_rewards(envs.tmaze(2).replace(R=np.zeros((9, 4))))
    assert not symbolic.markov_test(unpaid.model, WALK, definition="poster")
    assert symbolic.gvd(unpaid.model, WALK, unpaid.reward, sympy.symbols("g:5")) == 0
    assert symbolic.gvd(unpaid.model, WALK, {"junction": 1}, g) != 0


def test_two_rooms_hides_from_every_gvd():
    rooms = examples.two_rooms()

    def chance_of_d(*seen):
        belief = rooms.p0
        for o in seen:
            belief = (belief * rooms.Phi[:, rooms.observations.index(o)]) @ rooms.T[:, 0]
        return belief[rooms.states.index("d")] / belief.sum()

    assert len(rooms.states) == 19
    assert (chance_of_d("b0", "c0", "b1", "c1"), chance_of_d("c0", "b0", "b1", "c1")) == (0.5, 0)
    f, g, gamma = sympy.symbols("f:7"), sympy.symbols("g:7"), sympy.Symbol("gamma")
    assert symbolic.gvd(rooms, GO, f, g, gamma) == 0


def test_two_rooms_hides_when_g_discounts_the_occupancy_too():
    rooms, g = examples.two_rooms(), np.random.default_rng(0).uniform(0.1, 0.9, 7)
    P = (rooms.Phi @ g)[:, None] * rooms.T[:, 0]
    joint = rooms.Phi.T * np.linalg.solve(np.eye(19) - P.T, rooms.p0)
    W = joint / joint.sum(axis=1, keepdims=True)
    mc = W @ np.linalg.solve(np.eye(19) - P, rooms.Phi)
    assert np.allclose(mc, np.linalg.inv(np.eye(7) - W @ P @ rooms.Phi), atol=1e-12)


def test_the_objective_is_the_gvd():
    model = noisy_model(0).replace(R=np.zeros((4, 2)))
    (pi, _), (_, memory) = random_agent(model, 0), random_agent(model, 0, 2)
    loss, data, _ = gvd_objective(model, pi[:, None].repeat(2, axis=1), np.random.default_rng(0))
    squares = [ldlab.gvd(model, pi, discount=np.asarray(g), memory=memory) ** 2 for g in data.g]
    assert jax.jit(loss)(np.log(memory), data) == pytest.approx(np.mean(squares))


def test_the_objective_counts_rewards_as_observed():
    parity, pi = envs.parity(), np.tile([0.8, 0.2], (6, 1))
    loss, data, _ = gvd_objective(parity, pi[:, None], np.random.default_rng(0))
    observed = ldlab.observe_rewards(parity)
    squares = [
        ldlab.gvd(observed.model, observed.policy(pi), {shown: 1}, [*g, 0, 0]) ** 2
        for g in np.asarray(data.g)
        for shown in ("terminal+1", "terminal-1")
    ]
    assert jax.jit(loss)(np.zeros((6, 1, 2, 1)), data) == pytest.approx(sum(squares) / len(data.g))


def test_restarts_are_chosen_by_the_gvd_alone():
    learnt = ldlab.learn_gvd_memory(envs.parity(), restarts=3, seed=40)
    scaled = envs.parity().replace(R=7 * envs.parity().R)
    assert (ldlab.learn_gvd_memory(scaled, restarts=3, seed=40).memory == learnt.memory).all()
    assert set(learnt.memory.ravel()) == {0, 1}
    assert learnt.remaining.shape == (3,) and learnt.remaining.min() < 1e-9
    assert len(learnt.history) == 501


def test_learn_solves_parity_with_the_gvd():
    assert ldlab.learn(envs.parity(), objective="gvd", candidates=100).expected_return > 0.95 * 0.81


def test_bad_learning_settings_are_refused():
    with pytest.raises(ldlab.ModelError, match="restarts"):
        ldlab.learn_gvd_memory(envs.parity(), restarts=0)
    with pytest.raises(ldlab.ModelError, match="ignores the memory"):
        ldlab.learn_memory(envs.parity(), MATCH | {("junction", 1): "differ"}, objective="gvd")


def test_the_saved_study_can_be_recomputed():
    study, task = studies.load("gvd_memory"), "T-Maze, rewards hidden"
    for method, seed in [*(("GVD, 1 restart", seed) for seed in range(4)), ("GVD, 8 restarts", 0)]:
        saved = study[task][method][seed]
        assert gvd_memory.share(task, method, seed) == pytest.approx(saved, abs=0.01)
    for methods in study.values():
        assert len(methods["GVD, 8 restarts"]) == 30
        assert sum(share >= 0.95 for share in methods["GVD, 8 restarts"]) >= 27
