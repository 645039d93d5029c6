"""The fast form of Equations 4 and 11, on plain arrays. docs/mathematics.md derives it.

Axes: s, t states; o, p observations; m, n memory states; a actions. The second of each pair is
the next one. Without memory, M = 1. `contract` is `einsum`. For a large model T may hold only its
non-zeros; the same lines then run on those.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np
from jaxtyping import Float

from ldlab._support.arrays import contract, divide, is_traced, numpy_or_jax
from ldlab._support.resolvent import SAFE_DISCOUNT, Linear, Resolvent, resolvent
from ldlab._support.sparse import product_like, sparse_model
from ldlab._support.validation import check_rewards
from ldlab.core.model import POMDP

Array: TypeAlias = Any  # NumPy's or JAX's: the same lines run on both
Policy = Float[Array, "O M A"]
Memory = Float[Array, "O M A M"]
Weights = Float[Array, "O M S"]
QValues = Float[Array, "O M A"]
ByState = Float[Array, "S M"]
ByAction = Float[Array, "S A"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Tables:
    """A model's numbers, and what follows from them alone."""

    T: Float[Array, "S A S"]
    R: ByAction
    Phi: Float[Array, "S O"]
    p0: Float[Array, " S"]
    gamma: Array
    T_Phi: Float[Array, "S A O"]  # the chance of each next observation
    leak: ByAction  # what a row of γT lacks of 1: the chance that the step is the episode's last
    slow_leak: bool = field(metadata={"static": True})  # may a leak be below 0.001?

    def resolvent(self, P: Array, leak: Array, step: Linear | None = None) -> Resolvent:
        """(I - P)⁻¹. Where rows leak slowly, it needs their leaks to keep its accuracy."""
        size = leak.size
        return resolvent(P.reshape(size, size), leak.ravel() if self.slow_leak else None, step)


def tables(model: POMDP, dense: bool = False) -> Tables:
    """With γ = 1, what would flow into a terminal state leaks out of the model instead.

    With `dense`, T and TΦ are plain arrays, however large the model.
    """
    check_rewards("R", model.R, {"state": model.states, "action": model.actions})
    T, p0, leak = model.T, model.p0, np.full(model.R.shape, 1 - model.gamma)
    if model.gamma == 1:
        T, p0, leak = T * ~model.terminal, p0 * ~model.terminal, T @ model.terminal
    slow_leak = model.gamma > SAFE_DISCOUNT
    sparse = None if dense or slow_leak else sparse_model(model)
    if sparse:
        return Tables(sparse.T, model.R, model.Phi, p0, model.gamma, sparse.T_Phi, leak, slow_leak)
    return Tables(T, model.R, model.Phi, p0, model.gamma, T @ model.Phi, leak, slow_leak)


def transitions(model: Tables, moves: Memory) -> Float[Array, "S M S M"]:
    """P[s,m,t,n], where `moves[o,m,a,n]` is the chance of action a and next memory n.

    One observation decides both (Appendix E.1).
    """
    return contract("sman,sat->smtn", contract("so,oman->sman", model.Phi, moves), model.T)


def per_step(model: Tables, pi: Policy, table: ByAction) -> ByState:
    """A table such as R, averaged over the action that the agent takes in (s, m)."""
    return contract("sma,sa->sm", contract("so,oma->sma", model.Phi, pi), table)


class Chain(NamedTuple):
    """What an agent makes of the hidden states."""

    c: ByState  # the occupancy: the visits to each (s, m), the one at step t counting γᵗ
    W: Weights  # Pr(s | o, m); the row of a pair that is never seen is zero
    v: ByState  # the true value of each (s, m)

    @property
    def seen(self) -> Array:
        """Which pairs (o, m) the agent ever meets."""
        return self.W.any(axis=2)


@numpy_or_jax
def chain(model: Tables, pi: Policy, mu: Memory) -> Chain:
    """c = (I - γPᵀ)⁻¹ p0, W[o,m,s] ∝ Φ[s,o] c[s,m] and v = (I - γP)⁻¹ r (Appendix A)."""
    S, M = len(model.p0), pi.shape[1]
    choices = contract("so,oman->sman", model.gamma * model.Phi, pi[..., None] * mu)

    def step(u: Array) -> Array:
        ahead = contract("sat,tn->san", model.T, u.reshape(S, M))
        return contract("sman,san->sm", choices, ahead).ravel()

    P = contract("sman,sat->smtn", choices, model.T)
    inverse = model.resolvent(P, per_step(model, pi, model.leak), step)
    start = model.p0[:, None] * (np.arange(M) == 0)  # memory starts in state 0
    c = inverse.visits(start.ravel()).reshape(S, M)
    v = inverse.values(per_step(model, pi, model.R).ravel()).reshape(S, M)
    joint = model.Phi.T[:, None, :] * c.T
    return Chain(c, divide(joint, joint.sum(axis=2, keepdims=True)), v)


def average(W: Weights, table: ByAction) -> QValues:
    """A table over states, as it looks to an agent that knows only (o, m)."""
    return contract("oms,sa->oma", W, table)


def backup(model: Tables, mu: Memory, W: Weights, u: ByState) -> QValues:
    """Q[o,m,a] = Σ_s W (R + γ T μ u): one true step, then the values u."""
    ahead = contract("oms,san->oman", W, contract("sat,tn->san", model.T, u))
    return average(W, model.R) + model.gamma * (mu * ahead).sum(axis=3)


def next_observations(model: Tables, W: Weights) -> Float[Array, "O M A O"]:
    """Pr(p | o, m, a): the dynamics as TD believes them to be (Section 3)."""
    return contract("oms,sap->omap", W, model.T_Phi)


def believed_leak(model: Tables, pi: Policy, W: Weights) -> Float[Array, "O M"]:
    """The leak as TD believes it to be. Nothing follows a pair that it never sees."""
    return (pi * average(W, model.leak)).sum(axis=2) + ~W.any(axis=2)


def q_td(model: Tables, pi: Policy, mu: Memory, W: Weights) -> QValues:
    """λ = 0: the values of the model that TD believes in, from one OM × OM solve."""
    O, M, _ = pi.shape
    rewards, moves = average(W, model.R), model.gamma * next_observations(model, W)

    def ahead(v: Array) -> QValues:
        return (mu * contract("omap,pn->oman", moves, v.reshape(O, M))).sum(axis=3)

    def step(v: Array) -> Array:
        return (pi * ahead(v)).sum(axis=2).ravel()

    N = contract("omap,oman->ompn", moves, pi[..., None] * mu)
    inverse = model.resolvent(N, believed_leak(model, pi, W), step)
    return rewards + ahead(inverse.values((pi * rewards).sum(axis=2).ravel()))


def mc_and_td(
    model: Tables, pi: Policy, mu: Memory, hidden: Chain, state_q: ByAction | None = None
) -> tuple[QValues, QValues]:
    """Q^1 and Q^0, whose gap is Λ. Give the states' true values `state_q` if they are known."""
    W = hidden.W
    mc = backup(model, mu, W, hidden.v) if state_q is None else average(W, state_q)
    return mc, q_td(model, pi, mu, W)


@numpy_or_jax
def q_lambda(model: Tables, pi: Policy, mu: Memory, hidden: Chain, lam: Array) -> QValues:
    """Q^λ = W(R + γTμu), where u = λ(r + γPu) + (1-λ)Φ(n + γNu).

    u[s,m] is the value of arriving in a state. With chance λ the episode goes on from there, by
    P and r. Otherwise it goes on from a state drawn afresh by W, by N and n.
    """
    W, moves = hidden.W, pi[..., None] * mu
    if not is_traced(lam) and lam in (0, 1):  # the two ends need no further large solve
        return q_td(model, pi, mu, W) if lam == 0 else backup(model, mu, W, hidden.v)
    P, r = transitions(model, moves), per_step(model, pi, model.R)
    N = contract("oman,omat->omtn", moves, contract("oms,sat->omat", W, model.T))
    n = (pi * average(W, model.R)).sum(axis=2)
    mixed = lam * P + (1 - lam) * product_like(P, model.Phi, N)
    rewards = lam * r + (1 - lam) * model.Phi @ n
    leak = lam * per_step(model, pi, model.leak)
    leak += (1 - lam) * model.Phi @ believed_leak(model, pi, W)
    u = model.resolvent(model.gamma * mixed, leak).values(rewards.ravel())
    return backup(model, mu, W, u.reshape(r.shape))


@numpy_or_jax
def expected_return(model: Tables, pi: Policy, mu: Memory) -> Array:
    """Σ c · r: each state's reward, as often as it is visited."""
    return (chain(model, pi, mu).c * per_step(model, pi, model.R)).sum()
