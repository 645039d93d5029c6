"""Policies and memories, given as arrays or by label, checked against a model."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from ldlab._support.arrays import is_traced, nan_unless
from ldlab._support.limits import check_size
from ldlab._support.matching import in_order_of
from ldlab._support.reach import check_episodes_end, episodes_end
from ldlab._support.resolvent import sparse_fill
from ldlab._support.rules import Rules, as_numbers, memory_states_named, write_choices
from ldlab._support.table import Table
from ldlab._support.validation import ModelError, as_count, as_distributions, place
from ldlab.core.model import POMDP, check_model

PolicyLike: TypeAlias = Table | Array | ArrayLike | Rules  # pi[o,a], pi[o,m,a] or rules by label
MemoryLike: TypeAlias = Table | Array | ArrayLike | Rules  # mu[o,m,a,m'] or rules by label


def view_axes(model: POMDP, size: int | None) -> dict[str, Any]:
    """What the agent knows: its observation and, unless `size` is None, its memory state."""
    memory = {} if size is None else {"memory": range(size)}
    return {"observation": model.observations, **memory}


def policy_axes(model: POMDP, size: int | None) -> dict[str, Any]:
    return {**view_axes(model, size), "action": model.actions}


def memory_axes(model: POMDP, size: int) -> dict[str, Any]:
    return {**policy_axes(model, size), "next memory": range(size)}


def check_memory_size(model: POMDP, size: int | None) -> None:
    check_model(model)
    if size is not None:
        S, A = model.R.shape
        check_size(S, A, len(model.observations), as_count("size", size, 1), sparse_fill(model))


def policy_entries(model: POMDP, rules: Rules, size: int | None) -> np.ndarray:
    """A policy given by label, as an array of whatever the rules hold: numbers or symbols."""
    axes = policy_axes(model, size)
    table = np.full([len(labels) for labels in axes.values()], None, dtype=object)
    table[model.terminal_observations] = 1 / len(model.actions)
    write_choices("policy", rules, table, axes)
    for row in np.ndindex(table.shape[:-1]):
        if table[row][0] is None:
            raise ModelError(f"policy has no action{place(axes, row)}; add it, or a '*' default")
    return table


def memory_entries(model: POMDP, rules: Rules, size: int | None) -> np.ndarray:
    """A memory given by label, likewise. Where no rule applies, it keeps its state."""
    size = size or memory_states_named(rules)
    check_memory_size(model, size)
    table = np.zeros((len(model.observations), size, len(model.actions), size), dtype=object)
    table += np.eye(size, dtype=int)[:, None, :]
    write_choices("memory", rules, table, memory_axes(model, size))
    return table


def in_models_order(name: str, given: Any, model: POMDP) -> Any:
    """The values of a "policy" or a "memory". A Table is matched to the model by label."""
    if not isinstance(given, Table):
        return given
    axes = policy_axes(model, None)
    if all(given.axes.get(axis) == labels for axis, labels in axes.items()):
        return given.values
    return in_order_of(name, given, axes, model.terminal_observations)


def as_policy(model: POMDP, pi: PolicyLike, size: int | None = None) -> Table:
    """`pi[o,a]`, or `pi[o,m,a]` for a memory with `size` states, checked and labelled.

    By label: `{"*": "right", "junction": {"up": 2/3, "down": 1/3}}`; with memory, a key may be
    `("junction", 0)`. A policy that does not mention memory is the same in every memory state.
    A Table is matched to the model by its labels, in whatever order it lists them.
    """
    check_memory_size(model, size)
    axes = policy_axes(model, size)
    entries = policy_entries(model, pi, size) if isinstance(pi, Mapping) else pi
    table = as_numbers("policy", in_models_order("policy", entries, model))
    if size is not None and table.ndim == 2:
        table = as_distributions("policy", table, policy_axes(model, None))
        table = table[:, None].repeat(size, axis=1)
    if size is None and table.ndim == 3:
        raise ModelError(f"policy has shape {table.shape}, which is pi[o,m,a]: pass its memory too")
    return Table(as_distributions("policy", table, axes), axes, "policy")


def as_memory(model: POMDP, memory: MemoryLike, size: int | None = None) -> Table:
    """`mu[o,m,a,m']`, the chance of each next memory state, checked and labelled.

    By label: `{"blue": 0, "red": 1}`. A key is an observation, `(observation, m)` or
    `(observation, m, action)`, with "*" for any; where no rule applies, the memory holds.
    """
    check_memory_size(model, size)
    entries = memory_entries(model, memory, size) if isinstance(memory, Mapping) else memory
    table = as_numbers("memory", in_models_order("memory", entries, model))
    if table.ndim != 4 or 0 in table.shape:
        wanted = ", ".join(memory_axes(model, 1))
        raise ModelError(f"memory has shape {table.shape}, but must be memory[{wanted}]")
    size = size or table.shape[1]
    check_memory_size(model, size)
    axes = memory_axes(model, size)
    return Table(as_distributions("memory", table, axes), axes, "memory")


def uniform_policy(model: POMDP) -> Table:
    """Every action equally likely, whatever is observed."""
    check_model(model)
    shape = len(model.observations), len(model.actions)
    return as_policy(model, np.full(shape, 1 / len(model.actions)))


def random_policy(model: POMDP, seed: int = 0) -> Table:
    """Each observation's action probabilities, drawn uniformly from the simplex."""
    check_model(model)
    rng = np.random.default_rng(as_count("seed", seed))
    return as_policy(model, rng.dirichlet(np.ones(len(model.actions)), len(model.observations)))


class AgentArrays(NamedTuple):
    """`pi[o,m,a]` and `mu[o,m,a,m']`. Without memory there is one memory state and no `size`."""

    pi: Any
    mu: Any
    size: int | None


def as_agent(model: POMDP, pi: PolicyLike, memory: MemoryLike | None) -> AgentArrays:
    if memory is None:
        policy = as_policy(model, pi).values[:, None]
        return AgentArrays(policy, np.ones((*policy.shape, 1)), None)
    mu = as_memory(model, memory).values
    return AgentArrays(as_policy(model, pi, mu.shape[1]).values, mu, mu.shape[1])


def checked_agent(
    model: POMDP, pi: PolicyLike, memory: MemoryLike | None, every_action: bool = False
) -> AgentArrays:
    """The agent as arrays, if its values exist: with γ = 1, it must end every episode."""
    pi, mu, size = as_agent(model, pi, memory)
    if model.gamma == 1 and is_traced(pi, mu):
        pi = nan_unless(episodes_end(model, pi, mu, every_action), pi)
    elif model.gamma == 1:
        check_episodes_end(model, pi, mu, every_action)
    return AgentArrays(pi, mu, size)
