"""The sparse route against the dense one. It is forced on small models, which keeps this quick."""

import math
import os
import re
import subprocess
import sys

import jax
import numpy as np
import pytest
from conftest import ROOT
from random_models import noisy_model, random_agent, rows

import ldlab
from ldlab import envs, literal
from ldlab._support import limits, sparse, superlu
from ldlab._support.arrays import contract
from ldlab._support.resolvent import resolvent
from ldlab._support.sparse import LowRank, Sparse
from ldlab.core import equations

WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}
CLOSE = {"rtol": 1e-9, "atol": 1e-12}


def thinned(rng, *shape, keep):
    """Rows of probabilities with at most `keep` non-zeros."""
    table = rows(rng, *shape) * (rng.random(shape).argsort(axis=-1) < keep)
    return table / table.sum(axis=-1, keepdims=True)


def thin_model(seed, S=20, A=2, O=8):
    """Each state shows one of two observations. Nothing leads to the last state."""
    rng = np.random.default_rng(seed)
    T = np.pad(thinned(rng, S, A, S - 1, keep=2), [(0, 0), (0, 0), (0, 1)])
    p0 = np.append(thinned(rng, S - 1, keep=3), 0)
    return ldlab.POMDP(T, rng.normal(size=(S, A)), thinned(rng, S, O, keep=2), p0, 0.9)


def is_sparse(model):
    return isinstance(equations.tables(model).T, Sparse)


@pytest.fixture
def both(monkeypatch):
    """`function(model)` by the dense route, and then by the sparse one."""

    def run(function, model):
        assert not is_sparse(model)
        dense = function(model)
        with monkeypatch.context() as patch:
            patch.setattr(sparse, "LEAST_STATES", 0)
            patch.setattr(sparse, "MOST_FILL", 2)
            assert is_sparse(model)
            return dense, function(model)

    return run


def assert_agree(dense, found):
    for ours, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(dense), strict=True):
        assert np.isfinite(theirs).all()
        np.testing.assert_allclose(ours, theirs, **CLOSE)


@pytest.mark.parametrize(
    "spec",
    ["sman,sat->smtn", "tn,sat->san", "oms,sat->omat", "tnk,sat->sak", "a,sat->st", "k,sat->ka"],
)
def test_a_sparse_contraction_is_einsum(spec):
    rng, sizes = np.random.default_rng(0), dict(zip("satmnok", (5, 3, 6, 2, 4, 7, 2), strict=True))
    T, other = thinned(rng, 5, 3, 6, keep=2), rng.random([sizes[i] for i in spec.split(",")[0]])
    found = contract(spec, other, Sparse.of(T))
    assert isinstance(found, Sparse) == ({"s", "t"} <= set(spec.split(">")[1]))
    found = found.dense() if isinstance(found, Sparse) else found
    np.testing.assert_allclose(found, np.einsum(spec, other, T), rtol=1e-14)


def test_sparse_plus_low_rank_is_solved_both_ways():
    rng = np.random.default_rng(0)
    P = 0.5 * Sparse.of(thinned(rng, 9, 9, keep=2)) + LowRank(
        0.4 * rows(rng, 9, 2), rows(rng, 2, 9)
    )
    inverse, b = np.linalg.inv(np.eye(9) - P.dense()), rng.random(9)
    assert_agree((inverse @ b, b @ inverse), (resolvent(P).values(b), resolvent(P).visits(b)))


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize("model", [thin_model(0), thin_model(1, O=3), envs.tmaze(8)], ids=repr)
def test_every_value_agrees_and_nothing_compiles(both, compilations, model, size):
    pi, memory = random_agent(model, 0, size)

    def figures(model):
        tables = ldlab.expected_return, ldlab.occupancy, ldlab.state_weights, ldlab.effective_model
        return [
            *(function(model, pi, memory) for function in tables),
            *(ldlab.q_lambda(model, pi, lam, memory) for lam in (0, 0.3, 1)),
            ldlab.discrepancy(model, pi, (0.2, 0.9), memory, weighting="occupancy"),
            ldlab.value_error(model, pi, memory, values="Q"),
            *(ldlab.gvf(model, pi, discount=g, memory=memory) for g in (0.7, 1 - 1e-9)),
        ]

    assert_agree(*both(figures, model))
    assert not compilations


def test_what_needs_dense_tables_still_gets_them(both):
    def figures(model):
        pi, turn = ldlab.random_policy(model), np.array([[0, 0.5], [0.7, 0.1]])
        assert ldlab.why_zero(model, pi).verdict == "Λ > 0"
        return ldlab.gvd(model, pi, discount={"*": turn}), literal.discrepancy(model, pi)

    assert_agree(*both(figures, thin_model(0)))


def test_gradients_agree_under_jit_and_vmap_and_bad_input_gives_nan(both):
    model = thin_model(2)
    pi, memory = random_agent(model, 0, 2)

    def gradients(model):
        def loss(pi, memory, lam):
            return ldlab.discrepancy(model, pi, (lam, 0), memory)

        batch = jax.vmap(jax.value_and_grad(loss, (0, 1, 2)), (None, None, 0))
        found = jax.device_get(jax.jit(batch)(pi, memory, np.array([0.4, 2, 1])))
        assert np.isnan(found[0][1]) and np.isnan(found[1][1][1]).all()
        return jax.tree.map(lambda table: table[::2], found)

    assert_agree(*both(gradients, model))


def test_forward_mode_and_second_derivatives_agree_in_a_scan(both):
    start, slope = np.random.default_rng(0).normal(size=(2, 8, 2))

    def derivatives(model):
        def along(x):
            return ldlab.expected_return(model, jax.nn.softmax(start + x * slope))

        def two_orders(x):
            return jax.jvp(jax.value_and_grad(along), (x,), (1.0,))

        return jax.lax.map(two_orders, np.array([0, 0.4]))

    assert_agree(*both(derivatives, thin_model(2)))


def test_learning_takes_the_same_steps_and_factorises_once_for_each(both, monkeypatch):
    made, factors = [], superlu.Factors
    monkeypatch.setattr(superlu, "Factors", lambda *given: made.append(1) or factors(*given))

    def learnt(model):
        agent = ldlab.learn_memory(model, ldlab.random_policy(model), steps=20)
        return agent.history, agent.memory

    assert_agree(*both(learnt, thin_model(2)))
    assert len(made) == 1 + 21  # the true values; then the loss at the start and after each step


def test_unreachable_states_get_exactly_zero_and_rare_ones_keep_their_digits():
    maze = envs.tmaze(150, 0.1)
    pi, memory = ldlab.as_policy(maze, WALK, 2).values, ldlab.as_memory(maze, {"red": 1}).values
    assert is_sparse(maze)
    exact = equations.chain(equations.tables(maze, dense=True), pi, memory).c
    assert (exact == 0).sum() > 300 and exact[exact > 0].min() < 1e-150
    for found in (ldlab.occupancy, jax.jit(ldlab.occupancy, static_argnums=0)):
        np.testing.assert_allclose(found(maze, pi, memory), exact, rtol=1e-12, atol=0)


def test_the_route_is_chosen_by_size_fill_and_discount():
    assert is_sparse(envs.tmaze(100, 0.999))
    rng = np.random.default_rng(0)
    scattered = noisy_model(0, S=200)
    for model in (
        envs.tmaze(50),
        envs.tmaze(100, 0.9999),
        envs.tmaze(100, 1),
        scattered,
        scattered.replace(T=thinned(rng, 200, 2, 200, keep=5)),  # few non-zeros, but much fill
    ):
        assert not is_sparse(model)


def test_a_compiled_gradient_holds_no_table_of_states_by_states():
    maze = envs.tmaze(200)
    logits = np.zeros((5, 2, 4, 2))
    loss = jax.grad(lambda x: ldlab.discrepancy(maze, WALK, (0, 0.5), jax.nn.softmax(x)))
    program = jax.jit(loss).lower(logits).as_text()
    S = len(maze.states)
    shapes = [shape.split("x") for shape in re.findall(r"tensor<([\dx]+)x[a-z]", program)]
    assert S < max(math.prod(map(int, shape)) for shape in shapes) < S**2


def test_a_sparse_model_may_have_a_memory_whose_dense_chain_would_not_fit(monkeypatch):
    maze = envs.tmaze(200)
    monkeypatch.setattr(limits, "MAX_BYTES", 2**26)
    memory = np.full((5, 8, 4, 8), 1 / 8)
    assert ldlab.expected_return(maze, WALK, memory) == pytest.approx(
        ldlab.expected_return(maze, WALK)
    )
    with pytest.raises(ldlab.ModelError, match="dense tables"):
        ldlab.expected_return(maze.replace(gamma=0.9999), WALK, memory)
    with pytest.raises(ldlab.ModelError, match="a discount near 1"):
        ldlab.gvd(maze, WALK, discount=0.9999, memory=memory)


ON_ONE_CORE = """
import os, signal, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import jax, numpy as np, psutil, ldlab
from ldlab.learning.policy import joint_ascent

ldlab.discrepancy(ldlab.envs.tmaze(), {"*": "right"})
assert "ldlab._support.superlu" not in sys.modules, "a small model loaded the sparse solver"

maze, rng = ldlab.envs.tmaze(200), np.random.default_rng(0)
ascent = joint_ascent(maze, rng.normal(size=(5, 4, 4)), rng.normal(size=(5, 4, 4, 4)), 0.01)
ascent.run(20)
before = psutil.Process().memory_info().rss
for _ in range(100):
    ascent.run(1)
assert psutil.Process().memory_info().rss - before < 2e7, "the factors are not freed"
signal.signal(signal.SIGALRM, signal.default_int_handler)
# JAX 0.4 turns an interrupt into a TypeError if it comes while the arguments are being read.
stops = (KeyboardInterrupt, TypeError) if jax.__version_info__ < (0, 5) else KeyboardInterrupt
for steps in [1, 1, 1, 1, 100]:
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05, 5)  # it repeats, since old JAX drops a few
        while True:
            ascent.run(steps)
    except stops:
        signal.setitimer(signal.ITIMER_REAL, 0)
    ascent.run(steps)  # it can go on, so no other fault stopped it
print("interrupted")
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="cannot be held to one core")
def test_on_one_core_a_run_finishes_frees_its_factors_and_can_be_interrupted():
    command = [sys.executable, "-c", ON_ONE_CORE]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, cwd=ROOT)
    assert (done.returncode, done.stdout) == (0, "interrupted\n"), done.stderr


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*rewards go on for ever")
def test_tag_avoid_is_solved_sparsely(shared_data):
    tag = ldlab.read_pomdp(shared_data / "public-files" / "TagAvoid.pomdp")
    assert is_sparse(tag)
    uniform = ldlab.expected_return(tag, ldlab.uniform_policy(tag))
    assert uniform == pytest.approx(-54.22179932306293, rel=1e-9)
