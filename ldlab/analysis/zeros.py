"""Is Λ zero? An error bound can prove that it is not. Only exact algebra proves that it is."""

from dataclasses import replace
from typing import Any

import numpy as np

from ldlab.core import equations
from ldlab.core.agent import checked_agent
from ldlab.core.model import POMDP


def relative_error(model: POMDP) -> float:
    """A bound for any sum of positive terms in Equation 4, solved without subtraction.

    An entry of an inverse is a ratio of sums of products of n chances, so it multiplies their
    relative error by at most 2n. Each of the n eliminations adds n roundings, which makes about n³
    in all. W is a ratio of such entries, and TD's solve multiplies W's error by 2·O again.
    """
    (S, A), O = model.R.shape, len(model.observations)
    return 8 * (O + 1) * (S + O + A) ** 3 * float(np.finfo(float).eps)


def _without_subtraction(model: POMDP) -> equations.Tables:
    """Tables whose solves keep to that bound, whatever γ is."""
    return replace(equations.tables(model, dense=True), slow_leak=True)


def gap_and_error(model: POMDP, policy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """MC - TD for each action that `policy[o,a]` takes, and a bound on each entry's error."""
    pi, mu, _ = checked_agent(model, policy, None)
    tables = _without_subtraction(model)

    def values(rewards: np.ndarray) -> list[np.ndarray]:
        paying = replace(tables, R=rewards)
        hidden = equations.chain(paying, pi, mu)
        with np.errstate(all="ignore"):  # after an overflow, no gap exceeds its bound
            return [(pi > 0) * q for q in equations.mc_and_td(paying, pi, mu, hidden)]

    # With γ < 1, a constant in every reward adds the same to MC and TD, and only costs digits.
    rewards = model.R - np.median(model.R) * (model.gamma < 1)
    (mc, td), (mc_size, td_size) = values(rewards), values(abs(rewards))
    underflow = 1e-280 * max(1, abs(rewards).max())
    return (mc - td)[:, 0], relative_error(model) * (mc_size + td_size)[:, 0] + underflow


def is_clearly_positive(model: POMDP, policy: np.ndarray) -> bool:
    """Is Λ larger than rounding could make it? If so, it is not zero."""
    gap, error = gap_and_error(model, policy)
    return bool((abs(gap) > error).any())


def is_exactly_zero(model: POMDP, policy: np.ndarray) -> bool:
    """Is Λ zero in rational arithmetic? Raises `TooBigError` within seconds if it cannot say."""
    from ldlab.symbolic.theorem import nonzero_gaps  # SymPy is slow to load, and seldom needed

    return not nonzero_gaps(model, policy, (0, 1), None, None)


def next_step_differs(model: POMDP, policy: np.ndarray, exactly: bool) -> bool:
    """Is T(Π^S - ΦW^Π)R not zero? The rewards must not be negative.

    Unless it is asked `exactly`, a difference that rounding could explain does not count.
    """

    def next_rewards(tables: Any, pi: np.ndarray, W: np.ndarray) -> tuple[Any, Any]:
        """After each (s, a) that occurs: if the next state is kept, and if W redraws it."""
        occurs = (model.Phi @ policy > 0) & W.astype(bool).any(axis=0, keepdims=True).T
        T, R, Phi = tables.T[occurs], tables.R, tables.Phi
        return T @ (Phi @ pi * R).sum(axis=1), T @ (Phi @ (pi * (W @ R)).sum(axis=1))

    if exactly:
        from ldlab.symbolic.problem import Problem

        exact = Problem(model, policy, None, None)
        kept, redrawn = next_rewards(exact, exact.pi[:, 0], exact.W[:, 0])
        return bool((kept - redrawn).astype(bool).any())
    tables, (pi, mu, _) = _without_subtraction(model), checked_agent(model, policy, None)
    kept, redrawn = next_rewards(tables, policy, equations.chain(tables, pi, mu).W[:, 0])
    return bool((abs(kept - redrawn) > relative_error(model) * (kept + redrawn)).any())
