"""Bayes' rule over states: the memory that an agent would keep if it knew the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ldlab._support.rules import unlabelled
from ldlab._support.table import Table
from ldlab._support.validation import ModelError, as_distributions, as_number, index_of
from ldlab.core.model import POMDP, check_model
from ldlab.modelling.summary import listed


def _posterior(model: POMDP, prior: np.ndarray, observation: str | int | None, when: str) -> Table:
    if observation is not None:
        o = index_of("observation", observation, model.observations)
        joint = prior * model.Phi[:, o]
        if not joint.any():
            possible = listed(model.observations, prior @ model.Phi > 0)
            raise ModelError(
                f"{model.observations[o]!r} cannot be seen {when}; what can: {possible}"
            )
        prior = joint / joint.sum()
    return Table(prior, {"state": model.states}, "belief")


def initial_belief(model: POMDP, observation: str | int | None = None) -> Table:
    """b[s] ∝ p0[s] Phi[s,o] after the first observation; before it, p0."""
    check_model(model)
    return _posterior(model, model.p0, observation, "at the start")


def update_belief(
    model: POMDP, belief: Any, action: str | int, observation: str | int | None = None
) -> Table:
    """b'[s'] ∝ Phi[s',o] Σ_s b[s] T[s,a,s']. Without an observation, the prediction alone.

    `belief` is an array, a Table, or a dict from state to probability.
    """
    check_model(model)
    if isinstance(belief, Mapping):
        named, belief = belief, np.zeros(len(model.states))
        for state, chance in named.items():
            belief[index_of("state", state, model.states, "belief")] = as_number("belief", chance)
    axes = {"state": model.states}
    before = as_distributions("belief", unlabelled("belief", belief, axes), axes)
    a = index_of("action", action, model.actions)
    when = f"after {model.actions[a]!r} from this belief"
    return _posterior(model, before @ model.T[:, a], observation, when)
