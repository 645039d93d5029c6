"""Simulating episodes of a model."""

import math

import numpy as np

from ldlab._support.dice import Dice
from ldlab._support.limits import check_room
from ldlab._support.validation import as_count
from ldlab.core.agent import MemoryLike, PolicyLike, checked_agent, policy_axes
from ldlab.core.model import POMDP
from ldlab.sampling.episodes import STEP_BYTES, Episodes

# Where episodes are cut by default. A later cut loses less of the return, and takes more steps.
_NEGLIGIBLE_DISCOUNT = 1e-6
_UNDISCOUNTED_HORIZON = 10_000


def _default_horizon(gamma: float) -> int:
    if gamma == 1:
        return _UNDISCOUNTED_HORIZON
    return 2 + (math.ceil(math.log(_NEGLIGIBLE_DISCOUNT, gamma)) if gamma else 0)


def rollouts(
    model: POMDP,
    pi: PolicyLike,
    memory: MemoryLike | None = None,
    *,
    episodes: int = 1000,
    seed: int = 0,
    horizon: int | None = None,
) -> Episodes:
    """Simulate episodes until they end, or for `horizon` steps: by default until γᵗ < 1e-6."""
    agent = checked_agent(model, pi, memory)
    count = as_count("episodes", episodes, 1)
    horizon = as_count("horizon", _default_horizon(model.gamma) if horizon is None else horizon, 1)
    rng = np.random.default_rng(as_count("seed", seed))
    start, see, act, remember, move = (
        Dice(table) for table in (model.p0[None], model.Phi, agent.pi, agent.mu, model.T)
    )
    stops = model.terminal
    if model.gamma < 1:
        # A terminal state that looks like a live one counts in W, so the episode must go on.
        stops = stops & ~model.Phi[:, ~model.terminal_observations].any(axis=1)
    # With no state to end in, every episode lasts until the horizon.
    least = 1 if stops.any() else horizon
    check_room(STEP_BYTES * count * least, f"{count:,} episodes of up to {horizon:,} steps")

    ended, running = np.zeros(count, dtype=bool), np.arange(count)
    m, last, last_m = np.zeros((3, count), dtype=int)
    s, steps, taken = start.roll(rng, m), [], 0
    for t in range(horizon + 1):
        over = stops[s]
        ended[running[over]] = True
        last[running], last_m[running] = s, m
        running, m, s = running[~over], m[~over], s[~over]
        if t == horizon or (t > 0 and len(running) == 0):
            break
        taken += len(running)
        check_room(STEP_BYTES * taken, f"the first {t + 1:,} steps of {count:,} episodes")
        o = see.roll(rng, s)
        a = act.roll(rng, o, m)
        steps.append((running, s, o, m, a))
        s, m = move.roll(rng, s, a), remember.roll(rng, o, m, a)

    episode, *columns = map(np.concatenate, zip(*steps, strict=True))
    order = episode.argsort(kind="stable")
    s, o, m, a = (column[order] for column in columns)
    lengths, axes = np.bincount(episode, minlength=count), policy_axes(model, agent.size)
    final = see.roll(rng, last)
    return Episodes(s, o, m, a, model.R[s, a], lengths, ended, model.gamma, axes, final, last_m)
