"""Exercises of the lesson that writes the method from scratch."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ldlab import envs
from ldlab._support.validation import check_choice
from ldlab.core.agent import random_policy
from ldlab.core.values import state_weights
from ldlab.course import Exercise, Verdict

_S, _A, _O, _M = 5, 2, 4, 3  # all different, so that swapped axes cannot pass


class _KeyLines(Exercise):
    """A function that the lesson goes on to differentiate, so JAX must be able to trace it."""

    def __call__(self, answer: Any) -> Verdict:
        verdict = super().__call__(answer)
        if verdict and callable(self.cases):
            try:
                jax.eval_shape(answer, *next(iter(self.cases())))
            except (TypeError, ValueError):
                return Verdict(
                    False,
                    "The values are right, but JAX cannot differentiate your function. Use jnp in "
                    "place of np, with no `if` on a value and no assignment into an array.",
                )
        return verdict


def _rows(seed: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(seed).dirichlet(np.ones(shape[-1]), shape[:-1])


def _normalised(rows: Any) -> Any:
    total = rows.sum(axis=1, keepdims=True)
    return rows / jnp.where(total > 0, total, 1)


def _visits(P: Any, p0: Any, gamma: float) -> Any:
    return jnp.linalg.solve(jnp.eye(len(P)) - gamma * P.T, p0)


def _unguarded_weights(P: Any, Phi: Any, p0: Any, gamma: float) -> Any:
    joint = Phi.T * _visits(P, p0, gamma)
    return joint / joint.sum(axis=1, keepdims=True)


def _weight_cases() -> list[tuple[Any, ...]]:
    Phi = np.pad(_rows(1, _S, _O - 1), [(0, 0), (0, 1)])  # the last observation never occurs
    return [(_rows(0, _S, _S), Phi, _rows(2, _S), 0.9)]


def _pair_values(TK: Any, R: Any, gamma: float) -> Any:
    return jnp.linalg.solve(jnp.eye(R.size) - gamma * TK, R.ravel()).reshape(R.shape)


def _pair_moves(T: Any, K: Any) -> Any:
    return T.reshape(-1, len(T)) @ K.reshape(len(K), -1)


def _value_cases() -> list[tuple[Any, ...]]:
    K = _rows(1, _S, _S * _A).reshape(_S, _S, _A)
    return [(_rows(0, _S, _A, _S), K, 10 * _rows(2, _S, _A), _rows(3, _O, _S), 0.9)]


def _written(T: Any, mu: Any, axes: str = "sat,m,kn->smaktn") -> Any:
    """T_M, in which the action includes k, the memory state to write."""
    M = mu.shape[1]
    return jnp.einsum(axes, T, jnp.ones(M), jnp.eye(M))


def _agent() -> tuple[np.ndarray, np.ndarray]:
    return _rows(4, _O, _M, _A), _rows(5, _O, _M, _A, _M)


def _gaps(td: Any, mc: Any, mu: Any) -> Any:
    return (mu * (td - mc)).sum(axis=3)


def _arrival_cases() -> Iterator[tuple[Any, ...]]:
    for seed, model in enumerate([envs.tmaze(length=2), envs.tiger()]):
        pi = np.asarray(random_policy(model, seed))
        W = np.asarray(state_weights(model, pi))
        tables = map(np.array, (model.T, model.R, model.Phi))
        yield *tables, model.gamma, pi, W, 0.3


def _arrival_values(slip: str = "") -> Callable[..., np.ndarray]:
    def values(
        T: np.ndarray,
        R: np.ndarray,
        Phi: np.ndarray,
        gamma: float,
        pi: np.ndarray,
        W: np.ndarray,
        lam: float,
    ) -> np.ndarray:
        identity = np.eye(len(R))
        stay = np.einsum("st,sa->sta", identity, Phi @ pi)
        redraw = np.einsum("so,ot,oa->sta", Phi, W, pi)
        if slip == "second observation":
            redraw = np.einsum("st,ta->sta", Phi @ W, Phi @ pi)
        if slip == "swapped":
            lam = 1 - lam
        K = lam * stay + (1 - lam) * redraw
        reward = np.einsum("sta,ta->s", stay if slip == "true reward" else K, R)
        return np.linalg.solve(identity - gamma * np.einsum("sta,tan->sn", K, T), reward)

    return values


EXERCISES = {
    "weights": _KeyLines(
        lambda P, Phi, p0, gamma: _normalised(Phi.T * _visits(P, p0, gamma)),
        {
            "P must be transposed: c(t) adds up the visits that flow into t.": (
                lambda P, Phi, p0, gamma: _normalised(Phi.T * _visits(P.T, p0, gamma))
            ),
            "Each row must add up to 1: divide by the visits to that observation.": (
                lambda P, Phi, p0, gamma: Phi.T * _visits(P, p0, gamma)
            ),
            "That is the chance of o given s. W is the chance of s given o.": (
                lambda P, Phi, p0, gamma: Phi.T
            ),
            "A state that is visited more often must weigh more: multiply by c.": (
                lambda P, Phi, p0, gamma: _normalised(Phi.T)
            ),
            "An observation that never occurs gives 0 / 0. Use `normalised`.": _unguarded_weights,
        },
        _weight_cases,
    ),
    "values": _KeyLines(
        lambda T, K, R, W, gamma: W @ _pair_values(_pair_moves(T, K), R, gamma),
        {
            "That is B, the value of each state. Average it with W.": (
                lambda T, K, R, W, gamma: _pair_values(_pair_moves(T, K), R, gamma)
            ),
            "Do not transpose TK: a value looks ahead, to where its pair leads.": (
                lambda T, K, R, W, gamma: W @ _pair_values(_pair_moves(T, K).T, R, gamma)
            ),
            "The sign is wrong: B = R + γTKB gives (I − γTK)B = R.": (
                lambda T, K, R, W, gamma: W @ _pair_values(_pair_moves(T, K), R, -gamma)
            ),
            "That looks one step ahead. B is on both sides of its equation, so solve for it.": (
                lambda T, K, R, W, gamma: W @ (R + gamma * T @ jnp.einsum("sta,ta->s", K, R))
            ),
        },
        _value_cases,
    ),
    "product": _KeyLines(
        lambda T, pi, mu: (_written(T, mu), pi[..., None] * mu),
        {
            "Your memory never changes. The next memory state n must equal k, not m.": (
                lambda T, pi, mu: (_written(T, mu, "sat,k,mn->smaktn"), pi[..., None] * mu)
            ),
            "T_M needs an axis for m, although nothing depends on it: multiply by ones.": (
                lambda T, pi, mu: (_written(T, mu)[:, 0], pi[..., None] * mu)
            ),
            "T_M is right. The policy chooses the action as well as k: multiply μ by π.": (
                lambda T, pi, mu: (_written(T, mu), mu)
            ),
            "T_M is right. The policy chooses k as well as the action: multiply π by μ.": (
                lambda T, pi, mu: (_written(T, mu), pi)
            ),
        },
        lambda: [(_rows(0, _S, _A, _S), *_agent())],
    ),
    "loss": _KeyLines(
        lambda td, mc, pi, mu: (pi * _gaps(td, mc, mu) ** 2).sum(),
        {
            "Average over k first, and square afterwards.": (
                lambda td, mc, pi, mu: (pi[..., None] * mu * (td - mc) ** 2).sum()
            ),
            "The average over k must be weighted by μ.": (
                lambda td, mc, pi, mu: (pi * (td - mc).mean(axis=3) ** 2).sum()
            ),
            "Weight each action by π.": lambda td, mc, pi, mu: (_gaps(td, mc, mu) ** 2).sum(),
            "Square only the gap, and leave π outside the square.": (
                lambda td, mc, pi, mu: ((pi * _gaps(td, mc, mu)) ** 2).sum()
            ),
            "That is Λ. The loss is its square.": (
                lambda td, mc, pi, mu: (pi * _gaps(td, mc, mu) ** 2).sum() ** 0.5
            ),
        },
        lambda: [(_rows(0, _O, _M, _A, _M), 5 * _rows(1, _O, _M, _A, _M), *_agent())],
    ),
    "arrival_values": Exercise(
        _arrival_values(),
        {
            "λ and 1 − λ are swapped: λ is the chance of keeping the true state.": (
                _arrival_values("swapped")
            ),
            "The state may be redrawn before the first reward, so that reward needs K too.": (
                _arrival_values("true reward")
            ),
            "Right on the T-Maze, but wrong when observations are noisy. One observation must "
            "choose both the redrawn state and the action.": _arrival_values("second observation"),
        },
        _arrival_cases,
    ),
}


def yours_or_ours(name: str, answer: Any) -> Callable[..., Any]:
    """`answer` if it passes the exercise `name`, and otherwise the solution."""
    check_choice("exercise", name, EXERCISES)
    exercise = EXERCISES[name]
    return answer if exercise(answer) else exercise.solution
