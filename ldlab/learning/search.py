"""What the searches for a memory share: one protocol, the memory's size and its first logits."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from ldlab._support.table import Table
from ldlab._support.validation import ModelError, as_count
from ldlab.core.agent import MemoryLike, as_memory, check_memory_size
from ldlab.core.model import POMDP
from ldlab.learning.descent import random_logits
from ldlab.learning.results import Agent

_MOST_BITS = 30  # far past the size limit, and checked first so that 2 ** bits stays small
_LEAST_CHANCE = 1e-5  # stands for a chance of 0, through which no gradient would flow
# Added to the logit of keeping the memory as it is, which then has a chance of 0.99 with one bit.
# More would last a longer delay, but leave less gradient. It was chosen on the long T-Mazes.
_HOLDING = 5.0
# Logits shrink by this factor before an ascent. Nearer 1 keeps more of what was learnt, but a
# saturated softmax has no gradient.
SOFTENING = 0.3


class MemorySearch(Protocol):
    """Improves a memory under a fixed policy. How its steps are split up changes nothing."""

    def run(self, steps: int, progress: str | None = None) -> "MemorySearch":
        """Take exactly `steps` more steps; `progress` is the title of a progress bar."""

    @property
    def steps(self) -> int:
        """How many have been taken."""

    @property
    def memory(self) -> Table:
        """The memory that the search stands on."""

    def result(self) -> Agent:
        """The memory that it would settle for, and the objective at every step."""


def movable_logits(memory: np.ndarray) -> np.ndarray:
    return np.log(np.where(memory > 0, memory, _LEAST_CHANCE))


def softened(logits: np.ndarray, depth: float | np.ndarray) -> np.ndarray:
    """No logit stays more than `depth` below the best, so that a gradient can bring it back."""
    return np.maximum(logits - logits.max(axis=-1, keepdims=True), -depth)


def holding(logits: np.ndarray) -> np.ndarray:
    """A memory's logits, leaning to keep its state, as an LSTM's forget gate does at first."""
    return logits + _HOLDING * np.eye(logits.shape[1])[:, None]


class Start(NamedTuple):
    """The number of memory states, and the first memory if the user chose one."""

    size: int
    memory: np.ndarray | None = None

    def logits(self, model: POMDP, rng: np.random.Generator) -> np.ndarray:
        """Those of the chosen memory, or else random ones."""
        O, M, A = len(model.observations), self.size, len(model.actions)
        drawn = random_logits(rng, O, M, A, M)  # in either case, so that later draws are the same
        return drawn if self.memory is None else movable_logits(self.memory)


def size_asked_for(bits: int, size: int | None, default_bits: int) -> int | None:
    """The number of memory states, or None if neither argument was given. The two must agree."""
    if as_count("bits", bits) > _MOST_BITS:
        raise ModelError(f"{bits} bits of memory are far beyond the size limit")
    size = None if size is None else as_count("size", size, 1)
    if bits == default_bits:
        return size
    if size not in (None, 2**bits):
        raise ModelError(f"bits={bits} means {2**bits} memory states, but size={size}; give one")
    return 2 ** int(bits)


def check_has_size(name: str, memory: np.ndarray, size: int | None) -> None:
    if size not in (None, memory.shape[1]):
        raise ModelError(f"{name} has {memory.shape[1]} memory states, but {size} were asked for")


def as_start(
    model: POMDP, bits: int = 1, size: int | None = None, init: MemoryLike | None = None
) -> Start:
    """`size` or `init` replaces the default of one bit, but must agree with any other `bits`."""
    size = size_asked_for(bits, size, default_bits=1)
    if init is None:
        check_memory_size(model, size or 2)
        return Start(size or 2)
    memory = as_memory(model, init, size if isinstance(init, Mapping) else None).values
    check_has_size("init", memory, size)
    return Start(memory.shape[1], memory)
