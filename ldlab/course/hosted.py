"""Notebooks for hosts such as Colab, where ldlab is installed from the course's repository."""

import copy
import re
from typing import NamedTuple
from urllib.parse import quote

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ldlab._support.validation import ModelError

INSTALL_CELL_ID = "install-ldlab"
SITE_BRANCH = "gh-pages"  # where Colab finds the site's notebooks, which have the install cell

_GITHUB = "github.com"
_COLAB, _BINDER = "https://colab.research.google.com/github", "https://mybinder.org/v2"
_FORM = "write it as https://github.com/OWNER/NAME, with @BRANCH or @TAG after it if you need one"
# The address goes into a shell command, so it holds nothing that a shell or IPython would expand.
_ADDRESS = re.compile(
    r"https://(?P<host>[a-z0-9][a-z0-9.-]*(?::\d+)?)(?P<path>(?:/[\w.-]+?)+?)(?:\.git)?/?"
    r"(?:@(?P<revision>\w[\w./+-]*))?",
    re.ASCII | re.IGNORECASE,
)
_INSTALL = """\
# On Colab and other hosts, this installs ldlab. Where ldlab is present, it does nothing.
import importlib.util

if importlib.util.find_spec("ldlab") is None:
    %pip install --quiet git+{address}
    importlib.invalidate_caches()"""


class Repository(NamedTuple):
    """A public git repository that holds the course. As text, it is the address that pip takes."""

    host: str
    path: str
    revision: str | None

    @classmethod
    def at(cls, address: str) -> "Repository":
        found = _ADDRESS.fullmatch(address.strip()) if isinstance(address, str) else None
        if found is None:
            raise ModelError(f"{address!r} is not a repository's public address; {_FORM}")
        host = found["host"].lower().removeprefix("www.")
        if host == _GITHUB and found["path"].count("/") != 2:
            raise ModelError(f"{address!r} is a page of GitHub, not a repository; {_FORM}")
        return cls(host, found["path"], found["revision"])

    @property
    def _clone(self) -> str:
        return f"https://{self.host}{self.path}.git"

    def __str__(self) -> str:
        return f"{self._clone}@{self.revision}" if self.revision else self._clone

    def file(self, name: str) -> str | None:
        """The page that shows one of its files, if it is on GitHub."""
        page = f"https://{_GITHUB}{self.path}/blob/{self.revision or 'HEAD'}/{name}"
        return page if self.host == _GITHUB else None

    def launchers(self, on_site: str, in_repository: str | None) -> dict[str, str]:
        """The address that opens a notebook on each host, given its path in those two places.

        Colab reads the site's copy, and only from GitHub. Binder reads the repository's.
        """
        addresses = {}
        if self.host == _GITHUB:
            addresses["Colab"] = f"{_COLAB}{self.path}/blob/{SITE_BRANCH}/{quote(on_site)}"
        if in_repository:
            clone = quote(self._clone, safe="")
            source = f"gh{self.path}" if self.host == _GITHUB else f"git/{clone}"
            revision = quote(self.revision or "HEAD", safe="")
            addresses["Binder"] = f"{_BINDER}/{source}/{revision}?labpath={quote(in_repository)}"
        return addresses


def with_install_cell(notebook: NotebookNode, repository: str) -> NotebookNode:
    """A copy of the notebook, whose first code cell installs ldlab where it is missing."""
    install = new_code_cell(_INSTALL.format(address=Repository.at(repository)))
    install.id = INSTALL_CELL_ID
    hosted = copy.deepcopy(notebook)
    cells = [cell for cell in hosted.cells if cell.get("id") != INSTALL_CELL_ID]
    first_code = next((i for i, cell in enumerate(cells) if cell.cell_type == "code"), len(cells))
    hosted.cells = [*cells[:first_code], install, *cells[first_code:]]
    hosted.nbformat_minor = max(hosted.nbformat_minor, 5)  # the first with ids for cells
    for position, cell in enumerate(hosted.cells):
        cell.setdefault("id", f"cell-{position}")
    return hosted
