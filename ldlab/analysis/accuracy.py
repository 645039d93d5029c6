"""Value error (Appendix F): how far the agent's values are from those of the hidden states."""

from typing import Any

from ldlab._support.arrays import contract, divide
from ldlab._support.table import scalar
from ldlab._support.validation import check_choice, in_unit_interval
from ldlab.core import equations
from ldlab.core.agent import MemoryLike, PolicyLike, checked_agent
from ldlab.core.model import POMDP
from ldlab.core.values import WEIGHTINGS


def value_error(
    model: POMDP,
    pi: PolicyLike,
    memory: MemoryLike | None = None,
    *,
    lam: Any = 1.0,
    values: str = "V",
    weighting: str = "uniform",
) -> Any:
    """The mean squared gap between each state's true value and what TD(λ) makes of it.

    The mean is over the states (with memory, the pairs) that the policy reaches: all alike, or by
    their discounted visits with `weighting="occupancy"`. With `values="Q"` it is also over the
    actions, as the policy takes them in that state. `jax.grad` goes through it.
    """
    check_choice("values", values, ("V", "Q"))
    check_choice("weighting", weighting, WEIGHTINGS)
    pi, mu, _ = checked_agent(model, pi, memory, every_action=True)
    tables, Phi = equations.tables(model), model.Phi
    hidden = equations.chain(tables, pi, mu)
    q = equations.q_lambda(tables, pi, mu, hidden, in_unit_interval("lam", lam))

    if values == "V":
        squared = (Phi @ (pi * q).sum(axis=2) - hidden.v) ** 2
    else:
        ahead = contract("sman,san->sma", contract("so,oman->sman", Phi, mu), tables.T @ hidden.v)
        true_q = model.R[:, None] + model.gamma * ahead
        gap = contract("so,oma->sma", Phi, q) - true_q
        squared = (contract("so,oma->sma", Phi, pi) * gap**2).sum(axis=2)
    weights = hidden.c if weighting == "occupancy" else divide(hidden.c, hidden.c)  # 1 if reached
    return scalar(divide((weights * squared).sum(), weights.sum()), "the value error")
