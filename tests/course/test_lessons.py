"""What nbval cannot see in the notebooks."""

import json
import re

import nbformat
import pytest
from conftest import ROOT

from ldlab.course.lessons import lessons, notebooks
from ldlab.course.site.links import links
from ldlab.course.site.outline import read_course, tags

each_lesson = pytest.mark.parametrize("path", lessons(), ids=lambda path: path.stem)


def cells(path):
    return nbformat.read(path, as_version=4).cells


@each_lesson
def test_saved_outputs_are_clean(path):
    assert "widgets" not in nbformat.read(path, as_version=4).metadata
    code = [cell for cell in cells(path) if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for output in (output for cell in code for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        text = json.dumps([output.get("text"), output.get("data", {}).get("text/plain")])
        assert not re.search(r"/(work|root|tmp|home|Users)/", text)
        assert "<widget" not in text or "image/png" in output.data


@each_lesson
def test_links_lead_somewhere(path):
    prose = "\n".join(cell.source for cell in cells(path) if cell.cell_type == "markdown")
    for link in links(prose):
        assert not link.path or ROOT / "notebooks" / link.path in notebooks()


def test_the_start_page_lists_every_lesson():
    warnings = []
    assert set(read_course(ROOT / "notebooks", warnings.append).notebooks) == set(lessons())
    assert warnings == []


@each_lesson
def test_each_folded_solution_passes_its_check(path):
    """An exercise is a cell that ends in `check(...)`; the next cell folds away its solution."""
    book, names = cells(path), {}
    for cell, following in zip(book, book[1:], strict=False):
        call = re.search(r"^check\(.*", cell.source, re.M | re.S)
        if cell.cell_type == "code" and (call or "setup" in tags(cell)):
            exec(cell.source, names)
        if cell.cell_type == "code" and call:
            assert not eval(call[0], names)
            exec(re.findall(r"```python\n(.*?)```", following.source, re.S)[-1], names)
            assert eval(call[0], names), call[0]
