"""Climbing the exact gradient of the return, and choosing the policy to learn a memory under."""

import jax
import numpy as np
from jax import Array
from scipy.special import softmax

from ldlab._support.arrays import interruptible, norm
from ldlab._support.limits import check_room
from ldlab._support.table import Table
from ldlab._support.validation import as_count
from ldlab.analysis.zeros import is_clearly_positive
from ldlab.core import equations
from ldlab.core.agent import MemoryLike, as_policy, checked_agent, uniform_policy
from ldlab.core.model import POMDP
from ldlab.learning.descent import Descent, random_logits
from ldlab.learning.scale import standardised


def _negative_return(logits: Array, data: tuple[equations.Tables, Array]) -> Array:
    model, mu = data
    return -equations.expected_return(model, jax.nn.softmax(logits), mu)


def _negative_joint_return(
    logits: tuple[Array, Array], data: tuple[equations.Tables, Array]
) -> Array:
    model, starts = data
    return -(starts * equations.chain(model, *map(jax.nn.softmax, logits)).v).sum()


def policy_ascent(
    model: POMDP, logits: np.ndarray, memory: MemoryLike | None, rate: float
) -> Descent:
    """Adam on the return, over `logits[o,m,a]`, with the memory (or None) held fixed."""
    mu = checked_agent(model, uniform_policy(model), memory).mu
    return Descent(_negative_return, logits, (equations.tables(standardised(model)[0]), mu), rate)


def joint_ascent(
    model: POMDP,
    policy: np.ndarray,
    memory: np.ndarray,
    rate: float,
    starts: np.ndarray | None = None,
) -> Descent:
    """Adam on the return, over the logits `policy[o,m,a]` and `memory[o,m,a,m']` together.

    Episodes begin by `starts[s,m]`, or else as the model says, in memory state 0.
    """
    tables = equations.tables(standardised(model)[0])
    if starts is None:
        starts = np.outer(tables.p0, np.arange(policy.shape[1]) == 0)
    return Descent(_negative_joint_return, (policy, memory), (tables, starts), rate)


def improve_policy(
    model: POMDP,
    memory: MemoryLike | None = None,
    *,
    steps: int = 2000,
    seed: int = 0,
    rate: float = 0.05,
    progress: bool = False,
) -> Table:
    """Exact policy gradient from a random policy: `pi[o,a]`, or `pi[o,m,a]` for a fixed memory."""
    agent = checked_agent(model, uniform_policy(model), memory)
    logits = random_logits(np.random.default_rng(as_count("seed", seed)), *agent.pi.shape)
    ascent = policy_ascent(model, logits, memory, rate).run(steps, "policy" if progress else None)
    pi = softmax(ascent.parameters, axis=-1)
    return as_policy(model, pi if agent.size else pi[:, 0], agent.size)


def random_candidates(model: POMDP, rng: np.random.Generator, count: int) -> np.ndarray:
    """The logits `[i,o,a]` of `count` memoryless policies."""
    shape = count, len(model.observations), len(model.actions)
    check_room(32 * count * shape[1] * shape[2], f"{count:,} candidates")
    return random_logits(rng, *shape)


def _discrepancy(model: equations.Tables, pi: equations.Array) -> equations.Array:
    mu = np.ones((*pi.shape, 1))
    mc, td = equations.mc_and_td(model, pi, mu, equations.chain(model, pi, mu))
    return norm(td - mc, pi)


@jax.jit
def _discrepancies(model: equations.Tables, policies: Array) -> Array:
    return jax.lax.map(lambda pi: _discrepancy(model, pi), policies)


@interruptible()
def with_largest_discrepancy(model: POMDP, logits: np.ndarray, compiled: bool = True) -> np.ndarray:
    """Of the memoryless policies `logits[i,o,a]`, the one with the largest Λ (E.3.3).

    Where Λ is zero for all, as on Parity Check, it is the first: rounding must not decide.
    Compiling pays only if hundreds of policies are compared in run after run.
    """
    model, policies = standardised(model)[0], softmax(logits, axis=-1)
    tables, stack = equations.tables(model), policies[:, :, None]
    gaps = _discrepancies(tables, stack) if compiled else [_discrepancy(tables, pi) for pi in stack]
    best = np.argmax(np.asarray(gaps))
    return logits[best if is_clearly_positive(model, policies[best]) else 0]
