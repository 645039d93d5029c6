"""One student's grade, and the choice of the notebook that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ldlab.course.assignments.master import Master
from ldlab.course.grading.cells import Cell, Unusable
from ldlab.course.grading.layouts import Student
from ldlab.course.grading.marks import Mark
from ldlab.course.grading.roster import Person
from ldlab.course.grading.scoring import Result
from ldlab.course.grading.script import Script, read_script
from ldlab.course.grading.submissions import Handed
from ldlab.course.grading.text import readable

NO_SUBMISSION = "no submission"


@dataclass
class Grade:
    """`script` is None if nothing could be graded. `marks` has what a person gave, by question."""

    student: Student
    master: Master
    file: str = ""
    script: Script | None = None
    result: Result = field(default_factory=Result)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    marks: dict[str, Mark] = field(default_factory=dict)
    person: Person | None = None
    is_absent: bool = False  # known to have handed in nothing

    @property
    def status(self) -> str:
        return "; ".join(dict.fromkeys(self.problems + self.result.problems)) or "ok"

    def answer(self, question: str) -> list[Cell] | None:
        """No cells if it was left blank, and None if it is lost."""
        return (self.script.answers | self.script.tested).get(question) if self.script else None

    def points(self, question: str) -> float | None:
        """None for a written answer that awaits its mark."""
        given = self.marks.get(question, Mark()).points
        if given is None and (question in self.master.tests or self.is_absent):
            return self.result.earned.get(question, 0)
        return given

    @property
    def overridden(self) -> list[str]:
        marked = {question for question, mark in self.marks.items() if mark.points is not None}
        return [question for question in self.master.tests if question in marked]

    @property
    def score(self) -> float:
        return sum(self.points(question) or 0 for question in self.master.tests)

    @property
    def written_score(self) -> float | None:
        marks = [self.points(question) for question in self.master.written]
        is_known = None not in marks and (self.script or self.is_absent or marks or self.overridden)
        return sum(filter(None, marks)) if is_known else None

    @property
    def total(self) -> float | None:
        return None if self.written_score is None else self.score + self.written_score


def _usefulness(grade: Grade) -> int:
    """A notebook with answers is better than a blank one, and that than a broken one."""
    if grade.script is None:
        return 0
    return 2 if grade.script.answered else 1


def choose_notebook(student: Student, files: list[Handed], editions: Sequence[Master]) -> Grade:
    """The latest notebook that holds answers to this set; failing that, the latest blank one."""
    notebooks = [file for file in files if file.is_notebook]
    if not notebooks:
        others = ", ".join(readable(file.path.name) for file in files[:3]) or "no files"
        late = ["late"] if any(file.late for file in files) else []
        return Grade(student, editions[0], problems=[f"no notebook: found {others}"], notes=late)
    grades = []
    for file in notebooks:
        grade = Grade(student, editions[0], readable(file.path.name))
        if file.late:
            grade.notes.append("late")
        try:
            grade.script = script = read_script(file.path, editions)
            grade.master = script.master
            grade.problems += script.problems
            if not script.answered:
                grade.problems.append("no answers")
            grade.notes += script.notes
        except Unusable as reason:
            grade.problems.append(str(reason))
        grades.append((grade, file))
    best, file = max(grades, key=lambda pair: _usefulness(pair[0]))
    if len(grades) > 1:
        newest = grades[0][0]
        latest = "" if best is newest else f" (the latest: {newest.problems[-1]})"
        has_twin = len({other.entry for grade, other in grades if grade.file == best.file}) > 1
        taken = f"{file.entry}/{best.file}" if has_twin else best.file
        best.problems.append(f"{len(grades)} notebooks: took {taken}{latest}")
    return best
