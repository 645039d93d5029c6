"""Equation 4, Definition 1 and Equation 11 exactly as printed. Read this file first.

It is slow, and shares no arithmetic with the fast form in core/, so each tests the other.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from ldlab._support.arrays import is_traced, nan_unless
from ldlab._support.limits import check_room
from ldlab._support.resolvent import solve
from ldlab._support.table import Table, labelled, scalar
from ldlab._support.validation import ModelError, as_pair, in_unit_interval
from ldlab.core.agent import MemoryLike, PolicyLike, as_agent, checked_agent, policy_axes
from ldlab.core.equations import Memory, Policy, QValues, tables
from ldlab.core.model import POMDP

_MOST_STEPS = 1e9  # a plain solve loses about one digit for each digit of an episode's length


class Model(NamedTuple):
    T: Float[Array, "S A S"]
    R: Float[Array, "S A"]
    Phi: Float[Array, "S O"]
    p0: Float[Array, " S"]
    gamma: Any


def state_weights(model: Model, pi: Float[Array, "O A"]) -> Float[Array, "O S"]:
    """W[o,s] = Pr(s | o), from the discounted visits to each state (Appendix A)."""
    T, _, Phi, p0, gamma = model
    P = jnp.einsum("so,oa,sat->st", Phi, pi, T)
    visits = solve(jnp.eye(len(p0)) - gamma * P.T, p0)
    joint = Phi.T * nan_unless(abs(visits).sum() < _MOST_STEPS, visits)
    seen = joint.sum(axis=1, keepdims=True)
    return joint / jnp.where(seen > 0, seen, 1)


def equation_4(model: Model, pi: Float[Array, "O A"], lam: Any) -> Float[Array, "O A"]:
    """Q^λ = W (I - γT(λΠ^S + (1-λ)ΦW^Π))⁻¹ R, with one SA × SA solve."""
    T, R, Phi, _, gamma = model
    S, A = R.shape
    W = state_weights(model, pi)
    Pi_S = jnp.einsum("st,sa->sta", jnp.eye(S), Phi @ pi).reshape(S, S * A)
    W_Pi = jnp.einsum("os,oa->osa", W, pi).reshape(-1, S * A)
    K = T.reshape(S * A, S) @ (lam * Pi_S + (1 - lam) * Phi @ W_Pi)
    return W @ solve(jnp.eye(S * A) - gamma * K, R.ravel()).reshape(S, A)


def definition_1(q1: QValues, q2: QValues, pi: Policy) -> Array:
    """Λ = ‖Q^λ1 - Q^λ2‖, in the 2-norm that weights each action by its chance (Appendix E.2)."""
    return jnp.sqrt(jnp.sum(pi * (q1 - q2) ** 2))


def product(model: Model, pi: Policy, mu: Memory) -> tuple[Model, Float[Array, "OM AM"]]:
    """Appendix E.1: memory joins the state and the observation, and its update joins the action."""
    T, R, Phi, p0, gamma = model
    (S, A), M = R.shape, pi.shape[1]
    I = jnp.eye(M)
    T_M = jnp.einsum("sat,m,kn->smaktn", T, jnp.ones(M), I).reshape(S * M, A * M, S * M)
    larger = Model(T_M, jnp.kron(R, jnp.ones((M, M))), jnp.kron(Phi, I), jnp.kron(p0, I[0]), gamma)
    return larger, (pi[..., None] * mu).reshape(-1, A * M)


def equation_11(model: Model, pi: Policy, mu: Memory, lam: Any) -> QValues:
    """Equation 4 on the product, with the choice of next memory then averaged out by μ."""
    q = equation_4(*product(model, pi, mu), lam)
    return (mu * q.reshape(mu.shape)).sum(axis=3)


# The rest checks the input and labels the result.


@jax.jit
def _q_and_seen(model: Model, pi: Policy, mu: Memory, lam: Any) -> tuple[QValues, Array]:
    return equation_11(model, pi, mu, lam), state_weights(*product(model, pi, mu)).any(axis=1)


def q_lambda(
    model: POMDP, pi: PolicyLike, lam: Any = 0.5, memory: MemoryLike | None = None
) -> Table:
    """The same table as `ldlab.q_lambda`, by the printed equations."""
    pi, mu, size = checked_agent(model, pi, memory, every_action=True)
    rows = model.R.size * (size or 1) ** 2
    check_room(32 * rows**2, f"the literal form's {rows} × {rows} matrices", "use ldlab.q_lambda")
    arrays = tables(model, dense=True)
    numbers = Model(*(getattr(arrays, name) for name in Model._fields))
    q, seen = _q_and_seen(numbers, pi, mu, in_unit_interval("lam", lam))
    if not is_traced(q) and not jnp.isfinite(q).all():
        raise ModelError("episodes last too long for the literal form's solve; use ldlab.q_lambda")
    return labelled(q, policy_axes(model, size), "Q", seen)


def discrepancy(
    model: POMDP, pi: PolicyLike, lams: Any = (0, 1), memory: MemoryLike | None = None
) -> Any:
    """The same number as `ldlab.discrepancy`, by the printed equations."""
    q1, q2 = (q_lambda(model, pi, lam, memory).values for lam in as_pair("lams", lams, "(0, 1)"))
    return scalar(definition_1(q1, q2, as_agent(model, pi, memory).pi.reshape(q1.shape)), "Λ")
