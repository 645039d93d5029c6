"""Value oracles: given a policy and a memory, what TD and MC say that each action is worth."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ldlab._support.validation import as_count
from ldlab.core import equations
from ldlab.core.model import POMDP, check_model

# (pi[o,m,a], mu[o,m,a,m']) -> TD's Q[o,m,a] and MC's, with NaN for what the agent never meets.
Oracle = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@jax.jit
def _td_and_mc(model: equations.Tables, pi: Array, mu: Array) -> Array:
    hidden = equations.chain(model, pi, mu)
    mc, td = equations.mc_and_td(model, pi, mu, hidden)
    return jnp.where(hidden.seen[..., None], jnp.stack([td, mc]), jnp.nan)


def exact_oracle(model: POMDP) -> Oracle:
    """The closed forms of Equation 11, compiled, since a search asks thousands of times."""
    tables = jax.device_put(equations.tables(model))

    def values(pi: np.ndarray, mu: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        td, mc = np.asarray(_td_and_mc(tables, pi, mu))
        return td, mc

    return values


def sampled_oracle(model: POMDP, *, episodes: int = 1000, seed: int = 0) -> Oracle:
    """Estimates from simulated episodes.

    Every question reuses the seed, so that luck differs less between one memory and the next.
    """
    from ldlab import sampling  # not above, since the memory lab should start without it

    check_model(model)
    as_count("episodes", episodes, 1)
    as_count("seed", seed)

    def values(pi: np.ndarray, mu: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = sampling.rollouts(model, pi, mu, episodes=episodes, seed=seed)
        td, mc = (np.where(q.blank, np.nan, q) for q in (sampling.td(seen), sampling.mc(seen)))
        return td, mc

    return values
