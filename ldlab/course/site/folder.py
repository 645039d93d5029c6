"""Puts the site into a folder, replacing only what an earlier export left there untouched."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ldlab._support.validation import ModelError
from ldlab.course.ledger import Ledger

_LEDGER = ".ldlab-site.json"
# The first release kept no ledger, and signed its pages instead.
_SIGNATURE = b'<meta name="generator" content="ldlab export">'


class _SiteLedger(Ledger):
    def owns(self, path: Path) -> bool:
        if not path.is_file() or not path.resolve().is_relative_to(self.folder.resolve()):
            return False
        return super().owns(path) or (path.suffix == ".html" and _SIGNATURE in path.read_bytes())


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse if any of these files is there already, and is the user's."""
    paths = [folder / name for name in names]
    for parent in {parent for path in paths for parent in path.parents}:
        if parent.exists() and not parent.is_dir():
            raise ModelError(f"{parent} is a file; the site needs a folder there")
    ledger = _SiteLedger.load(folder / _LEDGER)
    for path in paths:
        if (path.exists() or path.is_symlink()) and not ledger.owns(path):
            cause = "was changed after the export" if path in ledger else "was not written by ldlab"
            raise ModelError(f"{path} {cause}; move it, or choose another folder")


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all of `files` or, if one would replace the user's, none."""
    changed = {
        name
        for name, content in files.items()
        if not (folder / name).is_file() or (folder / name).read_bytes() != content
    }
    check_replaceable(folder, changed)
    ledger = _SiteLedger.load(folder / _LEDGER)
    # A user's file that happens to equal ours stays the user's.
    ours = {folder / name: files[name] for name in changed | (files.keys() & ledger.digests)}
    for path, content in ours.items():
        ledger.expect(path, content)
    ledger.save(folder / _LEDGER)
    for path, content in sorted(ours.items()):
        ledger.write(path, content)
    for name in ledger.digests.keys() - files.keys():
        ledger.remove(folder / name)
    ledger.save(folder / _LEDGER)
