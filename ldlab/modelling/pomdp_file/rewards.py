"""R[s,a] from entries over (a, s, s', o), without the four-way table, which is often too large."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

_CHUNK = 2**20  # entries in a temporary array: more are faster, but take more memory
Fields = Sequence[int | None]  # None is the wildcard


class Rewards:
    """Entries are filed by which fields they name. Where several fit, the last one read wins."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self._sizes = (*sizes, 1)[:4]
        self._strides = [int(np.prod(self._sizes[i + 1 :], dtype=np.int64)) for i in range(4)]
        self._axes = len(sizes)
        self._values = array("d", [0])
        # Which fields are named -> each entry's flat index, and its position in _values.
        self._filed = defaultdict[tuple[bool, ...], tuple[array, array]](
            lambda: (array("q"), array("q"))
        )

    def add(self, fields: Fields, values: Sequence[float]) -> None:
        """`values` runs over the axes that `fields` leaves out."""
        named = [field is not None for field in fields]
        named += [axis < self._axes for axis in range(len(fields), 4)]
        first = sum((field or 0) * step for field, step in zip(fields, self._strides, strict=False))
        keys, order = self._filed[tuple(named)]
        keys.extend(range(first, first + len(values)))
        order.extend(range(len(self._values), len(self._values) + len(values)))
        self._values.extend(values)

    def expected(self, T: np.ndarray, O: np.ndarray | None) -> np.ndarray:
        """The mean over next states `T[s,a,s']` and their observations `O[s',a,o]`."""
        tables = {}
        for named, (keys, order) in self._filed.items():
            distinct, last = np.unique(np.asarray(keys)[::-1], return_index=True)
            tables[named] = distinct, np.asarray(order)[::-1][last]
        by_observation = O is not None and any(named[3] for named in tables)
        o = np.arange(self._sizes[3] if by_observation else 1)
        S, A, _ = T.shape
        rows, R = T.reshape(S * A, S), np.zeros(S * A)
        step = max(1, _CHUNK // (S * len(o)))
        for first in range(0, S * A, step):
            row, t = np.nonzero(rows[first : first + step])
            s, a = np.divmod(first + row, A)
            latest = np.zeros((len(row), len(o)), dtype=np.int64)
            for named, (distinct, position) in tables.items():
                parts = zip(
                    named, (a[:, None], s[:, None], t[:, None], o), self._strides, strict=True
                )
                key = sum(index * stride for is_named, index, stride in parts if is_named)
                at = np.searchsorted(distinct, key).clip(max=len(distinct) - 1)
                latest = np.maximum(latest, np.where(distinct[at] == key, position[at], 0))
            values = np.asarray(self._values)[latest]
            chances = T[s, a, t][:, None] * (O[t, a] if O is not None and by_observation else 1)
            starts = np.flatnonzero(np.diff(row, prepend=-1)) * len(o)
            least = np.minimum.reduceat(values.ravel(), starts)
            most = np.maximum.reduceat(values.ravel(), starts)
            with np.errstate(over="ignore"):
                mean = np.add.reduceat((chances * values).ravel(), starts)
            # Clipping gives back, bit for bit, a reward that does not vary.
            R[first : first + step] = mean.clip(least, most)
        return R.reshape(S, A)
