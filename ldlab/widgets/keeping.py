"""A memory and a policy as code. A notebook saves its cells, and nothing that a widget holds."""

from typing import Any

import numpy as np

from ldlab._support.rules import memory_states_named
from ldlab.core.model import POMDP

_DECIMALS = 6  # short enough to read, and the lab's three decimals of Λ come out the same


def _choice(chances: np.ndarray, labels: Any) -> Any:
    """One label if it is certain, or else the chances, rounded so that they still add up to 1."""
    rounded = chances.round(_DECIMALS)
    rounded[chances.argmax()] += 1 - rounded.sum()
    likely = {labels[i]: round(float(p), _DECIMALS) for i, p in enumerate(rounded) if p > 0}
    return likely if len(likely) > 1 else next(iter(likely))


def _rules(table: np.ndarray, axes: list[Any], key: tuple[Any, ...] = ()) -> dict[Any, Any]:
    """The table as rules by label. A key stops short where the later axes make no difference."""
    rows = table.reshape(-1, table.shape[-1])
    if key and (rows == rows[0]).all():
        return {key if len(key) > 1 else key[0]: _choice(rows[0], axes[-1])}
    parts = zip(table, axes[0], strict=True)
    return {k: v for part, name in parts for k, v in _rules(part, axes[1:], (*key, name)).items()}


def _memory_rules(model: POMDP, mu: np.ndarray) -> dict[Any, Any]:
    states = range(mu.shape[1])
    every = _rules(mu, [model.observations, states, model.actions, states])
    # Where no rule applies, a memory holds its state.
    rules = {k: v for k, v in every.items() if not (isinstance(k, tuple) and v == k[1])}
    if memory_states_named(rules) < len(states):  # its size is read from the states that it names
        rules[model.observations[0], states[-1]] = _choice(mu[0, -1, 0], states)
    return rules


def _assignment(name: str, rules: dict[Any, Any]) -> list[str]:
    return [f"{name} = {{", *(f"    {key!r}: {choice!r}," for key, choice in rules.items()), "}"]


def as_code(model: POMDP, built_in: str | None, probe: np.ndarray, mu: np.ndarray) -> str:
    """A cell that defines `kept_memory` and `kept_probe`. For a built-in model, it shows them."""
    states = [range(mu.shape[1])] if probe.ndim == 3 else []
    lines = [
        *_assignment("kept_memory", _memory_rules(model, mu)),
        *_assignment("kept_probe", _rules(probe, [model.observations, *states, model.actions])),
    ]
    if built_in is None:
        use = "# With your model: ldlab.discrepancy(model, kept_probe, memory=kept_memory)"
        return "\n".join([*lines, use])
    shown = [
        f"kept_model = ldlab.envs.load({built_in!r})",
        "print(f'Λ = {ldlab.discrepancy(kept_model, kept_probe, memory=kept_memory):.3f}')",
        "ldlab.plots.memory_machine(kept_model, kept_memory, kept_probe)",
    ]
    return "\n".join(["import ldlab", "", *lines, *shown])
