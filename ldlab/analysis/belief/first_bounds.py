"""Bounds to start from: lower ones from simple policies, upper ones from seeing the state."""

from contextlib import suppress

import numpy as np
from scipy import sparse

from ldlab._support.reach import reachable
from ldlab._support.validation import ModelError
from ldlab.analysis.belief.problem import Clock, OutOfTime, Problem

_LARGEST_SOLVE = 1000  # states; beyond that a solve could outlast the time budget
# The most sweeps, and multiplications in all, for the informed bound. More tighten it, and leave
# less time to search.
_INFORMED_SWEEPS, _INFORMED_WORK = 200, 10**10


def _chain(problem: Problem, pi: np.ndarray) -> np.ndarray:
    P = np.zeros((problem.S, problem.S))
    for a in np.flatnonzero(pi.any(axis=0)):
        T = problem.T[a]
        P += pi[:, [a]] * (T.toarray() if sparse.issparse(T) else T)
    return P


def _evaluate(problem: Problem, pi: np.ndarray, v: np.ndarray, clock: Clock) -> np.ndarray:
    """The values of `pi[s,a]`. A large model gets only sweeps from `v`; see `_certified`."""
    if problem.S <= _LARGEST_SOLVE or problem.gamma == 1:
        chain = np.eye(problem.S) - problem.gamma * _chain(problem, pi)
        return np.linalg.solve(chain, (pi * problem.R).sum(axis=1))
    used = np.flatnonzero(pi.any(axis=0))
    with suppress(OutOfTime):
        for _ in range(min(1000, int(5 / (1 - problem.gamma)))):
            clock.check()
            ahead = np.stack([problem.T[a] @ v for a in used], axis=1)
            v = (pi[:, used] * (problem.R[:, used] + problem.gamma * ahead)).sum(axis=1)
    return v


def _certified(problem: Problem, v: np.ndarray, backed_up: np.ndarray, side: int) -> np.ndarray:
    """`v`, moved up (side 1) or down (-1) by the most that its Bellman error can add up to."""
    if problem.gamma == 1:
        return v
    return v + side * max(0, (side * (backed_up - v)).max()) / (1 - problem.gamma)


def horizon(problem: Problem) -> float:
    """Over how many steps rounding errors can add up."""
    if problem.gamma < 1:
        return 1 / (1 - problem.gamma)
    chain = np.eye(problem.S) - _chain(problem, np.full((problem.S, problem.A), 1 / problem.A))
    with suppress(np.linalg.LinAlgError):
        steps = np.linalg.solve(chain, np.ones(problem.S))
        if steps.min() > 0 and steps.max() < 1e9:
            return max(1000.0, steps.max())
    raise ModelError(
        "with gamma = 1, the uniform policy's episodes last too long here (over a billion steps) "
        "for the bounds to be trusted; use gamma < 1"
    )


def blind_values(problem: Problem, clock: Clock) -> np.ndarray:
    """Lower bounds `[policy, s]`: first the uniform policy, then each action repeated for ever."""
    mixes = [np.full(problem.A, 1 / problem.A)]
    if problem.gamma < 1:
        mixes += list(np.eye(problem.A))
    rows = []
    with suppress(OutOfTime):
        for mix in mixes:
            v = _evaluate(problem, np.tile(mix, (problem.S, 1)), np.zeros(problem.S), clock)
            rows.append(_certified(problem, v, problem.q(v) @ mix, side=-1))
            clock.check()
    return np.array(rows)


def reactive_values(problem: Problem, q: np.ndarray, clock: Clock) -> np.ndarray:
    """Lower bounds `[a, s]`: take a, then at each observation the action that is best by `q`."""
    with suppress(OutOfTime):
        clock.check()
        if problem.gamma < 1:  # otherwise that policy might never end
            pi = problem.Phi @ np.eye(problem.A)[(problem.Phi.T @ q).argmax(axis=1)]
            v = _evaluate(problem, pi, q.max(axis=1), clock)
            return problem.q(_certified(problem, v, (pi * problem.q(v)).sum(axis=1), side=-1)).T
    return np.zeros((0, problem.S))


def _check_ends(problem: Problem, pi: np.ndarray) -> None:
    # Improving on a policy that ends leads to one that does not only if some loop pays.
    if not reachable((problem.ends * pi).any(axis=1), _chain(problem, pi).T > 0).all():
        raise ModelError(
            "with gamma = 1, an agent that saw the state could collect reward for ever without "
            "ending the episode, so no upper bound is known; use gamma < 1"
        )


def mdp_values(problem: Problem, v: np.ndarray, clock: Clock) -> np.ndarray:
    """An upper bound Q[s,a]: policy iteration, from the uniform policy's `v`, on the true state."""
    pi = np.full((problem.S, problem.A), 1 / problem.A)
    ceiling = _certified(problem, np.zeros_like(v), problem.R.max(axis=1), side=1)
    with suppress(OutOfTime):
        while True:
            q = problem.q(v)
            bound = _certified(problem, v, q.max(axis=1), side=1)
            ceiling = np.minimum(ceiling, bound) if problem.gamma < 1 else bound
            better = q.max(axis=1) > (pi * q).sum(axis=1) + 1e-13 * abs(q).max()
            if not better.any():
                break
            pi[better] = np.eye(problem.A)[q.argmax(axis=1)[better]]
            if problem.gamma == 1:
                _check_ends(problem, pi)  # and no bound is true until the iteration has finished
            else:
                clock.check()
            v, before = _evaluate(problem, pi, v, clock), v
            if v.sum() <= before.sum():  # rounding has taken over
                break
    return problem.q(ceiling)


def informed_values(problem: Problem, q: np.ndarray, clock: Clock) -> np.ndarray:
    """Tighten Q[s,a] to Hauskrecht's fast informed bound: the state is revealed one step late."""
    work = sum(T.size for T in problem.T) * problem.O * problem.A
    with suppress(OutOfTime):
        for _ in range(min(_INFORMED_SWEEPS, _INFORMED_WORK // max(1, work))):
            ahead = np.zeros_like(q)
            for some in clock.chunks(problem.O, problem.S * problem.A * 8):
                seen = (problem.Phi[:, some, None] * q[:, None]).reshape(problem.S, -1)
                for a, T in enumerate(problem.T):
                    clock.check()
                    ahead[:, a] += (T @ seen).reshape(problem.S, -1, problem.A).max(axis=2).sum(1)
            before, q = q, np.minimum(q, problem.R + problem.gamma * ahead)
            if (before - q).max() <= 1e-5 * np.ptp(q):
                break
    return q
