"""Where an agent goes, as far as a log can tell."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ldlab.sampling.episodes import Episodes, complete_steps, last_steps, without_memory
from ldlab.sampling.replay import with_drawn_memory

_MOST_DISCOUNT = 0.99  # so that the visits of an agent that never ends an episode are finite
_ROUNDING = 1e-12


def visits_by_log(episodes: Episodes, mu: np.ndarray, pi: np.ndarray | None = None) -> np.ndarray:
    """The discounted visits to each (o, m), which are 0 where the agent never goes.

    The memory `mu[o,m,a,n]` is replayed over the log. The agent then follows the steps that the log
    holds, choosing among them by `pi[o,m,a]`, or by default as often as the log did.
    """
    log = with_drawn_memory(without_memory(episodes), mu, np.random.default_rng(0))
    O, M, A, _ = mu.shape
    pairs, steps = log.observations * M + log.memories, np.flatnonzero(~last_steps(log))
    choices = pairs if pi is None else pairs * A + log.actions
    counts = np.bincount(choices, complete_steps(log))[choices].clip(1)
    chances = (1 if pi is None else pi.ravel()[choices]) / counts
    flow = sparse.csc_array((chances[steps], (pairs[steps + 1], pairs[steps])), (O * M, O * M))
    start = np.bincount(pairs[log.times == 0], minlength=O * M) / len(log)
    discount = min(log.gamma, _MOST_DISCOUNT) or _MOST_DISCOUNT
    visits = spsolve(sparse.identity(O * M, format="csc") - discount * flow, start)
    return np.where(visits > _ROUNDING, visits, 0).reshape(O, M)
