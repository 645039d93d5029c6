"""Algorithm 1's last two lines in small steps, for the memory lab to watch."""

import numpy as np
from scipy.special import softmax

from ldlab.core.agent import PolicyLike, as_policy
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.learning.annealing import STEPS, Annealer
from ldlab.learning.descent import random_logits
from ldlab.learning.objectives import OwnObjective
from ldlab.learning.policy import policy_ascent, random_candidates, with_largest_discrepancy
from ldlab.learning.recipes import memory_search
from ldlab.learning.search import Start
from ldlab.learning.settings import Settings

# Fewer and larger steps than the paper's: a less exact result, in the seconds that a class watches.
MEMORY_STEPS, POLICY_STEPS, POLICY_RATE = 1000, 2000, 0.05
HILL_CLIMBING = "hill-climbing"


def _affordable(most: int, unknowns: int, work: float = 5e8) -> int:
    """How many solves fit in one frame: `most`, or fewer for a big model.

    A solve costs about `unknowns` cubed. More `work` finishes sooner, and answers a click later.
    """
    return max(1, min(most, int(work / unknowns**3)))


def largest_gap_policy(model: POMDP, seed: int) -> np.ndarray:
    """Of the paper's 400 random policies (fewer for a big model), the one with the largest Λ."""
    count = _affordable(Settings.candidates, len(model.states), 3e9)
    candidates = random_candidates(model, np.random.default_rng([seed, 1]), count)
    return softmax(with_largest_discrepancy(model, candidates, compiled=False), axis=-1)


class LivePolicy:
    """`improve_policy` for one memory, or for None. It compiles at its first step."""

    def __init__(self, model: POMDP, memory: np.ndarray | None, seed: int) -> None:
        M = 1 if memory is None else memory.shape[1]
        shape = len(model.observations), M, len(model.actions)
        logits = random_logits(np.random.default_rng(seed), *shape)
        self._model, self._memory = model, memory
        self._ascent = policy_ascent(model, logits, memory, POLICY_RATE)
        self._chunk = _affordable(100, len(model.states) * M)

    @property
    def policy(self) -> np.ndarray:
        pi = softmax(self._ascent.parameters, axis=-1)
        return pi[:, 0] if self._memory is None else pi

    @property
    def expected_return(self) -> float:
        return expected_return(self._model, self.policy, self._memory)

    @property
    def done(self) -> bool:
        return self._ascent.steps == POLICY_STEPS

    def step(self) -> None:
        self._ascent.run(min(self._chunk, POLICY_STEPS - self._ascent.steps))


class LiveRun:
    """First the memory, by `method` (an objective, or hill climbing); then policies for it."""

    def __init__(
        self,
        model: POMDP,
        pi: PolicyLike | None,
        start: Start,
        seed: int,
        rate: float,
        method: str | OwnObjective,
    ) -> None:
        self.model, self.seed, self.method, self.size = model, seed, method, start.size
        pi = largest_gap_policy(model, seed) if pi is None else pi
        self.pi = as_policy(model, pi, self.size).values
        if method == HILL_CLIMBING:
            settings = Settings(memory_search=HILL_CLIMBING, memory_steps=STEPS)
        else:
            settings = Settings(objective=method, rate=rate)
        self._search = memory_search(model, self.pi, start, seed, settings)
        self.annealer = self._search if isinstance(self._search, Annealer) else None
        self._chunk = _affordable(25, len(model.states) * self.size)
        self.learnt = self._search.result()
        self.memoryless = LivePolicy(model, None, seed)
        self.with_memory: LivePolicy | None = None

    @property
    def steps(self) -> int:
        return self._search.steps

    @property
    def memory(self) -> np.ndarray:
        """What to show: the memory stood on while the search runs, and then its result."""
        return (self._search if self.steps < MEMORY_STEPS else self.learnt).memory.values

    @property
    def done(self) -> bool:
        return self.with_memory is not None and self.with_memory.done

    def compile_policy_steps(self) -> None:
        """Do now what would otherwise pause the run for a second, once the memory is learnt."""
        for memory in (None, self.memory):
            LivePolicy(self.model, memory, self.seed).step()

    def step(self, count: int | None = None) -> None:
        """One frame's worth of work; while the memory is learnt, `count` steps if that is given."""
        if self.steps < MEMORY_STEPS:
            # A descent does most in its first steps, so those are shown slowly.
            pace = 5 if self.annealer else 1 + self.steps // 50
            count = min(count or pace, self._chunk, MEMORY_STEPS - self.steps)
            self.learnt = self._search.run(count).result()
            return
        self.with_memory = self.with_memory or LivePolicy(self.model, self.memory, self.seed)
        self.memoryless.step()
        self.with_memory.step()
