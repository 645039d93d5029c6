"""From a model to Gymnasium. simulators.py is imported on demand, so that ldlab starts faster."""

from typing import Any

from ldlab._support.limits import check_room
from ldlab._support.validation import as_count
from ldlab.core.model import POMDP, check_model


def to_gymnasium(model: POMDP, *, horizon: int | None = None, copies: int | None = None) -> Any:
    """A Gymnasium environment that plays `model`, and never shows its state.

    Args:
        model: its terminal states end an episode, and a step pays `R[s,a]`.
        horizon: truncate an episode after this many steps. By default none is truncated.
        copies: make a vector environment of this many copies, which is much faster for each step.
    """
    check_model(model)
    horizon = None if horizon is None else as_count("horizon", horizon, 1)
    from ldlab.envs.simulators import Simulator, VectorSimulator

    if copies is None:
        return Simulator(model, horizon)
    check_room(128 * as_count("copies", copies, 1), f"{copies:,} copies")
    return VectorSimulator(model, horizon, int(copies))
