"""One comment holds what the format cannot: unusual labels, the name, notes and positions."""

import json
import re
from typing import Any

from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP

VERSION = 1
SETS = ("states", "actions", "observations")
_COMMENT = re.compile(r"# ldlab-extras: (\{[^\r\n]*)")


def extras_comment(model: POMDP, written: dict[str, list[str]]) -> str:
    """`written` has the names under which each set appears in the file."""
    extras: dict[str, Any] = {"version": VERSION, "name": model.name, "notes": model.notes}
    for kind in SETS:
        pairs = zip(written[kind], getattr(model, kind), strict=True)
        extras[kind] = {word: label for word, label in pairs if word != label}
    if model.positions is not None:
        extras["positions"] = dict(zip(written["states"], model.positions.tolist(), strict=True))
    return f"# ldlab-extras: {json.dumps(extras)}"


def with_extras(arguments: dict[str, Any], text: str, source: str) -> dict[str, Any]:
    """POMDP's `arguments`, with what the comment adds. Names edited since then stay as edited."""
    found = _COMMENT.search(text)
    if not found:
        return arguments
    try:
        extras = json.loads(found[1])
        if extras["version"] != VERSION:
            raise ValueError(f"its version is {extras['version']!r}; this ldlab reads {VERSION}")
        changes: dict[str, Any] = {"name": str(extras["name"]), "notes": list(extras["notes"])}
        for kind in SETS:
            changes[kind] = [str(extras[kind].get(word, word)) for word in arguments[kind]]
        positions = extras.get("positions", {})
        if all(state in positions for state in arguments["states"]):
            changes["positions"] = [[*map(float, positions[s])] for s in arguments["states"]]
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        line = len(re.findall(r"\r\n?|\n", text[: found.start()])) + 1
        raise ModelError(
            f"{source}, line {line}: cannot use the ldlab-extras comment ({e}); "
            "delete that line to read the model without its original labels"
        ) from None
    return arguments | changes
