"""Small models that each make one point about the theorems. See docs/theory.md."""

from itertools import product
from typing import Any

import numpy as np

from ldlab._support.validation import in_unit_interval
from ldlab.core.model import POMDP, check_model
from ldlab.envs.maze import tmaze
from ldlab.modelling.builder import build_model

__all__ = [
    "block_mdp",
    "blurred",
    "constant_reward",
    "lost_through_r",
    "lost_through_t",
    "lost_through_w",
    "two_bets",
    "two_orders",
    "two_rooms",
]

_COLOURS = ("blue", "red")


def two_bets(gamma: float = 0.9) -> POMDP:
    """Theorem 1: Λ vanishes on a curve, where the two bets cancel on average."""
    states: dict[str, str] = {colour: colour for colour in _COLOURS}
    moves: dict[Any, str] = {}
    rewards: dict[Any, float] = {}
    for colour, sign in zip(_COLOURS, (1, -1), strict=True):
        first, second = f"first-{colour}", f"second-{colour}"
        states |= {first: "first", second: "second"}
        moves |= {colour: first, (first, "pass"): second, (first, "bet"): "terminal"}
        moves[second] = "terminal"
        rewards |= {(first, "bet"): sign, (second, "bet"): -2 * sign}
    return build_model(
        states=states | {"terminal": "terminal"},
        actions=("bet", "pass"),
        moves=moves,
        rewards=rewards,
        start=_COLOURS,
        terminal="terminal",
        gamma=gamma,
        name="Two bets",
        notes="A card is shown, blue or red, and turned over. The first table offers a bet of 1 "
        "that it was blue. Pass, and the second offers a bet of 2 that it was red.",
    )


def block_mdp(gamma: float = 0.9) -> POMDP:
    """Lemma 1: observations are random, but each one names its state."""
    return build_model(
        states={"dry": {"sun": 0.75, "cloud": 0.25}, "wet": ["rain", "hail"]},
        actions=("wait", "walk"),
        moves={
            "dry": {"dry": 0.75, "wet": 0.25},
            "wet": ["dry", "wet"],
            ("wet", "walk"): {"dry": 0.25, "wet": 0.75},
        },
        rewards={("dry", "walk"): 1, ("wet", "walk"): -2},
        start="dry",
        gamma=gamma,
        name="Block MDP",
        notes="Sun and cloud both mean dry ground; rain and hail both mean wet.",
    )


def _hidden_coin(moves: dict[Any, Any], gamma: float, name: str, story: str) -> POMDP:
    return build_model(
        states={"heads": "covered", "tails": "covered"},
        actions=("call-heads", "call-tails"),
        moves=moves,
        rewards={("heads", "call-heads"): 2, ("tails", "call-tails"): 1},
        start=["heads", "tails"],
        gamma=gamma,
        name=name,
        notes=f"A covered coin pays 2 if rightly called heads, and 1 for tails. {story}",
    )


def lost_through_t(gamma: float = 0.9) -> POMDP:
    """No block MDP, yet Equation 6 holds: the counterexample to Lemma 1's "only if"."""
    moves = {"*": ["heads", "tails"]}
    return _hidden_coin(moves, gamma, "Tossed coin", "It is tossed again after every call.")


def lost_through_w(gamma: float = 0.9) -> POMDP:
    """TD is wrong about each state, and the errors cancel when W averages them."""
    moves = {"heads": "heads", "tails": "tails"}
    return _hidden_coin(moves, gamma, "Resting coin", "It is tossed once, and then lies still.")


def lost_through_r(gamma: float = 0.9) -> POMDP:
    """TD is wrong about which states lie ahead, but they all pay alike."""
    bets = two_bets(gamma)
    story = "A card is shown, blue or red, and turned over. Both bets win, whichever it was."
    return bets.replace(R=abs(bets.R), name="Two sure bets", notes=story)


def constant_reward(gamma: float = 0.9) -> POMDP:
    """Every value is 1 / (1 - γ), whatever is hidden (Appendix D)."""
    maze = tmaze(1, gamma)
    story = "A T-Maze that pays 1 at every step for ever, even after the turn."
    return maze.replace(R=np.ones_like(maze.R), name="T-Maze, constant reward", notes=story)


def two_orders(gamma: float = 0.9) -> POMDP:
    """Λ = 0 for every γ and policy, though Lemma 2's condition fails: horizons cancel."""
    states: dict[str, str] = {}
    moves: dict[str, str] = {}
    rewards: dict[Any, float] = {}
    for first, second in (_COLOURS, _COLOURS[::-1]):
        path = [f"{first}-first", f"{second}-second", f"began-{first}", "terminal"]
        states |= dict(zip(path, (first, second, "junction"), strict=False))
        moves |= dict(zip(path, path[1:], strict=False))
        rewards |= {(path[2], f"say-{first}"): 1, (path[2], f"say-{second}"): -1}
    return build_model(
        states=states | {"terminal": "terminal"},
        actions=("say-blue", "say-red"),
        moves=moves,
        rewards=rewards,
        start=["blue-first", "red-first"],
        terminal="terminal",
        gamma=gamma,
        name="Two orders",
        notes="Blue and red are shown, in either order. A junction then pays +1 for naming the "
        "colour that came first, and -1 for the other.",
    )


def two_rooms(gamma: float = 0.9) -> POMDP:
    """Not Markov, yet its GVD is 0 for every f and discount: a product forgets its order."""
    other = {"b": "c", "c": "b"}
    states, moves = {}, {}

    def add(state: str, shows: str, switch: str, leave: list[str]) -> None:
        """Half of the time the next state is `switch`, and otherwise one of `leave`."""
        states[state], moves[state] = shows, [switch] * len(leave) + leave

    # A state is named by the letters that still matter; "late" means that none do any more.
    either = ["late b1", "late c1"]
    for x, y in other.items():
        add(f"{x}0", f"{x}0", f"{x}0 {y}0", either)
        add(f"{x}0 {y}0", f"{y}0", f"late {x}0", [f"{x}0 {y}0 b1", f"{x}0 {y}0 c1"])
        add(f"late {x}0", f"{x}0", f"late {y}0", either)
    for x, z in product(other, repeat=2):
        last = "d" if x == z else "e"
        add(f"{x}0 {other[x]}0 {z}1", f"{z}1", f"{other[z]}1 before {last}", ["d", "e"])
        add(f"{other[z]}1 before {last}", f"{other[z]}1", f"late {z}1", [last])
    for x, y in other.items():
        add(f"late {x}1", f"{x}1", f"late {y}1", ["d", "e"])
    return build_model(
        states=states | {"d": "d", "e": "e", "terminal": "terminal"},
        actions=("go",),
        moves=moves | {"d": "terminal", "e": "terminal"},
        rewards={},
        start=["b0", "c0"],
        terminal="terminal",
        gamma=gamma,
        name="Two rooms",
        notes="Room k is entered on bk or ck; each step then switches letter or leaves. After "
        "room 1 comes d or e, a fair coin unless both visits lasted two steps: then d means that "
        "both rooms were entered on the same letter.",
    )


def blurred(model: POMDP, aliasing: float) -> POMDP:
    """The agent is told its state, but with chance `aliasing` a random look-alike is named instead.

    0 gives a block MDP, and 1 tells no more than `model` does. A policy becomes `model.Phi @ pi`.
    """
    check_model(model)
    aliasing = in_unit_interval("aliasing", aliasing)
    shown = model.Phi.sum(axis=0)
    alike = (model.Phi / np.where(shown > 0, shown, 1)) @ model.Phi.T
    Phi = (1 - aliasing) * np.eye(len(alike)) + aliasing * alike
    return model.replace(Phi=Phi, observations=model.states)
