"""Are the observations Markov? Decided for histories of every length, with no value function.

A history leaves a vector b[s], its chance of happening and ending in each state. A prediction p is
the same after all histories that end in o if b·p = k b·1 for each of them, which is linear in b.
So it is enough to try histories whose vectors span the others: at most S for each observation.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from ldlab._support.validation import check_choice
from ldlab.core.model import POMDP
from ldlab.symbolic.field import Exact
from ldlab.symbolic.problem import Problem

Vector = dict[int, Exact]  # state -> weight, without zeros
View = tuple[int, int]  # observation, memory state
History = tuple[str, ...]


@dataclass(frozen=True)
class MarkovVerdict:
    """True if Markov. If not, two `histories` end alike, yet give `prediction` two `values`."""

    histories: tuple[History, ...] = ()
    prediction: str = ""
    values: tuple[sympy.Expr, ...] = ()

    def __bool__(self) -> bool:
        return not self.histories

    def __repr__(self) -> str:
        if self:
            return "Markov: no history, of any length, changes a prediction."
        pairs = zip(self.values, self.histories, strict=True)
        lines = (f"  {value} after {' → '.join(history)}" for value, history in pairs)
        return "\n".join([f"Not Markov: {self.prediction} is", *lines])


def _add(total: Vector, vector: Vector, factor: Exact) -> None:
    """total += factor · vector."""
    for s, weight in vector.items():
        total[s] = factor * weight + total.get(s, 0)
        if not total[s]:
            del total[s]


def _extends(basis: dict[int, Vector], vector: Vector) -> bool:
    """Add the vector to an echelon basis. False if the basis spans it already."""
    rest = dict(vector)
    while rest and (first := min(rest)) in basis:
        _add(rest, basis[first], -rest[first] / basis[first][first])
    if rest:
        basis[min(rest)] = rest
    return bool(rest)


def _sparse(row: np.ndarray) -> Vector:
    return {int(i): row[i] for i in np.flatnonzero(row)}


class _Process:
    """What the agent sees. With `acting`, that includes its actions, and rewards are predicted."""

    def __init__(self, problem: Problem, acting: bool) -> None:
        self.problem, self.acting = problem, acting
        self.T = [[_sparse(row) for row in rows] for rows in problem.T]
        self.Phi = [_sparse(row) for row in problem.Phi]

    def label(self, view: View) -> str:
        name = self.problem.model.observations[view[0]]
        return f"{name} (memory {view[1]})" if self.problem.M > 1 else name

    def by_observation(self, vector: Vector) -> dict[int, Vector]:
        parts: dict[int, Vector] = defaultdict(dict)
        for s, weight in vector.items():
            for o, chance in self.Phi[s].items():
                parts[o][s] = weight * chance
        return parts

    def steps(
        self, view: View, belief: Vector
    ) -> Iterator[tuple[History, Any, dict[View, Vector]]]:
        """For each action, or for all together: its name, its reward, and where it leads."""
        problem = self.problem
        taken = _sparse(problem.pi[view])
        for group in [{a: problem.field.one} for a in taken] if self.acting else [taken]:
            following: dict[View, Vector] = defaultdict(dict)
            for a, chance in group.items():
                moved: Vector = {}
                for s, weight in belief.items():
                    _add(moved, self.T[s][a], weight)
                for o, part in self.by_observation(moved).items():
                    for m, update in _sparse(problem.mu[view][a]).items():
                        _add(following[o, m], part, chance * update)
            if self.acting:
                reward = sum(weight * problem.R[s, a] for s, weight in belief.items())
                yield (problem.model.actions[a],), reward, following
            else:
                yield (), problem.field.zero, following


def markov_test(
    model: POMDP, pi: Any, memory: Any = None, *, definition: str = "paper"
) -> MarkovVerdict:
    """Does any history that `pi` can produce predict better than its last observation and memory?

    "paper" is Equation 1: histories hold actions too, and the next observation and the expected
    reward are predicted. In "poster", observations alone predict the next observation.
    """
    check_choice("definition", definition, ("paper", "poster"))
    problem = Problem(model, pi, sympy.S.Half, memory)  # the discount plays no part
    process, zero = _Process(problem, definition == "paper"), problem.field.zero
    bases: dict[View, dict[int, Vector]] = defaultdict(dict)
    first: dict[tuple[View, History], tuple[History, dict[str, Exact]]] = {}
    queue: deque[tuple[History, View, Vector]] = deque(
        ((), (o, 0), vector) for o, vector in process.by_observation(_sparse(problem.p0)).items()
    )
    while queue:
        before, view, vector = queue.popleft()
        if not _extends(bases[view], vector):
            continue
        total = sum(vector.values(), zero)
        belief = {s: weight / total for s, weight in vector.items()}
        for action, reward, following in process.steps(view, belief):
            history = (*before, process.label(view), *action)
            predicted = {"the expected reward": reward} | {
                f"the chance of {process.label(ahead)} next": sum(part.values(), zero)
                for ahead, part in following.items()
            }
            earlier, expected = first.setdefault((view, action), (history, predicted))
            for what in expected | predicted:
                one, other = expected.get(what, zero), predicted.get(what, zero)
                if one - other:
                    values = one.expression(), other.expression()
                    return MarkovVerdict((earlier, history), what, values)
            queue.extend((history, ahead, part) for ahead, part in following.items())
    return MarkovVerdict()
