"""What memory learning shrinks. An objective turns a model and a fixed policy into a `Loss`."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ldlab._support.arrays import divide, squared_norm
from ldlab._support.validation import ModelError, as_number, check_choice
from ldlab.core import equations
from ldlab.core.model import POMDP
from ldlab.learning.descent import Loss
from ldlab.learning.general import gvd_objective
from ldlab.learning.results import ignores_memory
from ldlab.learning.scale import standardised
from ldlab.learning.step import Fixed, LossFunction, squared_discrepancy

# (model, pi[o,m,a], a source of randomness) -> a loss over the memory's logits
Objective = Callable[[POMDP, np.ndarray, np.random.Generator], Loss]
# A user's own: (model, pi, memory) -> a number to shrink
OwnObjective = Callable[[POMDP, Any, Any], Any]


def _averaged_over_memory(logits: Array, fixed: Fixed) -> Array:
    # Averaging MC over Pr(m | o) gives the memoryless MC, so the gap can be averaged whole.
    (model, pi, state_q), mu = fixed, jax.nn.softmax(logits)
    hidden = equations.chain(model, pi, mu)
    mc, td = equations.mc_and_td(model, pi, mu, hidden, state_q)
    gap = td - mc
    visits = model.Phi.T @ hidden.c
    memory_given_observation = divide(visits, visits.sum(axis=1, keepdims=True))
    return squared_norm(jnp.einsum("om,oma->oa", memory_given_observation, gap), pi[:, 0])


def _squared_gap(function: LossFunction, model: POMDP, pi: np.ndarray) -> Loss:
    model, unit = standardised(model)
    tables, state_q = equations.tables(model), None
    if ignores_memory(pi):
        v = equations.chain(tables, pi[:, :1], np.ones((*pi[:, :1].shape, 1))).v[:, 0]
        state_q = tables.R + tables.gamma * tables.T @ v
    return Loss(function, Fixed(tables, pi, state_q), lambda losses: unit * np.sqrt(losses))


def equation_7(model: POMDP, pi: np.ndarray, _: np.random.Generator) -> Loss:
    """Λ with memory."""
    return _squared_gap(squared_discrepancy, model, pi)


def algorithm_2(model: POMDP, pi: np.ndarray, _: np.random.Generator) -> Loss:
    """The pseudocode's, which averages the memory out of TD's values before it compares them."""
    if not ignores_memory(pi):
        raise ModelError("objective 'algorithm2' needs a policy that ignores the memory")
    return _squared_gap(_averaged_over_memory, model, pi)


OBJECTIVES: dict[str, Objective] = {
    "equation7": equation_7,
    "algorithm2": algorithm_2,
    "gvd": gvd_objective,
}


def _as_given(pi: np.ndarray) -> np.ndarray:
    return pi[:, 0] if ignores_memory(pi) else pi


def check_signature(own: Callable[..., Any], *arguments: str) -> None:
    try:
        inspect.signature(own).bind(*arguments)
    except (TypeError, ValueError) as error:
        raise ModelError(f"here an objective takes ({', '.join(arguments)}): {error}") from None


def finite_result(value: Any) -> float:
    number = as_number("the objective's result", value)
    if not np.isfinite(number):
        raise ModelError(f"the objective's result is {number}, but must be finite")
    return number


def unit_for(typical: float) -> float:
    """What to divide an objective by. Adam ignores tiny gradients, so a small one is scaled up."""
    return min(abs(typical), 1) or 1.0


@contextmanager
def differentiating(other_remedy: str = "") -> Iterator[None]:
    """Says what to change if a user's objective fails while JAX traces it."""
    try:
        yield
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise ModelError(
            "JAX cannot differentiate the objective. Write it with jax.numpy, and without "
            f"float(), numpy or an `if` on the memory{other_remedy}"
        ) from error


def evaluate(own: OwnObjective, model: POMDP, pi: np.ndarray, memory: np.ndarray) -> float:
    """A user's objective at one memory. It is given `pi[o,a]` if the policy ignores the memory."""
    check_signature(own, "model", "pi", "memory")
    return finite_result(own(model, _as_given(pi), memory))


def _differentiated(own: OwnObjective) -> Objective:
    # JAX compiles once for each function. Making a new one here keeps it from reusing, in a later
    # call, the values that `own` read from its surroundings in this one.
    @cache
    def loss_for(model: POMDP) -> Callable[[Array, Any], Array]:
        def loss(logits: Array, data: tuple[Array, float]) -> Array:
            pi, unit = data
            with differentiating("; or use hill climbing"):
                return own(model, pi, jax.nn.softmax(logits)) / unit

        return loss

    def objective(model: POMDP, pi: np.ndarray, rng: np.random.Generator) -> Loss:
        at_random = rng.dirichlet(np.ones(pi.shape[1]), pi.shape)
        unit = unit_for(evaluate(own, model, pi, at_random))
        return Loss(loss_for(model), (_as_given(pi), unit), lambda losses: unit * losses)

    return objective


def as_objective(objective: str | OwnObjective) -> Objective:
    """One of OBJECTIVES by name, or a user's own function."""
    if callable(objective):
        return _differentiated(objective)
    check_choice("objective", objective, OBJECTIVES)
    return OBJECTIVES[objective]
