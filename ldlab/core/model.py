"""The POMDP of Section 2: labelled, validated and frozen."""

from collections.abc import Iterable
from dataclasses import FrozenInstanceError
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ldlab._support.limits import check_size
from ldlab._support.validation import (
    ModelError,
    as_distributions,
    as_floats,
    as_labels,
    check_choice,
    check_finite,
    check_type,
    in_unit_interval,
)

_T_AXES = ("state", "action", "next state")


def _shape(name: str, table: Any, axes: tuple[str, ...]) -> tuple[int, ...]:
    shape = table.shape if isinstance(table, np.ndarray) else as_floats(name, table).shape
    if len(shape) != len(axes) or 0 in shape:
        raise ModelError(f"{name} has shape {shape}, but must be {name}[{', '.join(axes)}]")
    return shape


class POMDP:
    """A partially observable Markov decision process. Its tables are read-only.

    T: `T[s,a,s']`, the chance that action a leads from state s to s'.
    R: `R[s,a]`, the expected reward.
    Phi: `Phi[s,o]`, the chance that state s shows observation o. The start state shows one too.
    p0: `p0[s]`, the chance of starting in s.
    gamma: the discount, from 0 to 1.
    states, actions, observations: the labels of each axis.
    name, notes: a title, and sentences for the summary.
    positions: `positions[s]`, the (x, y) at which to draw a state, with y downwards.
    """

    T: np.ndarray
    R: np.ndarray
    Phi: np.ndarray
    p0: np.ndarray
    gamma: float
    states: tuple[str, ...]
    actions: tuple[str, ...]
    observations: tuple[str, ...]
    name: str
    notes: tuple[str, ...]
    positions: np.ndarray | None

    def __init__(
        self,
        T: ArrayLike,
        R: ArrayLike,
        Phi: ArrayLike,
        p0: ArrayLike,
        gamma: float,
        *,
        states: Iterable[str] | None = None,
        actions: Iterable[str] | None = None,
        observations: Iterable[str] | None = None,
        name: str = "POMDP",
        notes: Iterable[str] = (),
        positions: ArrayLike | None = None,
    ) -> None:
        n_states, n_actions, _ = _shape("T", T, _T_AXES)
        _, n_observations = _shape("Phi", Phi, ("state", "observation"))
        check_size(n_states, n_actions, n_observations)
        S = as_labels("states", states, n_states)
        A = as_labels("actions", actions, n_actions)
        O = as_labels("observations", observations, n_observations)
        tables = {
            "T": as_distributions("T", T, {"state": S, "action": A, "next state": S}),
            "R": as_floats("R", R),
            "Phi": as_distributions("Phi", Phi, {"state": S, "observation": O}),
            "p0": as_distributions("p0", p0, {"state": S}),
        }
        check_finite("R", tables["R"], {"state": S, "action": A})
        if positions is not None:
            tables["positions"] = as_floats("positions", positions)
            check_finite("positions", tables["positions"], {"state": S, "coordinate": "xy"})
        for table in tables.values():
            table.flags.writeable = False
        gamma = in_unit_interval("gamma", gamma)
        check_type("notes", notes, Iterable, "a sentence or a list of them")
        notes = (notes,) if isinstance(notes, str) else tuple(map(str, notes))
        vars(self).update(notes=notes, positions=None)
        vars(self).update(tables, gamma=gamma, states=S, actions=A, observations=O, name=str(name))

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(f"a POMDP is frozen; use model.replace({name}=...) for a copy")

    def replace(self, **changes: Any) -> "POMDP":
        """A validated copy with some arguments changed: `model.replace(gamma=1)`."""
        kept = {argument: getattr(self, argument) for argument in POMDP.__annotations__}
        for argument in changes:
            check_choice("argument of a POMDP", argument, kept)
        if "T" in changes and _shape("T", changes["T"], _T_AXES) != self.T.shape:
            kept["positions"] = None
        return POMDP(**kept | changes)

    @property
    def terminal(self) -> np.ndarray:
        """Which states end an episode: no action leaves them and none pays."""
        stays = np.einsum("sas->sa", self.T) > 0
        only_stays = stays & (np.count_nonzero(self.T, axis=2) == 1)
        return (only_stays & (self.R == 0)).all(axis=1)

    @property
    def terminal_observations(self) -> np.ndarray:
        """Which observations are never shown before the episode has ended."""
        return ~self.Phi[~self.terminal].any(axis=0)

    def __repr__(self) -> str:
        sizes = {"state": self.states, "action": self.actions, "observation": self.observations}
        counts = (
            f"1 {kind}" if len(names) == 1 else f"{len(names)} {kind}s"
            for kind, names in sizes.items()
        )
        return f"{self.name}: {', '.join(counts)}, γ = {self.gamma:g}"

    def _repr_html_(self) -> str:
        """A notebook shows the model's graph. It is found by name, so the core loads no plots."""
        return resolve_name("ldlab.plots.card:model_card")(self)


def check_model(model: Any) -> None:
    if not isinstance(model, POMDP):
        hint = "; ldlab.envs.load and ldlab.read_pomdp make one" if isinstance(model, str) else ""
        raise ModelError(f"the model must be an ldlab.POMDP, not {type(model).__name__}{hint}")
