"""Exercises of the lesson on general value discrepancies."""

from typing import Any

import numpy as np

from ldlab import envs
from ldlab.core.general_values import gvf
from ldlab.course import Exercise
from ldlab.modelling.observed_rewards import observe_rewards


def _episodes() -> list[tuple[Any, ...]]:
    rng = np.random.default_rng(0)
    return [(rng.integers(4, size=n).tolist(), *rng.uniform(0.2, 0.9, (2, 4))) for n in (3, 6)]


def _return(seen: list[int], f: np.ndarray, g: np.ndarray) -> float:
    return float(np.cumprod([1, *g[seen][:-1]]) @ f[seen])


def _first_red(which: int = 0, others: float = 0.9, says: str = "differ") -> float:
    observed = observe_rewards(envs.parity())
    discount = {"*": others, "second-red": 0.8, "second-blue": 0.2}
    return gvf(observed.model, {"*": says}, observed.reward, discount)[which]["first-red"]


EXERCISES = {
    "general_return": Exercise(
        _return,
        {
            "An observation's discount applies to what comes after it, not to its own f.": (
                lambda seen, f, g: np.cumprod(g[seen]) @ f[seen]
            ),
            "The product starts at g(o₀) and stops before the current observation.": (
                lambda seen, f, g: np.cumprod([1, *g[seen][1:]]) @ f[seen]
            ),
            "Multiply the discounts of all the earlier observations, not powers of the last.": (
                lambda seen, f, g: g[seen] ** np.arange(len(seen)) @ f[seen]
            ),
        },
        _episodes,
    ),
    "first_red": Exercise(
        _first_red,
        {
            "That is TD's value. MC remembers that the first colour was red.": (
                lambda: _first_red(which=1)
            ),
            "That is for an agent that says match.": lambda: _first_red(says="match"),
            "The first colour and the junction discount too, by 0.9 each.": (
                lambda: _first_red(others=1 - 1e-9)
            ),
        },
        tolerance=6e-3,
    ),
}
