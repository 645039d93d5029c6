"""General values and the GVD as exact rational functions, of f and the discounts too."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import sympy

from ldlab._support.matrices import holds_matrices, matrix_entries, matrix_size, power_series
from ldlab._support.questions import check_discounts, indicators
from ldlab._support.rules import by_observation
from ldlab._support.validation import Axes, TooBigError
from ldlab.core.agent import view_axes
from ldlab.core.model import POMDP, check_model
from ldlab.symbolic.field import MAX_UNKNOWNS, as_expression, as_matrix, dot, square_root
from ldlab.symbolic.problem import (
    Problem,
    checked_memory,
    lambda_values,
    unit_parameter,
    with_identity,
)


class GeneralValues(NamedTuple):
    """V_MC and V_TD, with a row for each (o, m), or (o, m, i), and a column for each f."""

    mc: sympy.Matrix
    td: sympy.Matrix


def _expressions(name: str, entries: np.ndarray) -> np.ndarray:
    return np.vectorize(lambda entry: as_expression(name, entry), otypes=[object])(entries)


def _flat(given: Any) -> Any:
    """SymPy has no vectors, so a matrix of one column stands for one."""
    return list(given) if isinstance(given, sympy.MatrixBase) and given.cols == 1 else given


def _with_numbers(f: Any, discount: Any, axes: Axes, gamma: Any) -> tuple[np.ndarray, np.ndarray]:
    """f, and discounts that are 1 × 1 matrices."""
    given = gamma if discount is None else _flat(discount)
    g = _expressions("discount", by_observation("discount", given, axes, gamma))
    numbers = [[float(x) if x.is_number and x.is_real else 0 for x in row] for row in g]
    check_discounts(np.array(numbers), axes, gamma)
    f = indicators(axes).astype(int) if f is None else by_observation("f", _flat(f), axes, 0)
    return _expressions("f", f), g[..., None, None]


def _with_matrices(
    model: POMDP, f: Any, discount: Any, axes: Axes, gamma: Any
) -> tuple[np.ndarray, np.ndarray]:
    copies = len(axes.get("memory", [0])) * matrix_size(discount)
    if (unknowns := sum(model.Phi.shape) * copies) > MAX_UNKNOWNS:
        raise TooBigError(f"{unknowns} unknowns (the limit is {MAX_UNKNOWNS}) with these matrices")
    if isinstance(f, Mapping):
        f = {key: _flat(value) for key, value in f.items()}
    f, G = matrix_entries(f, discount, axes, gamma)
    return _expressions("f", f), _expressions("discount", G)


def _check_convergence(step: np.ndarray) -> None:
    """Where there are symbols, the formula holds for those values at which the sum converges."""
    with suppress(TypeError), np.errstate(all="ignore"):
        power_series(step.astype(float), np.zeros(len(step)))


def _mc_and_td(
    model: POMDP, pi: Any, f: Any, discount: Any, gamma: Any, memory: Any
) -> tuple[np.ndarray, np.ndarray]:
    check_model(model)
    gamma = unit_parameter("gamma", model.gamma if gamma is None else gamma)
    _, size = checked_memory(model, memory)
    axes = view_axes(model, size)
    if matrices := holds_matrices(discount):
        f, G = _with_matrices(model, f, discount, axes, gamma)
    else:
        f, G = _with_numbers(f, discount, axes, gamma)
    problem = Problem(model, pi, gamma, memory, [*G.flat, *f.flat])
    field, d = problem.field, G.shape[2]
    G, X = field.array(G), with_identity(problem.X, d)
    f = field.array(f).reshape(X.shape[1], -1)

    P, N = problem.from_states(G), problem.from_observations(G)
    P[~problem.occupancy.astype(bool).repeat(d)] = field.zero  # where the agent never goes
    if matrices:
        _check_convergence(P)
        _check_convergence(dot(N, X))
    mc, td = (lambda_values(lam, P, dot(X, f), X, N, f)[1] for lam in (field.one, field.zero))
    unseen = ~problem.W.astype(bool).any(axis=2).repeat(d)
    mc[unseen] = td[unseen] = field.zero
    return mc, td


def gvf(
    model: POMDP,
    pi: Any,
    f: Any = None,
    discount: Any = None,
    gamma: Any = None,
    memory: Any = None,
) -> GeneralValues:
    """The columns V_MC and V_TD of `ldlab.gvf`. `gamma` is the model's discount, which shapes W."""
    mc, td = _mc_and_td(model, pi, f, discount, gamma, memory)
    return GeneralValues(as_matrix(mc), as_matrix(td))


def gvd(
    model: POMDP,
    pi: Any,
    f: Any = None,
    discount: Any = None,
    gamma: Any = None,
    memory: Any = None,
) -> sympy.Expr:
    """The GVD, the square root of a rational function."""
    mc, td = _mc_and_td(model, pi, f, discount, gamma, memory)
    return square_root(((mc - td) ** 2).sum())
