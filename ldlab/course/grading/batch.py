"""Grading a class: from a folder of submissions to grades, feedback and the marker's files."""

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import joblib
import psutil

from ldlab._support.files import write_atomically
from ldlab.course.assignments.master import Master
from ldlab.course.grading import tables
from ldlab.course.grading.book import BOOK, MARKING_NOTEBOOK, marking_book, marking_notebook
from ldlab.course.grading.cells import Unusable
from ldlab.course.grading.feedback import feedback_page
from ldlab.course.grading.grades import NO_SUBMISSION, Grade, choose_notebook
from ldlab.course.grading.kernel import Limits
from ldlab.course.grading.marks import MARKS, MarkSheet, fingerprint
from ldlab.course.grading.record import Record
from ldlab.course.grading.roster import Person, match_roster, read_roster
from ldlab.course.grading.script import read_script
from ldlab.course.grading.submissions import Submissions, find_submissions, unzip
from ldlab.course.grading.text import file_name, listed, number

Say = Callable[[str], None]

_LAYOUTS = {"files": "one for each file", "folders": "one for each folder or file"}


class Options(NamedTuple):
    limits: Limits
    seed: int | None
    rerun: bool
    platform: str | None
    roster: Path | None
    jobs: int | None


def _usual_jobs(limits: Limits) -> int:
    """One for each core, unless that many kernels at their limit would fill the memory."""
    room = psutil.virtual_memory().total / 2**20 // limits.megabytes
    return max(1, min(joblib.cpu_count(), int(room)))


def _read_class(
    editions: Sequence[Master], source: Path, out: Path, options: Options, say: Say
) -> tuple[Submissions, list[Grade]]:
    def is_answered(path: Path) -> bool:
        with contextlib.suppress(Unusable):
            return read_script(path, editions).answered
        return False

    skip = {path.resolve() for path in (out, options.roster) if path}
    with tempfile.TemporaryDirectory(prefix="ldlab") as scratch:
        if source.is_file() and source.suffix.lower() == ".zip":
            source = unzip(source, Path(scratch, source.name))
        found = find_submissions(source, skip, options.platform, editions[0].name, is_answered)
        grades = [choose_notebook(who, files, editions) for who, files in found.files.items()]
    how = _LAYOUTS.get(found.platform, f"named as {found.platform.title()} names them")
    say(f"Students: {len(grades)}, {how} (--platform {found.platform}).")
    if found.by_name:
        say(f"Not named in that way, and taken as students of their own: {listed(found.by_name)}.")
    for name in found.ignored:
        say(f"Ignored {name}, which is no submission.")
    return found, grades


def _apply_roster(grades: list[Grade], people: list[Person], platform: str, say: Say) -> None:
    matched = match_roster(people, [grade.student for grade in grades], platform)
    strangers = [grade for grade in grades if grade.student not in matched]
    for grade in grades:
        grade.person = matched.get(grade.student)
        if grade.person is None:
            grade.notes.append("not matched with the roster")
    if strangers:
        say(
            f"Not matched with the roster: {listed([grade.student.name for grade in strangers])}. "
            "Until they are, those with no submission get no total."
        )
    present = set(matched.values())
    for person in people:
        if person not in present:
            absent = Grade(person.student, grades[0].master, problems=[NO_SUBMISSION])
            absent.person, absent.is_absent = person, not strangers
            grades.append(absent)


def _settle_editions(grades: list[Grade]) -> None:
    """Those who have no notebook go with the edition that most of the class used."""
    used = [grade.master for grade in grades if grade.script]
    usual = mode(used or [grades[0].master])
    for grade in grades:
        if not grade.script:
            grade.master = usual
        elif grade.master is not usual:
            grade.notes.append(f"edition {grade.master.edition} of the handout")


def _enter_marks(grades: list[Grade], found: Submissions, sheet: MarkSheet, say: Say) -> None:
    sheet.reload()  # Somebody may have gone on marking meanwhile.
    sheet.adopt_strays(
        {g.student: [file.entry for file in found.files.get(g.student, [])] for g in grades}
    )
    for grade in grades:
        for question in grade.master.out_of:
            needs_row = grade.script is not None and question in grade.master.written
            digest = fingerprint(grade.answer(question))
            grade.marks[question] = sheet.entry(
                grade.student, grade.master, question, digest, needs_row
            )
    if idle := sheet.save(dict.fromkeys(q for grade in grades for q in grade.master.out_of)):
        say(
            f"These lines of {sheet.path} do not count: {listed([*map(str, idle)], 10)}. "
            "The answer has changed, or there is no such student or question."
        )


def _feedback_names(grades: list[Grade]) -> list[str]:
    """Names that differ even where the file system ignores case."""
    names: dict[str, str] = {}
    for grade in grades:
        stem = f"{file_name(' '.join(grade.student))}-{file_name(grade.master.name)}"
        name, copies = f"{stem}.html", 1
        while name.casefold() in names:
            copies += 1
            name = f"{stem}-{copies}.html"
        names[name.casefold()] = name
    return list(names.values())


def _write_results(grades: list[Grade], platform: str, out: Path, record: Record, say: Say) -> None:
    def write(path: Path, text: str) -> None:
        if kept := record.write(path, text):
            say(f"{path} held something that this command had not written. It is kept as {kept}.")

    folder, title, names = record.folder, grades[0].master.name, _feedback_names(grades)
    for grade, name in zip(grades, names, strict=True):
        write(folder / "feedback" / name, feedback_page(grade))
    record.remove_outdated(folder / "feedback", set(names))
    files = {
        BOOK: marking_book(grades),
        "summary.txt": tables.summary(grades),
        "canvas.csv": tables.canvas_table(grades, title, platform),
    }
    if moodle := tables.moodle_table(grades, title, platform):
        files["moodle.csv"] = moodle
    elif platform == "moodle":
        say("For a gradebook that Moodle can import, give a --roster with a column 'email'.")
    for name, text in files.items():
        write(folder / name, text)
    record.remove_outdated(folder, files)
    if not (folder / MARKING_NOTEBOOK).exists():
        write_atomically(folder / MARKING_NOTEBOOK, marking_notebook())
    write(out, tables.grade_table(grades, names))


def _report(grades: list[Grade], out: Path, folder: Path, say: Say) -> None:
    for grade in grades:
        remarks = tables.all_notes(grade)
        if grade.status != "ok":
            remarks.insert(0, grade.status)
        if remarks:
            score = f"{number(grade.score)} of {number(sum(grade.master.tests.values()))}"
            say(f"{grade.student.name}: {score}, {'; '.join(remarks)}")
    if mistakes := tables.commonest_mistakes(grades)[:3]:
        say("\n".join(["Commonest mistakes, by number of students:", *mistakes]))
    say(f"Wrote {out}. The feedback, the gradebooks and a summary are in {folder}.")
    if troubled := sum(grade.status != "ok" for grade in grades):
        say(f"{troubled} of {len(grades)} need a look: see the status column.")
    marks = [g.points(name) for g in grades if g.script for name in g.master.written]
    if unmarked := marks.count(None):
        say(
            f"{unmarked} written answers await marks. Open {folder / MARKING_NOTEBOOK} in "
            f"JupyterLab, or fill in {folder / MARKS}, and run this command again for the totals."
        )


def grade_class(
    editions: Sequence[Master], submissions: Path, out: Path, options: Options, say: Say
) -> None:
    """Each notebook is graded by the edition of the master that it was made from."""
    folder = out.with_name(f"{out.stem}-{file_name(editions[0].name)}")
    # A fault in any of these should show before the notebooks are run.
    people = read_roster(options.roster, say) if options.roster else None
    record = Record(folder, options.seed, options.rerun)
    sheet = MarkSheet(folder / MARKS)
    found, grades = _read_class(editions, submissions, out, options, say)
    if people:
        _apply_roster(grades, people, found.platform, say)
    _settle_editions(grades)
    grades.sort(key=lambda grade: (grade.student.name.casefold(), grade.student))
    most: dict[str, float] = {}  # Editions may give one question different points.
    for grade in grades:
        for question, points in grade.master.out_of.items():
            most[question] = max(points, most.get(question, 0))
    sheet.check(most)

    say(f"Grading {editions[0].name} with seed {record.seed}.")
    with record:
        scripts = [(grade, grade.script.steps) for grade in grades if grade.script]
        jobs = options.jobs or _usual_jobs(options.limits)
        results = record.results([steps for _, steps in scripts], options.limits, jobs)
        for (grade, _), result in zip(scripts, results, strict=True):
            grade.result = result
        _enter_marks(grades, found, sheet, say)
        _write_results(grades, found.platform, out, record, say)
    _report(grades, out, folder, say)
