"""The names that learning platforms give to exported files, and which platform a folder is from."""

import contextlib
import re
from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

from ldlab._support.validation import ModelError

NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)  # browsers add these endings

_CANVAS_FILE = r"_((?P<order>\d+)_(?P<rest>.*)|(?P<sure>link|text)\.html$)"
_PATTERNS = {
    "moodle": [r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_"],
    "blackboard": [r"(?P<id>.+_(?P<name>[^_]+))_attempt_(?P<order>\d{4}(-\d\d){5})"],
    "brightspace": [r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<date>[^-]*\b\d{4}\b[^-]*?)( - |$)"],
    "canvas": [
        r"(?P<late>LATE_)?(?P<name>anon_(?P<id>[A-Za-z0-9]{5}))" + _CANVAS_FILE,
        r"(?P<name>.*?\D)(?P<id>\d+)_(?P<sure>question)_\d+_(?P<order>\d+)_(?P<rest>.*)",  # a quiz
        r"(?P<name>.+?)_(?P<late>(?i:late)_)?(?P<id>\d+)" + _CANVAS_FILE,
    ],
}
_DATES = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")


class Student(NamedTuple):
    name: str
    id: str = ""


class Named(NamedTuple):
    """What a file's name says. A later attempt has a higher `order`."""

    student: Student
    order: int = 0
    late: bool = False
    sure: bool = False  # that this is Canvas's name, and no student's own
    rest: str = ""  # the name under which it was uploaded


def _minute(date: str) -> int:
    """Brightspace drops the colon, so "105 AM" is five past one. 0 if the date is unreadable."""
    plain = re.sub(r"(\d\d?)[:_]?(\d\d)( [AP]M)?$", r"\1:\2\3", re.sub("[.,]", "", date.upper()))
    for form in (f"{day} {time}" for day in _DATES for time in ("%I:%M %p", "%H:%M")):
        with contextlib.suppress(ValueError):
            return int(datetime.strptime(plain, form).strftime("%Y%m%d%H%M"))
    return 0


def parse_name(platform: str, name: str) -> Named | None:
    for pattern in _PATTERNS.get(platform, []):
        if found := re.match(pattern, name):
            part = defaultdict(str, found.groupdict(default=""))
            if part["date"]:
                order = _minute(part["date"])
            else:
                order = int(part["order"].replace("-", "") or 0)
            student, late = Student(part["name"], part["id"]), bool(part["late"])
            sure = late or bool(part["sure"]) or student.name == f"anon_{student.id}"
            return Named(student, order, late, sure, part["rest"])
    return None


def platforms_of(name: str) -> list[str]:
    return [platform for platform in _PATTERNS if parse_name(platform, name)]


def _is_canvas(names: list[str]) -> bool:
    """Students' own names, such as cs_234_20301111_values.ipynb, can look like Canvas's."""
    named = {name: found for name in names if (found := parse_name("canvas", name))}
    if any(found.sure for found in named.values()):
        return True
    students = {found.student for found in named.values()}
    files = Counter(found.order for found in named.values())
    # In Canvas, no two students share an id, and no two files do.
    if not named or len({s.id for s in students}) < len(students) or max(files.values()) > 1:
        return False
    uploads = defaultdict(list)
    for name in filter(NOTEBOOK.search, named):
        uploads[named[name].student].append(name)
    merged = [group for group in uploads.values() if len(group) > 1]
    if not merged:
        return 2 * len(named) >= len(names)
    # Canvas adds -1, -2 and so on to a name that a student uploads again.
    rests = [[named[name].rest for name in group] for group in merged]
    is_numbered = all(any(re.search(r"-\d+\.\w+$", rest) for rest in group) for group in rests)
    if len(students) == 1 and not is_numbered:
        return False
    is_repeated = any(len(set(group)) < len(group) for group in rests)
    if len(students) > 1 and not is_repeated and (is_numbered or 2 * len(merged) <= len(students)):
        return True
    raise ModelError(
        f"are {merged[0][0]} and {merged[0][1]} by one student? Give --platform canvas if so, "
        "or --platform files if each notebook is by a student of its own"
    )


def choose_platform(names: list[str]) -> str | None:
    """One platform for the whole folder, or None if the names are the students' own."""
    # Canvas's pattern is loose enough to match the names of the others.
    found = {next(iter(platforms_of(name)), "canvas") for name in names} - {"canvas"}
    if len(found) > 1:
        raise ModelError(
            f"there are names from {' and '.join(sorted(found))} here; choose with --platform"
        )
    if found:
        return found.pop()
    return "canvas" if _is_canvas(names) else None
