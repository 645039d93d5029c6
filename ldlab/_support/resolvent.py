"""Linear solves with I - P, for a discounted transition matrix P.

P is an array, a `Sparse` or a `LowRank`, and that chooses the solver.
No route here swaps rows, so none mixes signs off the diagonal: an unreachable state gets exactly
zero visits, and a visit count of 1e-30 is as accurate as one of 1.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from ldlab._support.arrays import library
from ldlab._support.reach import reachable
from ldlab._support.sparse import LowRank, Sparse, sparse_model

Linear = Callable[[Array], Array]

# A pivot of ordinary elimination can lose a factor of 1 / (1 - discount) to cancellation.
SAFE_DISCOUNT = 0.999
_BLOCK = 48  # larger blocks need fewer matrix products, but more steps of elimination


class Resolvent(Protocol):
    """(I - P)⁻¹, worked out once for values, visits and the gradients of both."""

    def values(self, r: Any) -> Any:
        """u = r + P u, for a vector r or for each column of a matrix."""

    def visits(self, p0: Any) -> Any:
        """c = p0 + Pᵀ c."""


def resolvent(P: Any, leak: Any = None, step: Linear | None = None) -> Resolvent:
    """If a row of P may sum to more than SAFE_DISCOUNT, give `leak`: what each row lacks of 1.

    `step(u)` is `P @ u`. Gradients go through it, so a cheap way to apply P makes them cheap.
    """
    if leak is not None:
        P = P.dense() if isinstance(P, Sparse | LowRank) else P  # SuperLU would subtract
        # Checked input has no reward in a loop that never ends, so any leak gives it value 0.
        ends = reachable(leak > 0, P.T > 0)
        return _Inverse(_inverse_without_subtraction(P, library(P, leak).where(ends, leak, 1)))
    if isinstance(P, LowRank):
        return _Woodbury(P)
    if isinstance(P, Sparse):
        return _sparse_factors(P, step or P.__matmul__)
    if library(P) is np:
        # The transpose's columns are diagonally dominant, so LAPACK swaps no rows.
        return _Inverse(np.linalg.inv(np.eye(len(P)) - P.T).T)
    factors = _factorise(jnp.eye(len(P)) - lax.stop_gradient(P).T)
    return _Traced(step or P.__matmul__, partial(_transposed, factors), partial(_forward, factors))


def sparse_fill(model: Any) -> int | None:
    """The size of the model's sparse LU factors without a memory, or None if it is dense."""
    sparse = sparse_model(model) if model.gamma <= SAFE_DISCOUNT else None
    return sparse.fill if sparse else None


class _Inverse:
    def __init__(self, inverse: Any) -> None:
        self._inverse = inverse

    def values(self, r: Any) -> Any:
        return self._inverse @ r

    def visits(self, p0: Any) -> Any:
        return p0 @ self._inverse


def _inverse_without_subtraction(P: Any, leak: Any) -> Any:
    """(I - P)⁻¹ with every entry right to nearly all its digits, however long episodes last.

    The pivot 1 - P[k,k] is found by adding up the ways to leave k, as in GTH elimination. A large
    matrix is split in two, so that most of the work is matrix products.
    """
    xp, half = library(P, leak), len(P) // 2
    if len(P) <= _BLOCK:
        table = xp.column_stack([P, leak])
        if xp is jnp:
            return lax.fori_loop(0, len(P), _eliminate, table)[:, :-1]
        for k in range(len(P)):
            table = _eliminate(k, table)
        return table[:, :-1]
    across, back = P[:half, half:], P[half:, :half]
    first = _inverse_without_subtraction(P[:half, :half], leak[:half] + across.sum(axis=1))
    arrivals, detours = first @ across, back @ first
    # The second half, with each excursion into the first counted as one step.
    second = _inverse_without_subtraction(
        P[half:, half:] + back @ arrivals, leak[half:] + detours @ leak[:half]
    )
    onward = arrivals @ second
    return xp.block([[first + onward @ detours, onward], [second @ detours, second]])


def _eliminate(k: Any, table: Any) -> Any:
    """One step of Gauss-Jordan in place: the columns up to k come to hold the inverse."""
    xp = library(table)
    columns, rows = xp.arange(table.shape[1]), xp.arange(len(table))[:, None]
    pivot = xp.where(columns > k, table[k], 0).sum()
    pivot_row = xp.where(columns == k, 1, table[k]) / pivot
    others = xp.where(columns == k, 0, table) + table[:, k, None] * pivot_row
    return xp.where(rows == k, pivot_row, others)


# Two batched LAPACK calls can wait on each other for ever in JAX's CPU thread pool, so under
# `vmap` each call below takes the matrices one at a time.


@sequential_vmap
def _factorise(matrix: Array) -> Array:
    return lax.linalg.lu(matrix)[0]


def _substitute(factors: Array, b: Array, transposed: bool) -> Array:
    x = b.reshape(len(b), -1)
    for lower in (False, True) if transposed else (True, False):
        x = lax.linalg.triangular_solve(
            factors, x, left_side=True, lower=lower, unit_diagonal=lower, transpose_a=transposed
        )
    return x.reshape(b.shape)


_forward = sequential_vmap(partial(_substitute, transposed=False))
_transposed = sequential_vmap(partial(_substitute, transposed=True))
_pivoted_solve = sequential_vmap(lambda matrix, b: jnp.linalg.solve(matrix, b))


def _linear_solve(matrix: Linear, b: Array, solve: Any, transposed_solve: Any) -> Array:
    x = lax.custom_linear_solve(matrix, b, solve, transposed_solve)
    if jax.__version_info__ < (0, 7):
        # These versions fail on the gradient of a solve whose result goes unused. A loop of one
        # turn hands it an array of zeros in place of "no gradient".
        x, _ = lax.scan(lambda x, _: (x + 0, None), x, length=1)
    return x


class _Traced:
    """Two solves with the same LU factors. A gradient reuses them, for one more substitution."""

    def __init__(self, step: Linear, values: Linear, visits: Linear) -> None:
        self._step = step
        self._values, self._visits = (lambda _, r: values(r)), (lambda _, p0: visits(p0))

    def values(self, r: Array) -> Array:
        return _linear_solve(lambda u: u - self._step(u), r, self._values, self._visits)

    def visits(self, p0: Array) -> Array:
        flow = jax.linear_transpose(self._step, p0)
        return _linear_solve(lambda c: c - flow(c)[0], p0, self._visits, self._values)


def _sparse_factors(P: Sparse, step: Linear) -> Resolvent:
    from ldlab._support import superlu  # not above, since small models should start without SciPy's

    if library(P.values) is np:
        return superlu.Factors(superlu.layout(P.positions, P.shape[0]), P.values)
    values, visits = (
        partial(
            sequential_vmap(superlu.traced_solve(P.positions, way)), lax.stop_gradient(P.values)
        )
        for way in (True, False)
    )
    return _Traced(step, values, visits)


class _Woodbury:
    """For P = sparse + left @ right: follow the sparse part, then solve for the jumps between."""

    def __init__(self, P: LowRank) -> None:
        self._sparse, self._right = resolvent(P.sparse), P.right
        self._until_jump = self._sparse.values(P.left)
        self._jumps = resolvent(P.right @ self._until_jump)

    def values(self, r: Any) -> Any:
        before = self._sparse.values(r)
        return before + self._until_jump @ self._jumps.values(self._right @ before)

    def visits(self, p0: Any) -> Any:
        return self._sparse.visits(p0 + self._jumps.visits(p0 @ self._until_jump) @ self._right)


def solve(matrix: Array, b: Array) -> Array:
    """`jnp.linalg.solve`, made safe under `vmap`."""
    return _linear_solve(
        lambda x: matrix @ x,
        b,
        lambda _, b: _pivoted_solve(matrix, b),
        lambda _, b: _pivoted_solve(matrix.T, b),
    )
