"""From a .POMDP file to a model in the paper's form."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ldlab._support.files import user_path
from ldlab._support.validation import ModelError, in_unit_interval
from ldlab.core.model import POMDP
from ldlab.modelling.pomdp_file.entries import Entries
from ldlab.modelling.pomdp_file.extras import with_extras
from ldlab.modelling.pomdp_file.header import Header
from ldlab.modelling.pomdp_file.tokens import Tokens, decode
from ldlab.modelling.splitting import depends_on_action, split_states, without_first_observation
from ldlab.modelling.summary import endless_rewards


def read_pomdp(
    path: str | os.PathLike[str], *, gamma: float | None = None, first_observation: bool = True
) -> POMDP:
    """The model in a .POMDP file. `gamma` replaces the file's discount.

    The agent sees the start state's observation, unless `first_observation` is False, which is
    pomdp-solve's convention. Observations that depend on the action are converted by splitting
    states, and the first observation is then blank either way.
    """
    if not isinstance(path, str | os.PathLike) or "\n" in str(path):
        raise ModelError("read_pomdp takes the path of a file, not an open file or its text")
    try:
        data = user_path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    model = parse_pomdp(data, os.fspath(path), gamma=gamma, first_observation=first_observation)
    if warning := endless_rewards(model):
        warnings.warn(f"{path}: {warning}", stacklevel=2)
    return model


def parse_pomdp(
    data: bytes, source: str, *, gamma: float | None = None, first_observation: bool = True
) -> POMDP:
    """`read_pomdp` for the bytes of the file named `source`, without its warning."""
    gamma = None if gamma is None else in_unit_interval("gamma", gamma)
    text = decode(data)
    tokens = Tokens(text, source)
    if not tokens.peek():
        tokens.fail("the file is empty, or holds only comments")
    header = Header(tokens, gamma)
    entries = Entries(tokens, header)

    states, O = header.states.labels(), entries.O
    arguments: dict[str, Any] = {
        "states": states,
        "actions": header.actions.labels(),
        "observations": header.observations.labels() if header.observations else states,
        "name": Path(source).stem,
        "notes": [],
    }
    arguments = with_extras(arguments, text, source)
    arguments["notes"] += _conversions(header, gamma)
    # A stray title after the list of observations would otherwise pass unnoticed.
    if O is not None and header.observations and header.observations.hint and not O[..., -1].any():
        arguments["notes"].append(f"The last observation is never shown{header.observations.hint}.")
    try:
        model = POMDP(
            entries.T,
            0 - entries.R if header.is_cost else entries.R,  # a plain minus would give -0.0
            np.eye(len(states)) if O is None else O[:, 0],
            entries.p0,
            gamma if gamma is not None else float(header.discount or 0),
            **arguments,
        )
        del entries  # its T is as large as the model's
        if O is not None and depends_on_action(O):
            return split_states(model, O)
        return model if first_observation else without_first_observation(model)
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from None


def _conversions(header: Header, gamma: float | None) -> list[str]:
    notes = []
    if header.is_cost:
        notes.append("The file gives costs; the rewards are their negatives.")
    if not header.observations:
        notes.append("The file has no observations, so it is an MDP: each state shows its name.")
    if gamma is not None and header.discount not in (None, gamma):
        notes.append(f"The file's own discount, {header.discount:g}, was replaced.")
    return notes
