"""Which files in a user's folder are ldlab's own: those that still hold what ldlab wrote.

Only these may be replaced or removed. The course, the site and the grader each keep a ledger.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from ldlab._support.files import write_atomically
from ldlab._support.validation import ModelError

_FORMAT = 1


class DamagedLedger(ModelError):
    """The ledger's file cannot be read."""


class Ledger:
    """`digests` gives each file's SHA-256 digest by name, or a list if several versions count."""

    def __init__(self, folder: Path, digests: Mapping[str, Any] | None = None) -> None:
        self.folder = folder
        self._digests = {
            name: [known] if isinstance(known, str) else list(known)
            for name, known in (digests or {}).items()
        }

    @classmethod
    def load(cls, path: Path) -> Self:
        """The ledger of the folder that `path` is in. It is empty if there is no such file."""
        if not path.exists():
            return cls(path.parent)
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] == _FORMAT:
                return cls(path.parent, saved["digests"])
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise DamagedLedger(f"{path} is damaged; choose another folder") from None
        raise ModelError(
            f"{path.parent} was made by a newer ldlab; upgrade, or choose another folder"
        )

    def save(self, path: Path) -> None:
        saved = {"format": _FORMAT, "digests": self.digests}
        write_atomically(path, json.dumps(saved, indent=0, sort_keys=True))

    @property
    def digests(self) -> dict[str, str | list[str]]:
        """What the constructor takes, as JSON can hold it."""
        return {
            name: known[0] if len(known) == 1 else known for name, known in self._digests.items()
        }

    def name_of(self, path: Path) -> str:
        """What a file is listed under."""
        return path.relative_to(self.folder).as_posix()

    def digest(self, path: Path, content: bytes) -> str:
        """Two versions of a file count as one if this is the same for both."""
        return hashlib.sha256(content).hexdigest()

    def __contains__(self, path: Path) -> bool:
        """Whether ldlab once wrote this file, whatever has become of it."""
        return self.name_of(path) in self._digests

    def wrote(self, path: Path, content: bytes) -> bool:
        return self.digest(path, content) in self._digests.get(self.name_of(path), [])

    def owns(self, path: Path) -> bool:
        """Whether the file is there, and unchanged since ldlab wrote it."""
        return path in self and path.is_file() and self.wrote(path, path.read_bytes())

    def expect(self, path: Path, content: bytes) -> None:
        """List a version before it is written, so that after a crash either one is ldlab's."""
        self._digests.setdefault(self.name_of(path), []).append(self.digest(path, content))

    def write(self, path: Path, content: bytes) -> None:
        """Write the file, and list it. The caller has checked that it replaces no user's work."""
        if not path.is_file() or path.read_bytes() != content:
            write_atomically(path, content)
        self._digests[self.name_of(path)] = [self.digest(path, content)]

    def remove(self, path: Path) -> None:
        """Forget the file, and delete it unless somebody has changed it."""
        if self.owns(path):
            path.unlink()
        self._digests.pop(self.name_of(path), None)
