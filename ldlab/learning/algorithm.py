"""Algorithm 1 of the paper, line for line. recipes.py chooses its two subroutines."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from ldlab.core.agent import MemoryLike
from ldlab.core.model import POMDP
from ldlab.learning.policy import random_candidates, with_largest_discrepancy
from ldlab.learning.results import Agent, assess
from ldlab.learning.search import Start

# (logits[o,m,a], a memory or None) -> better logits
PolicyImprovement = Callable[[np.ndarray, MemoryLike | None], np.ndarray]
# (the first memory, the fixed policy pi[o,m,a]) -> a better memory
MemoryImprovement = Callable[[Start, np.ndarray], Agent]


def algorithm_1(
    theta: np.ndarray,
    first_memory: Start,
    model: POMDP,
    n: int,
    rng: np.random.Generator,
    policy_improvement: PolicyImprovement,
    memory_improvement: MemoryImprovement,
) -> Agent:
    """Memory optimisation with value improvement, from the random policy logits `theta[o,a]`."""
    # Calculate the memoryless optimal policy.
    theta_optimal = policy_improvement(theta[:, None], None)[:, 0]
    # Initialise n random policies, and select the policy to fix for memory learning.
    thetas = random_candidates(model, rng, n)
    theta_fixed = with_largest_discrepancy(model, np.stack([theta_optimal, *thetas]))
    # Repeat the policy over all memory states.
    theta = theta_fixed[:, None].repeat(first_memory.size, axis=1)
    # Improve the memory function: step.py has the loss, and the step that is repeated on it.
    learnt = memory_improvement(first_memory, softmax(theta, axis=-1))
    # Improve the memory-augmented policy, over the memory-augmented POMDP.
    theta = policy_improvement(theta, learnt.memory)

    policy, memoryless = softmax(theta, axis=-1), softmax(theta_optimal, axis=-1)
    return assess(model, policy, learnt.memory, memoryless, learnt.probe_policy, learnt.history)
