"""A model in a few sentences, for the notebook and the command line."""

from collections.abc import Sequence

import numpy as np

from ldlab._support.reach import reached_states, state_edges
from ldlab.core.model import POMDP
from ldlab.modelling.splitting import starts_blank

_MOST_LISTED = 12  # names, which is about one line


def listed(labels: Sequence[str], chosen: np.ndarray | None = None) -> str:
    """The labels, or those in the mask `chosen`, with commas. A long list is cut short."""
    names = labels if chosen is None else [labels[i] for i in np.flatnonzero(chosen).tolist()]
    more = f", ... ({len(names)} in all)" if len(names) > _MOST_LISTED else ""
    return ", ".join(x if x.isprintable() else repr(x) for x in names[:_MOST_LISTED]) + more


def endless_rewards(model: POMDP) -> str:
    """A warning about states that nothing leaves but that go on paying; empty if there are none."""
    edges = state_edges(model)
    absorbing = edges.diagonal() & (edges.sum(axis=1) == 1)
    paying = absorbing & model.R.any(axis=1)
    if not paying.any():
        return ""
    return (
        f"rewards go on for ever in an absorbing state ({listed(model.states, paying)}); "
        "if the episode ends there, set its rewards to 0"
    )


def facts(model: POMDP) -> dict[str, str]:
    """What a reader of the model should know, by heading."""
    reached, terminal = reached_states(model), model.terminal
    aliased = (model.Phi[reached] > 0).sum(axis=0) > 1
    first = listed(model.observations, model.p0 @ model.Phi > 0)
    endless = "never end, so values need gamma < 1" if model.gamma == 1 else "never end"
    found = {
        "states": listed(model.states),
        "actions": listed(model.actions),
        "observations": listed(model.observations),
        "first observation": (
            f"blank ({first}): the agent acts before it sees anything, as in pomdp-solve"
            if starts_blank(model)
            else f"the start state's own, as in the paper ({first})"
        ),
        "aliased": (
            f"more than one state shows {listed(model.observations, aliased)}"
            if aliased.any()
            else "nothing: each observation names its state"
        ),
        "rewards": f"{model.R.min():g} to {model.R.max():g} a step",
        "episodes": (
            f"end in {listed(model.states, terminal & reached)}"
            if (terminal & reached).any()
            else endless
        ),
    }
    if not reached.all():
        found["never reached"] = listed(model.states, ~reached)
    if not (shown := model.Phi.sum(axis=0) > 0).all():
        found["never shown"] = listed(model.observations, ~shown)
    return found


def summary(model: POMDP) -> str:
    rows = [f"  {heading + ':':<19}{text}" for heading, text in facts(model).items()]
    return "\n".join([repr(model), *(f"  {note}" for note in model.notes), *rows])
