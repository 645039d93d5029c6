"""Recorded experience, and which of its steps count when episodes were cut short."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from ldlab._support.validation import Axes, ModelError

STEP_BYTES = 128  # five arrays of 8 bytes a step, a copy of them, and working room
_BY_STEP = ("states", "observations", "memories", "actions", "rewards")
_Log = TypeVar("_Log", bound="Episodes")


@dataclass(frozen=True, eq=False)
class Episodes:
    """Episodes laid end to end: episode i has `lengths[i]` steps, and each array a value a step.

    `ended[i]` is False where episode i was cut short. `axes` labels (o, a) or (o, m, a).
    `states` is -1 where there was no model to say; no estimate uses it. `final[i]` is the
    observation after episode i's last step, or -1 if that is not known. `final_memories[i]` is the
    memory state then, if the agent had a memory.
    """

    states: np.ndarray
    observations: np.ndarray
    memories: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    lengths: np.ndarray
    ended: np.ndarray
    gamma: float
    axes: Axes
    final: np.ndarray | None = None
    final_memories: np.ndarray | None = None

    @property
    def starts(self) -> np.ndarray:
        """Where each episode begins in the arrays of steps."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def times(self) -> np.ndarray:
        """The time t of each step within its episode."""
        return np.arange(len(self.rewards)) - self.starts.repeat(self.lengths)

    @property
    def returns(self) -> np.ndarray:
        """The discounted return of each episode."""
        episode = np.arange(len(self)).repeat(self.lengths)
        return np.bincount(episode, self.gamma**self.times * self.rewards, len(self))

    def __len__(self) -> int:
        return len(self.lengths)

    def __repr__(self) -> str:
        return f"{len(self)} episodes, {len(self.rewards)} steps, {(~self.ended).sum()} cut short"


@dataclass(frozen=True, eq=False, repr=False)
class Settled(Episodes):
    """Episodes in which a cut one's last step only says where to bootstrap. See `settled`.

    `added[t]` marks such a step that holds a final observation. Its action and reward are 0, and
    mean nothing.
    """

    added: np.ndarray = field(kw_only=True)


def check_episodes(episodes: Any) -> None:
    if not isinstance(episodes, Episodes):
        raise ModelError(
            f"expected Episodes, not {type(episodes).__name__}; "
            "rollouts, from_arrays, from_table and from_gymnasium make them"
        )


def _finals(episodes: Episodes) -> tuple[np.ndarray, np.ndarray]:
    """The observation and the memory state after each episode. Without both, the first is -1."""
    final, memories, zeros = episodes.final, episodes.final_memories, np.zeros(len(episodes), int)
    if final is None:
        return zeros - 1, zeros
    if memories is None and "memory" in episodes.axes:
        return np.where(episodes.ended, final, -1), zeros
    return final, zeros if memories is None else memories


def _endings_to_drop(episodes: Episodes, lost: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Which episodes that ended give up their last step, to match those whose last step is `lost`.

    At each time, the same share is dropped from the steps that ended an episode as was lost from
    the steps that did not. At a fixed time limit that is all of them.
    """
    lengths, ended = episodes.lengths, episodes.ended
    dropped, size = np.zeros_like(ended), lengths.max() + 1
    reached = np.bincount(lengths)[::-1].cumsum()[::-1]
    went_on = reached - np.bincount(lengths[ended], minlength=size)
    share = np.bincount(lengths[lost], minlength=size) / np.maximum(went_on, 1)
    exposed = np.flatnonzero(ended & (lengths > 0) & (share[lengths] > 0))
    # Sorting similar steps together and dropping at even intervals adds less noise than dropping
    # at random.
    last = lengths.cumsum()[exposed] - 1
    keys = episodes.rewards, episodes.actions, episodes.memories, episodes.observations
    exposed = exposed[np.lexsort((lengths[exposed], final[exposed], *(key[last] for key in keys)))]
    dropped[exposed] = np.diff(np.floor(share[lengths[exposed]].cumsum() + 0.5), prepend=0) > 0
    return dropped


def settled(episodes: Episodes) -> Settled:
    """Apply the rule for time limits: whether a step counts must not depend on its own outcome.

    Where the observation after a cut is known, the step before it counts, and a step is added to
    hold that observation. Where it is not, that step is lost. Steps at the same time that happened
    to end their episode are then dropped too, or else the steps that count would end too often.
    """
    if isinstance(episodes, Settled):
        return episodes
    final, memories = _finals(episodes)
    cut = ~episodes.ended & (episodes.lengths > 0)
    known = cut & (final >= 0)
    ended = episodes.ended & ~_endings_to_drop(episodes, cut & ~known, final)
    ends = episodes.lengths.cumsum()[known]
    extra = zip(_BY_STEP, (-1, final[known], memories[known], 0, 0), strict=True)
    columns: Any = {name: np.insert(getattr(episodes, name), ends, new) for name, new in extra}
    return Settled(
        **columns,
        lengths=episodes.lengths + known,
        ended=ended,
        gamma=episodes.gamma,
        axes=episodes.axes,
        final=np.where(ended, final, -1),
        added=np.insert(np.zeros(len(episodes.rewards), bool), ends, True),
    )


def last_steps(episodes: Episodes) -> np.ndarray:
    """Which steps are the last of their episode."""
    return episodes.times + 1 == episodes.lengths.repeat(episodes.lengths)


def complete_steps(episodes: Episodes) -> np.ndarray:
    """Which steps of `settled` episodes count: all but the last of one that was cut short."""
    return ~last_steps(episodes) | episodes.ended.repeat(episodes.lengths)


def without_memory(episodes: _Log) -> _Log:
    """The same steps, with no record of the agent's memory."""
    axes = {axis: labels for axis, labels in episodes.axes.items() if axis != "memory"}
    memories = np.zeros_like(episodes.memories)
    return replace(episodes, memories=memories, axes=axes, final_memories=None)


def select(episodes: _Log, chosen: np.ndarray, horizon: int | np.ndarray | None = None) -> _Log:
    """The episodes at the positions `chosen`, in that order, cut short after `horizon` steps."""
    starts, whole = episodes.starts[chosen], episodes.lengths[chosen]
    lengths = whole if horizon is None else np.minimum(whole, horizon)
    steps = np.arange(lengths.sum()) + (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    columns: Any = {name: getattr(episodes, name)[steps] for name in _BY_STEP}
    final, memories = (column[chosen] for column in _finals(episodes))
    if isinstance(episodes, Settled):
        columns["added"] = episodes.added[steps]
        # The step at the limit only says where to bootstrap, even if it ended the episode.
        cut = whole >= (np.inf if horizon is None else horizon)
        final[cut] = -1
    else:
        cut = whole > lengths
        following = (starts + lengths)[cut]
        final[cut], memories[cut] = episodes.observations[following], episodes.memories[following]
    ended = episodes.ended[chosen] & ~cut
    return replace(
        episodes, **columns, lengths=lengths, ended=ended, final=final, final_memories=memories
    )
