"""A start for joint ascent in which each memory state is first an expert for one situation.

Ascent will not take a detour for information until it can use it, and will not learn to use it
until it takes the detour. Experts break that circle. They need the model, since their episodes
begin in hidden states of our choosing.
"""

import numpy as np

from ldlab._support.reach import reached_states
from ldlab.core import equations
from ldlab.core.model import POMDP
from ldlab.learning.descent import Descent, Progress, random_logits
from ldlab.learning.policy import joint_ascent
from ldlab.learning.search import softened

_HELD = 60.0  # a logit so large that no gradient moves it
_OPEN, _SETTLED = 3.0, 6.0  # how far below the best a logit may be, and still come back
_FAR = 8  # a situation is drawn by its distance to this power: higher is more unlike, less random


def _situations(model: POMDP, count: int, rng: np.random.Generator) -> np.ndarray:
    """`[s,m]`: any state for m = 0, then where random actions lead from `count` unlike states."""
    tables, live = equations.tables(model, dense=True), reached_states(model) & ~model.terminal
    inverse = tables.resolvent(tables.gamma * tables.T.mean(axis=1), tables.leak.mean(axis=1))
    visits = inverse.values(np.diag(1.0 * live))[live]
    visits /= visits.sum(axis=1, keepdims=True)
    chosen, distances = [], np.full(len(visits), 2.0)
    for _ in range(count):
        weights = distances**_FAR + 1e-30  # there may be more experts than situations
        chosen.append(visits[rng.choice(len(visits), p=weights / weights.sum())])
        distances = np.minimum(distances, abs(visits - chosen[-1]).sum(axis=1))
    return np.column_stack([live / live.sum(), *chosen])


def stage_steps(steps: int) -> tuple[int, int, int]:
    """How the three stages share `steps`."""
    return steps // 5, 2 * steps // 5, 2 * steps // 5


def ascent_from_experts(
    model: POMDP, size: int, rng: np.random.Generator, rate: float, steps: int, progress: Progress
) -> Descent:
    """Three stages of joint ascent, which share `steps`. Memory states from 1 are the experts."""
    O, A = len(model.observations), len(model.actions)
    expert, stages = np.arange(size) > 0, stage_steps(steps)
    starts = _situations(model, size - 1, rng) / size
    held = random_logits(rng, O, size, A, size) + _HELD * np.diag(expert)[:, None]

    # 1. Each expert learns to act in its own situation, and never gives way to another.
    first = joint_ascent(model, random_logits(rng, O, size, A), held, rate, starts * expert)
    policy, _ = first.run(stages[0], progress).parameters
    # 2. Memory state 0 learns to find out which expert to call.
    policy = softened(policy, np.where(expert, _SETTLED, _OPEN)[:, None])
    second = joint_ascent(model, policy, held, rate, starts)
    policy, memory = second.run(stages[1], progress).parameters
    # 3. Everything is free, and episodes start as they really do.
    last = joint_ascent(model, softened(policy, _SETTLED), softened(memory, _SETTLED), rate)
    return last.run(stages[2], progress)
