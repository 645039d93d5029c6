"""The sweep's learners that have the model: `learn`, and controls for its refined recipe.

Each of these controls has that recipe's restarts, steps and rate. None uses Λ.
"""

from typing import Any

import numpy as np
from scipy.special import softmax

from ldlab._support.limits import check_size
from ldlab._support.reach import reachable
from ldlab.core.agent import check_memory_size, random_policy
from ldlab.core.model import POMDP
from ldlab.experiments.figures import Figures, exact_figures, iteration_figures, value_errors
from ldlab.learning.descent import random_logits
from ldlab.learning.policy import policy_ascent
from ldlab.learning.recipes import learn
from ldlab.learning.refined import LONG_ASCENT, refine
from ldlab.learning.search import Start, holding
from ldlab.learning.settings import Settings

Made = tuple[Any, Figures]  # an Agent or a pair (policy, memory), and further figures


class HoldingStart(Start):
    def logits(self, model: POMDP, rng: np.random.Generator) -> np.ndarray:
        return holding(super().logits(model, rng))


def random_machines(
    shape: tuple[int, ...], rng: np.random.Generator, count: int
) -> list[np.ndarray]:
    """Deterministic memories `mu[o,m,a,n]` of this shape, drawn uniformly."""
    return list(np.eye(shape[-1])[rng.integers(shape[-1], size=(count, *shape[:-1]))])


def window_memory(O: int, M: int, A: int) -> np.ndarray:
    """It holds the last observation if M = O + 1, and the last action too if M = OA + 1.

    State 0 stands for the start of an episode.
    """
    last = 1 + np.arange(O * A).reshape(O, 1, A) * (M - 1) // (O * A)
    return np.eye(M)[last.repeat(M, axis=1)]


def by_recipe(model: POMDP, bits: int, seed: int, **arguments: Any) -> Made:
    agent = learn(model, bits, seed, **arguments)
    figures = exact_figures(agent)
    if arguments["recipe"] not in ("refined", "joint-ascent"):
        figures |= iteration_figures(model, agent.probe_policy, agent.memory, seed)
        figures |= value_errors(model, agent)
    return agent, figures


def holding_ascent(model: POMDP, bits: int, seed: int, **budget: Any) -> Made:
    """The recipe "joint-ascent", from memories that start by holding."""
    start, settings = HoldingStart(2**bits), Settings(**budget)
    agent = refine(model, start, seed, settings, progress=False, use_discrepancy=False)
    return agent, exact_figures(agent)


def best_machine(model: POMDP, bits: int, seed: int, **budget: Any) -> Made:
    """The best of `restarts` random deterministic memories, for each way to find a policy."""
    O, M, A = len(model.observations), 2**bits, len(model.actions)
    settings, rng = Settings(**budget), np.random.default_rng([seed, 7])
    machines = random_machines((O, M, A, M), rng, settings.restarts)
    policy, best = _best_policy(model, machines, rng, settings)
    by_td = [iteration_figures(model, random_policy(model, seed), mu, seed) for mu in machines]
    return (policy, machines[best]), max(by_td, key=lambda figures: figures["cycle_return"])


def window(model: POMDP, bits: int, seed: int, **budget: Any) -> Made:
    """The memory holds the last observation and action, with a further state for the start."""
    O, A = len(model.observations), len(model.actions)
    M = O * A + 1
    check_memory_size(model, M)
    memory = window_memory(O, M, A)
    settings, rng = Settings(**budget), np.random.default_rng([seed, 8])
    smaller = _as_seen_through(model, memory.argmax(axis=-1))
    no_memory = np.ones((O * M, 1, A, 1))
    policy, _ = _best_policy(smaller, [no_memory] * settings.restarts, rng, settings)
    figures = iteration_figures(model, random_policy(model, seed), memory, seed)
    return (policy.reshape(O, M, A), memory), figures


def _best_policy(
    model: POMDP, memories: list[np.ndarray], rng: np.random.Generator, settings: Settings
) -> tuple[np.ndarray, int]:
    """A short ascent for each fixed memory, of which the best goes on; and which one that was."""
    steps = settings.memory_steps + settings.policy_steps
    ascents = [
        policy_ascent(model, random_logits(rng, *mu.shape[:3]), mu, settings.rate).run(steps)
        for mu in memories
    ]
    best = int(np.argmin([ascent.losses[-1] for ascent in ascents]))
    logits = ascents[best].run(LONG_ASCENT * settings.policy_steps).parameters
    return softmax(logits, axis=-1), best


def _as_seen_through(model: POMDP, following: np.ndarray) -> POMDP:
    """The model whose observation is (o, m), for the memory that moves to `following[o,m,a]`.

    Its states are the triples (s, o, m) that can occur. With a window these are far fewer than the
    pairs (s, m), and a step of the ascent costs the cube of their number.
    """
    O, M, A = following.shape
    s, o = model.Phi.nonzero()
    s, o, m = s.repeat(M), o.repeat(M), np.tile(np.arange(M), len(s))
    check_size(len(s), A, O * M)
    shown = model.Phi[s, o]
    T = model.T[s][:, :, s] * shown * (following[o, m][:, :, None] == m)
    p0 = model.p0[s] * shown * (m == 0)
    # An episode that has ended stays as it is.
    ended = np.flatnonzero(model.terminal[s])
    T[ended] = np.eye(len(s))[ended, None]
    kept = reachable(p0 > 0, T.any(axis=1))
    Phi = np.eye(O * M)[o * M + m]
    return POMDP(T[kept][:, :, kept], model.R[s][kept], Phi[kept], p0[kept], model.gamma)
