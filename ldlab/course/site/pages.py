"""The site's pages, their order and the links between them: lessons, the game and the guides."""

import base64
import itertools
import json
import re
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_markdown_cell

from ldlab.course.hosted import Repository, with_install_cell
from ldlab.course.lessons import notebooks
from ldlab.course.site.assets import Assets
from ldlab.course.site.game import tmaze_game
from ldlab.course.site.lesson import for_readers
from ldlab.course.site.links import Link, replace_links
from ldlab.course.site.outline import Course, find_file, tags, title_of
from ldlab.course.site.running import Runner

# A guide that is not named here goes under the last heading.
_SECTIONS = {
    "Reading the paper": ["play", "reading-group", "source-map", "errata"],
    "Teaching": ["install", "teaching", "assignments", "web-edition"],
    "Your own problem": ["models", "optimum", "learning"],
    "Without a model": ["samples", "experience", "networks"],
    "Methods and results": ["mathematics", "theory", "experiments", "performance"],
    "Reference": ["api", "reading-the-code", "contributing"],
}
_SPHINX_PAGES = "index", "search", "genindex"
_GAME_PAGE = """\
# Play the T-Maze

You are the agent, and you see only the cell that you stand in. Walk right to the junction, and
turn up or down: one way pays +4, and the other −0.1. Can you win every time?

{figure}

If you can, you are using a memory. [The lessons](index.ipynb) show how an agent can notice that
it needs one, and then learn what to keep in it.
"""


def shipped_course() -> Path:
    """The folder of ldlab's own notebooks. docs/ and figures/ are beside it, in a wheel too."""
    return notebooks()[0].parent


def _toctree(caption: str, names: list[str]) -> str:
    options = [":hidden:", f":caption: {json.dumps(caption, ensure_ascii=False)}"]
    return "\n".join(["~~~{toctree}", *options, "", *names, "~~~"])


class Site:
    """`sources()` gives the documents for Sphinx, and fills `assets` with the other files."""

    def __init__(
        self, course: Course, home: Repository | None, warn: Callable[[str], None]
    ) -> None:
        self._course, self._home, self._warn = course, home, warn
        self._root = shipped_course().parent
        self._guides = sorted((self._root / "docs").glob("*.md"))
        self.assets = Assets()
        # Pages lie side by side, under names that are safe in an address and differ in any case.
        self._names = {course.start: "index"} | {path: path.stem for path in self._guides}
        for path in itertools.chain(*course.paths.values()):
            taken = {name.casefold() for name in (*self._names.values(), *_SPHINX_PAGES, "play")}
            stem = re.sub(r"[^\w-]+", "-", path.stem).strip("-_") or "lesson"
            names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
            self._names[path] = next(name for name in names if name.casefold() not in taken)

    def _paths(self) -> list[tuple[str, list[str]]]:
        paths = self._course.paths.items()
        return [(caption, [self._names[path] for path in lessons]) for caption, lessons in paths]

    def _contents(self) -> list[tuple[str, list[str]]]:
        present = ["play", *(path.stem for path in self._guides)]
        named = [name for names in _SECTIONS.values() for name in names]
        sections = {title: [n for n in names if n in present] for title, names in _SECTIONS.items()}
        sections["Reference"] += [name for name in present if name not in named]
        return [*self._paths(), *sections.items()]

    def page_names(self) -> list[str]:
        return ["index", *(name for _, names in self._contents() for name in names)]

    def _download(self, path: Path) -> str:
        """Where the site keeps a copy of one of the course's files."""
        return f"notebooks/{path.relative_to(self._course.folder).as_posix()}"

    def _offer(self, path: Path) -> str:
        links = [f'<a href="{quote(self._download(path))}" download>Download the notebook</a>']
        if self._home is None:
            links.append('<a href="install.html">Install ldlab</a>')
        else:
            folder = self._course.folder
            # Binder opens the repository itself, so it finds only a course that is kept there.
            clone = next((up for up in folder.parents if (up / ".binder").is_dir()), None)
            clone = self._root if folder == shipped_course() else clone
            in_repository = path.relative_to(clone).as_posix() if clone else None
            for host, address in self._home.launchers(self._download(path), in_repository).items():
                links.append(f'<a href="{escape(address)}">Open in {host}</a>')
        return f'<p class="offer">{"".join(links)}</p>'

    def _target(self, link: Link, origin: Path) -> Path:
        target = find_file(origin.parent, link.path)
        if origin in self._guides and target.parent == shipped_course():
            return self._course.folder / target.name
        return target

    def _is_published(self, path: Path) -> bool:
        """Whether a linked file goes into the site: one of the course's, but no notebook."""
        folder = self._course.folder
        if not (path.is_file() and path.is_relative_to(folder)) or path.suffix == ".ipynb":
            return False
        return not any(part.startswith(".") for part in path.relative_to(folder).parts)

    def _relink(self, markdown: str, origin: Path, attachments: Any = None) -> str:
        def to(link: Link, address: str) -> str:
            if link.tag:
                return f'{link.tag}"{escape(address)}"'
            if link.is_image:
                return f'<img class="own" src="{escape(address)}" alt="{escape(link.text)}">'
            return f'<a href="{escape(address)}">{link.text}</a>'

        def rewrite(link: Link) -> str | None:
            anchor = f"#{link.anchor.lower()}" if link.anchor else ""  # Jupyter's keep capitals
            if not link.path:
                return None if link.tag else f"[{link.text}]({anchor})"
            if pasted := (attachments or {}).get(link.path.removeprefix("attachment:")):
                kind, content = next(iter(pasted.items()))
                return to(link, self.assets.pasted(base64.b64decode(content), kind))
            target = self._target(link, origin)
            if target in self._names:
                name = self._names[target]
                if link.tag:
                    return to(link, f"{quote(name)}.html{anchor}")
                return f"[{link.text}]({name}{target.suffix}{anchor})"
            if self._is_published(target):
                self.assets.files[self._download(target)] = target.read_bytes()
                return to(link, quote(self._download(target)))
            is_ours = origin in self._guides and target.is_relative_to(self._root)
            if is_ours and link.is_image and target.is_file():
                return self.assets.image(target.read_bytes(), link.text)
            page = is_ours and self._home and self._home.file(link.path.removeprefix("../"))
            if page and target.exists():
                return to(link, page)
            if origin not in self._guides and not (target.suffix == ".ipynb" and target.exists()):
                self._warn(
                    f"{origin.name} links to {link.path}, which is not in the course; "
                    "the link is now plain text"
                )
            return f"{link.tag.rpartition(' ')[0]} " if link.tag else link.text

        return replace_links(markdown, rewrite)

    def _lesson(self, path: Path, runner: Runner) -> str:
        course, notebook = self._course, self._course.notebooks[path]
        recordings, faults = runner.record(path, notebook)
        for fault in faults:
            if "NameError" in fault and any("setup" in tags(cell) for cell in notebook.cells):
                fault += "; give the tag `setup` to each cell that the widget needs"
            self._warn(f"{path.name} has a widget that cannot move: {fault}")
        page = for_readers(notebook, recordings, self.assets, quote(self._download(path)))
        is_start = path == course.start
        title = course.title if is_start else title_of(notebook) or path.stem
        for cell in page.cells:
            if cell.cell_type == "markdown":
                cell.source = self._relink(cell.source, path, cell.pop("attachments", None))
        opening = [f"# {title}"]
        if path.is_file():
            offered = with_install_cell(notebook, str(self._home)) if self._home else notebook
            self.assets.files[self._download(path)] = nbformat.writes(offered).encode()
            opening.append(self._offer(path))
        page.cells[:0] = map(new_markdown_cell, opening)
        if is_start:
            page.cells += (new_markdown_cell(_toctree(*section)) for section in self._contents())
        return nbformat.writes(page)

    def sources(self, runner: Runner, report: Callable[[str], None]) -> dict[str, str]:
        documents = {}
        for path in self._course.notebooks:
            report(f"Drawing the figures of {path.stem}")
            documents[f"{self._names[path]}.ipynb"] = self._lesson(path, runner)
        for path in self._guides:
            documents[path.name] = self._relink(path.read_text("utf-8"), path)
        game = self.assets.figure(tmaze_game(), "Use the buttons, or the arrow keys.")
        documents["play.md"] = _GAME_PAGE.format(figure=game)
        sequels = self._course.sequels.items()
        outline = {
            "title": self._course.title,
            "paths": [names for _, names in self._paths()],
            "sequels": {self._names[last]: self._names[sequel] for last, sequel in sequels},
        }
        documents["outline.json"] = json.dumps(outline)  # for theme/conf.py
        return documents
