"""A labelled policy or memory, matched to observations and actions that are listed otherwise."""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ldlab._support.arrays import is_traced, library
from ldlab._support.rules import positions_in, unlabelled
from ldlab._support.table import Table
from ldlab._support.validation import Axes, ModelError, unknown_label

_LAYOUTS: dict[str, list[tuple[str, ...]]] = {
    "policy": [("observation", "action"), ("observation", "memory", "action")],
    "memory": [("observation", "memory", "action", "next memory")],
}


def are_numbered(labels: Iterable[Any]) -> bool:
    """Are these labels such as 0, 1, 2 or o0, o1, o2, which say no more than their position?"""
    return all(re.fullmatch(r"[soa]?-?\d+", str(label)) for label in labels)


def warn_of_guess(name: str, axis: str, theirs: Sequence[Any], ours: Sequence[Any]) -> None:
    pairs = ", ".join(f"{a!r} is {b!r}" for a, b in zip(theirs[:4], ours, strict=False))
    warnings.warn(
        f"none of the {name}'s {axis}s has its name here, so they are matched by position: "
        f"{pairs}. If that is wrong, give both the same names, or for an actor state the match "
        f"with {axis}s=[...]",
        stacklevel=2,
    )


def is_labelled(name: str, given: Any) -> bool:
    """Is this a Table with the axes of a "policy", or of a "memory"?"""
    return isinstance(given, Table) and tuple(given.axes) in _LAYOUTS[name]


def rearranged(table: Table, o: np.ndarray, a: np.ndarray) -> Any:
    """A labelled policy or memory at its observations `o` and actions `a`; -1 is one that it lacks.

    There a memory holds. A policy never takes such an action, and acts at random at such an
    observation.
    """
    values, where = table.values[o], library(table.values).where
    if "next memory" in table.axes:
        known = np.outer(o >= 0, a >= 0)[:, None, :, None]
        return where(known, values[:, :, a], np.eye(*table.shape[1::2])[:, None])
    for i in np.setdiff1d(np.arange(table.shape[-1]), a):
        if not is_traced(values) and values[o >= 0][..., i].any():
            action = table.axes["action"][i]
            raise ModelError(f"the policy takes the action {action!r}, which is unknown here")
    known = (o >= 0).reshape(-1, *[1] * (values.ndim - 1))
    return where(known, values[..., a] * (a >= 0), 1 / len(a))


def _matched(name: str, axis: str, theirs: Any, ours: Any, optional: np.ndarray) -> np.ndarray:
    """Where a table keeps each of the model's labels, or -1. The `optional` ones are not missed."""
    found, in_order = positions_in(theirs, ours), np.arange(len(theirs))
    shared = found >= 0
    if not shared.any():
        # A log lists its names alphabetically, so their positions mean nothing.
        alphabetical = list(theirs) == sorted(theirs, key=str) and not are_numbered(theirs)
        if alphabetical and len(ours) == len(theirs) > 1:
            warn_of_guess(name, axis, theirs, ours)
        return in_order
    if len(ours) == len(theirs) and (found == in_order)[shared].all():
        return in_order  # at most a few were renamed
    missing = [ours[i] for i in np.flatnonzero(~shared & ~optional)]
    if missing and (unknown := [label for label in theirs if label not in ours]):
        raise ModelError(f"{name}: {unknown_label(axis, unknown[0], missing)}")
    if missing and name == "policy":
        message = f"the policy lacks the {axis} {missing[0]!r}, and acts at random there"
        warnings.warn(message, stacklevel=2)
    return found


def in_order_of(name: str, given: Any, axes: Axes, terminal: np.ndarray) -> Any:
    """The values of a "policy" or a "memory", for a model with these observations and actions.

    A log may lack an action, or a `terminal` observation, so a Table may too.
    """
    if not is_labelled(name, given):
        return unlabelled(name, given, axes)
    optional = terminal, np.ones(len(axes["action"]), dtype=bool)
    o, a = (
        _matched(name, axis, given.axes[axis], axes[axis], may_lack)
        for axis, may_lack in zip(axes, optional, strict=True)
    )
    return rearranged(given, o, a)
