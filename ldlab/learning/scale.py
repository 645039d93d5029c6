"""Rewards in units that suit the optimisers, so that learning does not depend on the user's."""

import math

import numpy as np

from ldlab._support.validation import check_rewards
from ldlab.core.model import POMDP

_USUAL_SPREADS = 1, 1e6  # of the rewards: wide enough to hold those of all the paper's models


def standardised(model: POMDP) -> tuple[POMDP, float]:
    """The model to learn in, and what one unit of its rewards is worth in `model`.

    Adam ignores gradients below 1e-8. That suits rewards of the usual size, such as the paper's,
    which are left alone. Others are moved to that size by a power of ten.
    """
    check_rewards("R", model.R, {"state": model.states, "action": model.actions})
    rewards, spread = model.R, float(np.ptp(model.R))
    if model.gamma < 1 and abs(rewards).min() > spread:
        rewards = rewards - np.median(rewards)  # a constant changes neither Λ nor the best policy
    low, high = _USUAL_SPREADS
    if spread == 0 or low <= spread < high:
        return (model if rewards is model.R else model.replace(R=rewards)), 1.0
    # Large rewards shrink no further than they must: most may be small, beside one huge penalty.
    target = low if spread < low else high / 10
    unit = 10.0 ** math.floor(math.log10(spread / target))
    return model.replace(R=rewards / unit), unit
