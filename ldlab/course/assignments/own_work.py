"""Noticing when an answer calls on ldlab for the very thing that it was asked to compute."""

import sys
import traceback
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any

# Parts of ldlab that hold or label tables, and compute no value.
BUILDING = (
    "_support",
    "core.agent",
    "core.model",
    "envs",
    "modelling.builder",
    "modelling.splitting",
)
# For questions that build on ldlab's values.
EVALUATING = (*BUILDING, "analysis.accuracy", "core", "literal")


def _is_importing(frame: FrameType | None) -> bool:
    """ldlab loads a module when it is first used, and that computes nothing for the answer."""
    callers = traceback.walk_stack(frame) if frame else ()
    return any(caller.f_code.co_name == "_find_and_load" for caller, _ in callers)


class Watched:
    """Calls `answer`, and keeps in `borrowed` the first function of ldlab that it should not use.

    It watches calls as they happen, so that an alias or a wrapper changes nothing, and a student
    may still compare with ldlab anywhere outside the answer.
    """

    def __init__(self, answer: Callable[..., Any], allowed: Collection[str]) -> None:
        self._answer, self._allowed = answer, tuple(f"ldlab.{part}." for part in allowed)
        self.borrowed: str | None = None
        self.fatal: Exception | None = None  # out of memory, or input(): for the grader to report
        self._note(getattr(answer, "__module__", None), getattr(answer, "__name__", ""))

    def _note(self, module: Any, function: str, frame: FrameType | None = None) -> None:
        ours = isinstance(module, str) and module.startswith("ldlab.")
        if ours and self.borrowed is None and not f"{module}.".startswith(self._allowed):
            self.borrowed = None if _is_importing(frame) else f"{module}.{function}"

    def _on_event(self, frame: FrameType, event: str, _: Any) -> None:
        # This runs at every call that JAX makes while it traces, so it must be quick.
        if event == "call" and "ldlab" in str(module := frame.f_globals.get("__name__")):
            self._note(module, frame.f_code.co_name, frame)
            if self.borrowed:
                sys.setprofile(None)

    def __call__(self, *arguments: Any) -> Any:
        if self.borrowed:
            return None  # The verdict is settled, and ldlab's solvers may take seconds to compile.
        previous = sys.getprofile()
        sys.setprofile(self._on_event)
        try:
            return self._answer(*arguments)
        except Exception as error:
            if isinstance(error, MemoryError) or type(error).__name__ == "StdinNotImplementedError":
                self.fatal = error
            raise
        finally:
            sys.setprofile(previous)
