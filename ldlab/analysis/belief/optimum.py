"""Bounds on the return of the best agent there is: one that keeps a belief and plans with it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ldlab._support.validation import as_positive, check_rewards
from ldlab.analysis.belief.first_bounds import (
    blind_values,
    horizon,
    informed_values,
    mdp_values,
    reactive_values,
)
from ldlab.analysis.belief.graph import TooLarge
from ldlab.analysis.belief.mixtures import ROUNDING
from ldlab.analysis.belief.problem import Clock, OutOfTime, Problem
from ldlab.analysis.belief.search import Search
from ldlab.core.model import POMDP, check_model

_DEFAULT_TOLERANCE = 1e-4  # as a share of the span from the uniform policy's return to the optimum
Reason = Literal["tolerance", "time", "stall"]
_REASONS = {
    "tolerance": "within the tolerance",
    "time": "stopped by the time budget",
    "stall": "the search could get no closer",
}


@dataclass(frozen=True)
class Optimum:
    """Some policy returns at least `lower`, and none returns more than `upper`."""

    lower: float
    upper: float
    stopped_by: Reason

    @property
    def gap(self) -> float:
        return self.upper - self.lower

    def __repr__(self) -> str:
        # Rounded outwards, so that what is printed is true as well.
        digits = min(6, max(2, 1 - math.floor(math.log10(max(self.gap, 1e-9)))))
        lower = math.floor(self.lower * 10**digits) / 10**digits
        upper = math.ceil(self.upper * 10**digits) / 10**digits
        return (
            f"optimal return between {lower:.{digits}f} and {upper:.{digits}f} "
            f"(gap {self.gap:.2g}; {_REASONS[self.stopped_by]})"
        )


def optimal_return(
    model: POMDP, *, tolerance: float | None = None, seconds: float = 10.0
) -> Optimum:
    """True bounds on the best return, tightened until they are `tolerance` apart or time is up.

    The default tolerance is 0.01% of the span from the uniform policy's return to the optimum.
    With γ = 1, the optimum is that of the policies that end every episode.
    """
    check_model(model)
    check_rewards("R", model.R, {"state": model.states, "action": model.actions})
    tolerance = None if tolerance is None else as_positive("tolerance", tolerance)
    clock = Clock(as_positive("seconds", seconds))
    problem = Problem(model)
    if not problem.R.any():
        return Optimum(0.0, 0.0, "tolerance")

    steps = horizon(problem)
    blind = blind_values(problem, clock)
    q = informed_values(problem, mdp_values(problem, blind[0], clock), clock)
    simple = np.vstack([blind, reactive_values(problem, q, clock)])
    first = problem.Phi.T * problem.p0
    lower, upper = (first @ simple.T).max(axis=1).sum(), (first @ q).max(axis=1).sum()
    uniform = problem.p0 @ blind[0]
    # Rounding may add ROUNDING times the largest value at each step of the horizon.
    margin = 2 * ROUNDING * steps * max(abs(q).max(), abs(blind).max(axis=1).min())

    def close() -> bool:
        wanted = tolerance or max(_DEFAULT_TOLERANCE * (lower - uniform), 4 * margin)
        return bool(upper - lower + 2 * margin <= wanted)

    reason: Reason = "stall"
    try:
        search, moving = None, True
        while moving and not close():
            search = search or Search(problem, simple, q, clock)
            try:
                moving = search.step()
            finally:
                lower, upper = np.clip(search.bounds(), lower, upper)
    except OutOfTime:
        reason = "time"
    except TooLarge:
        pass
    return Optimum(float(lower - margin), float(upper + margin), "tolerance" if close() else reason)
