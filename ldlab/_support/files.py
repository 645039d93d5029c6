"""Users' paths, and writing files so that a crash leaves the old one or the new one."""

import os
import re
import secrets
from pathlib import Path

from ldlab._support.validation import as_path


def user_path(typed: str | os.PathLike[str]) -> Path:
    """With ~ expanded, which neither Python nor, in `--out=~/grades.csv`, a shell does."""
    return Path(os.path.expanduser(typed))  # Path's own method fails on a name such as ~old.zip


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` in one step, making its folder if need be. Text is written as UTF-8."""
    target = as_path("path", path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def clear_drafts(folder: Path) -> None:
    """Delete what `write_atomically` left half-written in `folder` when its process was killed."""
    for draft in folder.glob(".*.part"):
        if re.fullmatch(r"\.[0-9a-f]+\.part", draft.name):
            draft.unlink(missing_ok=True)
