"""A lesson as a page: its widgets become moving figures, and its cells' tags are obeyed."""

import base64
import copy
import re
from html import escape

from nbformat import NotebookNode
from nbformat.v4 import new_notebook, new_output

from ldlab.course.checks import UNANSWERED
from ldlab.course.lessons import KERNELSPEC
from ldlab.course.site.assets import Assets
from ldlab.course.site.links import headings
from ldlab.course.site.outline import tags, title_of
from ldlab.course.site.recording import Recording
from ldlab.course.site.running import Recordings, is_widget

_PICTURE = re.compile(r"<(?:widget|picture): (?P<title>.*)>")
_NEEDS_NOTEBOOK = re.compile(r"<!--\s*needs the notebook\s*-->", re.IGNORECASE)
_FLAG = '<span class="flag">needs the notebook</span>'
_METADATA = {
    "kernelspec": KERNELSPEC,
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def _html(text: str) -> NotebookNode:
    return new_output("display_data", {"text/html": text})


def _note(text: str) -> NotebookNode:
    return _html(f'<p class="output-note">{text}</p>')


def _still(output: NotebookNode, assets: Assets) -> NotebookNode:
    named = _PICTURE.fullmatch(output.data.get("text/plain", ""))
    description = named["title"] if named else "The plot of this code"
    png, size = base64.b64decode(output.data["image/png"]), output.metadata.get("image/png", {})
    return _html(assets.image(png, description, size.get("width"), size.get("smallest_text")))


def _caption(recording: Recording, the_notebook: str) -> str:
    sentences = [f"<b>{escape(recording.title)}.</b>"] if recording.title else []
    if recording.left_out:
        sentences.append(f"Only in {the_notebook}: {escape(', '.join(recording.left_out))}.")
    return " ".join(sentences)


def _outputs(
    cell: NotebookNode, recordings: list[Recording | None], assets: Assets, the_notebook: str
) -> list[NotebookNode]:
    outputs, remaining = [], iter(recordings)
    for output in cell.outputs:
        data = output.get("data", {})
        if "ldlab-saved" in data.get("text/html", ""):
            continue  # what a widget adds for a kernel that has gone
        if data.get("text/plain") == repr(UNANSWERED):
            outputs.append(_note(f"To have your answer checked, run this in {the_notebook}."))
        elif not is_widget(output):
            outputs.append(_still(output, assets) if "image/png" in data else output)
        elif recording := next(remaining, None):
            outputs.append(_html(assets.figure(recording, _caption(recording, the_notebook))))
        elif "image/png" in data:
            caption = f"A picture of the widget. Its controls are in {the_notebook}."
            outputs += [_still(output, assets), _note(caption)]
        else:
            outputs.append(_note(f"This is a live widget, which only {the_notebook} can show."))
    return outputs


def _under_one_title(markdown: str, drop_first: bool) -> str:
    """A page has one top-level heading. Any other would be a second entry in the sidebar."""
    tops = [heading for heading in headings(markdown) if heading["level"] == "#"]
    for heading in reversed(tops):
        new = "" if drop_first and heading is tops[0] else f"#{heading[0]}"
        markdown = markdown[: heading.start()] + new + markdown[heading.end() :]
    return markdown


def for_readers(
    notebook: NotebookNode, recordings: Recordings, assets: Assets, download: str
) -> NotebookNode:
    """The page, without its title. `download` is the address of the notebook."""
    the_notebook = f'<a href="{escape(download)}" download>the notebook</a>'
    page, has_title = new_notebook(metadata=_METADATA), title_of(notebook) is not None
    for position, cell in enumerate(copy.deepcopy(notebook.cells)):
        if cell.cell_type == "markdown":
            source = _under_one_title(cell.source, drop_first=has_title)
            has_title = has_title and source == cell.source
            cell.source = _NEEDS_NOTEBOOK.sub(_FLAG, source)
        if "remove-cell" in tags(cell) or cell.cell_type == "raw" or not cell.source.strip():
            continue
        if cell.cell_type == "code":
            cell.outputs = _outputs(cell, recordings.get(position, []), assets, the_notebook)
        cell.id = f"cell-{position}"  # an old notebook has none
        page.cells.append(cell)
    return page
