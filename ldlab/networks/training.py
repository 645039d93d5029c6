"""`train`: check the arguments, build the network and train it."""

from dataclasses import dataclass, replace
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from tqdm import tqdm

from ldlab._support.limits import check_room
from ldlab._support.validation import (
    ModelError,
    as_count,
    as_number,
    as_pair,
    as_positive,
    check_choice,
    in_unit_interval,
)
from ldlab.core.model import POMDP
from ldlab.networks.agent import Network
from ldlab.networks.ppo import BATCH, Settings, optimise
from ldlab.networks.tasks import Task, tabular

_GVD_QUESTIONS = 4  # as many as the discounts of the tabular GVD objective
_QUIET_SECONDS = 3  # a shorter run needs no progress bar
_new_network = eqx.filter_jit(Network)  # one compilation, in place of one for each layer


@dataclass(frozen=True, repr=False)
class Run:
    """One run of training.

    returns: for each update, the mean discounted return of the episodes that it played.
    gaps: for each update, the root mean square gap between the two critics' values.
    network: the trained network, an Equinox module.
    """

    returns: np.ndarray
    gaps: np.ndarray
    network: Network

    @property
    def final_return(self) -> float:
        """The mean return over the last tenth of the run."""
        return float(self.returns[len(self.returns) * 9 // 10 :].mean())

    def __repr__(self) -> str:
        return (
            f"Run of {len(self.returns) * BATCH:,} episodes: final return {self.final_return:.3g}"
        )


def _count(name: str, value: Any, most: int, least: int = 1) -> int:
    if as_count(name, value, least) > most:
        raise ModelError(f"{name} is {value:,}, beyond the limit of {most:,}")
    return int(value)


def _check_room(task: Task, width: int, frames: int) -> None:
    """Backpropagation keeps about twenty layers of every step, and Adam copies the weights."""
    inputs = frames * (task.observation_size + task.actions)
    kept = BATCH * task.horizon * (20 * width + 4 * inputs)
    weights = 4 * width * (3 * inputs + 6 * width)
    check_room(4 * (kept + weights), "the network and its batch", "lower horizon, width or frames")


def train(
    task: POMDP | Task,
    *,
    frames: int | None = None,
    loss: str | None = "lambda",
    weight: float = 0.25,
    lams: tuple[float, float] = (0.95, 0.1),
    rate: float = 0.01,
    entropy: float = 0.03,
    width: int = 32,
    updates: int = 400,
    horizon: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Run:
    """Train an actor and two critics by PPO. See docs/networks.md.

    task: an ldlab model, which is used only as a simulator, or `battleship()`.
    frames: the memory is the last `frames` observations, so 1 is no memory. By default it is a GRU.
    loss: the extra loss. "lambda" is the squared gap between the critics' values of the return,
        "gvd" is that of four random general value functions, and None is no extra loss.
    weight: the gap's share of the critics' loss, from 0 to 1.
    lams: each critic's λ. The actor learns from the first.
    rate: Adam's learning rate, which falls linearly to 0.
    entropy: the weight of the entropy bonus.
    width: the number of units in the memory, and in each hidden layer.
    updates: how many batches of 32 episodes to learn from.
    horizon: the step at which an episode is cut short. By default, where γᵗ < 0.01, or 200.
    progress: show a progress bar once the run has taken a few seconds.
    """
    if not isinstance(task, POMDP | Task):
        raise ModelError(
            "task must be an ldlab.POMDP or ldlab.networks.battleship(), not "
            f"{type(task).__name__}: it is compiled together with the agent. For a Gymnasium "
            "environment, use ldlab.learn_from_interaction, or a deep RL library if its "
            "observations are not discrete"
        )
    if loss is not None:
        check_choice("loss", loss, ("lambda", "gvd"))
    if frames is not None:
        frames = _count("frames", frames, 256)
    width, updates = _count("width", width, 1024), _count("updates", updates, 10**7)
    weight, entropy = in_unit_interval("weight", weight), as_number("entropy", entropy)
    if not 0 <= entropy < np.inf:
        raise ModelError(f"entropy must be a finite number, at least 0, not {entropy:g}")
    both = [in_unit_interval("each of lams", lam) for lam in as_pair("lams", lams, "(0.95, 0.1)")]
    weights = {None: [0], "lambda": [weight], "gvd": [0] + [weight] * _GVD_QUESTIONS}[loss]
    numbers = as_positive("rate", rate), entropy, both, weights
    settings = Settings(*(jnp.asarray(number, jnp.float32) for number in numbers))
    first_key, key = jax.random.split(jax.random.key(_count("seed", seed, 2**32 - 1, least=0)))
    simulator = tabular(task) if isinstance(task, POMDP) else task
    if horizon is not None:
        simulator = replace(simulator, horizon=_count("horizon", horizon, 10_000))
    _check_room(simulator, width, frames or 1)

    network = _new_network(simulator, width, frames, len(weights), first_key)
    history = np.zeros((updates, 2))
    with tqdm(total=updates, unit="update", delay=_QUIET_SECONDS, disable=not progress) as bar:
        for i, step in enumerate(optimise(network, simulator, settings, key, updates)):
            network, history[i] = step
            if not np.isfinite(history[i]).all():
                raise ModelError(f"training diverged; try a rate below {rate:g}")
            bar.update()
    returns, squared_gaps = history.T
    return Run(simulator.scale * returns, simulator.scale * np.sqrt(squared_gaps), network)
