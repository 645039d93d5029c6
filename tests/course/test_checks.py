"""Writing an exercise, and what it says about a wrong answer."""

import numpy as np
import pytest
import sympy

from ldlab import ModelError, as_memory, envs
from ldlab.course import Exercise, Verdict, check
from ldlab.course.checks import NO_RETURN, UNANSWERED

x, y = sympy.symbols("x y")
TABLE = np.array([[1.25, 2.5], [3.75, 7.125]])


@pytest.mark.parametrize(
    ("expected", "answer", "message"),
    [
        (TABLE, [[1.25, 2.5], [0, 7.125]], "off in 1 of its 4 entries, first at [1, 0]"),
        (TABLE, TABLE + 1, "every entry is off"),
        (TABLE, -TABLE, "wrong sign"),
        (TABLE, TABLE * np.nan, "NaN"),
        (TABLE, [1, 2], "has shape (2,); it should have shape (2, 2)"),
        (TABLE, [[1], [2, 3]], "should be an array of shape (2, 2)"),
        (7.125, "seven", "should be a number"),
        (7.125, 7, "Read the question"),
        ((1.25, 7.125), (1.25, 0), "Part 1 of 2 is right. Part 2 of 2 is off."),
        ((1.25, 7.125), 1.25, "should have 2 parts"),
        ((1.25, 7.125), np.array([1.25, 0]), "Part 1 of 2 is right. Part 2 of 2 is off."),
        (("up", 7.125), ("up", 0), "Part 1 of 2 is right. Part 2 of 2 is off."),
        (x * y, 2 * x, "should depend on y"),
        (x, x + y, "should not depend on y"),
        ("W", 3, "should be text"),
    ],
)
def test_the_part_that_is_off_is_named_without_giving_it_away(expected, answer, message):
    verdict = check(Exercise(expected), answer)
    assert not verdict and message in verdict.message and "7.125" not in verdict.message


@pytest.mark.parametrize(
    ("right", "wrong"),
    [(0.81, 0.9), ("up", "down"), (x, y), (("up", 1), ("up", 2)), (TABLE, TABLE.T)],
)
def test_an_exercise_is_written_with_plain_values(right, wrong):
    exercise = Exercise(right, {"A hint.": wrong})
    assert check(exercise, right)
    assert check(exercise, wrong) == Verdict(False, "A hint.")
    assert check(exercise, ...) == UNANSWERED


def test_a_question_with_many_right_answers_is_judged_by_a_function():
    def has_two_states(memory):
        return Verdict(np.bool_(as_memory(envs.tmaze(), memory).shape[1] == 2), "Count them.")

    assert check(has_two_states, {"red": 1}) and not check(has_two_states, {"red": 2})
    assert check(has_two_states, ...) == UNANSWERED
    assert "purple" in check(has_two_states, {"purple": 1}).message
    with pytest.raises(ModelError, match="must return Verdict"):
        check(lambda answer: True, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"solution": ...}, "needs a solution"),
        ({"solution": 1, "mistakes": {2: "Too big."}}, "each hint to a wrong answer"),
        ({"solution": 1, "tolerance": -1}, "tolerance"),
        ({"solution": 1, "cases": [(1,)]}, "must be functions"),
        ({"solution": abs, "cases": [1, 2]}, "list of tuples"),
        ({"solution": abs, "cases": []}, "list of tuples"),
    ],
)
def test_a_slip_in_an_exercise_is_named_when_it_is_written(arguments, cause):
    with pytest.raises(ModelError, match=cause):
        Exercise(**arguments)


def test_a_function_that_is_sometimes_right_is_told_how_often():
    absolute = Exercise(abs, cases=[(1,), (2,), (-3,)])
    assert "right on 2 of 3 inputs" in absolute(lambda number: number).message


def test_a_missing_return_is_not_taken_for_no_answer():
    def forgets(pi, other, size):
        pi += size * (other - pi)

    def forgets_in_one_branch(pi, other, size):
        if size < 0.2:
            return pi + size * (other - pi)

    assert check("theorem.nudge", forgets) == NO_RETURN
    assert check("theorem.nudge", forgets_in_one_branch) == NO_RETURN
    assert check("theorem.nudge", lambda *_: ...) == UNANSWERED
