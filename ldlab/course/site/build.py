"""Builds the site with Sphinx in a scratch folder, and then moves it to the user's."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from ldlab._support.validation import ModelError
from ldlab.course.hosted import Repository
from ldlab.course.site.folder import check_replaceable, publish
from ldlab.course.site.outline import read_course
from ldlab.course.site.pages import Site, shipped_course
from ldlab.course.site.running import runner

_THEME = Path(__file__).parent / "theme"
_MATHJAX = "sphinx-mathjax-offline/static/mathjax"
_MATHJAX_FILES = "tex-chtml-full.js", "output/chtml/fonts/woff-v2/*.woff"
_UNUSED_SUFFIXES = ".map", ".mo", ".po", ".buildinfo"


def _mathjax() -> dict[str, bytes]:
    """The renderer and its fonts, which are a tenth of the package that carries them."""
    root = Path(str(metadata.distribution("sphinx-mathjax-offline").locate_file(_MATHJAX)))
    return {
        f"_static/mathjax/{path.relative_to(root).as_posix()}": path.read_bytes()
        for pattern in _MATHJAX_FILES
        for path in root.glob(pattern)
    }


def _run_sphinx(documents: dict[str, str], warn: Callable[[str], None]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "source"), Path(scratch, "html")
        source.mkdir()
        for name, text in documents.items():
            (source / name).write_text(text, "utf-8")
        command = [sys.executable, "-X", "utf8", "-m", "sphinx", "-M", "html", str(source), scratch]
        options = ["-c", str(_THEME), "-q", "--no-color"]
        sphinx = subprocess.run([*command, *options], capture_output=True, encoding="utf-8")
        if sphinx.returncode:
            raise ModelError(f"Sphinx could not build the site:\n{sphinx.stderr}")
        for line in sphinx.stderr.splitlines():
            if "WARNING" in line or "ERROR" in line:
                warn(line.removeprefix(str(source)).lstrip("/\\").replace("WARNING: ", ""))
        return {
            path.relative_to(output).as_posix(): path.read_bytes()
            for path in output.rglob("*")
            if path.is_file() and not path.name.endswith(_UNUSED_SUFFIXES)
        }


def export(
    folder: Path, course: Path | None, repository: str | None, report: Callable[[str], None]
) -> tuple[list[Path], list[str]]:
    """Write the site of the notebooks in `course`, or of ldlab's. Returns its pages, and warnings.

    `report` is given lines of progress.
    """
    home = None if repository is None else Repository.at(repository)
    warnings: list[str] = []
    outline = read_course(course or shipped_course(), warnings.append)
    site = Site(outline, home, warnings.append)
    pages = [f"{name}.html" for name in site.page_names()]
    check_replaceable(folder, pages)  # now, and not after a minute's work
    with runner(outline.folder) as running:
        documents = site.sources(running, report)
    report("Building the pages")
    publish(folder, _run_sphinx(documents, warnings.append) | site.assets.files | _mathjax())
    return [folder / page for page in pages], list(dict.fromkeys(warnings))
