"""What every way of learning returns."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ldlab._support.files import write_atomically
from ldlab._support.limits import MAX_BYTES
from ldlab._support.table import Table
from ldlab._support.validation import ModelError, as_path
from ldlab.core.agent import MemoryLike, PolicyLike, as_memory, as_policy
from ldlab.core.model import POMDP
from ldlab.core.values import discrepancy, expected_return

if TYPE_CHECKING:
    from ldlab.learning.acting import Actor

Figure: TypeAlias = Any  # a float, or None

FORMAT = 2  # of a saved agent
FIGURES = (
    "expected_return",
    "memoryless_return",
    "discrepancy_before",
    "discrepancy_after",
    "score",
)


@dataclass(frozen=True, eq=False, repr=False)
class Agent:
    """A memory, a policy to go with it, and figures, which are None where nothing measured them.

    memory: `mu[o,m,a,m']`.
    policy: `pi[o,m,a]`. Where only a memory was learnt, it is the policy that was held fixed.
    probe_policy: the policy that was held fixed while the memory was learnt.
    history: the memory's objective at the start and after each step.
    expected_return, memoryless_return: of this agent, and of the policy learnt without memory.
    discrepancy_before, discrepancy_after: Λ under the probe, without the memory and with it.
    score: in a sweep, the return from 0 (the uniform policy) to 1 (the belief optimum).
    remaining: for each restart of `learn_gvd_memory`, the share of the GVD that its memory left.
    notes: without a model, reasons to doubt the agent, and whether it gave up its memory.
    return_error: without a model, the standard error of `expected_return`.
    """

    memory: Table
    policy: Table
    probe_policy: Table
    history: np.ndarray = field(default_factory=lambda: np.zeros(0))
    expected_return: Figure = None
    memoryless_return: Figure = None
    discrepancy_before: Figure = None
    discrepancy_after: Figure = None
    score: Figure = None
    remaining: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    return_error: Figure = None

    def __repr__(self) -> str:
        figures = [f"{name}={x:.6g}" for name in FIGURES if (x := getattr(self, name)) is not None]
        if None not in (self.expected_return, self.return_error):
            figures[0] = f"expected_return={self.expected_return:.4g} ± {self.return_error:.2g}"
        summary = f"Agent({', '.join([f'{self.memory.shape[1]} memory states', *figures])})"
        return "\n".join([summary, *self.notes])

    def actor(
        self, env: Any = None, seed: int = 0, *, actions: Any = None, observations: Any = None
    ) -> "Actor":
        """Something that acts: in the Gymnasium environment `env`, or else by label.

        `actions` and `observations` say what the agent's names mean in `env`. Each is a list of the
        names in the environment's order, or a dict from each name to the environment's value.
        """
        from ldlab.learning.acting import Actor  # which loads SciPy, and widgets must start fast

        return Actor(self.policy, self.memory, env, seed, actions, observations)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write labelled JSON, which `ldlab.load_agent` reads. It replaces only a saved agent."""
        try:
            if not _replaceable(as_path("path", path)):
                raise ModelError(
                    f"{path} exists and is not an agent that this ldlab can read; "
                    "choose another name, or delete it first"
                )
            write_atomically(path, json.dumps(as_record(self)) + "\n")
        except OSError as error:
            raise ModelError(f"cannot write {path}: {error.strerror}") from None


def _replaceable(path: Path) -> bool:
    """Is there nothing at `path` to lose, but for an earlier agent?"""
    if not path.exists():
        return True
    if not path.is_file() or path.stat().st_size > MAX_BYTES // 10:
        return False
    content = path.read_bytes()
    try:
        record = json.loads(content)
        return record["format"] in (1, FORMAT) and {"policy", "memory"} <= record.keys()
    except (ValueError, TypeError, KeyError, RecursionError):
        return not content


def as_record(agent: Agent) -> dict[str, Any]:
    """The agent as plain numbers, strings and lists."""
    labels = {f"{axis}s": agent.policy.axes[axis] for axis in ("observation", "action")}
    names = (*FIGURES, "return_error", "notes", "memory", "policy", "probe_policy")
    values = {
        name: np.asarray(getattr(agent, name)).tolist() for name in (*names, "history", "remaining")
    }
    unreached = {"unreached": agent.policy.blank[..., 0].tolist()}
    return {"format": FORMAT} | labels | values | unreached


def with_probe(model: POMDP, memory: MemoryLike, probe: np.ndarray, history: np.ndarray) -> Agent:
    """A memory that was learnt under `probe[o,m,a]`, with no policy improved for it yet."""
    policy = as_policy(model, probe, probe.shape[1])
    fixed = as_policy(model, probe[:, 0]) if ignores_memory(probe) else policy
    return Agent(as_memory(model, memory), policy, fixed, history)


def ignores_memory(pi: np.ndarray) -> bool:
    return bool((pi == pi[:, :1]).all())


def assess(
    model: POMDP,
    policy: np.ndarray,
    memory: MemoryLike,
    memoryless: PolicyLike,
    probe: PolicyLike,
    history: np.ndarray,
) -> Agent:
    """Label what was learnt, and measure it."""
    return Agent(
        memory=as_memory(model, memory),
        policy=as_policy(model, policy, policy.shape[1]),
        probe_policy=as_policy(model, probe),
        history=history,
        expected_return=expected_return(model, policy, memory),
        memoryless_return=expected_return(model, memoryless),
        discrepancy_before=discrepancy(model, probe),
        discrepancy_after=discrepancy(model, probe, memory=memory),
    )
