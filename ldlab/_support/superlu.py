"""Solves with a sparse I - P by SciPy's SuperLU, from NumPy or from inside compiled JAX code."""

import atexit
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir
from scipy.sparse import csc_array, identity
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu


def _factorise(matrix: Any, ordering: str = "NATURAL") -> Any:
    """Every pivot is taken from the diagonal, so no rows are swapped."""
    blocks = {"relax": 1, "panel_size": 4}  # smaller than SuperLU's own; tuned on TagAvoid
    options = {"SymmetricMode": True}
    return splu(csc_array(matrix), ordering, diag_pivot_thresh=0, options=options, **blocks)


def _order(matrix: Any) -> tuple[np.ndarray, int]:
    """Where each unknown comes in the elimination, and how many entries the factors then have.

    It is the better of two orders: minimum degree, and the same within each set of states that
    can all reach each other, with the sets taken one after another.
    """
    whole = _factorise(matrix, "MMD_AT_PLUS_A")
    _, component = connected_components(matrix, connection="strong")
    within = matrix.tocoo(copy=True)
    within.data *= component[within.row] == component[within.col]
    within.eliminate_zeros()
    order = np.lexsort((_factorise(within, "MMD_AT_PLUS_A").perm_c, component))
    fill = _factorise(matrix[order][:, order]).nnz
    return (np.argsort(order), fill) if fill < whole.nnz else (whole.perm_c.copy(), whole.nnz)


class Layout(NamedTuple):
    """(I - P)ᵀ in compressed columns, in the order of elimination. It holds none of P's values."""

    rank: np.ndarray  # where each unknown comes in that order
    slots: np.ndarray  # where each value of P goes among the entries
    identity: Any  # I, with a stored zero wherever else P has an entry
    fill: int


@lru_cache(maxsize=8)
def layout(positions: bytes, size: int) -> Layout:
    """For a P whose entries are at these flat positions. Ordering costs several factorisations."""
    rows, columns = np.divmod(np.frombuffer(positions, np.intp), size)
    typical = csc_array((np.full(len(rows), 0.5 / size), (columns, rows)), (size, size))
    rank, fill = _order(csc_array(identity(size) - typical))
    rank = rank.astype(np.intp)
    wanted = np.concatenate([rank[rows] * size + rank[columns], np.arange(size) * (size + 1)])
    entries, slots = np.unique(wanted, return_inverse=True)
    column, row = np.divmod(entries, size)
    starts = np.searchsorted(column, np.arange(size + 1))
    parts = 1.0 * (row == column), row.astype(np.intc), starts.astype(np.intc)
    return Layout(rank, slots[: len(rows)], csc_array(parts, (size, size)), fill)


class Factors:
    """The LU factors of (I - P)ᵀ, as a `Resolvent` on NumPy's arrays."""

    def __init__(self, layout: Layout, P: np.ndarray) -> None:
        self.layout, self.P = layout, P
        matrix = layout.identity.copy()
        matrix.data[layout.slots] -= P
        # Traced code marks bad input with NaN, which SuperLU would call a singular matrix.
        self._factors = _factorise(matrix) if np.isfinite(P).all() else None

    def solve(self, b: np.ndarray, transposed: bool) -> np.ndarray:
        if self._factors is None:
            return np.full(b.shape, np.nan)
        ordered = np.empty(b.shape)
        ordered[self.layout.rank] = b
        return self._factors.solve(ordered, "T" if transposed else "N")[self.layout.rank]

    def values(self, r: np.ndarray) -> np.ndarray:
        return self.solve(r, transposed=True)

    def visits(self, p0: np.ndarray) -> np.ndarray:
        return self.solve(p0, transposed=False)


# Compiled code cannot hold SuperLU's factors, so it passes P to every solve, and the latest factors
# are kept here for the gradient. Λ between two λ needs three sets at once.
_RECENT: deque[Factors] = deque(maxlen=3)


def _solve_with_recent(layout: Layout, P: np.ndarray, b: np.ndarray, transposed: bool) -> Any:
    for factors in reversed(_RECENT):
        if factors.layout is layout and np.array_equal(factors.P, P):
            return factors.solve(b, transposed)
    _RECENT.append(Factors(layout, P))
    return _RECENT[-1].solve(b, transposed)


@cache
def _solver_thread(process: int) -> Callable[[Callable[[], Any]], Any]:
    """A function that runs a job on this process's one thread for SuperLU, and waits for it.

    SciPy frees factors only on the thread that made them, and XLA calls from any of its own.
    An executor would not do: at exit it stops before JAX has finished.
    """
    jobs: SimpleQueue = SimpleQueue()

    def serve() -> None:
        while True:
            job, reply = jobs.get()
            try:
                reply.put(job())
            except Exception as error:
                reply.put(error)

    def run(job: Callable[[], Any]) -> Any:
        reply: SimpleQueue = SimpleQueue()
        jobs.put((job, reply))
        if isinstance(found := reply.get(), Exception):
            raise found
        return found

    Thread(target=serve, name="ldlab-superlu", daemon=True).start()
    return run


@atexit.register
def _free_factors() -> None:
    """SciPy reports an error if a thread still holds factors when Python ends."""
    if _RECENT:
        with suppress(RuntimeError, ValueError):  # from a run that was interrupted
            jax.effects_barrier()
        _solver_thread(os.getpid())(_RECENT.clear)


class _Positions(bytes):
    """JAX prints a primitive's settings, and these would fill the screen."""

    def __repr__(self) -> str:
        return "..."

    __str__ = __repr__


def _on_host(P: Any, b: Any, *, positions: bytes, transposed: bool) -> np.ndarray:
    # Copies, since after Ctrl-C XLA frees its buffers while the solver may still be reading.
    arguments = layout(positions, len(b)), np.array(P), np.array(b), transposed
    found = _solver_thread(os.getpid())(partial(_solve_with_recent, *arguments))
    return found.astype(b.dtype, copy=False)


def _lower(context: Any, *operands: Any, **settings: Any) -> Any:
    def call(P: np.ndarray, b: np.ndarray) -> tuple[np.ndarray]:
        return (_on_host(P, b, **settings),)

    shapes = context.avals_in, context.avals_out
    results, *_ = mlir.emit_python_callback(
        context, call, None, operands, *shapes, has_side_effect=False
    )
    return results


# `jax.pure_callback` copies its arguments on XLA's thread pool, and so can wait for ever when it is
# itself using the only thread. This primitive hands NumPy's arrays straight to SciPy.
_SOLVE = Primitive("ldlab_sparse_solve")
_SOLVE.def_abstract_eval(lambda P, b, **_: jax.core.ShapedArray(b.shape, b.dtype))
_SOLVE.def_impl(lambda P, b, **settings: jax.numpy.asarray(_on_host(P, b, **settings)))
mlir.register_lowering(_SOLVE, _lower)


def traced_solve(positions: bytes, transposed: bool) -> Any:
    """`Factors.solve` as a function of P's values and b, for JAX to compile."""
    return partial(_SOLVE.bind, positions=_Positions(positions), transposed=transposed)
