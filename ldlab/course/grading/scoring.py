"""Running one script, so that a fault in one answer costs no other answer."""

import math
import time
from dataclasses import dataclass, field

from ldlab.course.assignments.judging import WrongAnswer
from ldlab.course.checks import UNANSWERED
from ldlab.course.grading.kernel import DIED, MEMORY, TIMEOUT, Kernel, Limits, Outcome, Shared
from ldlab.course.grading.script import PartialCredit, Step
from ldlab.course.grading.text import readable

CELLS_OF_TIME = 20  # A whole notebook may take as long as this many cells at their limit.

_STOPPED = {
    TIMEOUT: "It did not finish in time. Is there an endless loop?",
    MEMORY: "It used more memory than is allowed.",
    DIED: "Python itself stopped while this ran.",
    "StdinNotImplementedError": "It waits for input(), and nobody is there to type.",
    "SystemExit": "It calls exit().",
}
_PLAIN_NAMES = {"StdinNotImplementedError": "input()", "SystemExit": "exit()"}
_RIGHT_BY_ITSELF = "Right, once the earlier function that it calls is put right."


@dataclass
class Result:
    """`earned` and `remarks` are by cell. All but `notes` may be shown to the student."""

    earned: dict[str, float] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def note(self, step: Step, outcome: Outcome) -> None:
        error, message = readable(outcome.error)[:60], readable(outcome.message)[:300]
        if outcome.skipped:
            self.notes.append(f"skipped {outcome.skipped} in {step.name}")
        if step.points is not None:
            share_if_wrong = outcome.share if isinstance(step, PartialCredit) else 0
            share = share_if_wrong if error else 1
            earned, before = round(share * step.points, 2), self.earned.get(step.name)
            if before is not None and earned < before:
                return  # A second try never costs points.
            self.earned[step.name] = earned
            if before is not None and not error:
                self.remarks[step.name] = _RIGHT_BY_ITSELF
        if not error or (error == "NotImplementedError" and step.points is None):
            return
        if outcome.hint and (step.points is not None or error == WrongAnswer.__name__):
            self.remarks[step.name] = "\n".join(map(readable, outcome.hint.splitlines()))
        elif error in _STOPPED:
            self.remarks[step.name] = _STOPPED[error]
            self.problems.append(f"{_PLAIN_NAMES.get(error, error)} in {step.name}")
        elif step.points is None:
            self.remarks[step.name] = f"{error}: {message}"
            self.problems.append(f"{error} in {step.name}")
        elif error == "NameError":
            self.remarks[step.name] = "The answer is not defined. Was it renamed, or did it fail?"
            self.problems.append(f"answer not defined for {step.name}")
        elif error == "NotImplementedError":
            self.remarks[step.name] = UNANSWERED.message
        else:
            # The message of any other error in a test could quote the test.
            self.remarks[step.name] = f"The test failed ({error})."


def run_script(
    steps: list[Step],
    limits: Limits,
    seed: int,
    shared: Shared | None = None,
    deadline: float = math.inf,
) -> Result:
    """After a cell that kills the kernel, a new one replays the harmless cells and carries on.

    No cell runs past `deadline`, a reading of `time.monotonic()`, however busy the machine is.
    """
    result, waiting = Result(), list(steps)
    harmless: list[Step] = []
    time_left = CELLS_OF_TIME * limits.seconds

    def has_time() -> bool:
        return time_left > 0 and time.monotonic() < deadline

    while waiting and has_time():
        with Kernel(limits, seed, shared or Shared()) as kernel:
            replaying = list(harmless)
            while waiting and kernel.alive and has_time():
                started, is_replay = kernel.seconds_used, bool(replaying)
                step = (replaying or waiting).pop(0)
                if step.points is not None and result.earned.get(step.name) == step.points:
                    continue  # It needs no second try.
                outcome = kernel.run(step.code, deadline=deadline)
                time_left -= kernel.seconds_used - started
                stopped = outcome.error in (TIMEOUT, MEMORY, DIED)
                if stopped or not is_replay:
                    result.note(step, outcome)
                if stopped and is_replay:
                    harmless.remove(step)
                elif not (stopped or is_replay) and step.points is None:
                    harmless.append(step)
    if waiting:
        result.problems.append(f"timeout of the whole notebook before {waiting[0].name}")
    for step in waiting:
        if step.points is not None and step.name not in result.earned:
            result.earned[step.name] = 0
            result.remarks[step.name] = "Not reached: the notebook had used up its time."
    return result
