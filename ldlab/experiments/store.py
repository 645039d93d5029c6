"""Saved runs: one JSON file each, which holds its settings and a checksum."""

import hashlib
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldlab._support.files import write_atomically

if TYPE_CHECKING:
    from ldlab.experiments.methods import Task

FORMAT = 1


class DamagedRun(Exception):
    """A file that is not the run its name promises."""


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _file_name(text: str) -> str:
    """A user's name for a model or function may hold anything."""
    return re.sub(r"[^A-Za-z0-9-]+", "_", text)[:60]


def run_path(task: "Task") -> Path:
    """Other settings, or another format, give another folder: such runs never meet."""
    settings = _digest([FORMAT, task.revision, task.arguments, task.model_digest])[:10]
    name = f"{task.bits}-bit-seed-{task.seed}.json"
    return Path(_file_name(task.method), f"{_file_name(task.model)}-{settings}", name)


def call_path(function: str, code: str, arguments: tuple[Any, ...]) -> Path:
    """Where a study keeps one call of its function, whose fingerprint is `code`."""
    readable = _file_name("-".join(map(str, arguments)))
    return Path(_file_name(function), code, f"{readable}-{_digest(arguments)[:10]}.json")


def as_saved(result: Any) -> Any:
    """The result as it will be read back, so that a resumed run equals a fresh one."""
    return json.loads(json.dumps(result))


def save(path: Path, settings: dict[str, Any], result: Any) -> None:
    record = {"format": FORMAT, "task": settings, "result": result}
    write_atomically(path, json.dumps(record | {"sha256": _digest(record)}))


def load(path: Path, settings: dict[str, Any]) -> Any:
    """The result saved at `path`, which must have been made with `settings`."""
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise DamagedRun(f"{path} is damaged: it is not complete JSON") from None
    if not isinstance(record, dict) or record.pop("sha256", None) != _digest(record):
        raise DamagedRun(f"{path} is damaged: its checksum does not match")
    if record.get("format") != FORMAT or record.get("task") != as_saved(settings):
        raise DamagedRun(f"{path} holds a run with other settings")
    return record["result"]


def load_run(folder: Path, task: "Task") -> Any:
    """The saved result of one run of a sweep."""
    return load(folder / run_path(task), asdict(task))
