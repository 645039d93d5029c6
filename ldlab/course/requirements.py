"""The environment that ldlab runs in: what it lacks, and the command that installs that."""

import os
import sys
from importlib import metadata

from packaging.requirements import Requirement

from ldlab._support.validation import ModelError


def running_as_root() -> bool:
    """Jupyter and Chromium then start only with a flag."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def pip_command(*arguments: str) -> str:
    return " ".join([f'"{sys.executable}" -m pip install', *(f'"{word}"' for word in arguments)])


def installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _applies(needed: Requirement, extra: str) -> bool:
    return needed.marker is None or needed.marker.evaluate({"extra": extra})


def declared(extra: str = "") -> list[Requirement]:
    """The requirements of ldlab itself on this Python, or those that one extra adds."""
    found = []
    for needed in map(Requirement, metadata.requires("ldlab") or []):
        if _applies(needed, extra) and not (extra and _applies(needed, "")):
            needed.marker = None
            found.append(needed)
    return found


def _is_met(needed: Requirement) -> bool:
    version = installed(needed.name)
    return version is not None and needed.specifier.contains(version, prereleases=True)


def unmet(extra: str = "") -> list[Requirement]:
    return [needed for needed in declared(extra) if not _is_met(needed)]


def require_extra(extra: str) -> None:
    """The remedy names the packages, since it must work with or without a clone."""
    if missing := unmet(extra):
        raise ModelError(f"this needs the extra {extra!r}: {pip_command(*map(str, missing))}")
