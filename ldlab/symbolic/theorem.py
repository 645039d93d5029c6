"""Theorem 1, exactly: is Λ zero for all policies, and if not, where is it zero?"""

import itertools
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import sympy

from ldlab._support.table import Table
from ldlab.core.agent import as_policy, uniform_policy
from ldlab.core.model import POMDP
from ldlab.symbolic.field import Exact, as_matrix
from ldlab.symbolic.markov import markov_test
from ldlab.symbolic.problem import Problem, checked_memory, two_lambdas


def nonzero_gaps(
    model: POMDP, pi: Any, lams: Any, gamma: Any, memory: Any
) -> list[tuple[Exact, Exact]]:
    """π(a|o) and Q^λ1 - Q^λ2, for each term of Λ² that is not identically zero."""
    first, second = two_lambdas(lams)
    problem = Problem(model, pi, gamma, memory, [first, second])
    if first == second:
        return []
    terms = zip(problem.pi.flat, (problem.q(first) - problem.q(second)).flat, strict=True)
    return [(weight, gap) for weight, gap in terms if weight and gap]


def _trial_policy(rng: np.random.Generator, shape: tuple[int, ...], limit: int) -> np.ndarray:
    """Random fractions, whose numerators are below `limit`."""
    counts = rng.integers(1, limit, shape)
    return np.vectorize(sympy.Rational, otypes=[object])(counts, counts.sum(-1, keepdims=True))


def _every_policy(shape: tuple[int, ...]) -> np.ndarray:
    pi = np.empty(shape, dtype=object)
    for row in np.ndindex(shape[:-1]):
        free = [sympy.Dummy() for _ in range(shape[-1] - 1)]
        pi[row] = [*free, 1 - sum(free)]
    return pi


@dataclass(frozen=True, eq=False)
class PolicyVerdict:
    """True if Λ = 0 for every policy. If not, `witness` is a policy at which it is not."""

    reason: str
    witness: Table | None = None

    def __bool__(self) -> bool:
        return self.witness is None

    def __repr__(self) -> str:
        return f"Λ {'= 0 for every' if self else '> 0 for almost every'} policy: {self.reason}."


def zero_for_all_policies(
    model: POMDP, lams: Any = (0, 1), gamma: Any = None, memory: Any = None
) -> PolicyVerdict:
    """Which side of Theorem 1 is this model on? Either answer is a proof, in exact arithmetic.

    With symbols in `lams`, `gamma` or `memory`, "zero" means zero for all their values too.
    """
    uniform = uniform_policy(model)
    _, size = checked_memory(model, memory)
    shape = as_policy(model, uniform, size).shape
    rng = np.random.default_rng(0)
    # A rational function that is not zero has few roots, so one trial is nearly always enough.
    for trial in itertools.count():
        pi = _trial_policy(rng, shape, 10 * 2**trial)
        if nonzero_gaps(model, pi, lams, gamma, memory):
            break
        # The uniform policy produces every history that any policy can.
        if trial == 1 and markov_test(model, uniform, memory):
            return PolicyVerdict("the observations are Markov")
        if trial == 2 and not nonzero_gaps(model, _every_policy(shape), lams, gamma, memory):
            return PolicyVerdict("with a symbol for each action's chance, every gap cancels")
    return PolicyVerdict("it is not 0 at the witness", as_policy(model, pi.astype(float), size))


@dataclass(frozen=True)
class ZeroSet:
    """Λ² = Σ weight · gap² over `terms`, so with positive weights it is 0 where every gap is.

    `curve` is the factor that the gaps share: 0 if Λ is 0 throughout, 1 if there is none. Away from
    `curve = 0`, Λ vanishes only where several independent equations hold at once.
    """

    curve: sympy.Expr
    terms: tuple[tuple[sympy.Expr, sympy.Expr], ...] = field(repr=False)


def zero_set(
    model: POMDP, pi: Any, lams: Any = (0, 1), gamma: Any = None, memory: Any = None
) -> ZeroSet:
    """Where Λ is zero, among the policies that `pi` gives as its symbols vary."""
    gaps = nonzero_gaps(model, pi, lams, gamma, memory)
    if not gaps:
        return ZeroSet(sympy.S.Zero, ())
    terms = as_matrix(np.array(gaps, dtype=object))
    shared = reduce(lambda one, other: one.gcd(other), (gap.polynomials()[0] for _, gap in gaps))
    factors = (gaps[0][1].field.expression(factor) for factor, _ in shared.factor()[1])
    return ZeroSet(sympy.Mul(*factors), tuple(map(tuple, terms.tolist())))
