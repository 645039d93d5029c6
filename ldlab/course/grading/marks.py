"""marks.csv, in which a person marks written answers and overrides automatic scores."""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ldlab._support.files import write_atomically
from ldlab._support.spreadsheets import Sheet, read_sheet
from ldlab._support.validation import ModelError
from ldlab.course.assignments.master import Master
from ldlab.course.grading.cells import Cell
from ldlab.course.grading.layouts import Student
from ldlab.course.grading.text import as_text, as_typed, csv_text, letters, number

MARKS = "marks.csv"
_COLUMNS = ("student", "id", "question", "out_of", "mark", "comment", "answer")
_BLANK, _LOST = "blank", "lost"
_ONCE_LOST = "missing"  # the first release's word for an answer that it could not find
_NUMBER = re.compile(r"\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)
# The end of another row, inside a field: an unclosed quote has taken that row in.
_ROW_INSIDE = re.compile(
    r"\n.*[,;\t|]\"?(text-[0-9a-f]{8}|blank|lost|missing)\"?([,;\t|].*)?$", re.M
)


class Mark(NamedTuple):
    points: float | None = None
    comment: str = ""


def fingerprint(answer: list[Cell] | None) -> str:
    """It ties a mark to the words that were marked, so a resubmitted answer is marked afresh."""
    if not answer:
        return _LOST if answer is None else _BLANK
    content = [(cell.source, cell.raw.get("attachments") or None) for cell in answer]
    return "text-" + hashlib.sha256(ascii(content).encode()).hexdigest()[:8]


def _column(header: str) -> str:
    return "_".join(header.lower().split())


def _who(name: str, id: str) -> Student:
    return Student(as_typed(name), as_typed(id))


def _first_mark(digest: str) -> str:
    """What a new row holds: a blank answer needs no marker."""
    return "0" if digest == _BLANK else ""


def parse_mark(text: str, most: float) -> float | None:
    text = text.strip()
    if not text:
        return None
    mark = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else -1
    if not 0 <= mark <= most:
        raise ModelError(f"the mark {text!r} is not a number from 0 to {most:g}")
    return mark


@dataclass(eq=False)
class _Row:
    fields: dict[str, str]
    others: list[str]  # in the marker's own columns
    line: int = 0
    counts: bool = False  # whether `entry` has taken it for a present answer

    @property
    def student(self) -> Student:
        return _who(self.fields["student"], self.fields["id"])

    @property
    def answer(self) -> str:
        return self.fields["answer"].strip().lower()

    @property
    def has_work(self) -> bool:
        """Whether a person has typed anything into this row."""
        has_mark = self.fields["mark"].strip() not in ("", _first_mark(self.answer))
        return has_mark or any([self.fields["comment"], *self.others])


class MarkSheet:
    """It keeps every row that a person has filled in, and backs up a file before replacing it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ours: bytes | None = None
        self.reload()

    def reload(self) -> None:
        self._sheet = Sheet(list(_COLUMNS), {})
        if self.path.exists():
            self._sheet = read_sheet(self.path, lambda name: _column(name) in _COLUMNS)
        names = [_column(name) for name in self._sheet.columns]
        for column in _COLUMNS:
            if names.count(column) != 1:
                fault = "repeats" if column in names else "lacks"
                raise ModelError(f"the header of {self.path} {fault} the column {column!r}")
        self._names = names
        self._rows: list[_Row] = []
        for line, fields in self._sheet.rows.items():
            if any(map(_ROW_INSIDE.search, fields)):
                raise ModelError(
                    f"{self.path}, line {line}: a quote is unclosed, and takes in rows"
                )
            named = list(zip(names, fields, strict=True))
            others = [field for name, field in named if name not in _COLUMNS]
            self._rows.append(_Row({n: f for n, f in named if n in _COLUMNS}, others, line))
        self._by_student: dict[Student, list[_Row]] = defaultdict(list)
        self._adopted: dict[Student, list[_Row]] = defaultdict(list)
        for row in self._rows:
            self._by_student[row.student].append(row)

    def check(self, out_of: Mapping[str, float]) -> None:
        """Refuse any mark that is out of range, before the notebooks are run."""
        for row in self._rows:
            if (question := row.fields["question"].strip()) in out_of:
                self._mark(row, out_of[question])

    def _mark(self, row: _Row, most: float) -> Mark:
        try:
            return Mark(parse_mark(row.fields["mark"], most), row.fields["comment"])
        except ModelError as error:
            raise ModelError(f"{self.path}, line {row.line}: {error}") from None

    def adopt_strays(self, entries: Mapping[Student, Collection[str]]) -> None:
        """Match each row whose student is unknown with the students whom it could mean.

        Its name may have been typed loosely, or come from another --platform.
        `entries` has the names of each student's files.
        """
        present = {_who(*student) for student in entries}
        spelt = {
            student: (letters(student.name), letters(student.id), [*map(letters, files)])
            for student, files in entries.items()
        }
        for who in [who for who in self._by_student if who not in present and any(who)]:
            name, id, rows = letters(who.name), letters(who.id), self._by_student[who]
            meant = [
                student
                for student, (their_name, their_id, files) in spelt.items()
                if (name in ("", their_name) and id in ("", their_id))
                or {name, f"{name}ipynb"} & set(files)
            ]
            if len(meant) != 1:
                # On weaker evidence, a row counts only for the very words that were marked.
                rows = [row for row in rows if row.answer.startswith("text-")]
                meant = [
                    student
                    for student, (_, their_id, files) in spelt.items()
                    if (id and id == their_id) or any(f.startswith(name + id) for f in files)
                ]
            for student in meant:
                self._adopted[_who(*student)] += rows

    def _find(self, student: Student, spellings: Collection[str], digest: str) -> _Row | None:
        """The row that a person filled in, if there is one. One that they added has no digest."""
        who = _who(*student)
        own, adopted = (
            [row for row in rows if letters(row.fields["question"]) in spellings and not row.counts]
            for rows in (self._by_student[who], self._adopted[who])
        )
        digests = [digest, ""]
        if not any(row.answer == digest for row in own):
            digests.append(_ONCE_LOST)
        own, adopted = ([row for row in rows if row.answer in digests] for rows in (own, adopted))
        filled = [row for row in own if row.has_work] or [row for row in adopted if row.has_work]
        if len(filled) > 1:
            raise ModelError(
                f"{self.path}, line {filled[1].line} repeats {filled[0].fields['question']} of "
                f"{student.name}, which is on line {filled[0].line}"
            )
        return next(iter(filled or own), None)

    def entry(
        self, student: Student, master: Master, question: str, digest: str, add: bool
    ) -> Mark:
        """The mark for this answer. With `add`, a new answer gets a row, and a blank one a 0."""
        spellings = {question, question.removesuffix("-test"), master.labels[question]}
        taken = {letters(name) for name in master.out_of if name != question}
        row = self._find(student, set(map(letters, spellings)) - taken, digest)
        if row is None and not add:
            return Mark()
        if row is None:
            row = _Row(dict.fromkeys(_COLUMNS, ""), [""] * (len(self._names) - len(_COLUMNS)))
            row.fields["mark"] = _first_mark(digest)
            self._rows.append(row)
        most = master.out_of[question]
        row.fields.update(student=student.name, id=student.id, question=question)
        row.fields.update(out_of=number(most), answer=digest)
        row.counts = True
        return self._mark(row, most)

    def _marked_row(self, student: Student, question: str, digest: str) -> _Row:
        row = self._find(student, [letters(question)], digest)
        if row is None:
            raise ModelError(
                f"{self.path} has no row for this answer; run `ldlab grade`, then this cell"
            )
        return row

    def get(self, student: Student, question: str, digest: str) -> tuple[str, str]:
        """The mark and the comment, as they were typed."""
        fields = self._marked_row(student, question, digest).fields
        return fields["mark"], fields["comment"]

    def put(self, student: Student, question: str, digest: str, **fields: str) -> None:
        """Change one row, and keep whatever another marker has saved meanwhile."""
        self.reload()
        self._marked_row(student, question, digest).fields.update(fields)
        self._write()

    def save(self, questions: Collection[str]) -> list[int]:
        """Tidy and save the sheet. Returns the lines of the filled-in rows that do not count."""
        order = {question: i for i, question in enumerate(questions)}
        self._rows = sorted(
            (row for row in self._rows if row.counts or row.has_work),
            key=lambda row: (
                order.get(row.fields["question"], len(order)),
                row.student.name.casefold(),
            ),
        )
        for row in self._rows:
            row.fields.update(student=as_text(row.fields["student"]), id=as_text(row.fields["id"]))
        self._write()
        lines, line = [], self._sheet.above.count("\n") + 2
        for row in self._rows:
            if not row.counts:
                lines.append(line)
            line += 1 + "".join(self._in_order(row)).count("\n")
        return lines

    def _in_order(self, row: _Row) -> list[str]:
        others = iter(row.others)
        return [row.fields[name] if name in _COLUMNS else next(others) for name in self._names]

    def _write(self) -> None:
        table = [self._sheet.columns, *map(self._in_order, self._rows)]
        # Without the byte-order mark, Excel would garble accents and save them so.
        content = (self._sheet.above + csv_text(table, self._sheet.delimiter)).encode("utf-8-sig")
        present = self.path.read_bytes() if self.path.exists() else None
        if present == content:
            return
        if present not in (None, self._ours):
            backups = (self.path.parent / f"backups/marks-{n}.csv" for n in itertools.count(1))
            write_atomically(next(path for path in backups if not path.exists()), present or b"")
        write_atomically(self.path, content)
        self._ours = content
