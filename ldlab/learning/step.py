"""One step of Algorithm 2: the loss Λ², its gradient by JAX, and Adam's update.

descent.py repeats this step, and gradient.py makes `learn_memory` of it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
import optax
from jax import Array

from ldlab.core import equations

LossFunction = Callable[[Any, Any], Array]  # (parameters, data) -> a number to shrink


class Fixed(NamedTuple):
    """What stays the same while a memory is learnt.

    If the policy ignores the memory, so do the true values `state_q[s,a]`; otherwise it is None.
    """

    model: equations.Tables
    pi: np.ndarray
    state_q: np.ndarray | None


def squared_discrepancy(logits: Array, fixed: Fixed) -> Array:
    """Equation 7, squared: Λ² = Σ π (Q^0 - Q^1)², as a function of the memory's logits."""
    model, pi, state_q = fixed
    mu = jax.nn.softmax(logits)  # whatever the logits, each row of μ is then a distribution
    hidden = equations.chain(model, pi, mu)
    mc, td = equations.mc_and_td(model, pi, mu, hidden, state_q)
    return (pi * (td - mc) ** 2).sum()


def adam_step(
    loss: LossFunction, logits: Any, moments: Any, data: Any, rate: float
) -> tuple[Any, Any, Array]:
    """The next logits, Adam's running averages of the gradient, and the loss before the step.

    `jax.value_and_grad` is `jax.grad` that also returns the loss. It differentiates every line of
    the loss, the linear solves included. With minus the return as `loss`, it improves a policy.
    """
    value, gradient = jax.value_and_grad(loss)(logits, data)
    update, moments = optax.adam(rate).update(gradient, moments)
    return optax.apply_updates(logits, update), moments, value
