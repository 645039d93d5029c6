"""Random models and their values in plain NumPy, which need no compiling for each new size.

Axes: s and t are states, o and p observations, a and b actions, m and n memory states.
"""

import numpy as np

from ldlab.core.model import POMDP

Array = np.ndarray


def random_model(
    rng: np.random.Generator, sizes: tuple[int, int, int] | None = None, unseen: bool = False
) -> POMDP:
    """Noisy observations, and three different sizes so that no two axes can be confused.

    With `unseen`, one of the observations is never shown.
    """
    S, O, A = sizes or (rng.integers(6, 9), rng.integers(4, 6), rng.integers(2, 4))
    Phi = rng.dirichlet(np.full(O - 1 if unseen else O, 0.7), S)
    if unseen:
        Phi = np.insert(Phi, rng.integers(O), 0, axis=1)
    T, p0 = rng.dirichlet(np.full(S, 0.4), (S, A)), rng.dirichlet(np.ones(S))
    return POMDP(T, rng.normal(0, 3, (S, A)), Phi, p0, rng.uniform(0.6, 0.9))


def random_policy(rng: np.random.Generator, model: POMDP) -> Array:
    return rng.dirichlet(np.ones(len(model.actions)), len(model.observations))


def model_and_policy(rng: np.random.Generator) -> tuple[POMDP, Array]:
    model = random_model(rng)
    return model, random_policy(rng, model)


def model_policy_weights(rng: np.random.Generator) -> tuple[POMDP, Array, Array]:
    model, pi = model_and_policy(rng)
    return model, pi, policy_weights(model, pi)


def uniform(pi: Array) -> Array:
    return np.full_like(pi, 1 / pi.shape[-1])


def series(kernel: Array, first: Array) -> Array:
    """x = first + kernel x, where x may have several axes."""
    square = kernel.reshape(first.size, first.size)
    return np.linalg.solve(np.eye(first.size) - square, first.ravel()).reshape(first.shape)


def state_chain(model: POMDP, pi: Array) -> Array:
    return np.einsum("so,oa,sat->st", model.Phi, pi, model.T)


def occupancy(model: POMDP, pi: Array) -> Array:
    return series(model.gamma * state_chain(model, pi).T, model.p0)


def weights(Phi: Array, c: Array) -> Array:
    joint = Phi.T * c
    seen = joint.sum(axis=1, keepdims=True)
    return joint / np.where(seen > 1e-14, seen, np.inf)


def policy_weights(model: POMDP, pi: Array) -> Array:
    return weights(model.Phi, occupancy(model, pi))


def mc_kernel(model: POMDP, pi: Array) -> Array:
    """TΠ^S, indexed [s,a,t,b]."""
    return np.einsum("sat,tb->satb", model.T, model.Phi @ pi)


def td_kernel(model: POMDP, pi: Array, W: Array) -> Array:
    """TΦW^Π, indexed [s,a,t,b]."""
    return np.einsum("sao,ot,ob->satb", model.T @ model.Phi, W, pi)


def q_lambda(model: POMDP, pi: Array, W: Array, lam: float) -> Array:
    kernel = lam * mc_kernel(model, pi) + (1 - lam) * td_kernel(model, pi, W)
    return W @ series(model.gamma * kernel, model.R)


def memory_chain(model: POMDP, pi: Array, mu: Array) -> Array:
    """P[s,m,t,n]. One observation decides both the action and the next memory."""
    choices = np.einsum("so,oma,oman->sman", model.Phi, pi, mu)
    return np.einsum("sman,sat->smtn", choices, model.T)


def memory_values(model: POMDP, pi: Array, P: Array) -> Array:
    """V[s,m] under the chain P[s,m,t,n]."""
    return series(model.gamma * P, np.einsum("so,oma,sa->sm", model.Phi, pi, model.R))


def memory_return(model: POMDP, pi: Array, mu: Array) -> float:
    return model.p0 @ memory_values(model, pi, memory_chain(model, pi, mu))[:, 0]


def memory_discrepancy(model: POMDP, pi: Array, mu: Array) -> float:
    """Λ with the memory mu, for a policy pi[o,a] that ignores it."""
    M = mu.shape[1]
    pi = pi[:, None].repeat(M, axis=1)
    P = memory_chain(model, pi, mu)
    c = series(model.gamma * P.transpose(2, 3, 0, 1), np.outer(model.p0, np.arange(M) == 0))
    W = np.stack([weights(model.Phi, c[:, m]) for m in range(M)], axis=1)
    moves = np.einsum("oms,sat,oman->omatn", W, model.T, mu)
    believed = np.einsum("oma,omatn,tp->ompn", pi, moves, model.Phi)
    v_td = series(model.gamma * believed, (pi * (W @ model.R)).sum(axis=2))
    ahead = memory_values(model, pi, P) - model.Phi @ v_td
    gap = model.gamma * np.einsum("omatn,tn->oma", moves, ahead)
    return np.sqrt((pi * gap**2).sum())
