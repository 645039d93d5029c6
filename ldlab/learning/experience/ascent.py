"""Gradient ascent of the return, as a critic sees it."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ldlab.learning.experience.critic import Critic, Evaluation
from ldlab.learning.search import SOFTENING, softened

# Tuned on the paper's seven models: more steps or sweeps cost time and gain little.
_STEPS, _RATE = 70, 0.4
_FIRST_SWEEPS, _SWEEPS = 20, 2
_SLOWDOWN = 8  # of a second try, if the first went downhill: shorter strides, and more sweeps
# Adam, with short averages: a gradient shrinks fast as the softmax saturates.
_MOMENTUM, _SQUARES, _EPSILON = 0.7, 0.9, 1e-9
_SOFT_RANGE = 5  # softened logits lie within this of the largest, so each choice keeps about 1%
_NEVER = 80  # a logit this far below the largest is never chosen, and is still finite


class Candidate(NamedTuple):
    """The logits of `pi[o,m,a]` and `mu[o,m,a,n]`.

    `history` is the objective while the memory was learnt, if it was. `estimate` is the return, as
    the last critic saw it.
    """

    policy: np.ndarray
    memory: np.ndarray
    history: np.ndarray = np.zeros(0)
    fixed_memory: bool = False
    estimate: float = np.nan

    @property
    def pi(self) -> np.ndarray:
        return softmax(self.policy, axis=-1)

    @property
    def mu(self) -> np.ndarray:
        return softmax(self.memory, axis=-1)

    def softened(self) -> "Candidate":
        """Much the same agent, but far enough from certainty to change its mind."""
        memory = self.memory if self.fixed_memory else softened(self.memory, _SOFT_RANGE)
        return self._replace(policy=softened(self.policy, _SOFT_RANGE), memory=memory)


def starting_from(probe: np.ndarray, memory: np.ndarray) -> Candidate:
    """A memory with these logits, and a policy that ignores it and leans to `probe[o,a]`."""
    policy = SOFTENING * np.log(probe)
    return Candidate(policy[:, None].repeat(memory.shape[1], axis=1), memory)


def logits_of(chances: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(chances, np.exp(-_NEVER)))


def memoryless(probe: np.ndarray) -> Candidate:
    memory = np.zeros((len(probe), 1, probe.shape[1], 1))
    return starting_from(probe, memory)._replace(fixed_memory=True)


def _ascend(critic: Critic, start: Candidate, slowdown: int) -> Candidate:
    allowed = critic.tried | ~critic.tried.any(axis=1, keepdims=True)
    barrier = np.where(allowed, 0, -np.inf)[:, None]
    logits = [start.policy.copy(), start.memory.copy()]
    means, squares = ([np.zeros_like(x) for x in logits] for _ in range(2))
    evaluation, mu = Evaluation(critic, start.policy.shape[1]), start.mu
    for step in range(1, _STEPS + 1):
        pi = softmax(logits[0] + barrier, axis=-1)
        if not start.fixed_memory:
            mu = softmax(logits[1], axis=-1)
        evaluation.sweep(pi, mu, _FIRST_SWEEPS if step == 1 else _SWEEPS * slowdown)
        by_choice = evaluation.gradient()
        by_action = (mu * by_choice).sum(axis=-1)
        gradients = [pi * (by_action - (pi * by_action).sum(axis=-1, keepdims=True))]
        if not start.fixed_memory:
            gradients.append(pi[..., None] * mu * (by_choice - by_action[..., None]))
        for i, gradient in enumerate(gradients):
            means[i] += (1 - _MOMENTUM) * (gradient - means[i])
            squares[i] += (1 - _SQUARES) * (gradient**2 - squares[i])
            spread = np.sqrt(squares[i] / (1 - _SQUARES**step)) + _EPSILON
            logits[i] += _RATE / slowdown * means[i] / (1 - _MOMENTUM**step) / spread
    # Finite, so that a later critic which has seen the action can bring it back.
    policy = np.maximum(logits[0] + barrier, logits[0].max(axis=-1, keepdims=True) - _NEVER)
    found = start._replace(policy=policy, memory=logits[1])
    return found._replace(estimate=evaluation.expected_return(found.pi, found.mu))


def improve(critic: Critic, start: Candidate) -> Candidate:
    """Ascend in the policy and, unless it is fixed, the memory. An untried action is not taken."""
    found = _ascend(critic, start, 1)
    # Under a poor memory the best policy may be random, and long strides jump over it.
    if start.fixed_memory and found.estimate < critic.expected_return(start.pi, start.mu):
        return max(found, _ascend(critic, start, _SLOWDOWN), key=lambda agent: agent.estimate)
    return found


def best_of(critic: Critic, starts: list[Candidate]) -> list[Candidate]:
    """Improve each start, and keep those that end as good as the best."""
    found = [improve(critic, start) for start in starts]
    bar = max(candidate.estimate for candidate in found) - critic.negligible
    return [candidate for candidate in found if candidate.estimate >= bar]
