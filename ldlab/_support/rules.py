"""Tables written as rules by label, such as `{"*": "right", ("junction", 0): "up"}`.

A key names a label on each axis, and may stop short. "*" stands for any label, except on an axis
that has a label "*". The rule that names more axes wins, and then the later one.
"""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ldlab._support.arrays import is_traced
from ldlab._support.table import Table
from ldlab._support.validation import Axes, ModelError, as_floats, index_of

ANY = "*"
Rules = Mapping[Any, Any]


def _parts(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def in_writing_order(
    name: str, rules: Rules, axes: Axes, by_position: bool = True
) -> Iterator[tuple[Any, tuple[Any, ...], Any]]:
    """Each rule's key, the index that it covers and its value, with the winning rules last.

    With `by_position`, a whole number in a key stands for the label at that position.
    """
    if not isinstance(rules, Mapping):
        raise ModelError(f"{name} must be a dict, not {rules!r}")

    def index(key: Any) -> tuple[Any, ...]:
        if len(_parts(key)) > len(axes):
            raise ModelError(f"{name}: the key {key!r} is too long; a key is ({', '.join(axes)})")
        return tuple(
            slice(None)
            if part == ANY and ANY not in labels
            else index_of(axis, part, labels, name, by_position)
            for part, (axis, labels) in zip(_parts(key), axes.items(), strict=False)
        )

    placed = [(key, index(key), value) for key, value in rules.items()]
    yield from sorted(placed, key=lambda rule: sum(isinstance(i, int) for i in rule[1]))


def _row_length(choice: Any) -> int | None:
    """NumPy cannot be asked: the entries may be traced."""
    is_row = isinstance(choice, list | tuple) or getattr(choice, "ndim", 0) > 0
    return len(choice) if is_row else None


def write_choices(name: str, rules: Rules, table: np.ndarray, axes: Axes) -> None:
    """Write rules that choose along the last axis: one label, a dict of chances, or a list."""
    *key_axes, (outcome, outcomes) = axes.items()
    for key, where, choice in in_writing_order(name, rules, dict(key_axes)):
        if isinstance(choice, str | Integral):
            choice = {choice: 1}
        elif not isinstance(choice, Mapping):
            if _row_length(choice) != len(outcomes):
                raise ModelError(
                    f"{name}: {key!r} needs one {outcome}, a dict of probabilities "
                    f"or a list of {len(outcomes)}, not {choice!r}"
                )
            choice = dict(enumerate(choice))
        row = np.zeros(len(outcomes), dtype=object)
        for label, probability in choice.items():
            row[index_of(outcome, label, outcomes, name)] = probability
        table[where] = row


def memory_states_named(rules: Rules) -> int:
    """The size of the smallest memory, of two states or more, that these rules could describe."""
    named = [1]
    for key, choice in rules.items():
        named += _parts(key)[1:2]
        if isinstance(choice, Mapping):
            named += choice
        else:
            length = _row_length(choice)
            named.append(length - 1 if length else choice)
    return 1 + max(int(state) for state in named if isinstance(state, Integral))


def by_observation(name: str, given: Any, axes: Axes, default: Any) -> Any:
    """`table[o,m]` from one number, an array over o or (o, m), or rules with a number each.

    The entries are left as they came: numbers, symbols or JAX's tracers.
    """
    shape = tuple(len(labels) for labels in axes.values())
    if isinstance(given, Mapping):
        table = np.full(shape, default, dtype=object)
        for key, where, value in in_writing_order(name, given, axes):
            if _row_length(value) is not None:
                raise ModelError(f"{name} takes one number for each ({', '.join(axes)}): {key!r}")
            table[(*where, ...)].fill(value)
        given = table.tolist()
    given = unlabelled(name, given, axes)
    traced = is_traced(*jax.tree.leaves(given))
    entries: Any = jnp.array(given) if traced else np.array(given, dtype=object)
    if entries.shape != shape[: entries.ndim]:
        raise ModelError(
            f"{name} has shape {entries.shape}, but {name}[{', '.join(axes)}] needs {shape}"
        )
    entries = entries.reshape(entries.shape + (1,) * (2 - entries.ndim))
    return (jnp if traced else np).broadcast_to(entries, (*shape, 1)[:2])


def unlabelled(name: str, given: Any, axes: Axes) -> Any:
    """A Table's values, put in the order of `axes` if its labels are theirs; all else as is."""
    if not isinstance(given, Table):
        return given
    values = given.values
    for position, (axis, theirs) in enumerate(given.axes.items()):
        ours = tuple(axes.get(axis, theirs))
        if theirs != ours and set(theirs) == set(ours):
            values = values.take(positions_in(theirs, ours), axis=position)
    return values


def positions_in(theirs: Iterable[Any], ours: Iterable[Any]) -> np.ndarray:
    """Where each of our labels stands among theirs, or -1."""
    found = {label: i for i, label in enumerate(theirs)}
    return np.array([found.get(label, -1) for label in ours])


def as_numbers(name: str, entries: Any) -> Any:
    """A float array, or a JAX array if any entry is being traced."""
    if isinstance(entries, np.ndarray) and entries.dtype == object:
        entries = entries.tolist()
    if is_traced(*jax.tree.leaves(entries)):
        return jnp.asarray(entries, dtype=float)
    return as_floats(name, entries)
