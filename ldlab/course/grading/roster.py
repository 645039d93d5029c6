"""The class list, and which of its people each submission belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from ldlab._support.spreadsheets import Sheet, read_sheet
from ldlab._support.validation import ModelError
from ldlab.course.grading.layouts import Student
from ldlab.course.grading.text import as_typed, letters, listed

# The headers that platforms and people use for each field, as `letters` gives them
_HEADERS = {
    "name": "student name fullname studentname",
    "first": "firstname givenname first",
    "last": "lastname surname familyname last",
    "id": "sisuserid idnumber sid studentid studentnumber orgdefinedid id",
    "login": "sisloginid username login",
    "email": "emailaddress email",
    "section": "section",
    "platform_id": "identifier",  # in Moodle's grading worksheet: "Participant 1234"
}
_CANVAS_POINTS, _CANVAS_TEST_STUDENT = "pointspossible", ("studenttest", "teststudent")
# These platforms' ids are their own, and could equal some other student's number.
_INTERNAL_IDS = ("moodle", "brightspace", "canvas")


class Person(NamedTuple):
    name: str
    first: str = ""
    last: str = ""
    id: str = ""
    login: str = ""
    email: str = ""
    section: str = ""
    platform_id: str = ""
    canvas_id: str = ""

    @property
    def student(self) -> Student:
        return Student(self.name, self.canvas_id or self.id or self.login or self.email)


def _marks_the_header(field: str) -> bool:
    """Sid, First and Last are also people's names, and so do not show where the header is."""
    return letters(field) in set(" ".join(_HEADERS.values()).split()) - {"sid", "first", "last"}


def _read(path: Path) -> Sheet:
    """If no column is known, as in another language, the header is the line with most fields."""
    fields = re.split(r"[,;\t|\n]", path.read_text("utf-8-sig", errors="replace"))
    return read_sheet(path, _marks_the_header if any(map(_marks_the_header, fields)) else bool)


def _columns(path: Path, sheet: Sheet) -> dict[str, int]:
    """Where each field of a Person is, for those that the roster has."""
    headers = [letters(name) for name in sheet.columns]
    if "id" in headers and "section" in headers and headers[0] in ("student", "lastname"):
        headers[headers.index("id")] = "canvasid"
    places = {}
    for field, names in (_HEADERS | {"canvas_id": "canvasid"}).items():
        if present := [name for name in names.split() if name in headers]:
            places[field] = headers.index(present[0])
    if "name" not in places and not {"first", "last"} <= places.keys():
        raise ModelError(
            f"{path} needs a header with the column 'name', or 'first name' and 'last name', but "
            f"has {listed([repr(name) for name in sheet.columns], 8)}. If the export is in "
            "another language, rename those columns, and also any that hold 'id', 'username' or "
            "'email'"
        )
    return places


def _is_nobody(person: Person) -> bool:
    """A ruled line, or one of the rows that Canvas adds: its settings, and a trial account."""
    name = letters(person.name)
    is_trial = bool(person.canvas_id) and name in _CANVAS_TEST_STUDENT
    return not letters("".join(person)) or name == _CANVAS_POINTS or is_trial


def read_roster(path: Path, say: Callable[[str], None]) -> list[Person]:
    """It says which columns it took, since one that it does not know is passed over."""
    sheet = _read(path)
    places = _columns(path, sheet)
    people: dict[Person, None] = {}  # in order, and each once
    for line, row in sheet.rows.items():
        if any("\n" in row[i] for i in places.values()):
            raise ModelError(f"{path}, line {line}: a quote is unclosed, or a name has two lines")
        if all(letters(row[i]) == letters(sheet.columns[i]) for i in places.values()):
            continue  # The header comes again where two lists were joined.
        # Brightspace puts # before ids.
        given = {field: as_typed(row[i]).lstrip("#") for field, i in places.items()}
        name = given.pop("name", "") or f"{given.get('first', '')} {given.get('last', '')}".strip()
        person = Person(name, **given)
        if _is_nobody(person):
            continue
        if not name:
            raise ModelError(f"{path}, line {line} has no name")
        people[person] = None
    for student, count in Counter(person.student for person in people).items():
        if count > 1:
            raise ModelError(f"{path} has {student.name} on {count} rows that differ")
    if not people:
        raise ModelError(f"{path} names no students")
    taken = [repr(name) for i, name in enumerate(sheet.columns) if i in places.values()]
    report = f"On the roster: {len(people)}, from the columns {', '.join(taken)}."
    if others := [repr(name) for i, name in enumerate(sheet.columns) if i not in places.values()]:
        report += f" Not read: {listed(others)}."
    say(report)
    return list(people)


def _spellings(name: str) -> set[str]:
    """With the family name first or last, since Canvas writes Jane Doe as doejane."""
    words = [letters(word) for word in re.split(r"[\s,_.]+", name)]
    return {"".join(words[i:] + words[:i]) for i in range(len(words))} - {""}


def match_roster(
    people: list[Person], students: Collection[Student], platform: str
) -> dict[Student, Person]:
    """By id, else by name. A submission that could be either of two people's is neither's."""
    by_id, by_platform_id, by_name = (defaultdict[str, set[Person]](set) for _ in range(3))
    for person in people:
        for id in (person.id, person.login, person.email, person.email.partition("@")[0]):
            by_id[id.casefold().lstrip("0")].add(person)
        own = person.canvas_id if platform == "canvas" else re.sub(r"\D", "", person.platform_id)
        by_platform_id[own].add(person)
        for spelling in _spellings(person.name):
            by_name[spelling].add(person)

    def with_id(*ids: str) -> set[Person]:
        return {p for id in ids if id.strip("0") for p in by_id[id.casefold().lstrip("0")]}

    def candidates(student: Student) -> set[Person]:
        named = {person for spelling in _spellings(student.name) for person in by_name[spelling]}
        if platform in _INTERNAL_IDS and student.id:
            if platform == "canvas":
                named = {person for person in named if not person.canvas_id}
            return by_platform_id[student.id] or with_id(student.id) & named or named
        pieces = [piece for piece in re.split(r"[\s_/-]+", student.name) if len(piece) > 3]
        return with_id(student.id) or named or with_id(student.name) or with_id(*pieces)

    matched = {s: next(iter(found)) for s in students if len(found := candidates(s)) == 1}
    claims = Counter(matched.values())
    return {student: person for student, person in matched.items() if claims[person] == 1}
