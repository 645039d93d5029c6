"""The cell that installs ldlab on a host such as Colab."""

import importlib.util

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ldlab import ModelError
from ldlab.course.hosted import INSTALL_CELL_ID, Repository, with_install_cell

ADDRESS = "https://github.com/someone/course"


def small_notebook():
    return new_notebook(cells=[new_markdown_cell("# Title"), new_code_cell("import ldlab")])


def magics_run(notebook):
    """Run the install cell under a shell that only records its magics."""
    calls = []

    class Shell:
        def run_line_magic(self, *call):
            calls.append(call)

    (cell,) = (cell for cell in notebook.cells if cell.id == INSTALL_CELL_ID)
    exec(TransformerManager().transform_cell(cell.source), {"get_ipython": Shell})
    return calls


def test_the_cell_comes_once_before_all_other_code():
    original = small_notebook()
    hosted = with_install_cell(with_install_cell(original, f"{ADDRESS}-old"), ADDRESS)
    nbformat.validate(hosted)
    assert [cell.id == INSTALL_CELL_ID for cell in hosted.cells] == [False, True, False]
    assert hosted == with_install_cell(original, ADDRESS)
    assert len(original.cells) == 2


def test_a_notebook_from_before_cells_had_ids_stays_valid():
    old = small_notebook()
    old.nbformat_minor = 2
    for cell in old.cells:
        del cell["id"]
    hosted = with_install_cell(old, ADDRESS)
    nbformat.validate(hosted)
    assert hosted == with_install_cell(old, ADDRESS)


def test_the_cell_does_nothing_where_ldlab_is_present():
    assert magics_run(with_install_cell(small_notebook(), ADDRESS)) == []


@pytest.mark.parametrize(
    ("typed", "installed"),
    [
        (ADDRESS, f"{ADDRESS}.git"),
        (f" {ADDRESS}.git/ ", f"{ADDRESS}.git"),
        (f"{ADDRESS}@autumn/v1.2", f"{ADDRESS}.git@autumn/v1.2"),
        ("https://git.example.org:8443/a/b/c", "https://git.example.org:8443/a/b/c.git"),
    ],
)
def test_the_cell_installs_where_ldlab_is_missing(typed, installed, monkeypatch):
    hosted = with_install_cell(small_notebook(), typed)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert magics_run(hosted) == [("pip", f"install --quiet git+{installed}")]


@pytest.mark.parametrize(
    "typed",
    ["", None, "course", "git@github.com:a/b.git", "https://me:token@github.com/a/b"]
    + [ADDRESS + tail for tail in (" --pre", ";ls", "$(ls)", "{1}", "\nprint()", "@-x", "'")],
)
def test_an_address_that_is_unsafe_in_a_command_is_refused(typed):
    with pytest.raises(ModelError, match="public address"):
        with_install_cell(small_notebook(), typed)


def test_the_address_of_a_page_on_github_is_refused():
    with pytest.raises(ModelError, match="a page of GitHub"):
        Repository.at(f"{ADDRESS}/tree/main")


def test_a_repository_elsewhere_opens_on_binder_alone():
    launchers = Repository.at("https://git.example.org/a/b@term/1").launchers(
        "x.ipynb", "notebooks/x.ipynb"
    )
    clone = "https%3A%2F%2Fgit.example.org%2Fa%2Fb.git"
    assert launchers == {
        "Binder": f"https://mybinder.org/v2/git/{clone}/term%2F1?labpath=notebooks/x.ipynb"
    }
