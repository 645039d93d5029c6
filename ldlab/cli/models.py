"""How a command finds its model: a built-in by name, or a .POMDP file."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ldlab import envs
from ldlab._support.validation import ModelError, unknown_label
from ldlab.core.model import POMDP
from ldlab.modelling.pomdp_file import read_pomdp
from ldlab.modelling.splitting import without_first_observation


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `load_model`, and those of a log that stands in for a model."""
    parser.add_argument(
        "model", help=f"a .POMDP file, a .csv log of episodes, or one of: {', '.join(envs.names())}"
    )
    parser.add_argument(
        "--gamma", type=float, help="the discount (default: the model's, or 0.95 for a log)"
    )
    parser.add_argument(
        "--horizon", type=int, metavar="N", help="in a log, episodes of N steps were cut short"
    )
    parser.add_argument(
        "--no-first-observation",
        dest="first_observation",
        action="store_false",
        help="act once before seeing anything, as pomdp-solve does",
    )


@contextmanager
def printed_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    for warning in caught:
        print(f"ldlab: warning: {warning.message}", file=sys.stderr)


def load_model(name_or_path: str, gamma: float | None, first_observation: bool) -> POMDP:
    """A built-in's name wins over a file of that name, which `./name` still reaches."""
    if name_or_path in envs.names(examples=True):
        model = envs.load(name_or_path, **({} if gamma is None else {"gamma": gamma}))
        return model if first_observation else without_first_observation(model)
    path = Path(name_or_path)
    if not path.exists() and not path.suffix and path.name == name_or_path:
        unknown = unknown_label("model", path.name, envs.names(examples=True))
        raise ModelError(f"{unknown} (there is no file of that name either)")
    with printed_warnings():
        return read_pomdp(path, gamma=gamma, first_observation=first_observation)
