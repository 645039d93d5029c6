"""Our own recipe, which is not the paper's, and the control that does the same without Λ.

The return has no gradient in a memory that no policy uses yet, and Λ has. But a memory with a small
Λ need not be one that pays, so the recipe ends by ascending the return.
"""

import math
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from tqdm import tqdm

from ldlab.core.model import POMDP
from ldlab.learning.descent import Descent, Progress, random_logits
from ldlab.learning.experts import ascent_from_experts, stage_steps
from ldlab.learning.gradient import GradientSearch
from ldlab.learning.objectives import as_objective
from ldlab.learning.policy import (
    joint_ascent,
    policy_ascent,
    random_candidates,
    with_largest_discrepancy,
)
from ldlab.learning.results import Agent, assess
from ldlab.learning.search import SOFTENING, Start
from ldlab.learning.settings import Settings

# The share of a random policy mixed into the memoryless optimum: more tries every action, and less
# stays where the reward is.
_EXPLORATION = 0.2
# A probe's random logits are this many times the paper's: more gives larger Λ, but rarer actions.
_WIDENING = 3
_EXPERT_SHARE = 0.5  # starts from experts, for each of the `restarts`: more find more detours
# The memoryless policy, and the best start at the end, get this many times `policy_steps`.
LONG_ASCENT = 4


class _Attempt(NamedTuple):
    ascent: Descent
    probe: np.ndarray
    history: np.ndarray


def _progress_bar(settings: Settings, experts: int) -> tqdm:
    """One bar for every step with a memory. All cost about the same, so the time left is true."""
    steps = settings.restarts * (settings.memory_steps + settings.policy_steps)
    steps += experts * sum(stage_steps(settings.policy_steps))
    steps += LONG_ASCENT * settings.policy_steps
    # Little smoothing: the rate should take in the pauses between starts, yet forget compiling.
    return tqdm(total=steps, desc="memory and policy", unit="step", smoothing=0.03)


def refine(
    model: POMDP,
    start: Start,
    seed: int,
    settings: Settings,
    progress: bool,
    *,
    use_discrepancy: bool,
    use_experts: bool = True,
) -> Agent:
    """Several short starts, each a memory from Λ and then joint ascent; the best is continued.

    A few more start from experts. The probe and history are those of the best of the others.
    """
    O, M, A = len(model.observations), start.size, len(model.actions)
    rng, rate = np.random.default_rng([seed, 3]), settings.rate
    ascent = policy_ascent(model, random_logits(rng, O, 1, A), None, rate)
    ascent.run(LONG_ASCENT * settings.policy_steps, "memoryless policy" if progress else None)
    memoryless = softmax(ascent.parameters[:, 0], axis=-1)

    objective, experts = as_objective(settings.objective), 0
    if use_experts and M > 1 and start.memory is None and not model.terminal[model.p0 > 0].all():
        experts = math.ceil(settings.restarts * _EXPERT_SHARE)

    def choose_probe(near_optimum: bool) -> np.ndarray:
        candidates = _WIDENING * random_candidates(model, rng, settings.candidates)
        if use_discrepancy and not near_optimum:
            return softmax(with_largest_discrepancy(model, candidates, compiled=False), axis=-1)
        first = softmax(candidates[0], axis=-1)
        return (1 - _EXPLORATION) * memoryless + _EXPLORATION * first if near_optimum else first

    def attempt(number: int, bar: Progress) -> _Attempt:
        probe = choose_probe(near_optimum=number % 2 == 0)
        policy = SOFTENING * np.log(probe)[:, None].repeat(M, axis=1)
        search = GradientSearch(model, probe, start, int(rng.integers(2**63)), rate, objective)
        if use_discrepancy:
            memory = SOFTENING * search.run(settings.memory_steps, bar).logits
            steps, history = settings.policy_steps, search.result().history
        else:
            # The same first memory, and the steps that Λ would have had go to the return.
            memory = search.logits
            steps, history = settings.memory_steps + settings.policy_steps, np.zeros(0)
        return _Attempt(joint_ascent(model, policy, memory, rate).run(steps, bar), probe, history)

    with _progress_bar(settings, experts) if progress else nullcontext() as bar:
        attempts = (attempt(number, bar) for number in range(settings.restarts))
        best = min(attempts, key=lambda attempt: attempt.ascent.losses[-1])
        ascents = [best.ascent]
        for _ in range(experts):
            ascents.append(ascent_from_experts(model, M, rng, rate, settings.policy_steps, bar))
        ascent = min(ascents, key=lambda ascent: ascent.losses[-1])
        logits = ascent.run(LONG_ASCENT * settings.policy_steps, bar).parameters
    policy, memory = (softmax(theta, axis=-1) for theta in logits)
    return assess(model, policy, memory, memoryless, best.probe, best.history)
