"""The clearest picture of a model. A built-in whose full graph is a tangle has its own sketch.

A sketch's places are chosen here; every chance and reward is read from the model.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from ldlab import envs
from ldlab.core.model import POMDP, check_model
from ldlab.plots import palette
from ldlab.plots.graph import draw_state, model_graph, observation_key
from ldlab.plots.grid import as_grid, grid_map
from ldlab.plots.layout import bowed
from ldlab.plots.maze import corridor_length, tmaze
from ldlab.plots.scene import Scene, signed, text_width, xy

_LONGEST_MAZE = 10  # beyond it, the cells' names are too small to read
_RADIUS = 20


class _Sketch(Scene):
    def __init__(self, model: POMDP, width: float, height: float) -> None:
        super().__init__(width, height, f"How {model.name} works")
        self.model = model
        self.text(width / 2, 15, model.name, 17, bold=True)

    def state(self, name: str, at: complex) -> None:
        draw_state(self, self.model, self.model.states.index(name), at, _RADIUS)

    def write(self, at: complex, lines: Iterable[str], anchor: str = "middle") -> None:
        for row, line in enumerate(lines):
            self.text(at.real, at.imag + 19 * row, line, 15, anchor=anchor)

    def move(self, start: complex, end: complex, label: str = "", bow: float = 0) -> None:
        """An arrow between two states, bowed by this many pixels to its left."""
        path = bowed(start, end, bow, 101)
        clear = path[(abs(path - start) > _RADIUS + 3) & (abs(path - end) > _RADIUS + 4)]
        self.arrow(map(xy, [*clear[:-1:4], clear[-1]]), palette.GREY)
        if label:
            middle, width = path[50], text_width(label, 15)
            self.rect(middle.real - width / 2, middle.imag - 9, width, 18, palette.PAPER)
            self.text(*xy(middle), label, 15, palette.GREY)

    def chance(self, state: str, action: str, then: str) -> float:
        s, t = map(self.model.states.index, (state, then))
        return float(self.model.T[s, self.model.actions.index(action), t])

    def reward(self, state: str, action: str) -> float:
        return float(self.model.R[self.model.states.index(state), self.model.actions.index(action)])

    def finish(self, *notes: str, key: bool = True, without: str | None = None) -> Scene:
        """Add the key and the notes under what has been drawn."""
        if key:
            observations = observation_key(self.model, self.width, without)
            self.place(observations, 0, self.height)
            self.height += observations.height
        for note in notes:
            self.text(20, self.height + 10, note, 15, palette.GREY, "start")
            self.height += 20
        self.height += 6
        return self


def _tiger(model: POMDP) -> Scene:
    sketch = _Sketch(model, 760, 300)
    for row, side in enumerate(("left", "right")):
        y, start, later = 105 + 125 * row, f"tiger-{side}-start", f"tiger-{side}"
        sketch.text(20, y, f"tiger on the {side}", 15, anchor="start", bold=True)
        sketch.state(start, complex(220, y))
        sketch.state(later, complex(440, y))
        listen = f"listen: {signed(sketch.reward(start, 'listen'))}"
        sketch.move(complex(220, y), complex(440, y), listen)
        loop = complex(440, y - 25) - 12j * np.exp(2.2j * np.linspace(-1, 1, 17))
        sketch.arrow(map(xy, loop), palette.GREY)
        sketch.text(440, y - 49, listen, 15, palette.GREY)
        accuracy = model.Phi[model.states.index(later), model.observations.index(f"hear-{side}")]
        sketch.write(complex(440, y + 36), [f"hear-{side} {accuracy:.0%} of the time"])
        doors = [f"{door}: {signed(sketch.reward(later, door))}" for door in model.actions[1:]]
        sketch.write(complex(590, y - 10), doors, "start")
    return sketch.finish(
        "The agent can open a door in any of these states. That ends the episode.",
        without="terminal",
    )


def _paint(model: POMDP) -> Scene:
    """The model has copies of each condition, by the last action. Here each is drawn once."""
    sketch = _Sketch(model, 760, 270)
    blemished = model.observations.index("blemished")
    for row, kind in enumerate(("sound", "flawed")):
        y, painted = 90 + 120 * row, f"{kind}-painted"
        chance = sketch.chance(kind, "paint", f"{painted}-after-paint")
        sketch.move(complex(280, y), complex(480, y), f"paint {chance:g}")
        for part, x, out in ((kind, 280, -1), (painted, 480, 1)):
            inspected = f"{part}-after-inspect"
            sketch.state(inspected, complex(x, y))
            anchor = "start" if out > 0 else "end"
            sketch.text(x + 34 * out, y - 29, part, 15, anchor=anchor, bold=True)
            lines = [
                f"inspect: {model.Phi[model.states.index(inspected), blemished]:.0%} blemished"
            ]
            lines += [f"{a}: {signed(sketch.reward(inspected, a))}" for a in ("ship", "reject")]
            sketch.write(complex(x + 34 * out, y - 9), lines, anchor)
    return sketch.finish(
        "Colour: what inspection shows. After any other action, a part looks clean.",
        "Shipping or rejecting brings a new part, which is sound or flawed by the toss of a coin.",
        without="initial",
    )


def _network(model: POMDP) -> Scene:
    sketch, origin = _Sketch(model, 860, 385), "load-40"
    xs = {state: 170 + 104 * s for s, state in enumerate(model.states)}
    for state, x in xs.items():
        sketch.state(state, complex(x, 84))
        sketch.write(complex(x, 48), [state])
        sketch.write(complex(x, 124), [signed(sketch.reward(state, "steady"))])
    sketch.text(20, 124, "reward", 15, anchor="start", bold=True)
    sketch.text(20, 166, f"Where each action leads from {origin}", 15, anchor="start", bold=True)
    for row, action in enumerate(model.actions):
        floor = 222 + 48 * row
        sketch.write(complex(20, floor - 10), [action], "start")
        sketch.line([(130, floor), (840, floor)], palette.FAINT, 1)
        for state, x in xs.items():
            if chance := sketch.chance(origin, action, state):
                sketch.rect(x - 16, floor - 40 * chance, 32, 40 * chance, palette.GREY)
                sketch.write(complex(x + 21, floor - 9), [f"{chance:g}"], "start")
    reboot = signed(sketch.reward(origin, "reboot"))
    return sketch.finish(
        f"Only a reboot ends a crash. It pays {reboot} in place of the state's reward."
    )


def _shuttle(model: POMDP) -> Scene:
    sketch = _Sketch(model, 920, 335)
    places: Mapping[str, complex] = {
        "docked-last": 70 + 110j,
        "at-last-away": 255 + 110j,
        "space-facing-due": 460 + 110j,
        "at-due-facing": 665 + 110j,
        "at-last-facing": 255 + 270j,
        "space-facing-last": 460 + 270j,
        "at-due-away": 665 + 270j,
        "docked-due": 850 + 270j,
    }
    for state, at in places.items():
        sketch.state(state, at)
        sketch.write(at + (-42j if at.imag < 200 else 42j), [state])
        # Backing up is drawn where it docks. Elsewhere it would cross every other arrow.
        actions = ["forward"] if state.startswith("docked") else ["forward", "turn"]
        for action in [*actions, "back"] if state.endswith("away") else actions:
            s, a = model.states.index(state), model.actions.index(action)
            then = model.states[model.T[s, a].argmax()]
            chance, reward = model.T[s, a].max(), model.R[s, a]
            if then == state:
                bump = f"{action}: {signed(reward)}"
                out = 1 if at.imag < 200 else -1
                sketch.write(at + 32 * out, [bump], "start" if out > 0 else "end")
            elif state != "docked-due":
                label = action if chance == 1 else f"{action} {chance:g}"
                two_way = action == "turn" or "docked-last" in (state, then)
                sketch.move(at, places[then], label, 22 if two_way else 0)
                if reward:
                    sketch.write((at + places[then]) / 2 - 22j, [f"pays {signed(reward / chance)}"])
    return sketch.finish(
        "In the upper row the shuttle faces right, and in the lower row left.",
        "Once the shuttle docks at the station that was due, the two stations swap names.",
        "Not drawn: moves that stay put, most backward moves, and the other moves out of a dock.",
    )


def _two_rooms(model: POMDP) -> Scene:
    """Which observations can follow which. The hidden states are left out."""
    sketch = _Sketch(model, 560, 270)
    stages = {"room 0": ("b0", "c0"), "room 1": ("b1", "c1"), "ending": ("d", "e")}
    colours, places = palette.for_labels(model.observations), {}
    for column, (stage, letters) in enumerate(stages.items()):
        sketch.text(80 + 200 * column, 56, stage, 15, bold=True)
        for row, letter in enumerate(letters):
            o, x, y = model.observations.index(letter), 80 + 200 * column, 100 + 130 * row
            places[o] = complex(x, y)
            sketch.circle(x, y, _RADIUS, colours[o], palette.INK, 1 if column else 4)
            sketch.text(x, y, letter, 15, palette.ink_on(colours[o]), bold=True)
    follows = model.Phi.T @ model.T[:, 0] @ model.Phi
    for o, then in np.argwhere(follows).tolist():
        if o in places and then in places:
            sketch.move(places[o], places[then], bow=14 if follows[then, o] else 0)
    return sketch.finish("Each circle is an observation. Bold ring: start.", key=False)


_SKETCHES = {
    "tiger": _tiger,
    "paint": _paint,
    "network": _network,
    "shuttle": _shuttle,
    "two-rooms": _two_rooms,
}


def _is_same(model: POMDP, built_in: POMDP) -> bool:
    """In all but γ. A sketch leaves things out, so it would mislead about an edited model."""
    parts = ("name", "states", "actions", "observations", "T", "R", "Phi", "p0")
    return all(np.array_equal(getattr(model, part), getattr(built_in, part)) for part in parts)


def world(model: POMDP) -> Scene:
    """A map of a maze or grid world, a sketch of how a built-in model works, or else its graph.

    `model_graph` always draws every state and every move.
    """
    check_model(model)
    if grid := as_grid(model):
        return grid_map(model, grid)
    length = corridor_length(model)
    if 0 <= length <= _LONGEST_MAZE and _is_same(model, envs.tmaze(length)):
        return tmaze(length)
    for name, sketch in _SKETCHES.items():
        if _is_same(model, envs.load(name)):
            return sketch(model)
    return model_graph(model)
