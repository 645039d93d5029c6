"""Notebooks as an instructor's JupyterLab would save them, without starting a kernel."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from ldlab.widgets.panel import WIDGET_VIEW

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC"
LIVE = {WIDGET_VIEW: {"model_id": "0", "version_major": 2}, "text/plain": "interactive(children=)"}
PANEL = LIVE | {"text/plain": "<widget: A title>", "image/png": PNG}


def prose(source, *tags, **fields):
    return new_markdown_cell(source, metadata={"tags": list(tags)}, **fields)


def code(source, *tags, shows=None, **fields):
    outputs = [new_output("display_data", shows)] if shows else []
    fields = {"outputs": outputs, "execution_count": 1} | fields
    return new_code_cell(source, metadata={"tags": list(tags)}, **fields)


def save(path, *cells, **metadata):
    cells = [prose(cell) if isinstance(cell, str) else cell for cell in cells]
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata=metadata), path)
