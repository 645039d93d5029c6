"""Summaries of a sweep: means, differences between methods, and Figure 6's correlations."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ldlab._support.validation import ModelError
from ldlab.analysis.accuracy import value_error
from ldlab.core.model import POMDP
from ldlab.core.values import discrepancy
from ldlab.experiments.published import PUBLISHED
from ldlab.experiments.results import Results
from ldlab.learning.policy import random_candidates

ALGORITHM_1 = ("gradient", "hill-climbing", "random-memory")  # the runs that keep to one probe
RANDOM_POLICIES = 150  # in each panel of Figure 6
NOTICEABLE = 0.005  # a smaller difference in score says more about convergence than about method


class Estimate(NamedTuple):
    """A mean and its standard error, which is NaN for a single seed."""

    mean: float
    error: float

    def text(self, decimals: int = 3) -> str:
        if np.isnan(self.mean):
            return ""
        mean = f"{self.mean:z.{decimals}f}"
        return mean if np.isnan(self.error) else f"{mean} ± {self.error:.{decimals}f}"

    def __str__(self) -> str:
        return self.text()


def estimate(samples: np.ndarray) -> Estimate:
    error = samples.std(ddof=1) / len(samples) ** 0.5 if len(samples) > 1 else np.nan
    return Estimate(float(samples.mean()), float(error))


def average(estimates: Iterable[Estimate]) -> Estimate:
    means, errors = np.transpose(list(estimates))
    return Estimate(float(means.mean()), float(np.linalg.norm(errors) / len(errors)))


def score(
    results: Results, method: str, model: str | None, bits: int, policy_search: str = "gradient"
) -> Estimate:
    """The mean score on a model, or with None over all. The method may be "published".

    With `bits=0` it is NaN for a method that learns no memoryless policy.
    """
    if model is None:
        return average(score(results, method, m, bits, policy_search) for m in results.models)
    if method != "published":
        if (
            bits == 0
            and policy_search == "gradient"
            and not results.has(method, "memoryless_return")
        ):
            return Estimate(np.nan, np.nan)
        return estimate(results.scores(method, model, bits, policy_search=policy_search))
    (mean, error), (uniform, optimum) = PUBLISHED[model][bits], results.scales[model]
    return Estimate(results.normalise(model, mean), error / (optimum - uniform))


def verdict(first: Estimate, second: Estimate, least: float = NOTICEABLE) -> int:
    """1 or -1 if `first` is above or below by over two standard errors and `least`; otherwise 0."""
    gap = first.mean - second.mean
    clear = abs(gap) > 2 * np.hypot(first.error, second.error) and abs(gap) > least
    return int(np.sign(gap)) if clear else 0


@lru_cache(8)  # the figure and the report both ask, for seven models
def policy_points(model: POMDP) -> np.ndarray:
    """Figure 6: the rows Λ and value error, with a column for each random memoryless policy."""
    logits = random_candidates(model, np.random.default_rng(0), RANDOM_POLICIES)
    policies = softmax(logits, axis=-1)
    return np.transpose([(discrepancy(model, pi), value_error(model, pi)) for pi in policies])


def error_points(
    results: Results, model: str, error: str, methods: Iterable[str] = ALGORITHM_1
) -> dict[str, np.ndarray]:
    """For each method, the rows Λ and value error, with a column for each size and seed."""
    points = {
        method: np.array(
            [
                np.concatenate([results.values(method, model, b, name) for b in results.bits])
                for name in ("discrepancy_after", f"{error}_error")
            ]
        )
        for method in methods
        if method in results.methods
    }
    if not points:
        raise ModelError(f"value errors need runs of one of: {', '.join(methods)}")
    return points


def correlation(points: dict[str, np.ndarray]) -> float:
    """Pearson's r over all the points; NaN if there are under three, or either is constant."""
    pooled = np.concatenate(list(points.values()), axis=1)
    if pooled.shape[1] < 3 or not np.ptp(pooled, axis=1).all():
        return np.nan
    return float(np.corrcoef(pooled)[0, 1])
