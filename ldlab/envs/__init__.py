"""The built-in models."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from ldlab._support.validation import check_choice
from ldlab.core.model import POMDP
from ldlab.envs import examples, untuned
from ldlab.envs.clues import heaven_hell, parity, tiger
from ldlab.envs.grid import cheese, four_by_three, gridworld
from ldlab.envs.gym import to_gymnasium
from ldlab.envs.machines import network, paint, shuttle
from ldlab.envs.maze import busy_corridor, tmaze

__all__ = [
    "cheese",
    "examples",
    "four_by_three",
    "gridworld",
    "heaven_hell",
    "load",
    "names",
    "network",
    "paint",
    "parity",
    "shuttle",
    "tiger",
    "tmaze",
    "to_gymnasium",
]

_BUILDERS: dict[str, Callable[..., POMDP]] = {
    "tmaze": tmaze,
    "tiger": tiger,
    "paint": paint,
    "cheese": cheese,
    "network": network,
    "shuttle": shuttle,
    "4x3": four_by_three,
    "parity": parity,
}
_EXAMPLES: dict[str, Callable[..., POMDP]] = {
    "two-bets": examples.two_bets,
    "block-mdp": examples.block_mdp,
    "lost-through-t": examples.lost_through_t,
    "lost-through-w": examples.lost_through_w,
    "lost-through-r": examples.lost_through_r,
    "constant-reward": examples.constant_reward,
    "two-orders": examples.two_orders,
    "two-rooms": examples.two_rooms,
    "heaven-hell": heaven_hell,
    "busy-corridor": busy_corridor,
    **untuned.BUILDERS,
}


def names(*, examples: bool = False) -> tuple[str, ...]:
    """The paper's models; with `examples`, also those for theorems and for further tests."""
    return tuple(_BUILDERS | _EXAMPLES if examples else _BUILDERS)


def load(name: str, **settings: Any) -> POMDP:
    """A built-in model by name; `settings`, such as `gamma`, go to its function."""
    check_choice("model", name, names(examples=True))
    builder = (_BUILDERS | _EXAMPLES)[name]
    for setting in settings:
        check_choice(f"setting of {name}", setting, signature(builder).parameters)
    return builder(**settings)
