"""Learning a memory by shrinking the GVD, which needs no reward.

The objective is the mean squared GVD over a few random discounts and over every indicator f: one
for each observation, and one for each size of reward, which counts as shown with the next step.
"""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float
from scipy.special import softmax
from tqdm import trange

from ldlab._support.arrays import squared_norm
from ldlab._support.limits import check_room
from ldlab._support.questions import check_gamma
from ldlab._support.resolvent import resolvent
from ldlab._support.validation import ModelError, as_count
from ldlab.core import equations
from ldlab.core.agent import MemoryLike, checked_agent, uniform_policy
from ldlab.core.general_values import mc_and_td_ahead, true_q
from ldlab.core.model import POMDP
from ldlab.learning.descent import Descent, Loss
from ldlab.learning.policy import random_candidates
from ldlab.learning.results import Agent, ignores_memory, with_probe
from ldlab.learning.search import as_start

# These two, and the defaults of learn_gvd_memory, were tuned on Parity Check and the T-Maze.
_DISCOUNTS = 4  # more leave less to the luck of the draw, and each costs a solve at every step
_LEAST_DISCOUNT = 0.8  # short-sighted questions favour a memory that merely counts steps
_NEGLIGIBLE = 1e-20  # a squared GVD below this is rounding error


class _Fixed(NamedTuple):
    """What no memory changes. j numbers the discounts, and k the indicators."""

    model: equations.Tables
    pi: Float[Array, "O A"]
    g: Float[Array, "J O"]
    shown_next: Float[Array, "S A 1 K"]
    true_q: Float[Array, "J S A 1 K"]


def random_discounts(model: POMDP, rng: np.random.Generator) -> np.ndarray:
    """g[j,o]. It is 0 once an episode is over, where there is nothing left to predict."""
    shape = _DISCOUNTS, len(model.observations)
    return rng.uniform(_LEAST_DISCOUNT, 1, shape) * ~model.terminal_observations


def _shown_next(model: POMDP) -> np.ndarray:
    """The chance that indicator k is on after action a in state s."""
    sizes = np.unique(model.R[model.R != 0])
    indicators = len(model.observations) + len(sizes)
    what = f"the GVD objective's tables for {len(sizes):,} different rewards"
    check_room(32 * _DISCOUNTS * model.R.size * indicators, what)
    observations = equations.tables(model, dense=True).T_Phi
    return np.concatenate([observations, model.R[..., None] == sizes], axis=2)[:, :, None]


def _solve(P: Array, r: Array) -> Array:
    return resolvent(P).values(r)


@jax.jit
def _fix(model: equations.Tables, pi: Array, g: Array, shown_next: Array) -> _Fixed:
    """The policy ignores the memory, so the true values are those of an agent with none."""

    def values(discount: Array) -> Array:
        return true_q(model, (discount[:, None] * pi)[:, None, :, None], shown_next, _solve)

    return _Fixed(model, pi, g, shown_next, lax.map(values, g))


def _squared_gvd(logits: Array, fixed: _Fixed) -> Array:
    mu = jax.nn.softmax(logits)
    pi = fixed.pi[:, None].repeat(mu.shape[1], axis=1)
    W = equations.chain(fixed.model, pi, mu).W

    def gap(discount: Array, q: Array) -> Array:
        moves = (discount[:, None, None] * pi)[..., None] * mu
        mc, td = mc_and_td_ahead(fixed.model, moves, W, fixed.shown_next, q, _solve)
        return mc - td

    return squared_norm(jax.vmap(gap)(fixed.g, fixed.true_q)) / len(fixed.g)


_evaluate = jax.jit(_squared_gvd)


@jax.jit
def _without_memory(model: equations.Tables, policies: Array, g: Array, shown_next: Array) -> Array:
    blank = jnp.zeros((policies.shape[1], 1, policies.shape[2], 1))
    return lax.map(lambda pi: _squared_gvd(blank, _fix(model, pi, g, shown_next)), policies)


def gvd_objective(model: POMDP, pi: np.ndarray, rng: np.random.Generator) -> Loss:
    """The GVD over discounts drawn by `rng`, under the fixed policy `pi[o,m,a]`."""
    check_gamma(model.gamma)
    if not ignores_memory(pi):
        raise ModelError("objective 'gvd' needs a policy that ignores the memory")
    g = random_discounts(model, rng)
    fixed = _fix(equations.tables(model), pi[:, 0], g, _shown_next(model))
    return Loss(_squared_gvd, fixed, np.sqrt)


def learn_gvd_memory(
    model: POMDP,
    bits: int = 1,
    *,
    size: int | None = None,
    init: MemoryLike | None = None,
    restarts: int = 8,
    steps: int = 500,
    seed: int = 0,
    rate: float = 0.3,
    candidates: int = 100,
    progress: bool = False,
) -> Agent:
    """Learn a memory several times, and keep the one that leaves the smallest share of the GVD.

    A restart draws discounts, takes the random policy with the largest GVD, descends for `steps`,
    and rounds the memory to a deterministic one. No return is ever looked at. The result's
    `history` is the best restart's, before rounding.
    """
    checked_agent(model, uniform_policy(model), None)
    check_gamma(model.gamma)
    start = as_start(model, bits, size, init)
    restarts, candidates = as_count("restarts", restarts, 1), as_count("candidates", candidates, 1)
    check_room(1000 * restarts, f"the results of {restarts:,} restarts")
    rng = np.random.default_rng([as_count("seed", seed), 2])
    tables, shown_next = equations.tables(model), _shown_next(model)

    runs, remaining = [], []
    for _ in trange(restarts, desc="memory", unit="restart", disable=not progress):
        g = random_discounts(model, rng)
        policies = softmax(2 * random_candidates(model, rng, candidates), axis=-1)
        before = np.asarray(_without_memory(tables, policies, g, shown_next))
        pi = policies[before.argmax()]
        fixed = _fix(tables, pi, g, shown_next)
        descent = Descent(_squared_gvd, start.logits(model, rng), fixed, rate).run(steps)
        memory = np.eye(start.size)[descent.parameters.argmax(axis=-1)]
        after = float(_evaluate(np.where(memory, 0, -np.inf), fixed))
        remaining.append(np.sqrt(after / max(before.max(), _NEGLIGIBLE)))
        runs.append((memory, pi, descent))

    memory, pi, descent = runs[np.argmin(remaining)]
    probe = pi[:, None].repeat(start.size, axis=1)
    best = with_probe(model, memory, probe, np.sqrt(descent.losses))
    return replace(best, remaining=np.array(remaining))
