"""How much memory a model needs: the return against the memory's size, under the optimum."""

from collections.abc import Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from tqdm import tqdm

from ldlab._support.validation import ModelError, as_count, check_type
from ldlab.analysis.belief import Optimum, optimal_return
from ldlab.core.agent import check_memory_size, uniform_policy
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.experiments.models import ModelLike, named_model
from ldlab.learning.recipes import learn
from ldlab.learning.results import Agent

ENOUGH = 0.95  # of the way from the uniform policy's return to the optimum
_MOST_SEEDS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class MemoryNeeded:
    """`returns[size]` has a return for each seed, and `agents[size]` is the best seed's agent."""

    model: POMDP
    returns: dict[int, np.ndarray]
    agents: dict[int, Agent]
    optimum: Optimum

    @property
    def enough(self) -> int | None:
        """The least size that was seen to suffice. Learning can fail, so less may do as well."""
        uniform = expected_return(self.model, uniform_policy(self.model))
        wanted = self.optimum.upper - (1 - ENOUGH) * (self.optimum.upper - uniform)
        if self.optimum.stopped_by == "tolerance":
            wanted -= self.optimum.gap  # which decides only where no policy beats another
        return next((size for size, found in self.returns.items() if found.max() >= wanted), None)

    def __repr__(self) -> str:
        goal = f"{ENOUGH:.0%} of the way from random actions to the optimum"
        if self.enough is None:
            return f"No size up to {max(self.returns)} was shown to get {goal}; {self.optimum}"
        memory = (
            "An agent without memory gets"
            if self.enough == 1
            else f"{self.enough} memory states get"
        )
        return f"{memory} at least {goal}"

    def plot(self, *, ax: Any = None) -> Any:
        """A dot for each seed, and a line through the best. It draws on `ax`, if that is given."""
        draw = resolve_name("ldlab.plots.ceiling:returns_by_size")  # pictures are a later layer
        bounds = self.optimum.lower, self.optimum.upper
        return draw(self.model.name, self.returns, bounds, self.enough, ax)

    def _repr_png_(self) -> Any:
        return self.plot()._repr_png_()


def memory_needed(
    model: ModelLike,
    sizes: Iterable[int] = (1, 2, 3, 4, 6, 8),
    *,
    seeds: int = 3,
    progress: bool = True,
) -> MemoryNeeded:
    """Learn an agent of each size with the refined recipe. In a notebook, the result is a plot.

    model: a POMDP, a built-in's name, or a .POMDP file.
    sizes: numbers of memory states. Each compiles for some seconds.
    seeds: how many runs to make at each size.
    """
    _, model = named_model(model)
    check_type("sizes", sizes, Iterable, "a list of numbers of memory states")
    sizes = sorted({as_count("a size", size, 1) for size in sizes})
    if not sizes:
        raise ModelError("choose at least one size")
    check_memory_size(model, sizes[-1])
    if as_count("seeds", seeds, 1) > _MOST_SEEDS:
        raise ModelError(f"seeds must be at most {_MOST_SEEDS:,}, not {seeds:,}")
    returns, agents = {}, {}
    for size in tqdm(sizes, desc="sizes", unit="size", disable=not progress):
        runs = [learn(model, seed=seed, recipe="refined", size=size) for seed in range(seeds)]
        returns[size] = np.array([agent.expected_return for agent in runs])
        agents[size] = runs[returns[size].argmax()]
    return MemoryNeeded(model, returns, agents, optimal_return(model))
