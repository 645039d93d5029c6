"""Observations that depend on the last action, made to depend on the state alone (E.3.2)."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ldlab._support.limits import check_size
from ldlab._support.reach import reachable, reached_states, state_edges
from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP

_ROUNDING = 1e-12  # chances that differ by no more than this are the same


class _Copy(NamedTuple):
    """One copy of a state: what it shows, and its share of the arrivals by each action."""

    state: int
    suffix: str
    shows: np.ndarray
    share: np.ndarray


def _unused_name(name: str, taken: Collection[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}-{number}"
    return candidate


def copy_names(labels: Sequence[str], origin: Iterable[int], suffixes: Iterable[str]) -> list[str]:
    """Distinct names for copies: `labels[origin[i]]`, followed by `suffixes[i]` if there is one."""
    names, taken = [], set(labels)
    for i, suffix in zip(origin, suffixes, strict=True):
        names.append(_unused_name(labels[i] + suffix, taken) if suffix else labels[i])
        taken.add(names[-1])
    return names


def depends_on_action(O: np.ndarray) -> bool:
    return bool(np.ptp(O, axis=1).max() > _ROUNDING)


def _copies(model: POMDP, s: int, rows: np.ndarray, enters: np.ndarray) -> list[_Copy]:
    """One copy of s for each distinct `rows[a,o]` among the actions that enter it.

    If those actions show fewer observations than that, one copy for each observation instead.
    """
    groups, ungrouped = [], enters.copy()
    while ungrouped.any():
        groups.append(ungrouped & (abs(rows - rows[ungrouped.argmax()]).max(axis=1) <= _ROUNDING))
        ungrouped &= ~groups[-1]
    shown = np.flatnonzero(rows[enters].any(axis=0))
    if len(shown) < len(groups):
        columns = np.arange(rows.shape[1])
        copies = [
            _Copy(s, f"-shows-{model.observations[o]}", columns == o, rows[:, o] * enters)
            for o in shown
        ]
    else:
        copies = []
        for group in groups:
            suffix = f"-after-{model.actions[group.argmax()]}"
            # The plain name goes to the copy that most actions lead to.
            usual = 2 * group.sum() > enters.sum()
            copies.append(_Copy(s, "" if usual else suffix, rows[group.argmax()], group * 1.0))
    # The other actions arrive only from states that are never reached, so any copy will do.
    copies[0].share[~enters] = 1
    return copies


def split_states(model: POMDP, O: np.ndarray) -> POMDP:
    """The model in which arriving in s by action a shows `O[s,a,o]`, and the start shows nothing.

    `model.Phi` is ignored. Copies of a state move and pay as it does, so no return changes.
    """
    S, A, n_shown = O.shape
    reached = reached_states(model)
    enters = (model.T > 0)[reached].any(axis=0).T
    blank, ended = (np.arange(n_shown + 2) == o for o in (n_shown, n_shown + 1))
    always, never = np.ones(A), np.zeros(A)

    starts = np.flatnonzero(model.p0)
    # A start state that nothing leads back to needs no second copy.
    copies = [
        _Copy(s, "-start", blank, never) if enters[s].any() else _Copy(s, "", blank, always)
        for s in starts.tolist()
    ]
    for s, terminal in enumerate(model.terminal):
        rows = np.pad(O[s], ((0, 0), (0, 2)))
        if not reached[s]:
            copies.append(_Copy(s, "", rows[0], always))
        elif enters[s].any():
            later = _copies(model, s, rows, enters[s])
            # Copies of a terminal state would lead to one another, and so no longer be terminal.
            copies += [_Copy(s, "", ended, always)] if terminal and len(later) > 1 else later

    observations = [*model.observations, _unused_name("initial", model.observations)]
    why = "Observations depend on the action" if depends_on_action(O) else "The start is unseen"
    notes = [f"{why}, so {S} states became {len(copies)}, with no added step or reward (E.3.2)."]
    if any(copy.shows is ended for copy in copies):
        observations.append(_unused_name("terminal", observations))
        notes.append(f"Terminal states whose observation varied now show {observations[-1]!r}.")
    try:
        check_size(len(copies), A, len(observations))
    except ModelError as error:
        raise ModelError(f"once its {S} states are split, {error}") from None

    origin = np.array([copy.state for copy in copies])
    T = model.T[np.ix_(origin, np.arange(A), origin)]
    T *= np.transpose([copy.share for copy in copies])
    return POMDP(
        T,
        model.R[origin],
        [copy.shows[: len(observations)] for copy in copies],
        np.pad(model.p0[starts], (0, len(copies) - len(starts))),
        model.gamma,
        states=copy_names(model.states, origin, [copy.suffix for copy in copies]),
        actions=model.actions,
        observations=observations,
        name=model.name,
        notes=(*model.notes, *notes),
    )


def starts_blank(model: POMDP) -> bool:
    """Is the first observation always the same one, and never seen again?"""
    first = np.flatnonzero(model.p0 @ model.Phi)
    edges = state_edges(model)
    later = reachable((model.p0 > 0) @ edges, edges)
    return len(first) == 1 and not model.Phi[later, first[0]].any()


def without_first_observation(model: POMDP) -> POMDP:
    """The model in which the agent acts once before it sees anything, as in pomdp-solve."""
    if starts_blank(model):
        return model
    return split_states(model, model.Phi[:, None].repeat(len(model.actions), axis=1))
