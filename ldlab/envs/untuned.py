"""Six problems on which no setting of any learner was chosen. Keep it so: report on them only.

They were written to need different kinds of memory, and were fixed before a learner ran on them.
"""

from itertools import product
from typing import Any

from ldlab.core.model import POMDP
from ldlab.envs.grid import gridworld
from ldlab.modelling.builder import build_model


def load_unload(gamma: float = 0.95) -> POMDP:
    """Remember what was last done: a cart cannot see whether it is loaded."""
    places = ["depot", "road", "road", "road", "mine"]
    mine, states, moves = len(places) - 1, {}, {}
    for x, load in product(range(len(places)), ("empty", "full")):
        if (x, load) in ((0, "full"), (mine, "empty")):
            continue
        states[f"{load}-{x}"] = places[x]
        for action, to in ("left", max(x - 1, 0)), ("right", min(x + 1, mine)):
            then = {0: "empty", mine: "full"}.get(to, load)
            moves[f"{load}-{x}", action] = f"{then}-{to}"
    return build_model(
        states=states,
        actions=("left", "right"),
        moves=moves,
        rewards={("full-1", "left"): 1},
        start="empty-0",
        gamma=gamma,
        name="Load and unload",
        notes="A cart fills at the mine, and earns 1 for each load that it brings to the depot. "
        "The road between them looks the same all along, and the load cannot be seen.",
    )


def hairpin(gamma: float = 0.95) -> POMDP:
    """Keep track of a place: two slippery corridors look alike, and lead opposite ways."""
    layout = """
        ....
        ###.
        G...
    """
    maze = gridworld(layout, goals={"G": 1}, slip=0.1, restart=True, gamma=gamma, name="Hairpin")
    story = "The way to the goal leads east along one corridor, and back west along one like it."
    return maze.replace(notes=story)


def two_rocks(gamma: float = 0.95) -> POMDP:
    """Act to find out, and keep the answer: a rover checks rocks with a noisy sensor."""
    qualities = ("good", "bad")
    states: dict[str, str] = {}
    moves: dict[Any, Any] = {}
    rewards: dict[Any, float] = {}

    def state(x: int, rocks: tuple[str, ...], reading: str = "none") -> str:
        return "-".join([str(x), *rocks, reading])

    for x, rocks, reading in product((0, 1), product(qualities, repeat=2), ("none", *qualities)):
        here = state(x, rocks, reading)
        states[here] = f"{x}-{reading}"
        moves[here, "move"] = state(1 - x, rocks)
        moves[here, "sample"] = state(x, (*rocks[:x], "bad", *rocks[x + 1 :]))
        rewards[here, "sample"] = 10 if rocks[x] == "good" else -10
        accuracy = (0.9, 0.7)[x]
        moves[here, "check"] = {
            state(x, rocks, seen): accuracy if seen == rocks[x] else 1 - accuracy
            for seen in qualities
        }
        moves[here, "leave"], rewards[here, "leave"] = "gone", 5
    return build_model(
        states=states | {"gone": "gone"},
        actions=("move", "check", "sample", "leave"),
        moves=moves,
        rewards=rewards,
        start=[state(0, rocks) for rocks in product(qualities, repeat=2)],
        terminal="gone",
        gamma=gamma,
        name="Two rocks",
        notes="A rover moves between two rocks. Sampling a good one pays 10 and spoils it; a bad "
        "one costs 10. A check is right nine times in ten at the first rock, and seven at the "
        "second. Leaving pays 5.",
    )


def repair(gamma: float = 0.95) -> POMDP:
    """Add up weak evidence: a worn machine makes more faulty parts, but a new one makes some."""
    faulty = {"new": 0.1, "worn": 0.4, "broken": 0.7}
    return build_model(
        states={wear: {"sound": 1 - chance, "faulty": chance} for wear, chance in faulty.items()},
        actions=("run", "replace"),
        moves={
            ("new", "run"): {"new": 0.9, "worn": 0.1},
            ("worn", "run"): {"worn": 0.85, "broken": 0.15},
            ("broken", "run"): "broken",
            ("*", "replace"): "new",
        },
        rewards={("new", "run"): 1, ("broken", "run"): -1, ("*", "replace"): -3},
        start="new",
        gamma=gamma,
        name="Repair",
        notes="Running a machine pays 1 while it is new, 0 once worn and -1 once broken. A new "
        "one costs 3. The only sign of wear is how often a part comes out faulty.",
    )


def switching_bandit(gamma: float = 0.95) -> POMDP:
    """Remember one's own action: a win says nothing unless the arm is known."""
    arms, outcomes, swap = ("left", "right"), ("won", "lost"), 0.05
    moves, rewards = {}, {}
    for better, last, arm in product(arms, outcomes, arms):
        wins = 0.8 if arm == better else 0.2
        rewards[f"{better}-{last}", arm] = wins
        moves[f"{better}-{last}", arm] = {
            f"{then}-{outcome}": (1 - swap if then == better else swap) * chance
            for then in arms
            for outcome, chance in zip(outcomes, (wins, 1 - wins), strict=True)
        }
    return build_model(
        states={f"{better}-{last}": last for better, last in product(arms, outcomes)},
        actions=arms,
        moves=moves,
        rewards=rewards,
        start=[f"{better}-lost" for better in arms],
        gamma=gamma,
        name="Switching bandit",
        notes="One arm wins four times in five, and the other once. They swap places at one step "
        "in twenty. The agent sees whether it won, and not which arm it pulled.",
    )


def tally(gamma: float = 0.95) -> POMDP:
    """Count: how many knocks were there, in threes?"""
    states: dict[str, str] = {}
    moves: dict[str, Any] = {}
    rewards: dict[Any, float] = {}
    for count in range(3):
        following = {f"knock-{(count + 1) % 3}": 0.4, f"quiet-{count}": 0.4, f"asked-{count}": 0.2}
        states |= {f"{event}-{count}": event for event in ("quiet", "knock", "asked")}
        moves |= {f"quiet-{count}": following, f"knock-{count}": following, f"asked-{count}": "end"}
        rewards[f"asked-{count}", f"say-{count}"] = 1
    return build_model(
        states=states | {"end": "end"},
        actions=[f"say-{count}" for count in range(3)],
        moves=moves,
        rewards=rewards,
        start="quiet-0",
        terminal="end",
        gamma=gamma,
        name="Tally",
        notes="Knocks and silences come at random, until the agent is asked how many knocks there "
        "were, modulo 3. The right answer pays 1.",
    )


BUILDERS = {
    "load-unload": load_unload,
    "hairpin": hairpin,
    "two-rocks": two_rocks,
    "repair": repair,
    "switching-bandit": switching_bandit,
    "tally": tally,
}
