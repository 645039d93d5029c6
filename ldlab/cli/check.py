"""ldlab check: is this a valid model, what is in it, and do TD and MC disagree on it?"""

import argparse

import numpy as np

from ldlab._support.validation import ModelError, TooBigError, as_count, as_positive
from ldlab.analysis.belief import optimal_return
from ldlab.analysis.lemmas import block_mdp_test
from ldlab.analysis.zeros import is_clearly_positive, is_exactly_zero
from ldlab.cli.logs import check_log, is_log, load_log
from ldlab.cli.models import add_model_arguments, load_model
from ldlab.core.agent import random_policy, uniform_policy
from ldlab.core.model import POMDP
from ldlab.core.values import discrepancy, expected_return
from ldlab.modelling.summary import summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("--policies", type=int, default=20, help="how many to draw (default 20)")
    add("--seed", type=int, default=0, help="of the first policy (default 0)")
    add("--optimum", type=float, metavar="SECONDS", help="time to spend bounding the best return")


def _is_zero(model: POMDP, policy: np.ndarray) -> bool:
    """Whether Λ = 0 can be proved. By Theorem 1, one random policy speaks for almost all."""
    try:
        return bool(block_mdp_test(model)) or is_exactly_zero(model, policy)
    except TooBigError:
        return False


def _report_discrepancy(model: POMDP, policies: list[np.ndarray]) -> None:
    gaps = np.array([discrepancy(model, policy) for policy in policies])
    if any(is_clearly_positive(model, policy) for policy in policies):
        verdict = "TD and MC disagree, so the observations are not Markov: memory may help."
    elif _is_zero(model, policies[0]):
        gaps[:] = 0
        verdict = "TD and MC agree. That does not prove the observations Markov (see 'parity')."
    else:
        verdict = "TD and MC agree to within rounding error, so this Λ may be zero or tiny."
    print(
        f"Λ over {len(gaps)} random {'policies' if len(gaps) > 1 else 'policy'}: "
        f"least {gaps.min():.4g}, median {np.median(gaps):.4g}, greatest {gaps.max():.4g}"
    )
    print(verdict)


def run(arguments: argparse.Namespace) -> None:
    count, seed = as_count("--policies", arguments.policies, 1), as_count("--seed", arguments.seed)
    if arguments.optimum is not None:
        as_positive("--optimum", arguments.optimum)
    if is_log(arguments):
        check_log(load_log(arguments, {"optimum": arguments.optimum is not None}), seed)
        return
    model = load_model(arguments.model, arguments.gamma, arguments.first_observation)
    print(summary(model), end="\n\n", flush=True)
    try:
        uniform = expected_return(model, uniform_policy(model))
    except ModelError as error:
        print(f"The model is valid, but the uniform policy has no values.\n{error} (--gamma).")
        return
    print(f"Return of the uniform policy: {uniform:.6g}", flush=True)

    _report_discrepancy(model, [random_policy(model, seed + i).values for i in range(count)])
    if arguments.optimum is not None:
        print(f"With beliefs: {optimal_return(model, seconds=arguments.optimum)}")
