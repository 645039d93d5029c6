"""Reading an agent that `Agent.save` or `ldlab learn --json` wrote."""

import json
import os
from typing import Any

import numpy as np

from ldlab import envs
from ldlab._support.limits import check_room
from ldlab._support.table import Table
from ldlab._support.validation import (
    Axes,
    ModelError,
    as_distributions,
    as_floats,
    as_labels,
    as_number,
    as_path,
    check_shape,
    check_type,
)
from ldlab.learning.results import FIGURES, FORMAT, Agent
from ldlab.modelling.splitting import without_first_observation
from ldlab.sampling.agents import with_memory


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no labels. A built-in model supplies its own, and a file's become numbers."""
    O, _, A = _sizes(record)
    observations: Any = range(O)
    actions: Any = range(A)
    if record.get("model") in envs.names(examples=True):
        model = envs.load(record["model"])
        if not record.get("first_observation", True):
            model = without_first_observation(model)
        observations, actions = model.observations, model.actions
    return record | {"observations": observations, "actions": actions}


def _sizes(record: dict[str, Any]) -> tuple[int, ...]:
    shape = as_floats("policy", record["policy"]).shape
    if len(shape) != 3 or 0 in shape:
        raise ModelError(f"policy has shape {shape}, but must be policy[o,m,a]")
    return shape


def _table(name: str, values: Any, axes: Axes, blank: Any = False) -> Table:
    return Table(as_distributions(name, values, axes), axes, name, blank)


def _agent(record: dict[str, Any]) -> Agent:
    O, M, A = _sizes(record)
    labels = {
        "observation": as_labels("observations", record["observations"], O),
        "action": as_labels("actions", record["actions"], A),
    }
    axes = with_memory(labels, M)
    probe: Any = record.get("probe_policy")
    if probe is not None:
        probe = as_floats("probe_policy", probe)
        probe = _table("policy", probe, axes if probe.ndim == 3 else labels)
    known = {name: value for name, value in record.items() if value is not None}
    names = [name for name in (*FIGURES, "return_error") if name in known]
    figures: Any = {name: as_number(name, known[name]) for name in names}
    unreached = as_floats("unreached", known.get("unreached", np.zeros((O, M)))) > 0
    check_shape("unreached", unreached.shape, {"observation": range(O), "memory": range(M)})
    check_type("notes", known.get("notes", []), list, "a list of sentences")
    return Agent(
        memory=_table(
            "memory", record["memory"], axes | {"next memory": range(M)}, unreached[..., None, None]
        ),
        policy=_table("policy", record["policy"], axes, unreached[..., None]),
        probe_policy=probe,
        history=as_floats("history", known.get("history", np.zeros(0))),
        remaining=as_floats("remaining", known["remaining"]) if "remaining" in known else None,
        notes=tuple(map(str, known.get("notes", []))),
        **figures,
    )


def load_agent(path: str | os.PathLike[str]) -> Agent:
    """The agent in a JSON file. One in format 1 has no `probe_policy` and no `history`."""
    file = as_path("path", path)
    try:
        check_room(10 * file.stat().st_size, f"the contents of {path}")
        record = json.loads(file.read_bytes())
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is not a saved agent: {error}") from None
    try:
        check_type("its content", record, dict, "a JSON object")
        version = record["format"]
        if version not in (1, FORMAT):
            raise ModelError(f"it has format {version!r}, and this ldlab reads up to {FORMAT}")
        return _agent(_from_format_1(record) if version == 1 else record)
    except KeyError as error:
        raise ModelError(f"{path} is not a saved agent: it has no {error}") from None
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
