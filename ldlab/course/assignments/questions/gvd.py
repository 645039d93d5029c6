"""Problem set 4: the general value discrepancy."""

from dataclasses import replace

import numpy as np

from ldlab.core.model import POMDP
from ldlab.course.assignments import reference as ref
from ldlab.course.assignments.judging import Case, Computation
from ldlab.course.assignments.own_work import EVALUATING
from ldlab.course.assignments.questions import hints
from ldlab.course.assignments.questions.values import near_weight
from ldlab.course.assignments.reference import Array


def _back_door(w: float, g: float) -> Case:
    return g * (1 + g), g / (1 - (1 - w) * g)


def _discounts(rng: np.random.Generator, sizes: tuple[int, int, int] | None = None) -> Case:
    model = ref.random_model(rng, sizes)
    return model, ref.random_policy(rng, model), rng.uniform(0.2, 0.9, len(model.observations))


def _general_value(rng: np.random.Generator) -> Case:
    model, pi, g = _discounts(rng)
    return model, pi, ref.policy_weights(model, pi), rng.normal(0, 3, len(g)), g


def _kernel(model: POMDP, pi: Array, g: Array) -> Array:
    return ref.state_chain(model, g[:, None] * pi)


def _first_step(model: POMDP, pi: Array, W: Array, g: Array) -> Array:
    return np.einsum("o,os,oa,sat->ot", g, W, pi, model.T)


def _state_values(model: POMDP, pi: Array, f: Array, g: Array) -> Array:
    return ref.series(_kernel(model, pi, g), model.Phi @ f)


def _mc(model: POMDP, pi: Array, W: Array, f: Array, g: Array) -> Array:
    return f + _first_step(model, pi, W, g) @ _state_values(model, pi, f, g)


def _td(model: POMDP, pi: Array, W: Array, f: Array, g: Array) -> Array:
    return ref.series(_first_step(model, pi, W, g) @ model.Phi, f)


def _gaps(model: POMDP, pi: Array, g: Array) -> Array:
    """Column k is V_MC - V_TD when f is the indicator of observation k."""
    W = ref.policy_weights(model, pi)
    return np.transpose([_mc(model, pi, W, f, g) - _td(model, pi, W, f, g) for f in np.eye(len(g))])


def _parity_gap(p: float, red: float, blue: float, g: float) -> float:
    return g**2 * (2 * p - 1) * (red - blue) / 2


_GAMMA_FOR_G = "That discounts by γ. The return uses g; γ is only in W."
_NEXT_DISCOUNT = "That is the discount of the next observation. Use the one being left."

_PARITY = Computation(
    _parity_gap,
    {
        "The sign is wrong. Subtract TD from MC; red after red is a match.": (
            lambda p, red, blue, g: -_parity_gap(p, red, blue, g)
        ),
        "A factor g is missing. The reward is seen one step after the junction.": (
            lambda p, red, blue, g: _parity_gap(p, red, blue, g) / g
        ),
        "Each second colour has probability one half.": lambda p, red, blue, g: (
            2 * _parity_gap(p, red, blue, g)
        ),
    },
    tolerance=1e-4,
)

QUESTIONS = {
    "back_door": Computation(
        lambda front, gamma, g: _back_door(near_weight(front, gamma), g),
        {
            hints.SWAPPED_MC_TD: (
                lambda front, gamma, g: _back_door(near_weight(front, gamma), g)[::-1]
            ),
            hints.UNDISCOUNTED: lambda front, gamma, g: _back_door(near_weight(front, 1), g),
            "W is discounted by γ, as it was for Λ. Only the return uses g.": (
                lambda front, gamma, g: _back_door(near_weight(front, g), g)
            ),
            _GAMMA_FOR_G: lambda front, gamma, g: _back_door(near_weight(front, gamma), gamma),
        },
        tolerance=1e-3,
        parts=("V_MC(back)", "V_TD(back)"),
    ),
    "kernel": Computation(
        _kernel,
        {
            "The discount and the action come from one observation. Sum over o only once.": (
                lambda model, pi, g: (model.Phi @ g)[:, None] * ref.state_chain(model, pi)
            ),
            _NEXT_DISCOUNT: (lambda model, pi, g: ref.state_chain(model, pi) * (model.Phi @ g)),
            hints.NO_POLICY_WEIGHT: lambda model, pi, g: _kernel(model, np.ones_like(pi), g),
        },
        _discounts,
    ),
    "v_mc": Computation(
        _mc,
        {
            hints.SWAPPED_MC_TD: _td,
            "W @ u draws the first observation again, though it is known. Take one step with o.": (
                lambda model, pi, W, f, g: W @ _state_values(model, pi, f, g)
            ),
            "The pseudo-reward of the first observation, f[o], is missing.": (
                lambda model, pi, W, f, g: _mc(model, pi, W, f, g) - f
            ),
            _GAMMA_FOR_G: lambda model, pi, W, f, g: _mc(model, pi, W, f, 0 * g + model.gamma),
        },
        _general_value,
    ),
    "v_td": Computation(
        _td,
        {
            hints.SWAPPED_MC_TD: _mc,
            hints.NO_POLICY_WEIGHT: (
                lambda model, pi, W, f, g: _td(model, np.ones_like(pi), W, f, g)
            ),
            _NEXT_DISCOUNT: (
                lambda model, pi, W, f, g: ref.series(
                    _first_step(model, pi, W, np.ones_like(g)) @ model.Phi * g, f
                )
            ),
            _GAMMA_FOR_G: lambda model, pi, W, f, g: _td(model, pi, W, f, 0 * g + model.gamma),
        },
        _general_value,
    ),
    "largest": Computation(
        lambda *case: np.linalg.norm(_gaps(*case), 2),
        {
            "That is the Frobenius norm, which adds up every direction. One f picks only one.": (
                lambda *case: np.linalg.norm(_gaps(*case))
            ),
            "That is the best indicator. A mixture of them does better.": (
                lambda *case: np.linalg.norm(_gaps(*case), axis=0).max()
            ),
            "That is the largest eigenvalue. The matrix is not symmetric: use singular values.": (
                lambda *case: np.abs(np.linalg.eigvals(_gaps(*case))).max()
            ),
        },
        lambda rng: _discounts(rng, (6, 4, 2)),
        tolerance=1e-6,
        allowed=EVALUATING,
    ),
    "first_red": _PARITY,
    "parity": replace(  # The first edition asks for the formula.
        _PARITY, draw=lambda rng: tuple(rng.uniform(0.1, 0.9, 4).tolist()), tolerance=1e-5
    ),
}
