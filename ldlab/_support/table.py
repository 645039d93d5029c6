"""An array whose axes carry labels."""

import math
import operator
from collections.abc import Callable, Iterator
from html import escape
from numbers import Integral
from typing import Any

import jax
import numpy as np

from ldlab._support.arrays import is_traced
from ldlab._support.text_tables import aligned
from ldlab._support.validation import Axes, ModelError, check_shape, index_of

_MAX_ROWS, _MAX_COLUMNS = 60, 20  # as many as pandas shows


def import_pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise ModelError("to_pandas needs pandas; install it with `pip install pandas`") from None
    return pandas


def _elementwise(operation: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Table", *others: Any) -> Any:
        blank = self.blank
        for other in others:
            if isinstance(other, Table) and other.shape == self.shape:
                if list(other.axes.values()) != list(self.axes.values()):
                    raise ModelError("these tables have different labels; use their .values")
                blank = blank | other.blank
        operands = [self.values, *(x.values if isinstance(x, Table) else x for x in others)]
        result = operation(*(operands[::-1] if reflected else operands))
        return Table(result, self.axes, blank=blank) if result.shape == self.shape else result

    return method


def _shown(value: Any, largest: float) -> str:
    """To four decimals or, in a table of small numbers, to four digits of its `largest`."""
    decimals = 3 - math.floor(math.log10(largest)) if 0 < largest < 0.01 else 4
    # Rounding twice keeps the last bit from deciding a tie such as 1.42155; + 0.0 turns -0 into 0.
    return f"{round(round(float(value), decimals + 6), decimals) + 0.0:.14g}"


def _on_values(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: operation(self.values, getattr(other, "values", other))


@jax.tree_util.register_pytree_node_class
class Table:
    """Index it by label or position, `q["blue", "right"]`; `np.asarray(q)` drops the labels.

    `blank` marks entries that nothing defines, such as the values of an observation that is never
    reached. They hold 0 and show empty.
    """

    __array_priority__ = 1000

    def __init__(self, values: Any, axes: Axes, name: str = "", blank: Any = False) -> None:
        self.name = name
        try:
            self.values = values if is_traced(values) else np.asarray(values)
            self.axes = {axis: tuple(labels) for axis, labels in axes.items()}
            self.blank = np.broadcast_to(False if is_traced(blank) else blank, self.values.shape)
            if not self.axes or self.values.dtype.kind in "SU":
                raise TypeError("it has no axis, or holds text")
        except (TypeError, ValueError, AttributeError) as error:
            raise ModelError(f"a Table takes an array and a dict of labels ({error})") from None
        check_shape(name or "the table", self.values.shape, self.axes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype) if copy else np.asarray(self.values, dtype=dtype)

    def __jax_array__(self) -> jax.Array:
        return jax.numpy.asarray(self.values)

    def __getattr__(self, name: str) -> Any:
        # shape, sum, max and the rest come from the array, without labels.
        if name.startswith("_") or name == "values":
            raise AttributeError(name)
        return getattr(self.values, name)

    def __len__(self) -> int:
        return len(self.values)

    def __bool__(self) -> bool:
        return bool(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if not all(isinstance(k, str | Integral | slice) for k in keys):
            return self.values[key]
        if len(keys) > len(self.axes):
            raise IndexError(f"{len(keys)} indices for the axes {', '.join(self.axes)}")
        keys += (slice(None),) * (len(self.axes) - len(keys))
        pairs = list(zip(self.axes.items(), keys, strict=True))
        index = tuple(
            index_of(axis, k, labels) if isinstance(k, str) else k for (axis, labels), k in pairs
        )
        kept = {axis: labels[k] for (axis, labels), k in pairs if isinstance(k, slice)}
        picked = self.values[index]
        if kept:
            return Table(picked, kept, self.name, self.blank[index])
        return picked if is_traced(picked) else picked.item()

    def round(self, decimals: int = 0, out: None = None) -> "Table":
        return Table(self.values.round(decimals), self.axes, self.name, self.blank)

    def to_pandas(self) -> Any:
        """A DataFrame with the last axis across, or for one axis a Series. Blanks become NaN."""
        pandas = import_pandas()
        values = np.where(self.blank, np.nan, self.values) if self.blank.any() else self.values
        *rows, last = (pandas.Index(labels, name=axis) for axis, labels in self.axes.items())
        if not rows:
            return pandas.Series(np.array(values), last, name=self.name or None)
        index = rows[0] if len(rows) == 1 else pandas.MultiIndex.from_product(rows)
        return pandas.DataFrame(np.array(values).reshape(len(index), len(last)), index, last)

    __add__, __radd__ = _elementwise(operator.add), _elementwise(operator.add, True)
    __sub__, __rsub__ = _elementwise(operator.sub), _elementwise(operator.sub, True)
    __mul__, __rmul__ = _elementwise(operator.mul), _elementwise(operator.mul, True)
    __truediv__, __rtruediv__ = _elementwise(operator.truediv), _elementwise(operator.truediv, True)
    __pow__, __neg__ = _elementwise(operator.pow), _elementwise(operator.neg)
    __abs__ = _elementwise(operator.abs)
    __lt__, __le__, __eq__ = map(_on_values, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(_on_values, (operator.gt, operator.ge, operator.ne))
    __matmul__, __rmatmul__ = _on_values(operator.matmul), _on_values(lambda a, b: b @ a)

    def tree_flatten(self) -> tuple[tuple[Any], tuple[Any, ...]]:
        return (self.values,), tuple(self.axes.items())

    @classmethod
    def tree_unflatten(cls, axes: tuple[Any, ...], leaves: tuple[Any]) -> Any:
        (values,) = leaves
        if not isinstance(values, jax.Array | np.ndarray):  # JAX's own placeholders
            table = object.__new__(cls)
            table.values, table.axes = values, dict(axes)
            return table
        # A Jacobian or a batch has more axes than there are labels.
        fits = values.shape == tuple(len(labels) for _, labels in axes)
        return cls(values, dict(axes)) if fits else values

    def _grid(self) -> list[list[str]]:
        """A header and rows of text. The last axis runs across, and big tables are cut short."""
        *row_axes, columns = self.axes.values()
        largest = float(np.abs(self.values.astype(float)).max(initial=0))
        cut = ["…"] if len(columns) > _MAX_COLUMNS else []
        grid = [[*list(self.axes)[:-1], *map(str, columns[:_MAX_COLUMNS]), *cut]]
        for row in np.ndindex(self.shape[:-1]):
            if len(grid) > _MAX_ROWS:
                return [*grid, ["…"] * len(grid[0])]
            entries = zip(self.values[row][:_MAX_COLUMNS], self.blank[row], strict=False)
            cells = ["" if blank else _shown(x, largest) for x, blank in entries]
            grid.append([*(str(a[i]) for a, i in zip(row_axes, row, strict=True)), *cells, *cut])
        return grid

    def __repr__(self) -> str:
        title = f"{self.name}[{', '.join(self.axes)}]"
        if is_traced(self.values):
            return f"{title} (traced)"
        return f"{title}\n{aligned(self._grid(), left=0)}"

    def _repr_html_(self) -> str:
        header, *rows = self._grid()
        labels = len(self.axes) - 1

        def cells(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        body = "".join(f"<tr>{cells('th', r[:labels])}{cells('td', r[labels:])}</tr>" for r in rows)
        caption = escape(f"{self.name}[{', '.join(self.axes)}]")
        # The classes keep MathJax away from a label with dollar signs.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f'<caption style="white-space:nowrap;text-align:left">{caption}</caption>'
            f"<thead><tr>{cells('th', header)}</tr></thead><tbody>{body}</tbody></table>"
        )


def _check_no_overflow(name: str, values: Any) -> None:
    if not np.isfinite(values).all():
        raise ModelError(f"{name} overflows: use a lower gamma, or smaller rewards")


def labelled(values: Any, axes: Axes, name: str, seen: Any = None) -> Table:
    """Label `values[o,m,...]`, dropping a lone memory axis; what is not `seen[o,m]` is blank."""
    shape = tuple(len(labels) for labels in axes.values())
    if is_traced(values, seen):
        return Table(values.reshape(shape), axes, name)
    _check_no_overflow(name, values)
    blank: Any = False
    if seen is not None:
        view_axes = 1 + ("memory" in axes)
        blank = ~np.reshape(seen, shape[:view_axes] + (1,) * (len(shape) - view_axes))
    return Table(np.array(values).reshape(shape), axes, name, blank)


def scalar(value: Any, name: str) -> Any:
    """A Python float, unless JAX is tracing it."""
    if is_traced(value):
        return value
    _check_no_overflow(name, value)
    return float(value)
