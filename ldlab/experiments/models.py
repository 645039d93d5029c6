"""Which models a sweep runs on, what each is called in its results, and how it is scored."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ldlab import envs
from ldlab._support.validation import ModelError, check_choice, check_type
from ldlab.analysis.belief import optimal_return
from ldlab.core.agent import uniform_policy
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.envs import untuned
from ldlab.modelling.pomdp_file import read_pomdp

MODELS = ("tmaze", "tiger", "paint", "cheese", "network", "shuttle", "4x3")  # the paper's
UNTUNED = tuple(untuned.BUILDERS)
_OPTIMUM_SECONDS = 60  # no built-in needs it, so that a slow machine gets the same bound

# A built-in's name, the path of a .POMDP file, or a model
ModelLike: TypeAlias = str | os.PathLike[str] | POMDP


def is_built_in(name: object) -> bool:
    return isinstance(name, str) and name in envs.names(examples=True)


def named_model(model: ModelLike) -> tuple[str, POMDP]:
    """A file is known by its file name, and a model by its `.name`."""
    check_type("a model", model, str | os.PathLike | POMDP, "a POMDP, a built-in's name or a file")
    if isinstance(model, POMDP):
        return model.name, model
    path = Path(model)
    if isinstance(model, str) and not path.exists() and not path.suffix and path.name == model:
        check_choice("model", model, envs.names(examples=True))
    if is_built_in(model):
        return str(model), envs.load(str(model))
    return path.name, read_pomdp(path)


def chosen_models(
    models: ModelLike | Iterable[ModelLike],
) -> tuple[dict[str, POMDP], dict[str, POMDP]]:
    """By name, all of them and those that are not built in. The paper's come first."""
    if isinstance(models, str) or not isinstance(models, Iterable):
        models = [models]
    chosen: dict[str, POMDP] = {}
    own: dict[str, POMDP] = {}
    for given in models:
        name, model = named_model(given)
        # The paper's names are kept for its models, since reports set published scores by them.
        if name in own or (not is_built_in(given) and name in (*MODELS, *chosen)):
            raise ModelError(
                f"the name {name!r} is taken; rename the file, or use model.replace(name=...)"
            )
        chosen[name] = model
        if not is_built_in(given):
            own[name] = model
    if not chosen:
        raise ModelError("choose at least one model")
    return {name: chosen[name] for name in MODELS if name in chosen} | chosen, own


def model_digest(model: POMDP) -> str:
    """Changes if the model's numbers do, but not with their last bits."""
    tables = (model.T, model.R, model.Phi, model.p0, model.gamma)
    text = str([(np.round(table, 9) + 0.0).tolist() for table in tables])
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def scale(model: POMDP) -> tuple[float, float]:
    """The returns that score 0 and 1: the uniform policy's, and the bound on the belief optimum."""
    uniform = expected_return(model, uniform_policy(model))
    optimum = optimal_return(model, seconds=_OPTIMUM_SECONDS)
    if optimum.upper - uniform <= 2 * optimum.gap and optimum.lower <= uniform:
        raise ModelError(
            f"{model.name} cannot be scored: no policy was found to beat random actions"
        )
    return uniform, optimum.upper
