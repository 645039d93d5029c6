"""Instant checks for exercises, which name the misconception behind a wrong answer."""

import copy
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from numbers import Real
from typing import Any

import numpy as np

from ldlab._support.validation import ModelError, check_choice
from ldlab.course import exercises


@dataclass(frozen=True)
class Verdict:
    """True if the answer is right. `message` says so, or says what went wrong."""

    correct: bool
    message: str

    def __bool__(self) -> bool:
        return bool(self.correct)

    def __repr__(self) -> str:
        return f"{'✓' if self.correct else '✗'} {self.message}"

    def _repr_html_(self) -> str:
        colour = "#009e73" if self.correct else "#e69f00"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:5px solid {colour};'
            f'padding:6px 10px">{escape(repr(self))}</div>'
        )


CORRECT = Verdict(True, "Correct.")
UNANSWERED = Verdict(False, "Not answered yet.")
NO_RETURN = Verdict(False, "Your function returned None. Is a `return` missing?")
NOT_A_FUNCTION = Verdict(False, "Pass the function itself, without calling it.")
_TRY_AGAIN = "Read the question once more, and the hint if it has one."


def is_blank(answer: Any) -> bool:
    return answer is None or answer is Ellipsis


def has_parts(answer: Any, count: int) -> bool:
    is_sequence = isinstance(answer, list | tuple) or getattr(answer, "ndim", 0) > 0
    return is_sequence and len(answer) == count


def _same_formula(answer: Any, expected: Any) -> bool:
    import sympy

    shapes = (getattr(formula, "shape", ()) for formula in (answer, expected))
    if not hasattr(answer, "free_symbols") or len(set(shapes)) > 1:
        return False
    # A decimal such as 1.95 stands for its fraction.
    gap = sympy.Matrix([expected - sympy.nsimplify(answer, rational=True)])
    return all(entry.equals(0) for entry in gap)


def matches(answer: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Numbers within `tolerance`, equal text, equal SymPy expressions, or a tuple of these."""
    if isinstance(expected, str):
        return isinstance(answer, str) and answer.strip().casefold() == expected.casefold()
    if getattr(expected, "free_symbols", None):
        return _same_formula(answer, expected)
    if isinstance(expected, tuple) and has_parts(answer, len(expected)):
        return all(matches(*pair, tolerance) for pair in zip(answer, expected, strict=True))
    try:
        got, wanted = np.asarray(answer, dtype=float), np.asarray(expected, dtype=float)
    except (TypeError, ValueError):
        return False
    return got.shape == wanted.shape and np.allclose(
        got, wanted, rtol=1e-6, atol=tolerance, equal_nan=True
    )


def _formula_fault(answer: Any, expected: Any) -> str:
    used, needed = (set(map(str, getattr(f, "free_symbols", ()))) for f in (answer, expected))
    if needed - used:
        return f"Your answer should depend on {' and '.join(sorted(needed - used))}."
    if used - needed:
        return f"Your answer should not depend on {' or '.join(sorted(used - needed))}."
    return ""


def _number_fault(answer: Any, expected: Any, tolerance: float) -> str:
    try:
        got, wanted = np.asarray(answer, dtype=float), np.asarray(expected, dtype=float)
    except (TypeError, ValueError):
        kind = f"an array of shape {np.shape(expected)}" if np.ndim(expected) else "a number"
        return f"Your answer should be {kind}."
    if got.shape != wanted.shape:
        return f"Your answer has shape {got.shape}; it should have shape {wanted.shape}."
    if (~np.isfinite(got) & np.isfinite(wanted)).any():
        return "Your answer holds NaN or infinity. Is something divided by zero?"
    if matches(-got, wanted, tolerance):
        return "Your answer has the right size and the wrong sign."
    wrong = ~np.isclose(got, wanted, rtol=1e-6, atol=tolerance, equal_nan=True)
    if wrong.size == 1:
        return ""
    if wrong.all():
        return "The shape is right, but every entry is off."
    first = np.argwhere(wrong)[0].tolist()
    return f"Your answer is off in {wrong.sum()} of its {wrong.size} entries, first at {first}."


def _fault(answer: Any, expected: Any, tolerance: float) -> str:
    """Which part of a wrong answer is off, if it has parts. It gives away no expected number."""
    if isinstance(expected, str):
        return "" if isinstance(answer, str) else "Your answer should be text, in quotes."
    if getattr(expected, "free_symbols", None):
        return _formula_fault(answer, expected)
    if not isinstance(expected, tuple):
        return _number_fault(answer, expected, tolerance)
    count = len(expected)
    if not has_parts(answer, count):
        return f"Your answer should have {count} parts."
    return " ".join(
        f"Part {i} of {count} is {'right' if matches(part, wanted, tolerance) else 'off'}."
        for i, (part, wanted) in enumerate(zip(answer, expected, strict=True), start=1)
    )


def _as_cases(cases: Any) -> list[tuple[Any, ...]]:
    listed = list(cases) if isinstance(cases, Iterable) else []
    if not listed or not all(isinstance(case, tuple) for case in listed):
        raise ModelError("cases must be a list of tuples of arguments, such as [(0.5,), (0.9,)]")
    return listed


def _value(given: Any, case: tuple[Any, ...] = ()) -> Any:
    """`given` itself or, if it is a function, what it returns. A SymPy symbol is no function."""
    is_function = callable(given) and not hasattr(given, "free_symbols")
    return given(*copy.deepcopy(case)) if is_function else given


@dataclass(frozen=True, repr=False)
class Exercise:
    """A question's right answer, and a hint for each wrong answer that you expect.

    `solution` is a number, an array, text, a SymPy expression, or a tuple of these. `mistakes`
    maps each hint to the wrong answer that earns it. Numbers may be off by `tolerance`.

    To ask for a function, give `cases`: a list of tuples of arguments to try it on. The solution
    and the mistakes are then functions too.

    In place of any value that takes time to compute, give a function of no arguments.
    """

    solution: Any
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    cases: Iterable[tuple[Any, ...]] | Callable[[], Iterable[tuple[Any, ...]]] | None = None
    tolerance: float = 1e-6

    def __post_init__(self) -> None:
        if not isinstance(self.mistakes, Mapping) or not all(
            isinstance(hint, str) for hint in self.mistakes
        ):
            raise ModelError('mistakes must map each hint to a wrong answer, as {"Too big.": 9}')
        if not isinstance(self.tolerance, Real) or not 0 <= float(self.tolerance) < np.inf:
            raise ModelError(f"tolerance must be a number from 0 up, not {self.tolerance!r}")
        if is_blank(self.solution):
            raise ModelError("the exercise needs a solution")
        if self.cases is None:
            return
        if not all(map(callable, [self.solution, *self.mistakes.values()])):
            raise ModelError("with cases, the solution and each mistake must be functions")
        if not callable(self.cases):
            object.__setattr__(self, "cases", _as_cases(self.cases))

    def __call__(self, answer: Any) -> Verdict:
        if is_blank(answer):
            return UNANSWERED
        if self.cases is None:
            return self._judge([()], [answer])
        if not callable(answer):
            return NOT_A_FUNCTION
        cases = _as_cases(_value(self.cases))
        try:
            # Copies, so that an answer that changes its arguments cannot change the solution's.
            results = [answer(*copy.deepcopy(case)) for case in cases]
        except NotImplementedError:
            return UNANSWERED
        except Exception as error:
            return Verdict(False, f"Your function raised {type(error).__name__}: {error}")
        if any(result is None for result in results):
            return NO_RETURN
        return UNANSWERED if all(map(is_blank, results)) else self._judge(cases, results)

    def _judge(self, cases: list[tuple[Any, ...]], results: list[Any]) -> Verdict:
        def misses(reference: Any) -> Iterator[tuple[Any, Any]]:
            """Each result that differs from the reference's, beside that."""
            pairs = zip(results, (_value(reference, case) for case in cases), strict=True)
            return (pair for pair in pairs if not matches(*pair, self.tolerance))

        if not (wrong := list(misses(self.solution))):
            return CORRECT
        for hint, mistake in self.mistakes.items():
            if not any(misses(mistake)):
                return Verdict(False, hint)
        message = _fault(*wrong[0], self.tolerance) or _TRY_AGAIN
        if len(wrong) < len(cases):
            right = len(cases) - len(wrong)
            message = f"Your function is right on {right} of {len(cases)} inputs. {message}"
        return Verdict(False, f"Not yet. {message}")


def _built_in(name: str) -> Callable[[Any], Verdict]:
    lesson, _, exercise = name.partition(".")
    check_choice("lesson", lesson, (m.name for m in pkgutil.iter_modules(exercises.__path__)))
    known = importlib.import_module(f"{exercises.__name__}.{lesson}").EXERCISES
    check_choice("exercise", exercise, known)
    return known[exercise]


def check(name: str | Callable[[Any], Verdict], answer: Any) -> Verdict:
    """Check the answer to an exercise, as in `check("tmaze.closing_length", 3)`.

    In place of a built-in exercise's name, give your own `Exercise`. For a question with many
    right answers, give a function that takes the answer and returns a `Verdict`.
    """
    judge = name if callable(name) else _built_in(str(name))
    if isinstance(judge, Exercise):
        return judge(answer)
    try:
        verdict = UNANSWERED if is_blank(answer) else judge(answer)
    except ModelError as error:  # the answer is not a valid policy, memory or model
        return Verdict(False, str(error))
    if not isinstance(verdict, Verdict):
        raise ModelError("the exercise's function must return Verdict(correct, message)")
    return verdict
