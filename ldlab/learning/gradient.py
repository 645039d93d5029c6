"""Learning a memory by gradient descent (Algorithm 2)."""

import numpy as np
from scipy.special import softmax

from ldlab._support.table import Table
from ldlab._support.validation import as_count
from ldlab.core.agent import MemoryLike, PolicyLike, as_memory, checked_agent
from ldlab.core.model import POMDP
from ldlab.learning.descent import Descent, Progress
from ldlab.learning.objectives import Objective, OwnObjective, as_objective
from ldlab.learning.results import Agent, with_probe
from ldlab.learning.search import Start, as_start


class GradientSearch:
    """A `MemorySearch` by Adam, over the memory's logits."""

    def __init__(
        self,
        model: POMDP,
        pi: PolicyLike,
        start: Start,
        seed: int,
        rate: float,
        objective: Objective,
    ) -> None:
        rng = np.random.default_rng(as_count("seed", seed))
        logits = start.logits(model, rng)
        self._model, self._pi = model, checked_agent(model, pi, softmax(logits, axis=-1)).pi
        self._loss = objective(model, self._pi, rng)
        self._descent = Descent(self._loss.function, logits, self._loss.data, rate)

    def run(self, steps: int, progress: Progress = None) -> "GradientSearch":
        self._descent.run(steps, progress)
        return self

    @property
    def steps(self) -> int:
        return self._descent.steps

    @property
    def logits(self) -> np.ndarray:
        return self._descent.parameters

    @property
    def memory(self) -> Table:
        return as_memory(self._model, softmax(self.logits, axis=-1))

    def result(self) -> Agent:
        history = self._loss.reported(self._descent.losses)
        return with_probe(self._model, self.memory, self._pi, history)


def learn_memory(
    model: POMDP,
    pi: PolicyLike,
    bits: int = 1,
    steps: int = 2000,
    seed: int = 0,
    *,
    size: int | None = None,
    init: MemoryLike | None = None,
    rate: float = 0.05,
    objective: str | OwnObjective = "equation7",
    progress: bool = False,
) -> Agent:
    """Take exactly `steps` Adam steps on a memory, with the policy `pi` held fixed.

    bits, size: the memory has 2 ** bits states, or `size` states.
    seed, init: it starts at random, or as `init`.
    rate: Adam's learning rate.
    objective: what to shrink. "equation7" is Λ with memory. "algorithm2" averages the memory out
        of TD's values first. "gvd" is the GVD over four random discounts and every indicator f.
        Your own is a function `(model, pi, memory)` to a number, which JAX can differentiate.
    progress: whether to show a progress bar.
    """
    start = as_start(model, bits, size, init)
    search = GradientSearch(model, pi, start, seed, rate, as_objective(objective))
    return search.run(steps, "memory" if progress else None).result()
