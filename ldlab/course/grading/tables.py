"""The class's grades as tables: ldlab's own, those that Canvas and Moodle import, and a summary."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from ldlab._support.spreadsheets import no_formula
from ldlab._support.text_tables import aligned
from ldlab.course.grading.feedback import NOT_ANSWERED, NOT_CORRECT, final_words
from ldlab.course.grading.grades import Grade
from ldlab.course.grading.roster import Person
from ldlab.course.grading.text import as_text, csv_text, listed, number

_MISTAKES_SHOWN = 10


def all_notes(grade: Grade) -> list[str]:
    notes = grade.notes + grade.result.notes
    if grade.overridden:
        notes.append(f"overridden: {listed(grade.overridden)}")
    return list(dict.fromkeys(notes))


def _grade_row(grade: Grade, feedback_file: str) -> dict[str, str]:
    automatic, written = sum(grade.master.tests.values()), sum(grade.master.written.values())
    return {
        "student": as_text(grade.student.name),
        "score": number(grade.score),
        "max_score": number(automatic),
        "status": as_text(grade.status),
        "written_score": number(grade.written_score),
        "written_max": number(written),
        "total": number(grade.total),
        "total_max": number(automatic + written),
        "id": as_text(grade.student.id),
        "notes": as_text("; ".join(all_notes(grade))),
        "file": as_text(grade.file),
        "feedback": as_text(feedback_file),
    }


def grade_table(grades: Sequence[Grade], feedback_files: Sequence[str]) -> str:
    rows = [_grade_row(*pair) for pair in zip(grades, feedback_files, strict=True)]
    return csv_text([rows[0].keys(), *(row.values() for row in rows)])


def _person(grade: Grade, platform: str) -> Person:
    """Without a roster, only some platforms' file names hold an id that a gradebook knows."""
    person, (name, id) = grade.person or Person(grade.student.name), grade.student
    if platform == "canvas" and grade.file and name != f"anon_{id}":
        return person._replace(canvas_id=person.canvas_id or id)
    if platform == "gradescope" and not grade.person:
        return person._replace(**{"email" if "@" in id else "id": id})
    return person


def canvas_table(grades: Sequence[Grade], title: str, platform: str) -> str:
    """Canvas finds a student by ID, else by an SIS id, else by name."""
    most = max(sum(grade.master.out_of.values()) for grade in grades)
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title],
        ["Points Possible", "", "", "", "", number(most)],
    ]
    for grade in grades:
        person = _person(grade, platform)
        who = person.name, person.canvas_id, person.id, person.login, person.section
        rows.append([*who, number(grade.total)])
    return csv_text([no_formula(field) for field in row] for row in rows)


def moodle_table(grades: Sequence[Grade], title: str, platform: str) -> str | None:
    """Moodle cannot find a student by name, so those with no other key are left out."""
    rows = []
    for grade in grades:
        person = _person(grade, platform)
        if person.id or person.email or person.login:
            first, _, last = person.name.rpartition(" ")
            if "," in person.name:
                last, first = map(str.strip, person.name.split(",", 1))
            who = person.first or first, person.last or last, person.id, person.login, person.email
            rows.append([*map(no_formula, who), number(grade.total) or "-"])
    header = ["First name", "Last name", "ID number", "Username", "Email address"]
    return csv_text([[*header, no_formula(title)], *rows]) if rows else None


def commonest_mistakes(grades: Sequence[Grade]) -> list[str]:
    """A hint that several questions share counts each student once."""
    students: Counter[str] = Counter()
    where: dict[str, dict[str, None]] = {}
    for grade in grades:
        hints = set()
        for name, most in grade.master.tests.items():
            hint = final_words(grade.result.remarks.get(name, "")).partition("\n")[0]
            if hint not in ("", NOT_ANSWERED, NOT_CORRECT) and grade.result.earned[name] < most:
                hints.add(hint)
                where.setdefault(hint, {})[grade.master.labels[name]] = None
        students.update(sorted(hints))
    return [
        f"{count:4}  {', '.join(where[hint])}: {hint}"
        for hint, count in students.most_common(_MISTAKES_SHOWN)
    ]


def summary(grades: Sequence[Grade]) -> str:
    """The mistakes that the class made most, and how it did on each question."""
    graded = [grade for grade in grades if grade.script]
    points: dict[tuple[str, float], list[float]] = {}
    for grade in graded:
        for name, most in grade.master.out_of.items():
            marks = points.setdefault((grade.master.labels[name], most), [])
            if (mark := grade.points(name)) is not None:
                marks.append(mark)
    lines = [f"Notebooks graded: {len(graded)}", "", "Commonest mistakes, by number of students"]
    lines += commonest_mistakes(graded) or ["None was recognised."]
    rows: list[Sequence[object]] = [("Question", "Out of", "Mean", "Full", "Marked")]
    for (label, most), marks in points.items():
        mean = f"{fmean(marks):.1f}" if marks else "-"
        rows.append((label, number(most), mean, marks.count(most), len(marks)))
    return "\n".join([*lines, "", aligned(rows), ""])
