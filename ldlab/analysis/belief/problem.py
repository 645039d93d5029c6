"""The part of a model that the search needs, and the clock that it runs against."""

from collections.abc import Iterator
from time import monotonic
from typing import Any

import numpy as np
from scipy import sparse

from ldlab._support.reach import reachable, reached_states, state_edges
from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP

_CHUNK = 2**20  # entries in a temporary array: more are faster, but the clock is read less often


class OutOfTime(Exception):
    """Raised only where every bound held so far is true."""


class Clock:
    def __init__(self, seconds: float) -> None:
        self._deadline = monotonic() + seconds

    def check(self) -> None:
        if monotonic() >= self._deadline:
            raise OutOfTime

    def chunks(self, count: int, entries_each: int) -> Iterator[slice]:
        """Slices that cover range(count), with a check of the clock before each."""
        step = max(1, _CHUNK // max(1, entries_each))
        for first in range(0, count, step):
            self.check()
            yield slice(first, first + step)


class Problem:
    """The states that can be reached and are not terminal. What flows to the others is worth 0.

    `T[a]` is a matrix, sparse where that pays, whose rows may therefore sum to less than 1.
    """

    def __init__(self, model: POMDP) -> None:
        edges, terminal = state_edges(model), model.terminal
        live = reached_states(model) & ~terminal
        if model.gamma == 1:
            for s in np.flatnonzero(live & ~reachable(terminal, edges.T)):
                raise ModelError(
                    f"gamma = 1 needs every episode to end, but from state {model.states[s]!r} "
                    "no policy reaches a terminal state (absorbing, with no reward); use gamma < 1"
                )
        self.gamma, self.R, self.p0 = model.gamma, model.R[live], model.p0[live]
        self.Phi = model.Phi[live][:, model.Phi[live].any(axis=0)]
        self.S, self.A = self.R.shape
        self.O = self.Phi.shape[1]
        self.ends = model.T[:, :, terminal].sum(axis=2)[live] > 0
        self.T = [_compact(model.T[:, a][np.ix_(live, live)]) for a in range(self.A)]

    def q(self, v: np.ndarray) -> np.ndarray:
        """Q[s,a] from one step and then the values v."""
        return self.R + self.gamma * np.stack([T @ v for T in self.T], axis=1)


def _compact(matrix: np.ndarray) -> Any:
    """Sparse if it is large and nearly all zeros. Otherwise dense products are the faster."""
    is_sparse = len(matrix) > 100 and np.count_nonzero(matrix) < matrix.size / 20
    return sparse.csr_array(matrix) if is_sparse else matrix
