"""Exercises of the Appendix A lesson."""

import numpy as np
import sympy

from ldlab import envs, symbolic
from ldlab.course import Exercise

_gamma, _lam = sympy.symbols("gamma lambda")


def _chains() -> list[tuple[np.ndarray, np.ndarray, np.ndarray, float]]:
    rng = np.random.default_rng(0)
    draws = {gamma: rng.dirichlet(np.ones(4), (3, 4)) for gamma in (0.5, 0.9)}
    return [(P, Phi, starts[0], gamma) for gamma, (P, Phi, starts) in draws.items()]


def _joint(P: np.ndarray, Phi: np.ndarray, p0: np.ndarray, gamma: float) -> np.ndarray:
    return Phi.T * np.linalg.solve(np.eye(len(P)) - gamma * P.T, p0)


def _rows_to_one(table: np.ndarray) -> np.ndarray:
    return table / table.sum(axis=1, keepdims=True)


def _weights(P: np.ndarray, Phi: np.ndarray, p0: np.ndarray, gamma: float) -> np.ndarray:
    return _rows_to_one(_joint(P, Phi, p0, gamma))


def _mixtures() -> list[tuple[np.ndarray | float, ...]]:
    rng = np.random.default_rng(1)
    return [
        (*(rng.dirichlet(np.ones(4), 4) for _ in range(3)), rng.normal(size=4), lam, 0.8)
        for lam in (0.2, 0.9)
    ]


def _equation_4(
    W: np.ndarray, true: np.ndarray, markov: np.ndarray, R: np.ndarray, lam: float, gamma: float
) -> np.ndarray:
    return W @ np.linalg.solve(np.eye(len(R)) - gamma * (lam * true + (1 - lam) * markov), R)


def _red_value(start: int = 1) -> sympy.Expr:
    return symbolic.v_lambda(envs.tmaze(2), {"*": "right", "junction": "up"}, _lam, _gamma)[start]


EXERCISES: dict[str, Exercise] = {
    "weights": Exercise(
        _weights,
        {
            "W is transposed: its rows are observations.": lambda *case: _weights(*case).T,
            "The rows of W must sum to 1: divide by each observation's visits.": _joint,
            "That is Pr(o | s). Normalise over the states, not over the observations.": (
                lambda *case: case[1].T
            ),
            "Visits flow forwards in time, so the occupancy needs P transposed.": (
                lambda *case: _weights(case[0].T, *case[1:])
            ),
            "The occupancy is undiscounted: a visit at step t should count γᵗ.": (
                lambda *case: _weights(case[0], case[1], case[2], 1 - 1e-9)
            ),
        },
        _chains,
        tolerance=1e-3,
    ),
    "equation_4": Exercise(
        _equation_4,
        {
            "λ and 1 - λ are swapped: λ = 1 keeps to the true episode.": (
                lambda W, true, markov, *rest: _equation_4(W, markov, true, *rest)
            ),
            "W is transposed.": lambda W, *rest: _equation_4(W.T, *rest),
            "These are values of hidden states. Average them with W.": (
                lambda W, *rest: _equation_4(np.eye(len(W)), *rest)
            ),
        },
        _mixtures,
    ),
    "red_value": Exercise(
        _red_value,
        {
            "That is blue. After red, turning up is the wrong turn.": lambda: _red_value(0),
            "λ and 1 - λ are swapped: λ = 1 is MC.": lambda: _red_value().subs(_lam, 1 - _lam),
            "One step too few: the corridor's two cells and the junction make three.": (
                _gamma**2 * (39 - 41 * _lam**2) / 20
            ),
        },
    ),
}
