"""ldlab rebuild: rerun notebooks. A cell tagged `figure:NAME` also becomes figures/NAME.png."""

import argparse
import base64
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from ldlab._support.files import write_atomically
from ldlab._support.validation import ModelError, check_choice
from ldlab.course.lessons import KERNELSPEC, checkout, lessons, notebooks
from ldlab.widgets.panel import WIDGET_VIEW

_FIGURE_TAG = "figure:"


def rebuild(path: Path, figures: Path) -> list[str]:
    """Returns the names of the figures. If anything fails, nothing is written."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, timeout=900, record_timing=False, coalesce_streams=True)
    client.store_widget_state = False
    try:
        with tempfile.TemporaryDirectory() as elsewhere:
            client.execute(cwd=elsewhere)
    except CellExecutionError as error:
        raise ModelError(f"{path.stem} failed and was left as it was.\n{error}") from None
    notebook.metadata = {
        **{key: value for key, value in notebook.metadata.items() if key == "ldlab"},
        "kernelspec": KERNELSPEC,
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    drawn = {}
    for cell in notebook.cells:
        bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
        for bundle in bundles:
            # Without this, JupyterLab shows "model not found" in place of the still picture.
            bundle.pop(WIDGET_VIEW, None)
        pictures = [bundle["image/png"] for bundle in bundles if "image/png" in bundle]
        for tag in cell.metadata.get("tags", []):
            if tag.startswith(_FIGURE_TAG):
                if not pictures:
                    raise ModelError(f"{path.stem} was left as it was: {tag} has no picture")
                drawn[f"{tag.removeprefix(_FIGURE_TAG)}.png"] = pictures.pop(0)
    for name, picture in drawn.items():
        write_atomically(figures / name, base64.b64decode(picture))
    write_atomically(path, nbformat.writes(notebook) + "\n")
    return list(drawn)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lessons", nargs="*", help="such as 10_tmaze or talk (default: the lessons)"
    )


def run(arguments: argparse.Namespace) -> None:
    root = checkout()
    if root is None:
        raise ModelError("rebuild works on a checkout that was installed with `pip install -e .`")
    known = {path.stem: path for path in notebooks()}
    names = [Path(name).stem for name in arguments.lessons]
    for name, given in zip(names, arguments.lessons, strict=True):
        check_choice("lesson", name, known)
        if Path(given).is_file() and not Path(given).samefile(known[name]):
            raise ModelError(f"{given} is a copy; run it in JupyterLab, and save it")
    for name in names or [path.stem for path in lessons()]:
        print(name, *rebuild(known[name], root / "figures"), flush=True)
