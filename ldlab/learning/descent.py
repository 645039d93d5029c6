"""Adam, in compiled chunks that can be paused between."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from tqdm import tqdm

from ldlab._support.arrays import interruptible
from ldlab._support.limits import check_room
from ldlab._support.validation import ModelError, as_count, as_positive
from ldlab.learning.step import LossFunction, adam_step

# The title of a new progress bar, a bar that several runs share, or None for no bar
Progress: TypeAlias = str | tqdm | None

_CHUNK = 250  # the most steps in one compiled call: more save overhead, fewer notice a NaN sooner
_BAR_SECONDS = 0.2  # under a progress bar, a chunk stops doubling once it takes this long
_INITIAL_SPREAD = 0.5  # the paper's


class Loss(NamedTuple):
    """What `Descent` shrinks, and how its values become the figures that a user sees."""

    function: LossFunction
    data: Any
    reported: Callable[[np.ndarray], np.ndarray]


def random_logits(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Parameters as the paper draws them, from N(0, 0.5²) (E.3.5)."""
    return rng.normal(0, _INITIAL_SPREAD, shape)


@partial(jax.jit, static_argnames="loss")
def _advance(
    loss: LossFunction, state: Any, data: Any, rate: float, steps: int
) -> tuple[Any, Array]:
    def step(i: int, carry: Any) -> Any:
        (parameters, moments), losses = carry
        parameters, moments, value = adam_step(loss, parameters, moments, data, rate)
        return (parameters, moments), losses.at[i].set(value)

    # The count is data, so one compilation serves a single step and a long run alike.
    return lax.fori_loop(0, steps, step, (state, jnp.zeros(_CHUNK)))


class Descent:
    """Minimise `loss(parameters, data)`. How the steps are split up never changes the result.

    `loss` should be a module-level function: JAX compiles once for each function and shape.
    """

    def __init__(self, loss: LossFunction, parameters: Any, data: Any, rate: float) -> None:
        self.rate = as_positive("rate", rate)
        self.steps = 0
        self._loss, self._data = loss, jax.device_put(data)
        # Built in NumPy, since `adam.init` would compile a function just to make its zeros.
        moments = jax.eval_shape(optax.adam(self.rate).init, parameters)
        moments = jax.tree.map(lambda shape: np.zeros(shape.shape, shape.dtype), moments)
        self._state = jax.device_put((parameters, moments))
        self._losses: list[np.ndarray] = []

    @property
    def parameters(self) -> Any:
        return jax.device_get(self._state[0])

    @property
    def losses(self) -> np.ndarray:
        """The loss at the start and after each step."""
        _, upcoming = _advance(self._loss, self._state, self._data, self.rate, 1)
        return np.concatenate([*self._losses, np.asarray(upcoming)[:1]])

    def run(self, steps: int, progress: Progress = None) -> "Descent":
        """Take exactly `steps` more steps."""
        steps = as_count("steps", steps)
        check_room(16 * steps, f"the losses of {steps:,} steps")
        if isinstance(progress, str):
            with tqdm(total=steps, desc=progress, unit="step") as bar:
                return self.run(steps, bar)
        if progress is not None and not progress.n:
            self._take(0)  # compiles, which would be taken for a very slow first step
            progress.unpause()
        # A step of a large model is slow, so a bar would stand still for a whole chunk.
        end, chunk = self.steps + steps, _CHUNK if progress is None else 1
        while self.steps < end:
            count, began = min(chunk, end - self.steps), time.perf_counter()
            self._take(count)
            if time.perf_counter() - began < _BAR_SECONDS:
                chunk = min(2 * chunk, _CHUNK)
            if progress is not None:
                progress.update(count)
        return self

    @interruptible()
    def _take(self, count: int) -> None:
        state, losses = _advance(self._loss, self._state, self._data, self.rate, count)
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves((state[0], losses))):
            raise ModelError(
                f"the objective or its gradient became NaN or infinite within "
                f"{self.steps + count} steps; try a smaller rate, or gamma < 1"
            )
        self._state = state
        self._losses.append(np.array(losses)[:count])
        self.steps += count
