"""A folder of notebooks, read as a course: its start page gives the title and the paths."""

import re
import unicodedata
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from ldlab._support.validation import ModelError
from ldlab.course.lessons import START_PAGE, is_lecture
from ldlab.course.site.links import headings, links

_START_PAGES = START_PAGE, "index.ipynb"
_ITEM_OR_ROW = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t].*|^.*\|.*", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


@dataclass
class Course:
    folder: Path
    title: str
    start: Path  # which need not exist
    paths: dict[str, list[Path]]  # the lessons under each of the sidebar's headings
    notebooks: dict[Path, NotebookNode]  # the start page first, and then the lessons in order
    sequels: dict[Path, Path]  # for a path's last lesson, the lesson of another path listed next


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def find_file(folder: Path, written: str) -> Path:
    """The file that a link names. Its writer's computer may ignore case and how é is spelt."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    for part in Path(written).parts:
        present = sorted(folder.iterdir()) if folder.is_dir() else []
        alike = [path for path in present if folded(path.name) == folded(part)]
        exact = folder.parent if part == ".." else folder / part
        folder = alike[0] if alike and exact not in alike else exact
    return folder


def title_of(notebook: NotebookNode) -> str | None:
    """The text of its first heading, if that is of the top level."""
    prose = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    first = next((heading for source in prose for heading in headings(source)), None)
    return first["text"] if first and first["level"] == "#" else None


def _read(path: Path) -> NotebookNode:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about cells with no id, which are given one
            notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
            nbformat.validate(notebook, relax_add_props=True)
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"{path} is not a valid notebook ({cause}); mend it or move it") from None
    return notebook


def _listed(start: NotebookNode, folder: Path) -> list[tuple[str, Path]]:
    """Each notebook that the start page lists, with the heading that it stands under."""
    cells = (c.source for c in start.cells if c.cell_type == "markdown")
    prose = _COMMENT.sub("", "\n\n".join(cells))
    sections = [heading for heading in headings(prose) if heading["level"] == "##"]

    def linked(text: str) -> list[Path]:
        paths = (link.path for link in links(text) if link.path.lower().endswith(".ipynb"))
        return [find_file(folder, path) for path in paths]

    listed = []
    for line in _ITEM_OR_ROW.finditer(prose):
        above = [section["text"] for section in sections if section.start() < line.start()]
        listed += [(above[-1] if above else "Lessons", path) for path in linked(line[0])[:1]]
    return listed or [("Lessons", path) for path in linked(prose)]


def _captions(headings: list[str]) -> dict[str, str]:
    """The sidebar is narrow, so it shows each heading up to its colon, if they then differ."""
    short = {heading: heading.partition(": ")[0] for heading in headings}
    return short if len(set(short.values())) == len(short) else {name: name for name in short}


def _fault(notebook: NotebookNode) -> str | None:
    """What is wrong with its saved outputs."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    for number, cell in enumerate(cells, start=1):
        errors = [output for output in cell.outputs if output.output_type == "error"]
        if errors and "raises-exception" not in tags(cell):
            return f"fails in code cell {number}, with {errors[0].ename}: {errors[0].evalue}"
    unrun = sum(cell.execution_count is None for cell in cells)
    if unrun:
        return f"has not been run ({unrun} of {len(cells)} code cells); run it all, and save it"
    return None


def _is_master(notebook: NotebookNode) -> bool:
    return any("nbgrader" in c.metadata and "BEGIN SOLUTION" in c.source for c in notebook.cells)


def read_course(folder: Path, warn: Callable[[str], None]) -> Course:
    if not folder.is_dir():
        raise ModelError(f"{folder} is not a folder; --from needs a folder of notebooks")
    folder = folder.resolve()
    candidates = [find_file(folder, name) for name in _START_PAGES]
    start = next(filter(Path.is_file, candidates), candidates[0])
    if start.is_file():
        notebooks = {start: _read(start)}
    else:
        warn(f"there is no {START_PAGE}, so the lessons are in the order of their file names")
        notebooks = {start: new_notebook()}
    listed = _listed(notebooks[start], folder)
    captions = _captions([heading for heading, _ in listed])
    others = [("", path) for path in sorted(folder.glob("[!.]*.ipynb"))]
    paths: dict[str, list[Path]] = {}
    for heading, path in [*listed, *others]:
        if path in notebooks or not (path.is_file() and path.is_relative_to(folder)):
            continue
        notebook = _read(path)
        if _is_master(notebook):
            warn(f"{path.name} holds a problem set's solutions, so it is left out")
        elif not is_lecture(notebook):
            notebooks[path] = notebook
            caption = captions.get(heading, "More lessons" if listed else "Lessons")
            paths.setdefault(caption, []).append(path)
            if start.is_file() and not heading:
                warn(f"{path.name} is not listed on the start page, so it comes last")
    if not start.is_file():
        if not paths:
            raise ModelError(f"{folder} holds no lessons; `ldlab lab {folder}` copies them there")
        items = (
            f"- [{title_of(notebooks[p]) or p.stem}]({quote(p.name)})" for p in paths["Lessons"]
        )
        notebooks[start].cells.append(new_markdown_cell("\n".join(items)))
    for path, notebook in notebooks.items():
        if fault := _fault(notebook):
            warn(f"{path.name} {fault}")
    ends = [(heading, paths[name][-1]) for heading, name in captions.items() if name in paths]
    present = [(heading, path) for heading, path in listed if path in notebooks]
    sequels = {
        path: following
        for (heading, path), (next_heading, following) in pairwise(present)
        if (heading, path) in ends and next_heading == heading
    }
    title = title_of(notebooks[start]) or folder.name
    return Course(folder, title, start, paths, notebooks, sequels)
