"""One question, judged twice: on fixed cases for the student, and on fresh ones for the grade."""

import importlib
import os
import secrets
import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ldlab._support.validation import check_choice
from ldlab.course.assignments.catalogue import NAMES
from ldlab.course.assignments.own_work import BUILDING, Watched
from ldlab.course.checks import (
    CORRECT,
    NO_RETURN,
    NOT_A_FUNCTION,
    UNANSWERED,
    Exercise,
    Verdict,
    has_parts,
    is_blank,
    matches,
)

SEED_VARIABLE = "LDLAB_GRADING_SEED"
_VISIBLE_CASES, _HIDDEN_CASES = 3, 6  # More would catch rarer mistakes, and take longer.
_BUILT_IN = "It passes the self-check, but fails on other inputs. Is a size or a number built in?"

Case = tuple[Any, ...]
Draw = Callable[[np.random.Generator], Case]


def _no_arguments(_: np.random.Generator) -> Case:
    return ()


@dataclass(frozen=True, repr=False)
class PartlyRight(Verdict):
    """The verdict on a wrong answer of several parts. `right` names those that are right."""

    right: tuple[str, ...] = ()


def _part_matches(results: list[Any], wanted: list[Any], i: int, tolerance: float) -> bool:
    pairs = zip(results, wanted, strict=True)
    return all(matches(result[i], solution[i], tolerance) for result, solution in pairs)


@dataclass(frozen=True)
class Computation:
    """The answer must agree with `solution` on the arguments that `draw` makes.

    `mistakes` is as in `Exercise`. The class's parameters reach both as keywords. If the answer
    is a tuple, `parts` names its entries, and each earns an equal share of the points.
    """

    solution: Callable[..., Any]
    mistakes: Mapping[str, Callable[..., Any]]
    draw: Draw = _no_arguments
    tolerance: float = 1e-5
    allowed: Collection[str] = BUILDING
    parts: tuple[str, ...] = ()

    def cases(self, rng: np.random.Generator, hidden: bool) -> list[Case]:
        return [self.draw(rng) for _ in range(_HIDDEN_CASES if hidden else _VISIBLE_CASES)]

    def judge(self, answer: Any, cases: list[Case], parameters: dict[str, Any]) -> Verdict:
        mistakes = {hint: partial(wrong, **parameters) for hint, wrong in self.mistakes.items()}
        solution = partial(self.solution, **parameters)
        results: list[Any] = []

        def recorded(*case: Any) -> Any:
            results.append(answer(*case))
            return results[-1]

        verdict = Exercise(solution, mistakes, lambda: cases, self.tolerance)(recorded)
        if verdict or verdict == UNANSWERED or not self.parts or len(results) < len(cases):
            return verdict
        hint = verdict.message if verdict.message in mistakes else None
        return self._by_part(results, [solution(*case) for case in cases], hint)

    def _by_part(self, results: list[Any], wanted: list[Any], hint: str | None) -> Verdict:
        if not all(has_parts(result, len(self.parts)) for result in results):
            names = ", ".join(self.parts)
            return Verdict(False, f"Return {len(self.parts)} values, in this order: {names}.")
        right, faults = [], []
        for i, part in enumerate(self.parts):
            if _part_matches(results, wanted, i, self.tolerance):
                right.append(part)
            elif _part_matches(results, wanted, i, 10 * self.tolerance):
                faults.append(f"{part} is close, but needs more decimals.")
            else:
                faults.append(f"{part} is wrong.")
        return PartlyRight(False, hint or " ".join(["Not yet.", *faults]), tuple(right))


@dataclass(frozen=True)
class Design:
    """Many answers are right: `fault(answer(n), n)` says what is wrong with one, or None.

    The hidden test tries every size, so that none is missed by luck.
    """

    fault: Callable[..., str | None]
    sizes: range
    allowed: Collection[str] = BUILDING

    def cases(self, rng: np.random.Generator, hidden: bool) -> list[Case]:
        return [(n,) for n in (self.sizes if hidden else (2, 3))]

    def judge(self, answer: Any, cases: list[Case], parameters: dict[str, Any]) -> Verdict:
        for case in cases:
            try:
                result = answer(*case)
                if is_blank(result):
                    return NO_RETURN if result is None else UNANSWERED
                fault = self.fault(result, *case, **parameters)
            except NotImplementedError:
                return UNANSWERED
            except Exception as error:
                return Verdict(False, f"Your design raised {type(error).__name__}: {error}")
            if fault:
                return Verdict(False, fault)
        return CORRECT


Question = Computation | Design


class WrongAnswer(AssertionError):
    """Its message is fit for the student to read: it holds nothing of the hidden cases."""

    def __init__(self, message: str, share: float = 0.0) -> None:
        super().__init__(message)
        self.share = share  # of the question's points


def find_question(name: str) -> Question:
    problem_set, _, question = name.partition(".")
    check_choice("problem set", problem_set, NAMES)
    known = importlib.import_module(f"{__package__}.questions.{problem_set}").QUESTIONS
    check_choice("question", question, known)
    return known[question]


def _verdict(name: str, answer: Any, seed: int | None, parameters: dict[str, Any]) -> Verdict:
    """With no seed, the cases are the fixed ones that the student sees."""
    question = find_question(name)
    if is_blank(answer):
        return UNANSWERED
    if not callable(answer):
        return NOT_A_FUNCTION
    rng = np.random.default_rng([zlib.crc32(name.encode()), 0 if seed is None else seed + 1])
    watched = Watched(answer, question.allowed)
    verdict = question.judge(watched, question.cases(rng, seed is not None), parameters)
    if watched.fatal:
        raise watched.fatal
    if watched.borrowed:
        return Verdict(False, f"This calls {watched.borrowed}, and earns nothing. Write your own.")
    return verdict


def self_check(name: str, answer: Any, **parameters: Any) -> Verdict:
    """Try an answer on a few fixed cases, and name the misconception if it is a known one."""
    return _verdict(name, answer, None, parameters)


def _right_parts(verdict: Verdict, parts: tuple[str, ...]) -> tuple[str, ...]:
    if isinstance(verdict, PartlyRight):
        return verdict.right
    return parts if verdict else ()


def hidden_test(name: str, answer: Any, **parameters: Any) -> None:
    """Raise an AssertionError unless the answer passes its self-check and fresh random cases."""
    visible = self_check(name, answer, **parameters)
    parts = getattr(find_question(name), "parts", ())
    right = _right_parts(visible, parts)
    if not visible and not right:
        raise WrongAnswer(visible.message)
    seed = int(os.environ.get(SEED_VARIABLE) or secrets.randbits(32))
    hidden = _verdict(name, answer, seed, parameters)
    if visible and hidden:
        return
    message = _BUILT_IN if visible else visible.message
    right = tuple(part for part in right if part in _right_parts(hidden, parts))
    if not right:
        raise WrongAnswer(message)
    raise WrongAnswer(f"{message}\nRight: {', '.join(right)}.", len(right) / len(parts))
