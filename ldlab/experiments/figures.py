"""What is measured of a run's agent. The model does the measuring, whoever did the learning."""

from typing import Any

import numpy as np

from ldlab._support.validation import ModelError
from ldlab.analysis.accuracy import value_error
from ldlab.core.agent import MemoryLike, PolicyLike, as_agent, random_policy
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.learning.iteration import iteration_returns
from ldlab.learning.results import Agent

Figures = dict[str, float]


def measured(model: POMDP, made: Any) -> tuple[Figures, dict[str, Any]]:
    """The true return and the tables of an Agent, or of a pair (policy, memory)."""
    if isinstance(made, Agent):
        policy, memory, probe = made.policy, made.memory, made.probe_policy
    elif isinstance(made, tuple | list) and len(made) == 2:
        (policy, memory), probe = made, None
    else:
        raise ModelError(
            "a method must return an Agent or a pair (policy, memory), with None for no memory, "
            f"but this one returned a value of type {type(made).__name__}"
        )
    agent = as_agent(model, policy, memory)
    tables = {"memory": agent.mu, "policy": agent.pi}
    if probe is not None and np.ndim(probe) == 2:
        tables["probe_policy"] = as_agent(model, probe, None).pi[:, 0]
    figures = {"expected_return": expected_return(model, policy, memory)}
    return figures, {name: np.asarray(table).tolist() for name, table in tables.items()}


def exact_figures(agent: Agent) -> Figures:
    """Those of an agent that was learnt with the model."""
    names = "memoryless_return", "discrepancy_before", "discrepancy_after"
    return {name: getattr(agent, name) for name in names}


def reported_figures(agent: Agent) -> Figures:
    """What an agent says of itself, which may be an estimate. It is never scored by these."""
    figures = {
        "reported_return": agent.expected_return,
        "reported_error": agent.return_error,
        "notes": len(agent.notes),
        "doubted": any("doubtful" in note for note in agent.notes),
        "discrepancy_before": agent.discrepancy_before,
        "discrepancy_after": agent.discrepancy_after,
    }
    return {name: float(x) for name, x in figures.items() if x is not None}


def iteration_figures(model: POMDP, pi: PolicyLike, memory: MemoryLike, seed: int) -> Figures:
    """Figure 5: policy iteration from `pi` with this memory, and from a random policy with none.

    `iteration_return` is that of the last policy, and `cycle_return` the mean over its cycle.
    """
    cycles = {
        "": iteration_returns(model, pi, memory),
        "memoryless_": iteration_returns(model, random_policy(model, seed), None),
    }
    figures: Figures = {}
    for prefix, returns in cycles.items():
        figures[f"{prefix}iteration_return"] = returns[0]
        figures[f"{prefix}cycle_return"] = float(np.mean(returns))
        figures[f"{prefix}cycle_length"] = len(returns)
    return figures


def value_errors(model: POMDP, agent: Agent) -> Figures:
    """Figure 6: under the policy that Λ is measured with."""
    pi, memory = agent.probe_policy, agent.memory
    return {
        f"{estimate}_{values}_{weighting}_error": value_error(
            model, pi, memory, lam=lam, values=values, weighting=weighting
        )
        for estimate, lam in (("MC", 1), ("TD", 0))
        for values in "VQ"
        for weighting in ("uniform", "occupancy")
    }
