"""A model written by name, with no index arithmetic."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ldlab._support.limits import check_size
from ldlab._support.rules import ANY, Rules, in_writing_order
from ldlab._support.validation import (
    Axes,
    ModelError,
    as_distributions,
    as_label,
    as_labels,
    as_number,
    check_type,
    index_of,
    place,
)
from ldlab.core.model import POMDP
from ldlab.modelling.splitting import split_states

Name = str | tuple[Any, ...]
Chances = Name | Sequence[Name] | Mapping[Any, float]

_position = partial(index_of, by_position=False)


def _name(label: Any) -> Any:
    return as_label(label) if isinstance(label, tuple) else label


def _is_one_name(given: Any, known: Sequence[str]) -> bool:
    """A tuple may be one name, or a list of names."""
    if not isinstance(given, tuple):
        return isinstance(given, str)
    return _name(given) in known or not all(isinstance(x, str) or _name(x) in known for x in given)


def _rules(table: str, rules: Rules, axes: Axes) -> Iterator[tuple[Any, tuple[Any, ...], Any]]:
    """A key that is the name of a state is that state, and not a state and an action."""

    def named(key: Any) -> Any:
        if isinstance(key, tuple) and _name(key) not in axes["state"]:
            return tuple(map(_name, key))
        return _name(key)

    if isinstance(rules, Mapping):
        rules = {named(key): value for key, value in rules.items()}
    return in_writing_order(table, rules, axes, by_position=False)


def _chances(table: str, given: Any, known: Sequence[str] = ()) -> Mapping[Any, Any]:
    """One name is certain, a list of names is equally likely, and a dict gives probabilities."""
    if _is_one_name(given, known):
        return {_name(given): 1}
    if isinstance(given, Mapping):
        return {_name(label): chance for label, chance in given.items()}
    names = [_name(label) for label in given] if isinstance(given, list | tuple) else []
    if names and all(isinstance(name, str) for name in names):
        return {name: names.count(name) / len(names) for name in names}
    raise ModelError(
        f"{table}: expected a name, a list of names or a dict of probabilities, not {given!r}"
    )


def _row(table: str, given: Any, axis: str, known: Sequence[str]) -> np.ndarray:
    row = np.zeros(len(known))
    for label, chance in _chances(table, given, known).items():
        row[_position(axis, label, known, table)] = as_number(f"{table}: {label!r}", chance)
    return row


def _names(kind: str, labels: Any) -> tuple[str, ...]:
    if isinstance(labels, str | set) or not isinstance(labels, Iterable):
        raise ModelError(f"{kind} must be a list of names, not {labels!r}")
    names = [_name(label) for label in labels]
    if not names:
        raise ModelError(f"a model needs some {kind}")
    for name in names:
        if not isinstance(name, str) or (name == ANY and kind != "observations"):
            raise ModelError(
                f"{kind} are named by strings other than '*', or tuples, not by {name!r}"
            )
    return as_labels(kind, names, len(names))


def build_model(
    *,
    states: Mapping[Any, Chances],
    actions: Sequence[Name],
    moves: Rules,
    rewards: Rules,
    start: Chances,
    gamma: float,
    terminal: Name | Sequence[Name] = (),
    shows_after: Rules | None = None,
    name: str = "POMDP",
    notes: Iterable[str] = (),
) -> POMDP:
    """A POMDP from rules. `states` maps each state to the observation that it shows.

    `moves[state, action]` is the next state; `rewards[state, action]`, or `[state, action, next
    state]`, is 0 unless given. A key may stop short or hold "*"; the rule that names more wins,
    then the later one. Wherever there is chance, give one name, a list of equally likely names or
    a dict of probabilities. `terminal` states end the episode, whatever the rules say.
    `shows_after[state, action]` replaces what a state shows when that action led to it; the
    states are then split, and the first observation is blank.

    A name may be a tuple, such as the cell (0, 2), and is then known as "(0, 2)". A tuple of
    strings that `states` shows is read as a list of names; write `[("wall", "door")]` for one.
    """
    if not isinstance(states, Mapping):
        raise ModelError("states must be a dict that gives each state's observation")
    S, A = _names("states", states), _names("actions", actions)
    acting = {"state": S, "action": A}
    exceptions = list(_rules("shows_after", shows_after or {}, acting))
    shown = [*states.values(), *(given for *_, given in exceptions)]
    mentioned = (o for given in shown for o in _chances("states", given))
    O = _names("observations", dict.fromkeys(mentioned))
    check_size(len(S), len(A), len(O))

    T, R = np.full((len(S), len(A), len(S)), np.nan), np.zeros((len(S), len(A), len(S)))
    for _, where, given in _rules("moves", moves, acting):
        T[where] = _row("moves", given, "state", S)
    for _, where, given in _rules("rewards", rewards, acting | {"next state": S}):
        R[where] = as_number("a reward", given)
    check_type("terminal", terminal, Iterable, "a state or a list of states")
    for label in [terminal] if _is_one_name(terminal, S) else terminal:
        s = _position("state", _name(label), S, "terminal")
        T[s], R[s] = np.arange(len(S)) == s, 0
    for missing in np.argwhere(np.isnan(T).all(axis=2)):
        raise ModelError(f"moves has no next state{place(acting, missing)}; add a rule for it")
    T = as_distributions("moves", T, acting | {"next state": S})
    Phi = [_row("states", given, "observation", O) for given in states.values()]
    model = POMDP(
        T,
        _expected(R, T),
        as_distributions("the chance of observing", Phi, {"state": S, "shown": O}),
        as_distributions("start", _row("start", start, "state", S), {"state": S}),
        gamma,
        states=S,
        actions=A,
        observations=O,
        name=name,
        notes=notes,
    )
    if not exceptions:
        return model
    shows = model.Phi[:, None].repeat(len(A), axis=1)
    for _, where, given in exceptions:
        shows[where] = _row("shows_after", given, "observation", O)
    return split_states(model, as_distributions("shows_after", shows, acting | {"shown": O}))


def _expected(values: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The mean over the last axis. A value that does not vary comes back exactly."""
    first = values[..., 0]
    mean = np.einsum("...i,...i->...", values, chances)
    return np.where((values == first[..., None]).all(axis=-1), first, mean)
