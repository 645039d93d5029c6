"""Who handed in what, from a folder or an archive."""

import os
import re
import time
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml

from ldlab._support.validation import ModelError
from ldlab.course.grading.layouts import (
    NOTEBOOK,
    Named,
    Student,
    choose_platform,
    parse_name,
    platforms_of,
)
from ldlab.course.grading.text import readable

RECORD = ".ldlab-grades.json"  # marks a folder of results, which is nobody's submission

_GRADESCOPE = "submission_metadata.yml"
_LISTINGS = (_GRADESCOPE, "index.html")
_HANDED_IN_INSTEAD = (".docx", ".html", ".pdf", ".py", ".zip")
_MAX_GIGABYTES = 10
# What students add to the name of a handout
_VERSIONS = "backup copy done draft final hw new of old ps solved untitled v version"


class Handed(NamedTuple):
    """One file. Tuples sort by the platform's own order of attempts, then by time on disk."""

    order: int
    modified: float
    path: Path
    late: bool
    entry: str  # the file or folder in the export that holds it

    @property
    def is_notebook(self) -> bool:
        return bool(NOTEBOOK.search(self.path.name))


@dataclass
class Submissions:
    platform: str
    files: dict[Student, list[Handed]] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    by_name: list[str] = field(default_factory=list)  # entries that the platform did not name


def unzip(archive: Path, folder: Path) -> Path:
    """Files keep their times, by which a student's latest notebook is known."""
    try:
        with zipfile.ZipFile(archive, metadata_encoding="utf-8") as opened:
            members = opened.infolist()
            if sum(member.file_size for member in members) > _MAX_GIGABYTES * 2**30:
                raise ModelError(f"it holds over {_MAX_GIGABYTES} GB")
            copies = Counter(member.filename for member in members if not member.is_dir())
            if twice := [name for name, count in copies.items() if count > 1]:
                raise ModelError(f"it holds {twice[0]} twice")
            for member in members:
                when = time.mktime((*member.date_time, 0, 0, -1))
                os.utime(opened.extract(member, folder), (when, when))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ModelError(f"cannot unzip {archive}: {error}") from None
    folder.mkdir(exist_ok=True)
    return folder


def _entries(folder: Path) -> list[Path]:
    def is_litter(path: Path) -> bool:
        hidden = path.name.startswith(".") or path.name in ("__MACOSX", "__pycache__")
        return hidden or (path.is_dir() and (path / RECORD).exists())

    return sorted(path for path in folder.iterdir() if not is_litter(path))


def files_under(path: Path) -> Iterator[Path]:
    try:
        if not path.is_dir():
            yield path
            return
        inside = [entry for entry in _entries(path) if not (entry.is_symlink() and entry.is_dir())]
    except OSError:
        return  # The student's row then says that no notebook was found.
    for entry in inside:
        yield from files_under(entry)


def _notebooks(path: Path) -> list[Path]:
    return [file for file in files_under(path) if NOTEBOOK.search(file.name)]


def _may_be_work(path: Path) -> bool:
    is_work = (
        path.is_dir() or NOTEBOOK.search(path.name) or path.suffix.lower() in _HANDED_IN_INSTEAD
    )
    return bool(is_work) and path.name not in _LISTINGS


def _gradescope_students(path: Path) -> dict[str, list[Student]]:
    try:
        # Gradescope ends some entries as if they were documents, and does not begin the next.
        text = re.sub(rb"(?m)^(\.\.\.|---)[ \t\r]*$", b"", path.read_bytes())
        # BaseLoader builds only text, lists and dicts, and keeps the zeros in front of an id.
        return {
            entry: [
                Student(readable(who[":name"]), readable(who.get(":sid") or who.get(":email", "")))
                for who in details[":submitters"]
            ]
            for entry, details in yaml.load(text, yaml.BaseLoader).items()
        }
    except (OSError, yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise ModelError(
            f"cannot read the students' names from {path}; export it again, or grade by folder "
            "name with --platform folders"
        ) from None


def _blackboard_receipts(entries: list[Path]) -> dict[Student, Student]:
    """A file name cannot say where the title ends and the user name begins; the receipt can."""
    students = {}
    for path in entries:
        named = parse_name("blackboard", readable(path.name))
        if named and re.search(r"-\d\d\.txt$", path.name) and path.is_file():
            receipt = path.read_text("utf-8-sig", errors="replace")
            if found := re.match(r"Name: (.+) \((.+)\)", receipt):
                students[named.student] = Student(readable(found[1]), readable(found[2]))
    return students


def _owner(path: Path, set_name: str) -> str:
    """What is left of a path once the set's name is taken out, and words such as "final"."""
    words = re.findall(r"[^\W\d_]+|\d+", NOTEBOOK.sub("", str(path)).casefold())
    own = {*re.findall(r"[^\W\d_]+", set_name.casefold()), *_VERSIONS.split()}
    return " ".join(w for w in words if w not in own and not (w.isdigit() and len(w) < 3))


def _is_wrapper(folder: Path, set_name: str, platform: str | None) -> bool:
    """Does this lone folder hold a class, and not one student's work?"""
    if set(platforms_of(readable(folder.name))) - {"canvas"} or folder.is_symlink():
        return False
    inner = _entries(folder)
    holders = [path for path in inner if _notebooks(path)]
    if platform == "folders" and not any(path.is_dir() for path in holders):
        return False
    if any(path.name == _GRADESCOPE or platforms_of(readable(path.name)) for path in inner):
        return True
    if len(holders) == 1:
        return holders[0].is_dir() and _is_wrapper(holders[0], set_name, platform)
    owners = {_owner(Path(path.name), set_name) for path in holders}
    return len(owners) > 1 and "" not in owners


def _unwrapped(
    folder: Path, entries: list[Path], set_name: str, platform: str | None
) -> tuple[Path, list[Path]]:
    """Unzipping often leaves the whole export inside one more folder, or several."""
    while not (folder / _GRADESCOPE).exists():
        work = [path for path in entries if path.is_dir() or _notebooks(path)]
        if len(work) != 1 or not work[0].is_dir() or not _is_wrapper(work[0], set_name, platform):
            break
        folder, entries = work[0], _entries(work[0])
    return folder, entries


def _check_one_student(folder: Path, set_name: str, is_answered: Callable[[Path], bool]) -> None:
    """Of several notebooks in a student's folder, only one is graded. They must all be theirs."""
    notebooks = _notebooks(folder)
    if len(notebooks) < 2:
        return
    answered = [path for path in notebooks if is_answered(path)]
    owners = {_owner(path.relative_to(folder), set_name): path for path in answered}
    owners.pop("", None)
    if len(owners) > 1:
        first, second, *_ = (readable(str(p.relative_to(folder.parent))) for p in owners.values())
        raise ModelError(
            f"are {first} and {second} by one student? Give --platform folders if so, or "
            "--platform files if each notebook is by a student of its own"
        )


def _by_own_name(entries: list[Path], folder: Path, platform: str) -> list[tuple[Path, str]]:
    """Each entry, with the student's name that it gives if no platform has named it."""
    if platform == "files":
        entries = [file for entry in entries for file in files_under(entry)]
    stems = {
        path: NOTEBOOK.sub("", path.name) if path.is_dir() or _notebooks(path) else path.stem
        for path in entries
    }
    places = Counter(stem for stem, _ in {(stem, path.parent) for path, stem in stems.items()})
    # Where files in several folders share a name, the folders tell them apart.
    return [
        (path, (path.parent / stem).relative_to(folder).as_posix() if places[stem] > 1 else stem)
        for path, stem in stems.items()
    ]


def find_submissions(
    source: Path,
    skip: Collection[Path] = (),
    platform: str | None = None,
    set_name: str = "",
    is_answered: Callable[[Path], bool] = lambda path: True,
) -> Submissions:
    """Each student's files, the latest first. `source` is a folder, or a single notebook."""
    if source.is_dir():
        entries = [path for path in _entries(source) if path.resolve() not in skip]
        folder, entries = _unwrapped(source, entries, set_name, platform)
    elif source.is_file() and NOTEBOOK.search(source.name):
        folder, entries = source.parent, [source]
    else:
        raise ModelError(f"{source} is not a folder of submissions, a .zip or a notebook")
    names = [readable(path.name) for path in entries if _may_be_work(path)]
    is_given = platform is not None
    if source.is_dir() and (folder / _GRADESCOPE).is_file():
        platform = platform or "gradescope"
    has_folders = any(path.is_dir() for path in entries)
    platform = platform or choose_platform(names) or ("folders" if has_folders else "files")

    found = Submissions(platform)
    gradescope = _gradescope_students(folder / _GRADESCOPE) if platform == "gradescope" else {}
    receipts = _blackboard_receipts(entries) if platform == "blackboard" else {}
    owned: list[tuple[Path, Named]] = []
    for entry, own in _by_own_name(entries, folder, platform):
        if students := gradescope.get(entry.name):
            owned += [(entry, Named(student)) for student in students]
        elif named := parse_name(platform, readable(entry.name)):
            student = receipts.get(named.student, named.student)
            owned.append((entry, named._replace(student=student)))
        elif _may_be_work(entry):
            if entry.is_dir() and not is_given:
                _check_one_student(entry, set_name, is_answered)
            owned.append((entry, Named(Student(readable(own)))))
            if platform not in ("files", "folders"):
                found.by_name.append(readable(entry.name))
        elif entry.name not in _LISTINGS:
            found.ignored.append(readable(entry.name))
    for entry, named in owned:
        found.files.setdefault(named.student, []).extend(
            Handed(named.order, path.lstat().st_mtime, path, named.late, readable(entry.name))
            for path in files_under(entry)
        )
    if not found.files:
        raise ModelError(f"{source} holds no submissions")
    for files in found.files.values():
        files.sort(reverse=True)
    return found
