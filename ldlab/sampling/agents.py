"""Policies and memories checked against the labels of a log or an environment, with no model.

A labelled table is matched by label, since a log lists only what occurred, in an order of its own.
An axis on which no label matches, as with names against numbers, is matched by position, with a
warning.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ldlab._support.matching import are_numbered, is_labelled, rearranged, warn_of_guess
from ldlab._support.rules import as_numbers, positions_in
from ldlab._support.table import Table
from ldlab._support.validation import Axes, ModelError, as_distributions
from ldlab.core.agent import MemoryLike, PolicyLike, as_memory, as_policy
from ldlab.core.model import POMDP


def with_memory(axes: Axes, size: int) -> dict[str, Any]:
    """The axes (o, m, a), from (o, a)."""
    return {"observation": axes["observation"], "memory": range(size), "action": axes["action"]}


def _stand_in(axes: Axes) -> POMDP:
    """A model of one state with these labels, against which rules by label can be read."""
    observations, actions = axes["observation"], axes["action"]
    T, Phi = np.ones((1, len(actions), 1)), np.full((1, len(observations)), 1 / len(observations))
    return POMDP(T, T[..., 0], Phi, [1], 0, observations=observations, actions=actions)


def _positions(name: str, table: Table, axis: str, axes: Axes) -> np.ndarray:
    """Where `table` keeps each of our labels, or -1."""
    ours, theirs = axes[axis], table.axes[axis]
    found = positions_in(theirs, ours)
    if (found >= 0).any():
        return found
    if len(ours) != len(theirs):
        raise ModelError(
            f"the {name} has {len(theirs)} {axis}s, such as {theirs[0]!r}, "
            f"but here there are {len(ours)} others, such as {ours[0]!r}"
        )
    if len(ours) > 1 and not are_numbered([*ours, *theirs]):
        warn_of_guess(name, axis, theirs, ours)
    return np.arange(len(ours))


def _in_our_order(name: str, table: Any, axes: Axes) -> Any:
    if is_labelled(name, table):
        o, a = (_positions(name, table, axis, axes) for axis in ("observation", "action"))
        table = rearranged(table, o, a)
    return as_numbers(name, table.values if isinstance(table, Table) else table)


def policy_for(axes: Axes, pi: PolicyLike, size: int | None) -> np.ndarray:
    """`pi[o,m,a]`. At an observation that a labelled policy lacks, it acts at random."""
    table: Any = as_policy(_stand_in(axes), pi, size) if isinstance(pi, Mapping) else pi
    table = _in_our_order("policy", table, axes)
    if size is None or table.ndim == 2:
        return as_distributions("policy", table, axes)[:, None].repeat(size or 1, axis=1)
    return as_distributions("policy", table, with_memory(axes, size))


def memory_for(axes: Axes, memory: MemoryLike, size: int | None = None) -> Any:
    """`mu[o,m,a,n]`. At an observation or action that a labelled memory lacks, it holds.

    `size` is the number of memory states, if the memory is written as rules.
    """
    if "memory" in axes:
        raise ModelError(
            "these episodes come from an agent with a memory of its own; "
            "another memory can be replayed only if the policy used the observation alone"
        )
    if isinstance(memory, Mapping):
        memory = as_memory(_stand_in(axes), memory, size)
    table = _in_our_order("memory", memory, axes)
    size = max(1, table.shape[1] if table.ndim > 1 else 1)
    return as_distributions("memory", table, with_memory(axes, size) | {"next memory": range(size)})
