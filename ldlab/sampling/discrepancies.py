"""Λ and the GVD from episodes alone, each with a test of whether it is more than noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ldlab._support.arrays import is_traced, norm
from ldlab._support.table import Table, scalar
from ldlab._support.validation import Axes, as_count, as_number, as_pair, in_unit_interval
from ldlab.core.agent import MemoryLike
from ldlab.sampling.episodes import Episodes, settled
from ldlab.sampling.questions import Question, action_values, general_values
from ldlab.sampling.replay import with_drawn_memory
from ldlab.sampling.significance import compare, p_value
from ldlab.sampling.values import check_some_step_counts, checked_memory, estimated, has_one_path

Ask = Callable[[Episodes, Axes], Question]


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A sampled discrepancy. `p_value` is the chance of so large a gap, were nothing hidden.

    `noise` is the typical `value` in that case. `gap` is the second λ's values minus the first's:
    MC - TD by default. `unseen` names the entries that no complete step tried, which are left out.
    """

    value: float
    p_value: float
    noise: float
    gap: Table
    episodes: int
    cut_short: int
    unseen: tuple[tuple[Any, ...], ...] = field(repr=False)

    def __repr__(self) -> str:
        if is_traced(self.value):
            return "Estimate (traced)"
        return (
            f"{self.value:.3f} (noise alone gives about {self.noise:.3f}), p = {self.p_value:.3f}\n"
            f"{self.episodes} episodes, {self.cut_short} cut short; "
            f"{len(self.unseen)} {'entry' if len(self.unseen) == 1 else 'entries'} never tried"
        )


def _lams(lams: Any) -> tuple[float, float]:
    first, second = (
        in_unit_interval("lams", as_number("lams", x)) for x in as_pair("lams", lams, "(0, 1)")
    )
    return first, second


def _gap_name(lams: tuple[float, float]) -> str:
    return "MC − TD" if lams == (0, 1) else f"TD({lams[1]:g}) − TD({lams[0]:g})"


def _unseen(gap: Table) -> tuple[tuple[Any, ...], ...]:
    names = [labels for axis, labels in gap.axes.items() if axis != "f"]
    untried = np.argwhere(gap.blank[..., 0] if "f" in gap.axes else gap.blank)
    return tuple(tuple(n[i] for n, i in zip(names, row, strict=True)) for row in untried)


def _estimate(
    episodes: Episodes, ask: Ask, memory: Any, lams: Any, flips: int, seed: int
) -> Estimate:
    mu, axes = checked_memory(episodes, memory)
    log = settled(episodes)
    check_some_step_counts(log)
    lams, flips = _lams(lams), as_count("flips", flips)
    rng = np.random.default_rng([as_count("seed", seed), 3])
    question = ask(log, axes)

    p = noise = math.nan
    tested = flips > 0 and not is_traced(mu)
    if tested:
        # One path of the memory makes an ordinary log, to which the test applies.
        path = log if mu is None else with_drawn_memory(log, mu, rng)
        steps, visits = question.steps(path), question.visits(path)
        found = compare(steps, lams)
        p = p_value(found, flips, rng)
        noise = found.unit * math.sqrt(question.weights(visits)[steps.tried] @ found.variance)
    if tested and has_one_path(mu):  # the test has found the gap, and cleared it of rounding errors
        gap = np.zeros((len(visits), len(question.columns)))
        gap[steps.tried] = found.unit * found.gap
        known = np.isin(np.arange(len(visits)), steps.tried)
    else:
        (first, second), known, visits = estimated(log, question, mu, lams)
        gap = second - first

    table = question.table(gap, known, _gap_name(lams))
    return Estimate(
        value=scalar(norm(gap, question.weights(visits)[:, None]), "the discrepancy"),
        p_value=p,
        noise=noise,
        gap=table,
        episodes=len(episodes),
        cut_short=int((~episodes.ended).sum()),
        unseen=_unseen(table),
    )


def discrepancy(
    episodes: Episodes,
    lams: Any = (0, 1),
    memory: MemoryLike | None = None,
    *,
    flips: int = 999,
    seed: int = 0,
) -> Estimate:
    """Λ between `td` at two λ, with π read off the episodes.

    Args:
        episodes: from one policy.
        lams: the two λ.
        memory: `mu[o,m,a,m']`, to replay over episodes whose policy ignored it. JAX can
            differentiate `.value` and `.gap` in it.
        flips: how many draws the test makes of the gap that noise alone gives. p is at least
            1 / (flips + 1). With 0, or while JAX traces the memory, there is no test, and `p_value`
            and `noise` are NaN.
        seed: for the test.
    """
    return _estimate(episodes, action_values, memory, lams, flips, seed)


def gvd(
    episodes: Episodes,
    f: Any = None,
    discount: Any = None,
    memory: MemoryLike | None = None,
    *,
    lams: Any = (0, 1),
    flips: int = 999,
    seed: int = 0,
) -> Estimate:
    """The GVD between the two tables of `gvf`. Choose `f` and `discount` before seeing the data.

    The other arguments are as for `discrepancy`.
    """
    ask = partial(general_values, f=f, discount=discount)
    return _estimate(episodes, ask, memory, lams, flips, seed)
