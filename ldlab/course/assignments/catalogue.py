"""Which problem sets there are, and where their masters live."""

from pathlib import Path

from ldlab._support.files import user_path
from ldlab._support.validation import check_choice

NAMES = ("values", "theorems", "memory", "gvd")
_MASTERS = Path(__file__).parent / "masters"
# The masters of the first release, unchanged, by which its handouts are still graded
FIRST_EDITION = _MASTERS / "first-edition.zip"


def master_path(name_or_path: str) -> Path:
    """A built-in set by name, or an instructor's own master by its file name."""
    if name_or_path.endswith(".ipynb"):
        return user_path(name_or_path)
    check_choice("problem set", name_or_path, NAMES)
    return _MASTERS / f"{name_or_path}.ipynb"
