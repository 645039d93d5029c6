"""Checks on input. Each error names the table, the place in it and the cause."""

import difflib
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from ldlab._support.arrays import is_traced, nan_unless

Axes = Mapping[str, Sequence[Any]]  # axis name -> its labels

ROW_SUM_TOLERANCE = 1e-5
MAX_REWARD = 1e150  # beyond this, squares of values overflow


class ModelError(ValueError):
    """A model, policy, memory, setting or file that ldlab cannot accept."""


class TooBigError(ModelError):
    """The exact answer would take too long to find, or be too long to read."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"too big for exact algebra: {cause}. Use fewer symbols or a smaller model, "
            "or the numeric functions such as ldlab.q_lambda"
        )


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return tuple(map(_plain, value)) if isinstance(value, tuple | list) else value


def as_label(value: Any) -> str:
    """The tuple (3, 1) is named "(3, 1)", whether its parts are Python's numbers or NumPy's."""
    return str(_plain(value))


def as_labels(kind: str, labels: Iterable[Any] | None, count: int) -> tuple[str, ...]:
    """`count` distinct names for the states, actions or observations; s0, s1, ... by default."""
    if labels is None:
        return tuple(f"{kind[0]}{i}" for i in range(count))
    if isinstance(labels, str | set | frozenset) or not isinstance(labels, Iterable):
        raise ModelError(f"{kind} must be a list of names, not {labels!r}")
    names = tuple(str(label) for label in labels)
    if len(names) != count:
        raise ModelError(f"{kind} has {len(names)} names, but the tables have {count} {kind}")
    for name, uses in Counter(names).items():
        if uses > 1:
            raise ModelError(f"{kind} has the name {name!r} more than once")
    return names


def unknown_label(kind: str, label: Any, labels: Iterable[Any]) -> str:
    """The message for a name that is not among `labels`, with the nearest one."""
    names = [str(name) for name in labels]
    folded = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(str(label).casefold(), folded, n=1)
    if nearest:
        return f"unknown {kind} {label!r}; did you mean {folded[nearest[0]]!r}?"
    more = ", ..." if len(names) > 12 else ""
    return f"unknown {kind} {label!r}; choose from {', '.join(names[:12])}{more}"


def index_of(
    kind: str, label: Any, labels: Sequence[Any], table: str = "", by_position: bool = True
) -> int:
    """The position of a label. With `by_position`, a zero-based index may stand for it."""
    if isinstance(label, str) and label in labels:
        return labels.index(label)
    if by_position and isinstance(label, Integral) and 0 <= int(label) < len(labels):
        return int(label)
    raise ModelError((f"{table}: " if table else "") + unknown_label(kind, label, labels))


def check_choice(kind: str, choice: Any, choices: Iterable[str]) -> None:
    names = list(choices)
    if not isinstance(choice, str | Integral) or choice not in names:
        raise ModelError(unknown_label(kind, choice, names))


def check_type(name: str, value: Any, kind: Any, wanted: str) -> None:
    """`wanted` says in words what `kind` is, such as "a dict of named curves"."""
    if not isinstance(value, kind):
        raise ModelError(f"{name} must be {wanted}, not {type(value).__name__}")


def as_path(name: str, value: Any) -> Path:
    check_type(name, value, str | os.PathLike, "a file's or folder's name")
    return Path(value)


def as_pair(name: str, value: Any, example: str) -> tuple[Any, Any]:
    """Two values in order. A dict or a set is refused, since unpacking one gives its keys."""
    try:
        if isinstance(value, str | Mapping | Set):
            raise TypeError
        first, second = value
    except (TypeError, ValueError):
        raise ModelError(f"{name} must be a pair such as {example}, not {value!r}") from None
    return first, second


def place(axes: Axes, index: Iterable[Any]) -> str:
    """For example " at state 'wet', action 'wait'"; empty for an empty index."""
    parts = [f"{axis} {axes[axis][i]!r}" for axis, i in zip(axes, index, strict=False)]
    return " at " + ", ".join(parts) if parts else ""


def as_floats(name: str, values: Any) -> np.ndarray:
    """A float64 copy."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("it holds complex numbers")
        return np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ModelError(f"{name} must be a rectangular table of numbers ({error})") from None


def check_shape(name: str, shape: tuple[int, ...], axes: Axes) -> None:
    expected = tuple(len(labels) for labels in axes.values())
    if tuple(shape) != expected:
        raise ModelError(
            f"{name} has shape {tuple(shape)}, but {name}[{', '.join(axes)}] needs {expected}"
        )


def check_finite(name: str, values: np.ndarray, axes: Axes) -> None:
    check_shape(name, values.shape, axes)
    finite = np.isfinite(values)
    if not finite.all():
        index = np.unravel_index(finite.argmin(), values.shape)
        found = "NaN" if np.isnan(values[index]) else "infinite"
        raise ModelError(f"{name} is {found}{place(axes, index)}")


def check_rewards(name: str, values: np.ndarray, axes: Axes) -> None:
    check_finite(name, values, axes)
    for index in np.argwhere(abs(values) > MAX_REWARD):
        raise ModelError(
            f"{name} is {values[tuple(index)]:g}{place(axes, index)}, beyond the limit of "
            f"±{MAX_REWARD:g}; divide all of {name} by a constant"
        )


def as_distributions(name: str, values: Any, axes: Axes) -> np.ndarray:
    """A copy whose last axis holds probabilities. Rows within 1e-5 of 1 are rescaled to 1.

    A traced table that is not one of probabilities becomes NaN.
    """
    if is_traced(values):
        check_shape(name, values.shape, axes)
        sums_to_1 = abs(values.sum(axis=-1) - 1).max() <= ROW_SUM_TOLERANCE
        return nan_unless(sums_to_1 & (values.min() >= 0), values)
    table = as_floats(name, values)
    check_finite(name, table, axes)
    if table.min() < 0:
        index = np.unravel_index(table.argmin(), table.shape)
        raise ModelError(
            f"{name} has the negative probability {table[index]:g}{place(axes, index)}"
        )
    sums = table.sum(axis=-1, keepdims=True)
    error = abs(sums - 1)
    wrong = np.argwhere(error > ROW_SUM_TOLERANCE + 1e-12)
    if len(wrong):
        index = tuple(wrong[0])
        raise ModelError(f"{name} sums to {sums[index]:.9g}, not 1{place(axes, index[:-1])}")
    # Rows that are right to rounding stay as given, so that they read back bit for bit.
    table /= np.where(error > 1e-14, sums, 1)
    return table


def as_number(name: str, value: Any) -> float:
    try:
        if not isinstance(value, str | bytes) and np.ndim(value) == 0:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ModelError(f"{name} must be a number, not {value!r}")


def in_unit_interval(name: str, value: Any) -> Any:
    """λ or γ as a float in [0, 1]; a traced one outside that range becomes NaN."""
    if is_traced(value) and value.ndim == 0:
        return nan_unless((value >= 0) & (value <= 1), value)
    number = as_number(name, value)
    if not 0 <= number <= 1:
        raise ModelError(f"{name} must be between 0 and 1, not {number:.12g}")
    return number


def as_positive(name: str, value: Any) -> float:
    number = as_number(name, value)
    if not 0 < number < np.inf:
        raise ModelError(f"{name} must be a positive, finite number, not {number:g}")
    return number


def as_count(name: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ModelError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(value)
