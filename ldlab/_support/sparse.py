"""Tables that hold only their non-zeros, and which models are worth holding that way.

A `Sparse` stands in for T in core/equations.py. Where its entries lie is known before JAX
compiles, and only their values are traced. SciPy's solver is imported late, for a quick start.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import jax
import numpy as np

from ldlab._support.arrays import contract, library, spec_axes
from ldlab._support.limits import check_room
from ldlab._support.reach import Dynamics

# With fewer states a dense step takes milliseconds, and is not worth loading SciPy's solver for.
LEAST_STATES = 200
# With fuller factors SuperLU gains little on one core, and LAPACK can use several.
MOST_FILL = 0.25


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Sparse:
    """A table whose first axis is a state and whose last is what follows it."""

    values: Any
    # Each value's index in the flattened table. JAX can compare and hash bytes, but not arrays.
    positions: bytes = field(repr=False, metadata={"static": True})
    shape: tuple[int, ...] = field(metadata={"static": True})

    __array_ufunc__ = None  # so that NumPy leaves `number * table` to `__rmul__`

    @classmethod
    def of(cls, table: np.ndarray) -> "Sparse":
        positions = np.flatnonzero(table)
        return cls(table.flat[positions], positions.tobytes(), table.shape)

    @property
    def flat_positions(self) -> np.ndarray:
        return np.frombuffer(self.positions, np.intp)

    def dense(self) -> Any:
        size = math.prod(self.shape)
        what = "the dense solves for a discount near 1"
        check_room(32 * size, what, "use a smaller discount or memory")
        return _add_rows(self.values, self.flat_positions, size).reshape(self.shape)

    def reshape(self, *shape: int) -> "Sparse":
        return replace(self, shape=shape)

    def __rmul__(self, number: Any) -> "Sparse":
        return replace(self, values=number * self.values)

    def __matmul__(self, other: Any) -> Any:
        ours, theirs = "abcdefgh"[: len(self.shape) - 1], "uvwxyz"[: other.ndim - 1]
        return self.contract(f"t{theirs},{ours}t->{ours}{theirs}", other)

    def contract(self, spec: str, other: Any) -> Any:
        """`einsum(spec, other, self)`. It stays sparse if it keeps our first axis and our last."""
        theirs, ours, kept = spec_axes(spec)
        sizes = dict(zip(theirs + ours, other.shape + self.shape, strict=True))
        shared = "".join(axis for axis in theirs if axis in ours)
        free = "".join(axis for axis in theirs if axis in kept and axis not in ours)
        staying = "".join(axis for axis in ours if axis in kept)

        def shape(axes: str) -> tuple[int, ...]:
            return tuple(sizes[axis] for axis in axes)

        def moved(positions: np.ndarray, axes: str, to: str) -> np.ndarray:
            """Flat positions in a table with these `axes`, as those in one with the axes `to`."""
            indices, found = np.unravel_index(positions, shape(axes)), np.zeros_like(positions)
            for axis in to:
                found = found * sizes[axis] + indices[axes.index(axis)]
            return found

        # Each of our entries scales one row of `other`, and adds it to one row of the result.
        width = math.prod(shape(free))
        rows = library(other).einsum(f"{theirs}->{shared}{free}", other).reshape(-1, width)
        terms = self.values[:, None] * rows[moved(self.flat_positions, ours, shared)]
        targets = moved(self.flat_positions, ours, staying)
        if ours[0] not in kept or ours[-1] not in kept:
            total = _add_rows(terms, targets, math.prod(shape(staying)))
            order = [(staying + free).index(axis) for axis in kept]
            return total.reshape(shape(staying + free)).transpose(order)
        used, targets = np.unique(targets, return_inverse=True)
        positions = moved((used[:, None] * width + np.arange(width)).ravel(), staying + free, kept)
        return Sparse(
            _add_rows(terms, targets, len(used)).ravel(), positions.tobytes(), shape(kept)
        )


def _add_rows(rows: Any, targets: np.ndarray, count: int) -> Any:
    """`count` rows, of which each is the sum of the given rows that have it as their target."""
    if library(rows) is not np:
        return jax.ops.segment_sum(rows, targets, count)
    total = np.zeros((count, *rows.shape[1:]))
    np.add.at(total, targets, rows)
    return total


@dataclass(frozen=True)
class LowRank:
    """The square matrix `left @ right`, which would be dense, plus a `sparse` one."""

    left: Any
    right: Any
    sparse: Any = 0

    __array_ufunc__ = None

    def reshape(self, *shape: int) -> "LowRank":
        return replace(self, sparse=self.sparse.reshape(*shape))

    def __rmul__(self, number: Any) -> "LowRank":
        return LowRank(number * self.left, self.right, number * self.sparse)

    def __radd__(self, sparse: Sparse) -> "LowRank":
        return replace(self, sparse=sparse)

    def dense(self) -> Any:
        return self.sparse.dense() + self.left @ self.right


def product_like(P: Any, Phi: Any, N: Any) -> Any:
    """Σ_o Φ[s,o] N[o,m,t,n], to be added to P. Beside a sparse P it is left as its two factors."""
    if not isinstance(P, Sparse):
        return contract("so,omtn->smtn", Phi, N)
    O, M = N.shape[:2]
    return LowRank(library(Phi).kron(Phi, np.eye(M)), N.reshape(O * M, -1))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NextObservations:
    """TΦ, held so that averaging it by W[o,m,s] visits only the o that each s can show."""

    table: Sparse
    by_observation: Sparse  # [s,o,a,p]

    @classmethod
    def of(cls, T_Phi: np.ndarray, Phi: np.ndarray) -> "NextObservations":
        s, a, p = np.nonzero(T_Phi)
        entry, o = np.nonzero((Phi > 0)[s])
        shape = Phi.shape + T_Phi.shape[1:]
        positions = np.ravel_multi_index((s[entry], o, a[entry], p[entry]), shape)
        return cls(Sparse.of(T_Phi), Sparse(T_Phi[s, a, p][entry], positions.tobytes(), shape))

    def contract(self, spec: str, other: Any) -> Any:
        if spec == "oms,sap->omap":  # `equations.next_observations`, whose W is 0 wherever Φ is
            return self.by_observation.contract("oms,soap->omap", other)
        return self.table.contract(spec, other)


class SparseModel(NamedTuple):
    """T and TΦ, and the `fill`: how many entries the LU factors have without a memory."""

    T: Any  # a `Sparse`
    T_Phi: Any  # `NextObservations`, or an array
    fill: int


_KNOWN: WeakKeyDictionary[Dynamics, SparseModel | None] = WeakKeyDictionary()


def sparse_model(model: Dynamics) -> SparseModel | None:
    """The model's non-zeros, or None if its dense tables serve as well."""
    if len(model.p0) < LEAST_STATES:
        return None
    if model not in _KNOWN:
        _KNOWN[model] = _measure(model.T, model.Phi)
    return _KNOWN[model]


def _measure(T: np.ndarray, Phi: np.ndarray) -> SparseModel | None:
    from scipy.sparse import csr_array

    from ldlab._support.superlu import layout

    S, O = Phi.shape
    # Averaging T by W makes O terms of each non-zero, and they should not outgrow T itself.
    if np.count_nonzero(T) * O > T.size:
        return None
    sparse = Sparse.of(T)
    s, _, t = np.unravel_index(sparse.flat_positions, T.shape)
    fill = layout(np.unique(s * S + t).tobytes(), S).fill
    if fill > MOST_FILL * S**2:
        return None
    T_Phi = (csr_array(T.reshape(-1, S)) @ Phi).reshape(S, -1, O)
    entries = np.count_nonzero(Phi, axis=1) @ np.count_nonzero(T_Phi, axis=(1, 2))
    if entries <= T_Phi.size:  # with noisier observations, the dense table is the smaller
        T_Phi = NextObservations.of(T_Phi, Phi)
    return SparseModel(sparse, T_Phi, fill)
