"""Which notebook `ldlab demo` is asked for, and its cells."""

import json
from pathlib import Path
from typing import NamedTuple

from ldlab._support.files import user_path
from ldlab._support.validation import ModelError, check_choice
from ldlab.course.demos.stages import STAGES
from ldlab.course.lessons import notebooks

NAMES = (*STAGES, "lecture", "talk")
SELECTION = "LDLAB_DEMO"  # how the command tells Voilà's kernel what to show


class Source(NamedTuple):
    path: Path
    stage: str | None = None  # if given, only the screens of this stage are shown


class Cell(NamedTuple):
    name: str  # as an error message gives it
    kind: str
    text: str
    tags: list[str]
    attachments: dict[str, dict[str, str]]


def find_source(choice: str) -> Source:
    """`choice` is one of `NAMES`, or a notebook's path."""
    path = user_path(choice)
    if choice not in NAMES and (path.suffix or path.name != choice or path.exists()):
        if not path.is_file():
            raise ModelError(f"there is no notebook file {path}")
        return Source(path.resolve())
    check_choice("demo", choice, NAMES)
    shipped = {path.stem: path for path in notebooks()}
    return Source(shipped["lecture"], choice) if choice in STAGES else Source(shipped[choice])


def read_cells(path: Path) -> list[Cell]:
    """The cells that a lecture uses. Importing nbformat would delay the first screen."""
    try:
        cells = []
        for number, raw in enumerate(json.loads(path.read_bytes())["cells"], start=1):
            attachments = {
                name: {kind: "".join(data) for kind, data in bundle.items()}
                for name, bundle in raw.get("attachments", {}).items()
            }
            name, tags = f"Cell {number} of {path.name}", raw.get("metadata", {}).get("tags", [])
            text, tags = "".join(raw["source"]), [tag.lower() for tag in tags]
            if raw["cell_type"] != "raw" and text.strip() and "notes" not in tags:
                cells.append(Cell(name, raw["cell_type"], text, tags, attachments))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ModelError(f"{path} is not a Jupyter notebook (.ipynb, format 4)") from None
    if not cells:
        raise ModelError(f"{path} has no cell to show")
    return cells
