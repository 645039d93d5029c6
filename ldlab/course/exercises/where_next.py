"""The exercise of the closing lesson."""

from typing import Any

from ldlab import envs
from ldlab.analysis.belief import optimal_return
from ldlab.core.values import expected_return
from ldlab.course import Verdict

_NEAR = 0.01  # of a return, as the lesson asks


def _controller(answer: Any) -> Verdict:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        return Verdict(False, "Give a pair: (policy, memory).")
    tiger = envs.tiger()
    earned, best = expected_return(tiger, *answer), optimal_return(tiger).upper
    won = bool(earned > best - _NEAR)
    verdict = "Correct" if won else "Not yet"
    return Verdict(won, f"{verdict}: it earns {earned:.2f}, and the best agent {best:.2f}.")


EXERCISES = {"controller": _controller}
