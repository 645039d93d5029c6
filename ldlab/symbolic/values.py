"""The core's values as exact rational functions of γ, λ, the policy and the memory.

Results are SymPy matrices. With memory, a row is a pair: row o·M + m, or s·M + m.
A formula may fail at special values of its symbols, at which fewer observations are reached.
"""

from typing import Any, NamedTuple

import numpy as np
import sympy

from ldlab._support.validation import check_choice
from ldlab.core.model import POMDP
from ldlab.core.values import WEIGHTINGS
from ldlab.symbolic.field import as_matrix, dot, square_root
from ldlab.symbolic.problem import Problem, two_lambdas, unit_parameter


def _rows(table: np.ndarray) -> sympy.Matrix:
    return as_matrix(table.reshape(table.shape[0] * table.shape[1], -1))


def occupancy(model: POMDP, pi: Any, gamma: Any = None, memory: Any = None) -> sympy.Matrix:
    """The column c[s]. Here and below, `gamma=None` means the model's own."""
    return as_matrix(Problem(model, pi, gamma, memory).occupancy)


def state_weights(model: POMDP, pi: Any, gamma: Any = None, memory: Any = None) -> sympy.Matrix:
    """W[o,s]."""
    return _rows(Problem(model, pi, gamma, memory).W)


def q_lambda(
    model: POMDP, pi: Any, lam: Any = 0.5, gamma: Any = None, memory: Any = None
) -> sympy.Matrix:
    """Q^λ[o,a]."""
    lam = unit_parameter("lam", lam)
    problem = Problem(model, pi, gamma, memory, [lam])
    if problem.undiscounted:
        problem.check_episodes_end(every_action=True)
    return _rows(problem.q(lam))


def v_lambda(
    model: POMDP, pi: Any, lam: Any = 0.5, gamma: Any = None, memory: Any = None
) -> sympy.Matrix:
    """The column V^λ[o]."""
    lam = unit_parameter("lam", lam)
    problem = Problem(model, pi, gamma, memory, [lam])
    return _rows((problem.pi * problem.q(lam)).sum(axis=2))


def discrepancy(
    model: POMDP,
    pi: Any,
    lams: Any = (0, 1),
    gamma: Any = None,
    memory: Any = None,
    *,
    weighting: str = "uniform",
) -> sympy.Expr:
    """Λ, the square root of a rational function; `discrepancy(...) ** 2` is that function."""
    check_choice("weighting", weighting, WEIGHTINGS)
    first, second = two_lambdas(lams)
    problem = Problem(model, pi, gamma, memory, [first, second])
    squares = (problem.pi * (problem.q(first) - problem.q(second)) ** 2).sum(axis=2).ravel()
    if weighting == "occupancy" and (visits := problem.occupancy.sum()):
        squares = squares * (problem.occupancy @ problem.X) / visits
    return square_root(squares.sum())


def expected_return(model: POMDP, pi: Any, gamma: Any = None, memory: Any = None) -> sympy.Expr:
    problem = Problem(model, pi, gamma, memory)
    return as_matrix((problem.occupancy * problem.r).sum(keepdims=True))[0]


class EffectiveModel(NamedTuple):
    """`T[(o,a),o']`, `R[o,a]` and the column `p0[o]`."""

    T: sympy.Matrix
    R: sympy.Matrix
    p0: sympy.Matrix


def effective_model(model: POMDP, pi: Any, gamma: Any = None, memory: Any = None) -> EffectiveModel:
    """The model that TD(0) solves (Section 3)."""
    problem = Problem(model, pi, gamma, memory)
    S, A = problem.R.shape
    seen_next = problem.averaged(dot(problem.T.reshape(S * A, S), problem.Phi).reshape(S, A, -1))
    moves = seen_next[..., None] * problem.mu[..., None, :]
    return EffectiveModel(
        as_matrix(moves.reshape(problem.pi.size, -1)),
        _rows(problem.averaged(problem.R)),
        as_matrix(problem.start @ problem.X),
    )
