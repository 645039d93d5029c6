"""The course: exercise checks, and the lessons as files."""

from ldlab.course.checks import Exercise, Verdict, check

__all__ = ["Exercise", "Verdict", "check"]
