"""Makes a notebook's widgets by running its cells, in a process of its own, and records them."""

import contextlib
import gc
import io
import multiprocessing
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets
import matplotlib
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from nbformat import NotebookNode
from traitlets.config import Config

from ldlab._support.validation import ModelError
from ldlab.course.site.baking import bake
from ldlab.course.site.outline import tags
from ldlab.course.site.recording import Recording
from ldlab.widgets.panel import WIDGET_VIEW

# For each cell, by its position: the recording of each widget that it shows, or None for a still.
Recordings = dict[int, list[Recording | None]]


def is_widget(output: NotebookNode) -> bool:
    data = output.get("data", {})
    return WIDGET_VIEW in data or data.get("text/plain", "").startswith("<widget: ")


def _has_code(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and bool(cell.source.strip())


def _cells_to_run(notebook: NotebookNode) -> dict[int, NotebookNode]:
    """Those with widgets, and those tagged `setup` above them; with no such tag, all above them."""
    code = {i: cell for i, cell in enumerate(notebook.cells) if _has_code(cell)}
    widgets = [i for i, cell in code.items() if any(map(is_widget, cell.outputs))]
    setup = [i for i, cell in code.items() if "setup" in tags(cell)] or code
    last = max(widgets, default=-1)
    return {i: cell for i, cell in code.items() if i in widgets or (i in setup and i < last)}


class _Collector(DisplayFormatter):
    """Keeps what a cell displays, and draws none of it."""

    shown: list[Any]

    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> tuple[Any, Any]:
        self.shown.append(obj)
        return {}, {}


class _Shell(InteractiveShell):
    def init_display_formatter(self) -> None:
        self.display_formatter = _Collector(parent=self)

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "agg"  # whatever `%matplotlib` asks for


@cache
def _shell() -> Any:
    matplotlib.use("agg")
    sys.path.insert(0, "")  # as in Jupyter, a notebook may import the modules beside it
    return _Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))


def _record(cells: dict[int, NotebookNode], folder: Path) -> tuple[Recordings, list[str]]:
    """This runs in the other process. The second result says what went wrong."""
    shell, recordings, faults = _shell(), {}, []
    gc.freeze()  # or every collection would walk the libraries and all earlier recordings
    shell.reset()
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        for position, cell in cells.items():
            shown = shell.display_formatter.shown = []
            result = shell.run_cell(cell.source)
            name = f"the cell that begins `{cell.source.strip().splitlines()[0]}`"
            if not result.success and "raises-exception" not in tags(cell):
                error = result.error_before_exec or result.error_in_exec
                faults.append(f"{name} fails with {type(error).__name__}: {error}")
                break
            widgets = [widget for widget in shown if isinstance(widget, ipywidgets.Widget)]
            try:
                recordings[position] = [bake(widget, cell.source, tags(cell)) for widget in widgets]
            except ModelError as error:
                faults.append(f"in {name}, {error}")
            except Exception as error:
                faults.append(f"in {name}, the widget raised {type(error).__name__}: {error}")
    return recordings, faults


def _unneeded(parent: str, names: list[str]) -> list[str]:
    """Hidden files, virtual environments and exported sites."""
    marks = "pyvenv.cfg", ".ldlab-site.json"
    return [n for n in names if n[0] == "." or any(Path(parent, n, m).exists() for m in marks)]


class Runner:
    """Cells run in a copy of the course's folder, so they can read its files but harm none."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._copy = folder, scratch / "course"
        self._process: ProcessPoolExecutor | None = None

    def record(self, path: Path, notebook: NotebookNode) -> tuple[Recordings, list[str]]:
        """The recordings of a notebook's widgets, and what kept any of them from moving."""
        cells = _cells_to_run(notebook)
        if not cells:
            return {}, []
        if not self._copy.exists():
            shutil.copytree(
                self._folder, self._copy, ignore=_unneeded, ignore_dangling_symlinks=True
            )
        # JAX does not survive a fork.
        self._process = self._process or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        )
        beside = self._copy / path.parent.relative_to(self._folder)
        try:
            return self._process.submit(_record, cells, beside).result()
        except BrokenProcessPool:
            self.close()
            return {}, ["its code ended Python"]

    def close(self) -> None:
        if self._process:
            self._process.shutdown(cancel_futures=True)
        self._process = None


@contextlib.contextmanager
def runner(folder: Path) -> Iterator[Runner]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        contextlib.closing(Runner(folder, Path(scratch))) as running,
    ):
        yield running
