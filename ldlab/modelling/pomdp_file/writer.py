"""From a model to a .POMDP file that reads back bit for bit."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ldlab._support.files import user_path, write_atomically
from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP
from ldlab.modelling.pomdp_file.extras import SETS, extras_comment
from ldlab.modelling.pomdp_file.tokens import KEYWORDS

_RESERVED = {*KEYWORDS, "reward", "cost", "include", "exclude", "uniform", "identity", "reset"}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def _names(labels: Sequence[str]) -> list[str]:
    """Distinct names that pomdp-solve accepts. Labels that it accepts already stay as they are."""
    plain = {label for label in labels if _NAME.fullmatch(label) and label not in _RESERVED}
    names, taken = [], plain | _RESERVED
    for i, label in enumerate(labels):
        name = label
        if label not in plain:
            letters = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
            name = re.sub(r"[^A-Za-z0-9_-]+", "_", letters)
            name = name if _NAME.fullmatch(name) else f"x{name}"
            while name in taken:
                name += f"_{i}"
            taken.add(name)
        names.append(name)
    return names


def _number(value: float) -> str:
    """The shortest digits that give the value back, with no exponent for old readers to trip on."""
    return np.format_float_positional(value, trim="0")


def _lines(model: POMDP) -> Iterator[str]:
    written = {kind: _names(getattr(model, kind)) for kind in SETS}
    S, A, O = written.values()
    yield "# In ldlab the agent sees the start state's observation; in pomdp-solve it does not."
    yield extras_comment(model, written)
    yield f"\ndiscount: {_number(model.gamma)}\nvalues: reward"
    yield from (f"{kind}: {' '.join(names)}" for kind, names in written.items())
    yield f"start: {' '.join(map(_number, model.p0))}\n"
    for a, action in enumerate(A):
        for s, row in enumerate(model.T[:, a]):
            if np.count_nonzero(row) > max(4, len(S) / 4):
                yield f"T: {action} : {S[s]}\n{' '.join(map(_number, row))}"
                continue
            for t in np.flatnonzero(row):
                yield f"T: {action} : {S[s]} : {S[t]} {_number(row[t])}"
        yield ""
    for s, o in np.argwhere(model.Phi):
        yield f"O: * : {S[s]} : {O[o]} {_number(model.Phi[s, o])}"
    yield ""
    for s, a in np.argwhere(model.R):
        yield f"R: {A[a]} : {S[s]} : * : * {_number(model.R[s, a])}"


def write_pomdp(model: POMDP, path: str | os.PathLike[str]) -> None:
    """Save a model so that `read_pomdp` gives back the same numbers, labels, name and notes."""
    if not isinstance(model, POMDP) or not isinstance(path, str | os.PathLike):
        raise ModelError("write_pomdp takes an ldlab.POMDP, then a path")
    if Path(path).suffix == ".ipynb":
        raise ModelError(f"{path} is the name of a notebook; end the file's name with .POMDP")
    write_atomically(user_path(path), "\n".join(_lines(model)) + "\n")
