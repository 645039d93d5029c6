"""TD(λ), Monte Carlo and general values, from episodes alone."""

from typing import Any

import numpy as np

from ldlab._support.arrays import is_traced
from ldlab._support.table import Table
from ldlab._support.validation import Axes, ModelError, as_number, in_unit_interval
from ldlab.core.agent import MemoryLike
from ldlab.core.general_values import GeneralValues
from ldlab.sampling.agents import memory_for, with_memory
from ldlab.sampling.episodes import Episodes, check_episodes, complete_steps, settled
from ldlab.sampling.lstd import Fit
from ldlab.sampling.questions import Question, action_values, general_values
from ldlab.sampling.replay import replay, with_drawn_memory


def checked_memory(episodes: Episodes, memory: MemoryLike | None) -> tuple[Any, Axes]:
    """The memory to replay as `mu[o,m,a,n]`, or None, and the axes of the values with it."""
    check_episodes(episodes)
    if memory is None:
        return None, episodes.axes
    mu = memory_for(episodes.axes, memory)
    return mu, with_memory(episodes.axes, mu.shape[1])


def check_some_step_counts(episodes: Episodes) -> None:
    if not complete_steps(settled(episodes)).any():
        raise ModelError(
            "these episodes hold no complete step; record the observation after each one's last"
        )


def has_one_path(mu: Any) -> bool:
    """Is there no memory, or a deterministic one? Then the log itself can carry it."""
    return mu is None or (not is_traced(mu) and bool(np.isin(mu, (0, 1)).all()))


def estimated(
    episodes: Episodes, question: Question, mu: Any, lams: tuple[float, ...], weighted: bool = True
) -> tuple[Any, Any, Any]:
    """TD(λ)'s `values[λ,entry,k]`, which entries have one, and each entry's visits.

    A stochastic memory is averaged over all the paths that it may take.
    """
    log = settled(episodes)
    if not has_one_path(mu):
        return replay(log, question, mu, lams, weighted)
    if mu is not None:
        log = with_drawn_memory(log, mu, np.random.default_rng(0))
    steps, visits = question.steps(log, weighted), question.visits(log)
    values = np.zeros((len(lams), len(visits), len(question.columns)))
    if len(steps.tried):
        values[:, steps.tried] = [Fit(steps, lam).values for lam in lams]
    return values, np.isin(np.arange(len(visits)), steps.tried), visits


def td(
    episodes: Episodes,
    lam: float = 0.0,
    memory: MemoryLike | None = None,
    *,
    weighted: bool = True,
) -> Table:
    """The Q that TD(λ) settles on when it replays these episodes for ever (LSTD(λ), Boyan 2002).

    Pairs never tried are blank. docs/samples.md says what counts in an episode that was cut short.

    Args:
        episodes: from one policy.
        lam: λ.
        memory: `mu[o,m,a,m']`, to replay over episodes whose policy ignored it. The result is then
            `Q[o,m,a]`, and JAX can differentiate it in the memory.
        weighted: step t counts γᵗ, as in the occupancy. If False, all steps count alike, and the
            estimate tends to something else.
    """
    mu, axes = checked_memory(episodes, memory)
    lam = in_unit_interval("lam", as_number("lam", lam))
    question = action_values(episodes, axes)
    weighted = bool(as_number("weighted", weighted))
    (q,), known, _ = estimated(episodes, question, mu, (lam,), weighted)
    return question.table(q, known, "Q")


def mc(episodes: Episodes, memory: MemoryLike | None = None, *, weighted: bool = True) -> Table:
    """The average return that followed each (o, a), step t counting γᵗ. It is `td` at λ = 1."""
    return td(episodes, 1.0, memory, weighted=weighted)


def gvf(episodes: Episodes, f: Any = None, discount: Any = None) -> GeneralValues:
    """`ldlab.gvf` from episodes. The observation that ends an episode, if recorded, lasts for ever.

    `f="reward"` uses the recorded rewards, whether or not the observations show them.
    """
    check_episodes(episodes)
    question = general_values(episodes, episodes.axes, f, discount)
    check_some_step_counts(episodes)
    (by_mc, by_td), known, _ = estimated(episodes, question, None, (1, 0))
    return GeneralValues(question.table(by_mc, known, "V_MC"), question.table(by_td, known, "V_TD"))
