"""`ldlab check` and `ldlab learn` on a log of episodes, in place of a model."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ldlab import sampling
from ldlab._support.validation import ModelError
from ldlab.cli.models import printed_warnings
from ldlab.sampling.columns import looks_like_log
from ldlab.sampling.episodes import Episodes, complete_steps, select, settled

_GAMMA = 0.95  # unless --gamma is given
_LEVEL = 0.05  # of significance, for the two tests together
# A test's time grows with values × steps, and with the cube of the values. These limits
# keep each test to ten or twenty seconds of one core.
_WORK, _MOST_VALUES, _MOST_INDICATORS = 2 * 10**8, 2500, 500
_FEW_EPISODES = 10  # the least at which the tests were calibrated
_FEW_VISITS = 3  # TD and MC differ only where different histories share an observation


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def is_log(arguments: argparse.Namespace) -> bool:
    path = Path(arguments.model)
    suffix = path.suffix.casefold()
    if suffix in (".xlsx", ".xls", ".ods", ".parquet", ".h5", ".hdf5", ".npz"):
        raise ModelError(f"cannot read a {suffix} file; save the log as CSV")
    found = suffix in (".csv", ".tsv") or (suffix == ".txt" and looks_like_log(path))
    if not found and arguments.horizon is not None:
        raise ModelError("--horizon is for a log of episodes, not for a model")
    return found


def load_log(arguments: argparse.Namespace, model_flags: dict[str, bool]) -> Episodes:
    """`model_flags` says which of the command's flags for models were given."""
    flags = model_flags | {"no_first_observation": not arguments.first_observation}
    for name, given in flags.items():
        if given:
            raise ModelError(f"{flag_of(name)} is for a model, not for a log of episodes")
    gamma = _GAMMA if arguments.gamma is None else arguments.gamma
    with printed_warnings():
        return sampling.from_table(arguments.model, gamma=gamma, horizon=arguments.horizon)


def describe(log: Episodes) -> str:
    O, A = map(len, log.axes.values())
    described = f"{log}; {O} observations, {A} actions, γ = {log.gamma:g}"
    if unused := len(log.rewards) - int(complete_steps(settled(log)).sum()):
        described += f"\nLast steps left out, as the observation after a cut is unknown: {unused}"
    return described


def _tests(log: Episodes, seed: int) -> list[tuple[str, int, Callable[..., sampling.Estimate]]]:
    """A test by the rewards and one by the observations, each with how many values it estimates.

    Where Λ or the GVD of all the indicators would take minutes, a smaller GVD stands in.
    """
    O, A = map(len, log.axes.values())
    if O > _MOST_VALUES:
        raise ModelError(
            f"this log has {O:,} different observations, and the tests take at most "
            f"{_MOST_VALUES:,}; merge them into fewer, or put each number into bins (pandas.qcut)"
        )
    pairs = len(np.unique(log.observations * A + log.actions))
    tests: list[Any] = [("Λ", pairs, sampling.discrepancy), ("GVD", O, sampling.gvd)]
    if pairs > _MOST_VALUES:
        name = f"GVD of the reward ({pairs:,} pairs are too many for Λ)"
        tests[0] = name, O, partial(sampling.gvd, f="reward")
    if O > _MOST_INDICATORS or O * len(log.rewards) > _WORK / 4:  # indicators take more room
        f = np.random.default_rng(seed).normal(size=O)
        tests[1] = "GVD of one random f", O, partial(sampling.gvd, f=f)
    return tests


def _verdict(log: Episodes, p_values: list[float]) -> str:
    if min(p_values) <= _LEVEL / len(p_values):  # Bonferroni's correction
        return (
            "TD and MC disagree beyond noise, so the observations are not Markov: memory may help."
            "\nThis assumes that one policy, which used the observation alone, made every episode."
        )
    if len(log) < _FEW_EPISODES:
        return (
            f"Cannot tell: the tests need at least {_FEW_EPISODES} episodes. Number the pieces of "
            "a long run as episodes, with a column 'terminated' that is false at each break."
        )
    if np.median(np.bincount(log.observations)[log.observations]) < _FEW_VISITS:
        return (
            "Cannot tell: most steps show an observation that hardly ever comes back. "
            "Merge the observations into fewer, or log more episodes."
        )
    return "No evidence of hidden state. That proves nothing: the data may be too few."


def check_log(log: Episodes, seed: int) -> None:
    tests, p_values = _tests(log, seed), []
    print(describe(log))
    caveat = "" if log.ended.all() else ", counting nothing after a cut"
    print(f"Mean return: {log.returns.mean():.6g}{caveat}", flush=True)
    for name, values, test in tests:
        steps, part = _WORK // values, log
        if steps < len(log.rewards):
            part = select(log, np.flatnonzero(log.starts < steps), horizon=steps)
            name += f", on the first {len(part.rewards):,} steps"
        found = test(part, seed=seed)
        p_values.append(found.p_value)
        noise = f"noise alone gives about {found.noise:.4g}"
        print(f"{name}: {found.value:.4g} ({noise}), p = {found.p_value:.3f}", flush=True)
    print(_verdict(log, p_values))
